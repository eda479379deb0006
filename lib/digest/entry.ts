import { Buffer } from "node:buffer";
import { plural } from "../base/units.ts";
import { stripControls } from "../terminal/controls.ts";
import { ERROR, severityOfWord } from "./condense/severity.ts";

/** A file or a pipe. */
export interface LogSource {
  readonly name: string;
  /** The number of its log. Rotated files share one. */
  readonly log: number;
  /** Whether it is read from its first line, so that its entries' numbers are those of the file. */
  readonly isNumbered: boolean;
  /** None of its entries is later, which settles the year of a date that has none. */
  readonly latestTime: number;
}

/**
 * One record of a log: a line, with the stack trace or the query that continues it. It is a class because V8, once a few
 * objects from a literal have lived long, puts all the others where they are costly to collect.
 */
export class LogEntry {
  constructor(
    readonly source: LogSource,
    readonly line: number,
    public lines: number,
    /** One character for each byte, which is several times quicker to make and to scan than decoded text. */
    public text: string,
    /** Seconds on the digest's clock. Without a timestamp it is the time of the entry before, or NaN. */
    public time: number,
    /** Where the timestamp is in `text`. Both are -1 without one. */
    public stampStart: number,
    public stampEnd: number,
    /** Whether it came from `keep`. */
    readonly isKept: boolean,
  ) {}
}

/** How much of a kept entry stays exactly as it was. */
export const INTACT_BYTES = 3584;
const KEPT_BYTES = INTACT_BYTES + 512;
const LONGEST_TRACE_LINE = 300;
const TOP_OF_TRACE = 12;
const END_OF_TRACE = 5;
/** With the line that names it. */
const AFTER_CAUSE = 6;
const MOST_CAUSES = 6;

/** A line of a key in PEM. Apart from its block, masking could not tell what it is. */
const KEY_LINE = /(?<![A-Za-z0-9+/])(?=\S{0,69}[G-Z])(?:[A-Za-z0-9+/]{70}|[A-Za-z0-9+/]{64})$/;
const FRAME = /(?:^|\s|#011)(?:at |File ")/;
const SKIPPED_LINES = /^\t\[… ([\d,]+) lines?\]$/;
const SKIPPED_CHARACTERS = / \[… ([\d,]+) characters?\]$/;

export function decode(bytes: string): string {
  return /[\x80-\xff]/.test(bytes) ? Buffer.from(bytes, "latin1").toString() : bytes;
}

export function encode(text: string): string {
  return Buffer.from(text).toString("latin1");
}

/** V8 makes a slice point into the string that it came from, which then stays in memory. This does not. */
export function copyOf(text: string): string {
  return ` ${text}`.slice(1);
}

/** The entry in a form that is small enough to hold on to. */
export function keep(entry: LogEntry): LogEntry {
  if (entry.isKept) return entry;
  const { source, line, lines, time, stampStart, stampEnd } = entry;
  let { text } = entry;
  if (text.length > KEPT_BYTES) {
    const lineEnd = text.lastIndexOf("\n", KEPT_BYTES);
    const cut = lineEnd >= INTACT_BYTES ? lineEnd : boundaryBefore(text, KEPT_BYTES, WIDE_IN_UTF8);
    const [rest = "", ...trace] = decode(text.slice(cut)).split("\n");
    text = text.slice(0, cut) +
      encode([rest && cutMark(rest.length), ...abridgeTrace(trace, TOP_OF_TRACE / 2)].join("\n"));
  }
  return new LogEntry(source, line, lines, copyOf(text), time, stampStart, stampEnd, true);
}

/** Decoded text as it is shown. Of a long trace there stay the top, the causes and the end. */
export function abridge(text: string, longestLine: number): string {
  const [head = "", ...trace] = text.trimEnd().split("\n");
  return [shorten(head, longestLine), ...abridgeTrace(trace, TOP_OF_TRACE, Math.max(longestLine >> 1, 160))].join("\n");
}

function abridgeTrace(trace: readonly string[], top: number, longestLine = LONGEST_TRACE_LINE): string[] {
  const lines: string[] = [];
  let [causes, skipped, wanted] = [0, 0, top];
  trace.forEach((line, index) => {
    if (wanted < AFTER_CAUSE && causes < MOST_CAUSES && isCause(line)) [causes, wanted] = [causes + 1, AFTER_CAUSE];
    const earlierCut = SKIPPED_LINES.exec(line);
    // Recursion repeats a frame, or two in turn.
    const isRepeat = line !== "" && FRAME.test(line) && (line === trace[index - 1] || line === trace[index - 2]);
    if (earlierCut || (isRepeat || wanted <= 0) && index < trace.length - END_OF_TRACE) {
      skipped += earlierCut ? countIn(earlierCut) : 1;
      return;
    }
    wanted--;
    if (skipped) lines.push(`\t[… ${plural(skipped, "line")}]`);
    skipped = 0;
    lines.push(shorten(line, longestLine));
  });
  return lines;
}

function isCause(line: string): boolean {
  return !FRAME.test(line) && line.slice(0, 300).split(/[\s:=",[\]]+/).some((word) => severityOfWord(word) >= ERROR);
}

export function shorten(line: string, most: number): string {
  const text = stripControls(line);
  if (text.length <= most) return text.replace(KEY_LINE, "[base64]");
  const earlierCut = SKIPPED_CHARACTERS.exec(text);
  const rest = text.slice(0, earlierCut?.index);
  const cut = boundaryBefore(rest, most, WIDE);
  return rest.slice(0, cut) + cutMark(rest.length - cut + (earlierCut ? countIn(earlierCut) : 0));
}

const WIDE = /[\u0e00-\u0eff\u3000-\ud7af\uff00-\uffef]/;
const WIDE_IN_UTF8 = /[\xe3-\xed]/;

/** Text is cut between words, since masking might not know half a secret. Some languages put no space between them. */
function boundaryBefore(text: string, most: number, wide: RegExp): number {
  const cut = Math.max(0, ...[" ", ",", "\t", "\n", "\\n"].map((mark) => text.lastIndexOf(mark, most)));
  for (let at = Math.min(most, text.length - 1); at > cut; at--) if (wide.test(text[at]!)) return at;
  return cut;
}

function cutMark(characters: number): string {
  return ` [… ${plural(characters, "character")}]`;
}

function countIn(mark: RegExpExecArray): number {
  return Number(mark[1]!.replaceAll(",", ""));
}
