import { Buffer, isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import type { ToolResult } from "./types.ts";

/** Leaves room under 50 KB for notes, and for placeholders that are longer than their secrets. */
export const RESULT_BYTES = 46_000;

/** UTF-8, but Latin-1 for each line that is not, so that no byte is lost. A BOM stays. */
export function decode(data: Uint8Array): string {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").split("\n").map((line) => {
    const raw = Buffer.from(line, "latin1");
    return isUtf8(raw) ? raw.toString() : line;
  }).join("\n");
}

/** A log that was truncated under its writer, or survived a crash, has a few runs of NUL and is still text. */
export function isBinary(text: string): boolean {
  // deno-lint-ignore no-control-regex
  const odd = text.slice(0, 8192).match(/\0+|[\x01-\x06\x0e-\x1a]/g) ?? [];
  return odd.length > 8 && odd.some((run) => run[0] === "\0");
}

export function showNuls(text: string): string {
  return text.replace(/\0+/g, (run) => run.length > 1 ? `␀×${run.length} ` : "␀");
}

/** The longest start within `bytes`, ending with a line if a line ends in it. A cut line ends with a word. */
export function headOf(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const head = text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
  // Half a secret would no longer be recognised as one.
  return head.slice(0, head.lastIndexOf("\n") + 1) || head.replace(/(?<=[\s,;])[^\s,;]{1,400}$/, "");
}

/** The longest end within `bytes`, cut in the same way. */
export function tailOf(text: string, bytes: number): string {
  const data = Buffer.from(text);
  if (data.length <= bytes) return text;
  return fromLineStart(data.subarray(-bytes).toString().replace(/^\ufffd+/, ""));
}

/** Drops the partial line that a cut has left at the start, or if that is all there is, the partial word. */
export function fromLineStart(text: string): string {
  const start = text.indexOf("\n") + 1;
  return start > 0 && start < text.length ? text.slice(start) : text.replace(/^[^\s,;]{1,400}(?=[\s,;])/, "");
}

/** Both ends of a text, saying what was cut between them. */
export function bothEnds(text: string): string {
  if (Buffer.byteLength(text) <= RESULT_BYTES) return text;
  const [head, tail] = [headOf(text, RESULT_BYTES / 2), tailOf(text, RESULT_BYTES / 2)];
  const cut = text.slice(head.length, text.length - tail.length);
  return `${withNewline(head)}[${countLines(cut)} lines (${Buffer.byteLength(cut)} bytes) cut here]\n${tail}`;
}

export function countLines(text: string): number {
  let lines = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}

export function withNewline(text: string): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}

/** A tool's data, and after it a note of ours. */
export function withNote(data: string, note: string): ToolResult {
  return note ? { text: `${data}[${note}]`, own: note } : { text: data };
}

/** A result that holds no data. */
export function ownWords(text: string): ToolResult {
  return { text, own: text };
}

export function hashOf(content: Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}
