// Digests of made-up logs, for the tests in lib/digest.
import { Buffer } from "node:buffer";
import { type DigestWriterOptions, startDigest } from "../../lib/digest/digest.ts";
import { type FORMATS, makeLog } from "./logs.ts";

/** `slice` is how many bytes arrive at a time. */
type CondenseOptions = DigestWriterOptions & { slice?: number };

export async function condense(
  log: string | Uint8Array,
  { slice = Infinity, ...options }: CondenseOptions = {},
): Promise<string> {
  const writer = startDigest(options);
  const bytes = Buffer.from(log);
  for (let at = 0; at < bytes.length; at += slice) await writer.write(bytes.subarray(at, at + slice));
  return (await writer.finish()).text;
}

export const section = (text: string, title: string) =>
  new RegExp(`^== ${title}.* ==\\n([^]*?)(?=^== |$(?![^]))`, "m").exec(text)?.[1] ?? "";
export const patternsOf = async (log: string, options?: CondenseOptions) =>
  section(await condense(log, options), "Patterns");
export const countsOf = (patterns: string) =>
  [...patterns.matchAll(/^\[([\d,]+)×/gm)].map(([, count]) => +count!.replaceAll(",", ""));
export const around = (format: keyof typeof FORMATS, entry: string) => makeLog(format, 6000, { 3000: entry });
export const lines = (count: number, make: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${make(index)}\n`).join("");
export const iso = (seconds: number) => new Date(Date.UTC(2025, 2, 1) + seconds * 1000).toISOString();
export const at = (seconds: number) => iso(seconds).slice(0, 19).replace("T", " ");
