// The real pi, headless, in a client's home. $PI is a program that starts it.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { until } from "./process.ts";

export const PI = Deno.env.get("PI");
export const PI_FLAGS = ["--offline", "--provider", "lab", "--model", "scripted"];

/** The file that points pi at a scripted model. */
export function piModels(provider) {
  const lab = { baseUrl: provider.url, apiKey: "none", api: "openai-completions", models: [{ id: "scripted" }] };
  return { ".pi/agent/models.json": JSON.stringify({ providers: { lab } }) };
}

/** Each dialog is kept in `dialogs`, and answered from `answers`: a value, a pattern among its options, or nothing. */
export function startPi(client, { cwd = client.home, args = [] } = {}) {
  const child = new Deno.Command(PI, {
    args: ["--mode", "rpc", ...PI_FLAGS, ...args],
    cwd,
    env: client.env,
    clearEnv: true,
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  const writer = child.stdin.getWriter();
  const send = (message) => writer.write(new TextEncoder().encode(`${JSON.stringify(message)}\n`));
  const [events, dialogs, answers] = [[], [], []];
  createInterface({ input: Readable.fromWeb(child.stdout) }).on("line", (line) => {
    const event = JSON.parse(line);
    events.push(event);
    if (!["select", "input"].includes(event.method)) return;
    dialogs.push(event);
    const answer = answers.shift();
    const value = answer instanceof RegExp ? event.options.find((option) => answer.test(option)) : answer;
    send({ type: "extension_ui_response", id: event.id, ...value === undefined ? { cancelled: true } : { value } });
  });

  /** Sends a command, and gives the events up to the one that `ends` accepts: by default, its response. */
  async function request(command, ends) {
    const [id, from] = [crypto.randomUUID(), events.length];
    await send({ id, ...command });
    const last = () => JSON.stringify(events.slice(-5));
    await until(() => events.slice(from).some(ends ?? ((event) => event.id === id && event.type === "response")), last);
    return events.slice(from);
  }

  return {
    events,
    dialogs,
    answers,
    request,
    status: () => events.findLast(({ method }) => method === "setStatus")?.statusText,
    /** Gives what it told the user. */
    async ssh(line) {
      const seen = await request({ type: "prompt", message: `/ssh ${line}`.trim() });
      return seen.filter(({ method }) => method === "notify").map(({ message }) => message).join("\n");
    },
    ask: (message) => request({ type: "prompt", message }, ({ type }) => type === "agent_settled"),
    bash: async (command) => (await request({ type: "bash", command })).findLast(({ type }) => type === "response"),
    async [Symbol.asyncDispose]() {
      await writer.close();
      await child.status;
    },
  };
}
