import digestScript from "../../shell/digest.sh" with { type: "text" };
import { unlessAborted } from "../base/async.ts";
import { type Caller, Overflow, type ReadOptions } from "../base/caller.ts";
import { Failure } from "../base/failure.ts";
import { minify } from "../base/pack.ts";
import { quote } from "../base/sh.ts";
import { fileFailure, LOCATE } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { shellPath } from "../host/paths.ts";

export const MOST_BYTES = 2 * 1024 ** 3;

const SCRIPT = minify(digestScript);
const TOO_LARGE = 72;
const LONGEST_HEADER = 20;

export interface SourceOptions {
  tail?: number;
  grep?: string;
  input?: Uint8Array;
  signal: AbortSignal;
  /** Told the size of the log, if that is known in advance. */
  onSize(bytes: number): void;
  /** Receives the log, perhaps packed. */
  onData(chunk: Uint8Array): Promise<void>;
}

/** Reads a file of the host's, or the caller's stdin. Lines are chosen where the log is, by its own tail and grep. */
export async function readLog(
  path: string | undefined,
  caller: Caller,
  host: Host,
  options: SourceOptions,
): Promise<void> {
  const { tail, grep, input, signal } = options;
  // With --ssh-dest the host is far away, but stdin is here.
  const isFar = host.name !== "local" && (path !== undefined || host.ownsTerminal);
  const settings = `_ps_tail=${tail ?? ""} _ps_grep=${quote(grep ?? "")} _ps_pack=${isFar ? "yes" : ""}`;
  const read = { limit: MOST_BYTES + LONGEST_HEADER, flow: "bulk", onData: afterHeader(options) } satisfies ReadOptions;
  const through = `${SCRIPT}\n${settings}\n_ps_digest_stdin`;
  if (path === undefined && !input) {
    const asItIs = { ...read, onData: options.onData };
    return await unlessAborted(caller.readStdin(isFar || tail || grep ? { ...read, through } : asItIs), signal);
  }
  if (path === undefined && !tail && !grep) return options.onData(input!);
  const exit = path === undefined
    ? await host.run(through, { ...read, signal, stdin: input })
    : await host.run(`${LOCATE}\n${SCRIPT}\n${settings}\n_ps_digest_file ${shellPath(path)} ${MOST_BYTES}`, {
      ...read,
      signal,
    });
  if (exit.status === TOO_LARGE) throw new Overflow(MOST_BYTES);
  if (exit.status === 0) return;
  if (!exit.errors.startsWith("grep: ")) throw fileFailure("read", path ?? "stdin", exit);
  throw new Failure(exit.errors.trim(), { hint: "the pattern is an extended regular expression, as for grep -E" });
}

function afterHeader({ onSize, onData }: SourceOptions): ReadOptions["onData"] {
  let header: string | undefined = "";
  return (chunk) => {
    if (header === undefined) return onData(chunk);
    const end = chunk.indexOf(10);
    header += String.fromCharCode(...chunk.subarray(0, Math.min(end < 0 ? chunk.length : end, LONGEST_HEADER)));
    if (header.length >= LONGEST_HEADER || /\D/.test(header)) {
      throw new Failure("the log did not arrive as it was asked for");
    }
    if (end < 0) return;
    if (header) onSize(Number(header));
    header = undefined;
    return onData(chunk.subarray(end + 1));
  };
}
