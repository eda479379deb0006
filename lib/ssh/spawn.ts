// Every ssh that promptssh runs is started here.
import { debug } from "../base/debug.ts";
import { Failure } from "../base/failure.ts";
import { escape, quote } from "../base/sh.ts";
import { isLossy, parseCommandLine } from "./grammar.ts";

export interface SpawnOptions extends Omit<Deno.CommandOptions, "args"> {
  /** sh that runs first, in the process that then becomes ssh: to redirect, or to ignore a signal. It must leave "$@" alone. */
  prelude?: string;
  /** A command that is given ssh and its arguments, and runs them. */
  through?: readonly string[];
}

/** Starts ssh with `args`: its options, the destination and any remote command. Streams are inherited by default. */
export function spawnSsh(
  args: readonly string[],
  { prelude, through = [], ...options }: SpawnOptions = {},
): Deno.ChildProcess {
  debug(`ssh ${describeArguments(args)}`);
  const steps = [...args.some(isLossy) ? [restoreRawArguments(args)] : [], ...prelude ? [prelude] : []];
  const [program, ...words] = steps.length
    ? ["/bin/sh", "-c", `${steps.join("\n")}\nexec ${quote(...through)} ssh "$@"`, "ssh", ...args]
    : [...through, "ssh", ...args];
  const command = new Deno.Command(program!, { ...options, args: words });
  try {
    return command.spawn();
  } catch (error) {
    throw error instanceof Deno.errors.NotFound ? new SshMissing() : error;
  }
}

export class SshMissing extends Failure {
  constructor() {
    super("ssh is not in PATH", { hint: "install the OpenSSH client", status: 127 });
  }
}

export interface SshOutput extends Deno.CommandStatus {
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs an ssh that reads nothing, such as `-O check` or `-V`, to its end. */
export async function captureSsh(args: readonly string[], options: SpawnOptions = {}): Promise<SshOutput> {
  const streams = { stdin: "null", stdout: "piped", stderr: "piped", ...options } as const;
  const output = await spawnSsh(args, streams).output();
  const read = (name: "stdout" | "stderr") => streams[name] === "piped" ? new TextDecoder().decode(output[name]) : "";
  const { success, code, signal } = output;
  return { success, code, signal, stdout: read("stdout"), stderr: read("stderr") };
}

/** An option whose value is a command or an environment, either of which may hold a secret. */
const PRIVATE_OPTION = /^((?:-\w*?o)?\s*"?(?:\w+Command|SetEnv)"?[\s=]+)(?!(?:none|false)$).*$/is;

/** The command line for the debug file, without the remote command or anything else that may hold a secret. */
export function describeArguments(args: readonly string[]): string {
  const line = parseCommandLine(args);
  if (!line) return args.every((arg) => /^-\w$/.test(arg)) ? args.join(" ") : `[${args.length} arguments]`;
  const options = (words: readonly string[]) => words.map((word) => word.replace(PRIVATE_OPTION, "$1[hidden]"));
  const destination = line.destination.replace(/^(ssh:\/\/[^:@]*):.*@/s, "$1:[hidden]@");
  const command = line.command.length ? [`[a command of ${line.command.join(" ").length} characters]`] : [];
  return [...options(line.before), destination, ...options(line.after), ...command].join(" ");
}

/**
 * sh that sets "$@" to `args` with their bytes back. Deno turns each byte of this process's arguments that is not UTF-8
 * into U+FFFD, and `rm` would then be given another name.
 */
function restoreRawArguments(args: readonly string[]): string {
  if (Deno.build.os !== "linux") {
    throw new Failure("an argument is not UTF-8", { hint: "use ssh itself for this command" });
  }
  const own = ownArguments().filter((_, index) => isLossy(Deno.args[index]!));
  const steps = args.map((arg) => {
    const bytes = isLossy(arg) && Deno.args.includes(arg) ? own.shift() : undefined;
    // The dot keeps final newlines.
    return bytes ? `word=$(printf %b. '${escape(bytes)}'); set -- "$@" "\${word%.}"` : `set -- "$@" ${quote(arg)}`;
  });
  return ["set --", ...steps].join("\n");
}

function ownArguments(): Uint8Array[] {
  const line = Deno.readFileSync("/proc/self/cmdline");
  const words: Uint8Array[] = [];
  for (let start = 0, end; (end = line.indexOf(0, start)) >= 0; start = end + 1) words.push(line.subarray(start, end));
  return words.slice(-Deno.args.length);
}
