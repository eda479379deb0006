// Connections and toolboxes inside the test's own process, through the lab client's ssh config.
import { Buffer } from "node:buffer";
import { DEFAULT_HOST_SETTINGS } from "../../lib/config/hosts.ts";
import { capture } from "../../lib/host/host.ts";
import { connect } from "../../lib/ssh/connection.ts";
import { resolveSsh } from "../../lib/ssh/resolve.ts";

export async function connectTo(client, { name = "web1", path, ...options } = {}) {
  const sshArgs = ["-F", `${client.home}/.ssh/config`, "--", name];
  const ssh = await resolveSsh(sshArgs);
  const target = { name, path, settings: DEFAULT_HOST_SETTINGS, user: ssh.get("user"), hostname: name, sshArgs, ssh };
  target.account = `${client.home} ${name}`;
  return connect(target, options);
}

/** Gives `{ status, errors, output, text }`. */
export async function sh(host, script, options) {
  const result = await capture(host, script, { limit: 64_000_000, ...options });
  return { ...result, text: result.output.toString() };
}

/** Puts `{ path: content }` on any host, by way of its own stdin. */
export async function put(host, files) {
  for (const [path, content] of Object.entries(files)) {
    const word = `'${path.replaceAll("'", `'\\''`)}'`;
    const { status, errors } = await sh(host, `f=./${word}; mkdir -p "\${f%/*}" && cat >"$f"`, {
      stdin: Buffer.from(content),
    });
    if (status !== 0) throw new Error(errors);
  }
}

/** A tool call with no approval in between. */
export async function call(toolbox, name, args, options = {}) {
  return (await toolbox.parse(name, args).plan(options.signal)).run(options);
}

/** Whether a process with exactly this command line is running on the host. */
export async function running(host, line) {
  const script = "[ -d /proc/1 ] || exec ps -A -o args=; for f in /proc/[0-9]*/cmdline; do cat $f; echo; done 2>&1";
  return (await sh(host, script)).text.split("\n").some((args) => args.replaceAll("\0", " ").trim() === line);
}

/** Someone who types the given lines in turn, and remembers the questions. */
export function typist(...answers) {
  const asked = [];
  return {
    asked,
    printError: () => Promise.resolve(),
    ask(question, { secret = false } = {}) {
      asked.push({ question, secret });
      return Promise.resolve(answers.shift());
    },
  };
}
