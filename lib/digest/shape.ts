import type { Buffer } from "node:buffer";
import { PLAIN, roleOfWord, ROUTINE, severityOfNumber, severityOfWord } from "./severity.ts";

/** The token of every word that holds a digit, and of the names of months and days. */
export const VARIABLE = 1;
const MOST_TOKENS = 96;
const LONGEST_WORD = 120;

const SEPARATOR = 0, LETTER = 1, DIGIT = 2;
const KINDS = Uint8Array.from({ length: 256 }, (_, byte) => {
  if (byte <= 32 || '",;=[](){}<>|\\'.includes(String.fromCharCode(byte))) return SEPARATOR;
  return byte >= 48 && byte <= 57 ? DIGIT : LETTER;
});
const CALENDAR = /^(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun)$/;
/** What follows the name of a field that reports no error. */
const NOTHING = /^(?:":|=) ?(?:null|false|""|<?nil|0(?!\w)|\[\]|\s|$)/;

const SLOTS = 1 << 14;
const IS_CALENDAR = 16;
const COLON = 58, ESCAPE = 27;

/**
 * One entry of a log, which is a line and its stack trace, as numbers. It works on bytes and is reused for every entry,
 * since making a string of each line would take most of the time.
 */
export class Shape {
  /** A hash for each of the first line's words. */
  readonly tokens = new Int32Array(MOST_TOKENS);
  length = 0;
  /** A hash of what entries must share to be of one pattern: alarming words, status codes and the top of the trace. */
  anchors = 0;
  severity: number = ROUTINE;
  #lines = 0;
  /** What is known of recent words, by their hash: severity, role and `IS_CALENDAR`. */
  readonly #hashes = new Int32Array(SLOTS);
  readonly #facts = new Uint8Array(SLOTS);

  reset(): void {
    this.length = this.anchors = this.#lines = 0;
    this.severity = ROUTINE;
  }

  /** A line feed must follow, at `end` or later. */
  addLine(bytes: Buffer, start: number, end: number): void {
    const line = this.#lines++;
    if (line === 1) this.#anchor(VARIABLE, ROUTINE);
    let role: number = PLAIN;
    for (let at = start; at < end;) {
      let byte = bytes[at]!;
      let kind = KINDS[byte]!;
      if (kind === SEPARATOR || byte === COLON) {
        at = byte === ESCAPE ? afterColor(bytes, at, end) : at + 1;
        continue;
      }
      const from = at;
      let hash = 0;
      let kinds = 0;
      do {
        hash = Math.imul(hash ^ byte, 0x01000193);
        kinds |= kind;
        kind = KINDS[byte = bytes[++at]!]!;
      } while (kind !== SEPARATOR);

      let token = VARIABLE;
      if (role !== PLAIN && kinds === DIGIT && at - from <= 3) {
        this.#anchor(hash, severityOfNumber(role, numberAt(bytes, from, at)));
      }
      role = PLAIN;
      if (kinds === LETTER || mayMatterDespiteDigits(bytes, from, at)) {
        const facts = this.#factsOf(hash, bytes, from, at);
        role = facts >> 2 & 3;
        if (kinds === LETTER && facts < IS_CALENDAR) token = hash | 2;
        if (facts & 3 && !NOTHING.test(bytes.toString("latin1", at, Math.min(at + 9, end)))) {
          this.#anchor(hash, facts & 3);
        } // The method that threw has a long name, and the words of a message seldom do.
        else if (line > 0 && line <= 2 && kinds === LETTER && at - from > 16) this.#anchor(hash, ROUTINE);
      }
      if (line === 0 && this.length < MOST_TOKENS) this.tokens[this.length++] = token;
    }
  }

  #anchor(hash: number, severity: number): void {
    this.anchors = (Math.imul(this.anchors, 0x01000193) + hash) | 0;
    if (severity > this.severity) this.severity = severity;
  }

  #factsOf(hash: number, bytes: Buffer, from: number, to: number): number {
    if (to - from > LONGEST_WORD) return 0;
    const slot = Math.imul(hash, 0x9e3779b1) >>> 18;
    if (this.#hashes[slot] !== hash) {
      const word = bytes.toString("latin1", from, bytes[to - 1] === COLON ? to - 1 : to);
      this.#hashes[slot] = hash;
      this.#facts[slot] = severityOfWord(word) | roleOfWord(word) << 2 | (CALENDAR.test(word) ? IS_CALENDAR : 0);
    }
    return this.#facts[slot]!;
  }
}

/** `HTTP/1.1`, `S3Exception` and `Http2Error:`, told by a few of their bytes. */
function mayMatterDespiteDigits(bytes: Buffer, from: number, to: number): boolean {
  if (bytes[from] === 72 && bytes[from + 4] === 47) return true;
  if (bytes[to - 1] === COLON) to--;
  return bytes[to - 2] === 111 && (bytes[to - 1] === 110 || bytes[to - 1] === 114);
}

function numberAt(bytes: Buffer, from: number, to: number): number {
  let value = 0;
  while (from < to) value = value * 10 + bytes[from++]! - 48;
  return value;
}

function afterColor(bytes: Buffer, escape: number, end: number): number {
  if (bytes[escape + 1] !== 91) return escape + 1;
  let at = escape + 2;
  while (at < end && bytes[at]! < 64) at++;
  return at + 1;
}
