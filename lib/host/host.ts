import { Buffer } from "node:buffer";
import type { ReadOptions } from "../base/caller.ts";

/** Where the user is working: this machine, the calling process on a server, or a worker on an ssh connection. */
export interface Host {
  /** As the user typed it; `local` for this machine. */
  readonly name: string;
  /** Whether commands can open the user's terminal, so that sudo asks for its password by itself. */
  readonly ownsTerminal: boolean;
  /** Why nothing can be run, as in the dialog. A command that may fail then has this for its output. */
  readonly unavailable?: string;
  /**
   * Runs POSIX sh in a subshell, in the host's directory and environment. The script travels as data, never in an argv.
   * `onData` receives its stdout. Rejects with the signal's reason after an abort, and with a Failure if the host is lost.
   * Several scripts may be started at once.
   */
  run(script: string, options: RunOptions): Promise<Exit>;
}

export interface RunOptions extends ReadOptions {
  /** Without it, stdin is /dev/null. */
  stdin?: Uint8Array;
  /** It will soon end, so it may go past a live script that is running. By default, all but the live ones are brief. */
  brief?: boolean;
  /** Stops the script and all its descendants, with TERM and then KILL. */
  signal?: AbortSignal;
}

export const ERROR_BYTES = 2000;

export interface Exit {
  status: number;
  /** The first `ERROR_BYTES` of stderr. A script that may print much there merges it into stdout. */
  errors: string;
}

export interface Captured extends Exit {
  output: Buffer;
}

/** Runs a script and keeps its whole output. */
export async function capture(host: Host, script: string, options: Omit<RunOptions, "onData">): Promise<Captured> {
  const chunks: Buffer[] = [];
  const exit = await host.run(script, { ...options, onData: (chunk) => void chunks.push(Buffer.from(chunk)) });
  return { ...exit, output: Buffer.concat(chunks) };
}

/** Splits off the first `count` fields, each of which ends in NUL. */
export function takeFields(output: Buffer, count: number): { fields: string[]; rest: Buffer } {
  const fields: string[] = [];
  let start = 0;
  for (let end; fields.length < count && (end = output.indexOf(0, start)) >= 0; start = end + 1) {
    fields.push(output.toString("utf8", start, end));
  }
  return { fields, rest: output.subarray(start) };
}

/** The reason that a failed script gave, without the names of the shell and the file before it. */
export function causeOf({ status, errors }: Exit): string {
  const cause = errors.trim().split("\n")[0]!.split(": ").at(-1)!;
  return cause ? cause[0]!.toLowerCase() + cause.slice(1) : `exit status ${status}`;
}
