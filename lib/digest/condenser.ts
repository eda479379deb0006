import { Buffer } from "node:buffer";
import { exampleOf } from "./example.ts";
import { type Pattern, Patterns } from "./patterns.ts";
import { Shape } from "./shape.ts";
import { continues } from "./traces.ts";

/** The most that `push` takes at once: about half a millisecond of work. */
export const SLICE = 65_536;
export const LONGEST_LINE = 65_536;
const LONGEST_ENTRY = 131_072;
const TIME_IS_WITHIN = 400;
const NEWLINE = 10;

/** All that is known of a log once it has been read. */
export interface Survey {
  bytes: number;
  lines: number;
  patterns: Pattern[];
  /** Entries that were unlike any pattern when there was no room for more. */
  ungrouped: number;
  /** Lines of which only the first `LONGEST_LINE` bytes were looked at. */
  overlong: number;
  /** The last bytes. */
  ending: Buffer;
}

/** Takes a log piece by piece, in memory that does not depend on its size. */
export class Condenser {
  bytes = 0;
  lines = 0;
  readonly #patterns = new Patterns();
  readonly #shape = new Shape();
  /** The open entry, then the line that is not yet complete. */
  readonly #held = Buffer.alloc(LONGEST_ENTRY + 2 * (LONGEST_LINE + SLICE));
  #size = 0;
  #lineStart = 0;
  #entryStart = 0;
  /** The number of the open entry's first line, or 0. */
  #entryLine = 0;
  #skipping = false;
  #touched: Pattern[] = [];
  #ungrouped = 0;
  #overlong = 0;
  /** A ring. */
  readonly #ending: Buffer;

  /** `kept` is how many of the last bytes to keep. */
  constructor(kept: number) {
    this.#ending = Buffer.alloc(Math.max(kept, SLICE));
  }

  push(slice: Uint8Array): void {
    const at = this.bytes % this.#ending.length;
    this.#ending.set(slice.subarray(0, this.#ending.length - at), at);
    this.#ending.set(slice.subarray(this.#ending.length - at));
    this.bytes += slice.length;
    this.#take(slice);
  }

  finish(): Survey {
    if (this.#size > this.#lineStart) this.#take(Uint8Array.of(NEWLINE));
    this.#closeEntry(this.#size);
    this.#noteLastTexts();
    const at = this.bytes % this.#ending.length;
    const older = this.#ending.subarray(this.bytes < this.#ending.length ? this.#ending.length : at);
    return {
      bytes: this.bytes,
      lines: this.lines,
      patterns: this.#patterns.all(),
      ungrouped: this.#ungrouped,
      overlong: this.#overlong,
      ending: Buffer.concat([older, this.#ending.subarray(0, at)]),
    };
  }

  #take(slice: Uint8Array): void {
    if (this.#skipping) {
      const end = slice.indexOf(NEWLINE);
      if (end < 0) return;
      slice = slice.subarray(end);
      this.#skipping = false;
    }
    const held = this.#held;
    held.set(slice, this.#size);
    let end = this.#size;
    const size = this.#size += slice.length;
    held[size] = NEWLINE;
    while ((end = indexOf.call(held, NEWLINE, end)) < size) {
      this.#addLine(this.#lineStart, end);
      this.#lineStart = ++end;
    }
    if (size - this.#lineStart > LONGEST_LINE) {
      this.#size = this.#lineStart + LONGEST_LINE + 1;
      this.#skipping = true;
    }
    this.#noteLastTexts();
    held.copyWithin(0, this.#entryStart, this.#size);
    this.#size -= this.#entryStart;
    this.#lineStart -= this.#entryStart;
    this.#entryStart = 0;
  }

  #addLine(start: number, end: number): void {
    const held = this.#held;
    this.lines++;
    if (
      !this.#entryLine || start - this.#entryStart > LONGEST_ENTRY || !continues(held, this.#entryStart, start, end)
    ) {
      this.#closeEntry(start);
      this.#entryStart = start;
      this.#entryLine = this.lines;
    } else if (end - start <= 1) return;
    if (end - start > LONGEST_LINE) {
      this.#overlong++;
      end = start + LONGEST_LINE;
    }
    this.#shape.addLine(held, start, end);
  }

  #closeEntry(end: number): void {
    if (!this.#entryLine) return;
    const pattern = this.#patterns.place(this.#shape);
    this.#shape.reset();
    if (!pattern) return void this.#ungrouped++;
    if (pattern.count++ === 0) {
      pattern.example = encoder.encode(exampleOf(this.#held.toString("utf8", this.#entryStart, end), pattern.severity));
      pattern.firstLine = this.#entryLine;
    }
    pattern.lastLine = this.#entryLine;
    if (pattern.lastAt < 0) this.#touched.push(pattern);
    pattern.lastAt = this.#entryStart;
  }

  #noteLastTexts(): void {
    for (const pattern of this.#touched) {
      const end = Math.min(indexOf.call(this.#held, NEWLINE, pattern.lastAt), pattern.lastAt + TIME_IS_WITHIN);
      pattern.lastText = this.#held.toString("latin1", pattern.lastAt, end);
      pattern.lastAt = -1;
    }
    this.#touched = [];
  }
}

const encoder = new TextEncoder();
/** Buffer's own is several times slower. */
const indexOf = Uint8Array.prototype.indexOf;
