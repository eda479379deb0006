import { Buffer } from "node:buffer";
import { LogEntry, type LogSource } from "../entry.ts";
import { continues } from "./continuation.ts";
import { type DigestClock, TimestampReader } from "./timestamps.ts";

export const LONGEST_LINE = 65_536;
const LONGEST_ENTRY = 131_072;

// deno-lint-ignore no-control-regex
const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\(B)/g;
const LINE_END = /[\r\n]/g;
const DOCKER_LINE = /^\{"log":("[^"\\]*(?:\\.[^"\\]*)*"),"stream":"\w+",(?:"attrs":\{.*\},)?"time":"([^"]+)"\}$/;
const NUMBERED_LINE = /^(\d+)([:-])/;

/**
 * Cuts one source into entries. A carriage return ends a line too, as does the hole of NULs that copytruncate or a crash
 * leaves. Colours are dropped, and Docker's JSON is unwrapped.
 */
export class EntryReader {
  lines = 0;
  /** Lines of which only the first `LONGEST_LINE` bytes were looked at. */
  overlong = 0;
  hasHoles = false;
  /** The earliest and latest timestamps. */
  earliest = Infinity;
  latest = -Infinity;
  readonly #stamps: TimestampReader;
  #unfinished = "";
  #isSkipping = false;
  #isInHole = false;
  #isAtLineStart = true;
  #isLineBlank = true;
  #lineNumber = 0;
  #lineMatches = true;
  #open: LogEntry | undefined;
  #openHead = "";
  #openMatches = false;
  /** The text in hand as bytes, and where the line in hand ends there, or -1 if the line was changed. */
  #bytes: Uint8Array = new Uint8Array();
  #lineEnd = -1;
  /** Where the open entry is in `#bytes`, or less than 0. */
  #openBase = -1;
  #spare = new Uint8Array();

  /** With `fromGrep` the text is what `grep -n -C` prints, and only entries that have a matching line are passed on. */
  constructor(
    private readonly source: LogSource,
    clock: DigestClock,
    private readonly onEntry: (entry: LogEntry, bytes: Uint8Array, base: number) => void,
    private readonly fromGrep = false,
  ) {
    this.#stamps = new TimestampReader(clock, source.latestTime);
  }

  push(bytes: Buffer): void {
    // Joining the whole slice to an unfinished line would copy it once more.
    const rest = this.#unfinished ? bytes.indexOf(10) + 1 : 0;
    if (rest > 0) this.#read(bytes.subarray(0, rest));
    this.#read(bytes.subarray(rest));
  }

  #read(bytes: Buffer): void {
    const fresh = bytes.toString("latin1");
    // A whole slice of empty lines says nothing, and would take the longest to read.
    if (this.#isAtLineStart && !this.#unfinished && fresh.length > 1000 && !/[^\n]/.test(fresh)) {
      this.lines += fresh.length;
      this.#lineNumber += fresh.length;
      return;
    }
    let text = this.#unfinished + (this.#isInHole ? fresh.replace(/^\0+/, "") : fresh);
    this.#isInHole = text === "" ? this.#isInHole : text.endsWith("\0\0\0\0");
    if (text.includes("\0") && text.includes("\0\0\0\0")) {
      text = text.replace(/\0{4}\0*/g, "\r");
      this.hasHoles = true;
    }
    const [hasReturns, hasEscapes] = [text.includes("\r"), text.includes("\x1b")];
    const carried = this.#unfinished.length;
    const isAsRead = !hasEscapes && text.length === carried + bytes.length;
    // As one kind of array, for V8's sake.
    this.#bytes = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#openBase = -1;
    let start = 0;
    while (true) {
      LINE_END.lastIndex = start;
      const end = hasReturns ? LINE_END.test(text) ? LINE_END.lastIndex - 1 : -1 : text.indexOf("\n", start);
      if (end < 0) break;
      const piece = text.slice(start, end);
      this.#lineEnd = isAsRead ? end - carried : -1;
      if (!this.#isSkipping) this.#addPiece(hasEscapes ? piece.replace(ESCAPE_SEQUENCE, "") : piece);
      this.#isSkipping = false;
      if (text.charCodeAt(end) === 10) this.#endLine();
      start = end + 1;
    }
    this.#unfinished = this.#isSkipping ? "" : text.slice(start);
    if (this.#unfinished.length <= LONGEST_LINE) return;
    this.#lineEnd = -1;
    this.#addPiece(this.#unfinished);
    [this.#unfinished, this.#isSkipping] = ["", true];
  }

  end(): void {
    if (this.#unfinished) this.push(Buffer.of(10));
    this.#close();
  }

  /** A line, or a part of one between carriage returns. */
  #addPiece(piece: string): void {
    if (this.#isAtLineStart) piece = this.#startLine(piece);
    if (piece === "") return;
    if (piece.length > LONGEST_LINE) {
      this.overlong++;
      this.#lineEnd = -1;
      piece = piece.slice(0, LONGEST_LINE);
    }
    const docker = piece.charCodeAt(0) === 123 && piece.charCodeAt(2) === 108 && unwrapDocker(piece);
    if (!docker) return this.#addLine(piece);
    this.#lineEnd = -1;
    for (const line of docker) this.#addLine(line, line.indexOf(" ") + 1);
  }

  #startLine(piece: string): string {
    this.#isAtLineStart = false;
    this.#lineNumber++;
    this.lines++;
    if (this.fromGrep) {
      const [prefix, number, mark] = NUMBERED_LINE.exec(piece) ?? [];
      this.#lineMatches = mark === ":";
      // The two dashes between groups.
      if (!prefix) this.#close();
      else this.#lineNumber = Number(number);
      piece = prefix ? piece.slice(prefix.length) : "";
    }
    return this.#lineNumber === 1 ? piece.replace(/^\xef\xbb\xbf/, "") : piece;
  }

  #endLine(): void {
    if (this.#isLineBlank) this.#addLine("");
    this.#isAtLineStart = this.#isLineBlank = true;
  }

  /** The first `prefix` characters are ours, and a line that continues an entry does without them. */
  #addLine(line: string, prefix = 0): void {
    const open = this.#open, stamps = this.#stamps;
    const isFirstPiece = this.#isLineBlank;
    this.#isLineBlank = false;
    const stampStart = line !== "" && stamps.read(line) ? stamps.start : -1;
    if (
      open && open.text.length < LONGEST_ENTRY &&
      continues(open, this.#openHead, line, stampStart, isFirstPiece)
    ) {
      if (stampStart >= 0 && open.stampStart < 0 && !prefix && this.#openHead === "{") this.#dateByField(open);
      open.text += `\n${line.slice(prefix)}`;
      this.#openBase = -1;
      if (isFirstPiece) open.lines++;
      this.#openMatches ||= this.#lineMatches;
      return;
    }
    this.#close();
    const { time } = stamps;
    this.#cover(time);
    const stampEnd = stampStart < 0 ? -1 : stamps.end;
    this.#open = new LogEntry(
      this.source,
      this.#lineNumber,
      isFirstPiece ? 1 : 0,
      line,
      time,
      stampStart,
      stampEnd,
      false,
    );
    this.#openHead = line;
    this.#openBase = this.#lineEnd - line.length;
    this.#openMatches = this.#lineMatches;
  }

  /** JSON that is printed over several lines has its time in the line that is about to be added. */
  #dateByField(entry: LogEntry): void {
    const { time, start, end } = this.#stamps;
    const offset = entry.text.length + 1;
    [entry.time, entry.stampStart, entry.stampEnd] = [time, offset + start, offset + end];
    this.#cover(time);
  }

  #cover(time: number): void {
    if (time < this.earliest) this.earliest = time;
    if (time > this.latest) this.latest = time;
  }

  #close(): void {
    const entry = this.#open;
    this.#open = undefined;
    if (!entry || !this.#openMatches) return;
    if (this.#openBase >= 0) return this.onEntry(entry, this.#bytes, this.#openBase);
    const { text } = entry;
    const spare = this.#spare.length > text.length ? this.#spare : this.#spare = new Uint8Array(2 * text.length + 1);
    // Buffer's write is ten times slower.
    for (let at = 0; at < text.length; at++) spare[at] = text.charCodeAt(at);
    spare[text.length] = 10;
    this.onEntry(entry, spare, 0);
  }
}

/** The lines as `docker logs --timestamps` would print them. */
function unwrapDocker(line: string): string[] | undefined {
  const [, quoted, time] = DOCKER_LINE.exec(line) ?? [];
  // deno-lint-ignore no-control-regex
  if (!quoted || /[\x00-\x1f]|\\[^"\\/bfnrtu]|\\u(?![\da-fA-F]{4})/.test(quoted.replaceAll("\\\\", ""))) {
    return undefined;
  }
  const text = (JSON.parse(quoted) as string).replace(ESCAPE_SEQUENCE, "").replace(/[^\0-\xff]/g, "?");
  return text.trimEnd().split(/[\r\n]+/).map((inner) => `${time} ${inner}`);
}
