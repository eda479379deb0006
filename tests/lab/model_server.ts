// A real Ollama or llama.cpp server on loopback, with a HOME of its own.
import { freePort, until } from "./process.ts";

/** The directory that holds those programs. */
export const MODEL_SERVERS = Deno.env.get("MODEL_SERVERS");

/** `args` gets the port, `prepare` the HOME. `ready` is a path that answers once the server is up. */
export async function startModelServer(program, { args, ready, prepare, env: more }) {
  const home = Deno.makeTempDirSync();
  const port = freePort();
  prepare?.(home);
  const env = { HOME: home, TMPDIR: home, OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_NO_CLOUD: "1", ...more };
  const options = { args: args(port), cwd: home, env, clearEnv: true, stdin: "null", stdout: "null", stderr: "null" };
  const child = new Deno.Command(`${MODEL_SERVERS}/${program}`, options).spawn();
  const url = `http://127.0.0.1:${port}`;
  const isUp = () => fetch(url + ready).then(async (response) => (await response.text(), response.ok), () => false);
  const server = {
    url,
    home,
    env,
    async [Symbol.asyncDispose]() {
      child.kill();
      await child.status;
      Deno.removeSync(home, { recursive: true });
    },
  };
  await until(isUp, () => program, 90).catch(async (error) => {
    await server[Symbol.asyncDispose]();
    throw error;
  });
  return server;
}
