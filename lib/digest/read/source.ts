// Fetches one file or pipe. Lines are chosen where the log is, by that machine's own tail and grep.
import { Buffer } from "node:buffer";
import askScript from "../../../shell/ask.sh" with { type: "text" };
import { unlessAborted } from "../../base/async.ts";
import { type Caller, ENTER_ENDS_STDIN, mayEndStdin, type ReadOptions } from "../../base/caller.ts";
import { Failure } from "../../base/failure.ts";
import { assign, invoke, pack } from "../../base/pack.ts";
import { fileFailure } from "../../host/files.ts";
import type { Exit, Host } from "../../host/host.ts";
import { shellPath } from "../../host/paths.ts";
import type { LogFile } from "./files.ts";
import { digestCall } from "./script.ts";
import type { ByteRange } from "./seek.ts";
import { type ByteSink, DamagedLog } from "./unpack.ts";

/** How far from a line that grep matches the rest of its entry may be. */
const GREP_CONTEXT = 300;
const SMALLEST_TO_PACK = 65_536;
/** Follows the last byte of a pipe that was ended with Enter. */
const CUT_MARK = "\x01cut\x02";
const LONGEST_LINE = 65_536;

export interface SendOptions {
  tail?: number;
  grep?: string;
  signal: AbortSignal;
  /** Receives the log, perhaps packed. With `grep` its lines are numbered and marked, as by `grep -n -C`. */
  onData(chunk: Uint8Array): Promise<void>;
}

/** `unpackers` are the programs that the host has. */
export async function sendFile(
  host: Host,
  file: LogFile,
  unpackers: readonly string[],
  range: ByteRange | undefined,
  options: SendOptions,
): Promise<void> {
  const { packing, name, size } = file;
  const chooses = options.tail !== undefined || options.grep !== undefined;
  const unpacker = packing && unpackers.includes(packing) && (chooses || packing !== "gzip") ? packing : "";
  if (packing && chooses && !unpacker) {
    throw new DamagedLog(`choosing lines of ${name} needs ${packing}, which is not installed there`, {
      hint: "--since and --until work without it",
    });
  }
  const packs = host.name !== "local" && (packing ? unpacker !== "" : (size ?? Infinity) > SMALLEST_TO_PACK);
  const script = sendScript(size === undefined ? "_ps_send_pipe" : "_ps_send_log", packs, options, unpacker, range);
  check(await host.run(`${script} <${shellPath(file.path)}`, { ...flowOf(options), signal: options.signal }), name);
}

/** `input` is stdin if it has been read already. */
export async function sendStdin(caller: Caller, host: Host, input: Uint8Array | undefined, options: SendOptions) {
  const { tail, grep, signal } = options;
  // With --ssh-dest the host is far away, but stdin is here.
  const isFar = host.name !== "local" && host.ownsTerminal;
  const isWatched = !input && mayEndStdin(caller);
  const script = sendScript("_ps_send_pipe", isFar, { ...options, isWatched });
  if (!input) {
    const through = isFar || isWatched || tail || grep ? script : undefined;
    await unlessAborted(caller.readStdin({ ...flowOf(options), through }), signal);
  } else if (tail || grep) check(await host.run(script, { ...flowOf(options), signal, stdin: input }), "stdin");
  else await options.onData(input);
}

/** Drops the line in which Enter ended a pipe. Half a line may end in half a secret, which would not be recognised. */
export function withoutCutLine(next: ByteSink): ByteSink {
  let last = Buffer.alloc(0);
  return {
    async write(chunk) {
      const all = Buffer.concat([last, chunk]);
      const start = Math.max(all.subarray(0, -1).lastIndexOf("\n") + 1, all.length - LONGEST_LINE);
      last = all.subarray(start);
      if (start) await next.write(all.subarray(0, start));
    },
    async end() {
      if (last.length && !last.includes(CUT_MARK)) await next.write(last);
      await next.end();
    },
    abort: () => next.abort(),
  };
}

/** The limit is on what the bytes unpack to, and the receiver keeps it. */
function flowOf({ onData }: SendOptions): ReadOptions {
  return { limit: Number.MAX_SAFE_INTEGER, flow: "bulk", onData };
}

function sendScript(
  sender: string,
  packs: boolean,
  { tail, grep, isWatched }: SendOptions & { isWatched?: boolean },
  unpacker = "",
  range?: ByteRange,
) {
  const asking = isWatched ? `${pack(askScript)}\n${assign({ _ps_offer: `\r${ENTER_ENDS_STDIN}\x1b[K\n` })}` : "";
  return digestCall({
    _ps_range_start: range?.start || "",
    _ps_range_first_byte: (range?.start ?? 0) + 1,
    _ps_range_size: range?.end === undefined ? "" : range.end - range.start,
    _ps_unpacker: unpacker,
    _ps_tail: tail ?? "",
    _ps_grep: grep ?? "",
    _ps_context: GREP_CONTEXT,
    _ps_pack: packs ? "yes" : "",
    _ps_cut_mark: isWatched ? CUT_MARK : "",
  }, asking + invoke(sender));
}

function check(exit: Exit, name: string): void {
  if (exit.status === 0) return;
  const said = exit.errors.trim();
  if (said.startsWith("grep: ")) {
    throw new Failure(said, { hint: "the pattern is an extended regular expression, as for grep -E" });
  }
  if (!/^(?:gzip|xz|zstd|bzip2|\/\*stdin)/.test(said)) throw fileFailure("read", name, exit);
  throw new DamagedLog(fileFailure("unpack", name, exit).message);
}
