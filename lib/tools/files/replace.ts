import { Buffer, isUtf8 } from "node:buffer";
import { Failure } from "../../base/failure.ts";

export interface Edit {
  oldText: string;
  newText: string;
}

type Encoding = "utf8" | "latin1";

// Everything here works on strings with one character for each byte, so that no byte outside a match is ever decoded.

/** Applies edits that each match once. A line end in `oldText` matches LF or CRLF, and `newText` follows the file. */
export function applyEdits(content: Uint8Array, edits: readonly Edit[], path: string): Uint8Array {
  const bytes = Buffer.from(content).toString("latin1");
  const encodings = encodingsOf(content);
  const plain = bytes.replaceAll("\r\n", "\n");

  const spans = edits.map(({ oldText, newText }, index) => {
    const which = edits.length > 1 ? `edits[${index}].oldText` : "oldText";
    const found = encodings.filter((encoding) => canEncode(oldText, encoding))
      .map((encoding) => ({ encoding, needle: encode(oldText, encoding) }))
      .filter(({ needle }, at, all) => at === 0 || needle !== all[0]!.needle)
      .flatMap(({ encoding, needle }) => locate(bytes, plain, needle).map((span) => ({ ...span, encoding })));
    if (found.length === 0) {
      throw new Failure(`${which} is not in ${path}`, { hint: "it must match exactly, with its spaces and tabs" });
    }
    if (found.length > 1) {
      throw new Failure(`${which} occurs more than once in ${path}`, { hint: "include more of the text around it" });
    }
    const { start, end, encoding } = found[0]!;
    if (!canEncode(newText, encoding)) throw new Failure(`${path} is Latin-1, which cannot hold all of newText`);
    // Whoever spells out a CR means the line ends as given.
    const exact = oldText.includes("\r") && bytes.slice(start, end) === encode(oldText, encoding);
    const text = encode(newText, encoding);
    return { start, end, text: exact ? text : withLineEnds(text, bytes, start, end) };
  }).sort((a, b) => a.start - b.start);

  let [result, from] = ["", 0];
  for (const { start, end, text } of spans) {
    if (start < from) throw new Failure(`two of the edits overlap in ${path}`, { hint: "merge them into one" });
    result += bytes.slice(from, start) + text;
    from = end;
  }
  return Buffer.from(result + bytes.slice(from), "latin1");
}

/** The text as bytes: in Latin-1 if the file that it replaces is, and it can be. */
export function encodeLike(text: string, old: Uint8Array | undefined): Uint8Array {
  const latin1 = old && !old.includes(0) && encodingsOf(old)[0] === "latin1" && canEncode(text, "latin1");
  return Buffer.from(text, latin1 ? "latin1" : "utf8");
}

/** The likelier first. A file may mix the two. */
function encodingsOf(content: Uint8Array): Encoding[] {
  if (isUtf8(content)) return ["utf8"];
  return /[^\0-\x7f\ufffd]/.test(Buffer.from(content).toString()) ? ["utf8", "latin1"] : ["latin1", "utf8"];
}

function canEncode(text: string, encoding: Encoding): boolean {
  return encoding === "utf8" || !/[^\0-\xff]/.test(text);
}

function encode(text: string, encoding: Encoding): string {
  return Buffer.from(text, encoding).toString("latin1");
}

/** At most two places. `plain` is `bytes` with LF for each CRLF. */
function locate(bytes: string, plain: string, needle: string): { start: number; end: number }[] {
  const exact = needle.includes("\r") ? placesOf(needle, bytes) : [];
  if (exact.length) return exact.map((start) => ({ start, end: start + needle.length }));
  const sought = needle.replaceAll("\r\n", "\n");
  return placesOf(sought, plain).map((at) => ({
    start: offsetIn(bytes, at),
    end: offsetIn(bytes, at + sought.length),
  }));
}

function placesOf(needle: string, text: string): number[] {
  const first = text.indexOf(needle);
  return first < 0 ? [] : [first, text.indexOf(needle, first + 1)].filter((at) => at >= 0);
}

function offsetIn(bytes: string, plainOffset: number): number {
  let offset = plainOffset;
  for (let at = bytes.indexOf("\r\n"); at >= 0 && at < offset; at = bytes.indexOf("\r\n", at + 2)) offset++;
  return offset;
}

/** Each line end becomes the one that it replaces, or else that of the line where the match ends. */
function withLineEnds(text: string, bytes: string, start: number, end: number): string {
  const replaced = bytes.slice(start, end).match(/\r?\n/g) ?? [];
  const next = bytes.indexOf("\n", end);
  const usual = replaced.at(-1) ?? (bytes[(next < 0 ? bytes.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n");
  let line = 0;
  return text.replace(/\r?\n/g, (given) => {
    const own = replaced[line++] ?? usual;
    return given === "\r\n" ? given : own;
  });
}
