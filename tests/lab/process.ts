/** Tests that need /proc, or a program that scripts/dependencies does not get on macOS, are marked `ignore: !LINUX`. */
export const LINUX = Deno.build.os === "linux";

/** This system lacks something. scripts/run_tests.ts reports the test that throws it as skipped. */
export class Unavailable extends Error {}

const decoder = new TextDecoder();
/** Seconds before a wait counts as a failure. */
const PATIENCE = Number(Deno.env.get("LAB_PATIENCE") ?? 30);

/** Runs a program to its end. Without `stdin` it reads /dev/null. */
export async function run(argv, { stdin, env, cwd, signal } = {}) {
  const child = new Deno.Command(argv[0], {
    args: argv.slice(1),
    stdin: stdin === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
    clearEnv: env !== undefined,
    env,
    cwd,
    signal: signal ?? AbortSignal.timeout(PATIENCE * 4000),
  }).spawn();
  if (stdin !== undefined) {
    // The program may well end without reading it.
    new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
  }
  const { code, stdout, stderr } = await child.output();
  return { status: code, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr), bytes: stdout };
}

/** Like `run`, but throws unless the program succeeds, and gives only its stdout. */
export async function must(argv, options) {
  const { status, stdout, stderr } = await run(argv, options);
  if (status !== 0) throw new Error(`${argv.join(" ")} exited ${status}: ${stderr}${stdout}`);
  return stdout;
}

/** Polls until `probe` gives something truthy. `describe` words the failure. */
export async function until(
  probe,
  describe = () => String(probe),
  seconds = PATIENCE,
) {
  const deadline = Date.now() + seconds * 1000;
  while (true) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${await describe()}`);
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
}

export function freePort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

export function which(name) {
  const directories = [...Deno.env.get("PATH").split(":"), "/usr/sbin", "/sbin"];
  const found = directories.map((directory) => `${directory}/${name}`).find(exists);
  if (!found) throw new Unavailable(`${name} is not installed`);
  return found;
}

export function exists(path) {
  try {
    Deno.lstatSync(path);
    return true;
  } catch {
    return false;
  }
}

/** Writes `{ "relative/path": content }` below `root`. A file that starts with `#!` is executable. */
export function writeFiles(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = `${root}/${name}`;
    Deno.mkdirSync(path.slice(0, path.lastIndexOf("/")), { recursive: true });
    if (typeof content !== "string") Deno.writeFileSync(path, content);
    else if (content.startsWith("#!")) writeProgram(path, new TextEncoder().encode(content));
    else Deno.writeTextFileSync(path, content);
  }
}

/**
 * A child does the writing. Test files are threads of one process, so another's fork could inherit the open file, which
 * Linux then refuses to run: "Text file busy".
 */
export function writeProgram(path, bytes) {
  const draft = Deno.makeTempFileSync();
  Deno.writeFileSync(draft, bytes);
  const { success, stderr } = new Deno.Command("/bin/cp", { args: [draft, path] }).outputSync();
  Deno.removeSync(draft);
  if (!success) throw new Error(decoder.decode(stderr));
  Deno.chmodSync(path, 0o755);
}
