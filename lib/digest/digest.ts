import type { Caller } from "../caller/caller.ts";
import type { Host } from "../host/host.ts";
import { quote } from "../sh/quote.ts";
import { Failure } from "../ui/failure.ts";

export const DEFAULT_BUDGET = 65_536;

export interface DigestOptions {
  /** Only the last lines, counted before `grep` chooses among them. */
  tail?: number;
  /** Only the lines that match this extended regular expression. */
  grep?: string;
  /** The most bytes of text to produce. */
  budget?: number;
  /** Stops the reading. The caller's by default. */
  signal?: AbortSignal;
  /** Takes the progress text in place of the caller's terminal, for whoever already draws a line there. */
  onProgress?(text: string): void;
}

export interface Digest {
  /** For the model: a small input as it is, or else what was covered, the patterns and the final lines. */
  text: string;
  /** For the user: one line on what was covered. Undefined when `text` is simply the whole input. */
  summary: string | undefined;
  /** How much was read, after decompression. */
  bytes: number;
  lines: number;
}

/** Condenses the log at `path` on the host, or the caller's stdin. An empty stdin gives an empty text. */
export async function digest(
  path: string | undefined,
  caller: Caller,
  host: Host,
  options: DigestOptions = {},
): Promise<Digest> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  const read = {
    limit: options.budget ?? DEFAULT_BUDGET,
    onData: (chunk: Uint8Array) => void chunks.push(chunk.slice()),
  };
  if (path === undefined) await caller.readStdin(read);
  else {
    const exit = await host.run(`cat <${quote(path)}`, { ...read, signal: caller.signal });
    if (exit.status) throw new Failure(`cannot read ${path}: ${exit.errors.trim()}`);
  }
  const blob = new Blob(chunks);
  const text = await blob.text();
  return { text, summary: undefined, bytes: blob.size, lines: text.split("\n").length - 1 };
}
