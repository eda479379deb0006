import { keep, type LogEntry } from "../entry.ts";

export type NumberUnit = "" | "seconds" | "bytes" | "percent";

const SUFFIXES = new Map<string, readonly [NumberUnit, number]>([
  ["ns", ["seconds", 1e-9]],
  ...["us", "\xc2\xb5s", "\xce\xbcs"].map((name) => [name, ["seconds", 1e-6]] as const),
  ["ms", ["seconds", 1e-3]],
  ...["s", "sec", "secs"].map((name) => [name, ["seconds", 1]] as const),
  ...["m", "min"].map((name) => [name, ["seconds", 60]] as const),
  ["h", ["seconds", 3600]],
  ["B", ["bytes", 1]],
  ...["k", "K", "M", "G", "T"].flatMap((prefix, index) =>
    ["", "B", "b", "i", "iB"].map((rest) => [prefix + rest, ["bytes", 1024 ** Math.max(index, 1)]] as const)
  ),
  ["%", ["percent", 1]],
]);
const LONGEST_NUMBER = 18;

/** The unit of the number that `parseNumber` gave last. */
let lastUnit: NumberUnit = "";

/** `12`, `1,234`, `-0.5`, `80%`, `3MB`, `12ms` or Go's `1m1.5s`, perhaps at the end of a sentence. NaN for anything else. */
function parseNumber(text: string, start: number, end: number): number {
  if (end - start > LONGEST_NUMBER) return NaN;
  if (text.charCodeAt(end - 1) === 46) end--;
  // nginx's *7 and Redis's #7.
  if (text.charCodeAt(start) === 42 || text.charCodeAt(start) === 35) start++;
  const sign = text.charCodeAt(start) === 45 ? -1 : 1;
  let total = 0, at = sign < 0 || text.charCodeAt(start) === 43 ? start + 1 : start;
  lastUnit = "";
  do {
    const digitsStart = at;
    let value = 0, scale = 0;
    for (; at < end; at++) {
      const digit = text.charCodeAt(at) - 48;
      if (digit >= 0 && digit <= 9) {
        value = value * 10 + digit;
        scale *= 10;
      } else if (digit === -2 && !scale) scale = 1;
      else if (digit !== -4) break;
    }
    if (at === digitsStart) return NaN;
    if (scale) value /= scale;
    if (at === end) return lastUnit ? NaN : sign * value;
    // No unit starts with a to f, and ids in hex are many.
    const letter = text.charCodeAt(at);
    if (letter >= 97 && letter <= 102) return NaN;
    const suffixStart = at;
    while (at < end && (text.charCodeAt(at) > 57 || text.charCodeAt(at) === 37)) at++;
    const suffix = at > suffixStart && SUFFIXES.get(text.slice(suffixStart, at));
    if (!suffix || at < end && suffix[0] !== "seconds") return NaN;
    lastUnit = suffix[0];
    total += value * suffix[1];
  } while (at < end);
  return sign * total;
}

/** Powers of two from a thousandth up. */
const MAGNITUDES = 52;

function magnitudeOf(value: number): number {
  const scaled = value * 1024;
  if (scaled < 2 ** 31) return scaled < 1 ? 0 : 32 - Math.clz32(scaled);
  return Math.min(MAGNITUDES - 1, Math.floor(Math.log2(scaled)) + 1);
}

/** The negative logarithm of a chance that is too small to be one. */
export const UNLIKELY = 9;

/** The largest numbers, or the smallest. */
export interface Outliers {
  /** The least number above the line that parts them from the rest. */
  least: number;
  count: number;
  first: number;
  last: number;
}

/** The numbers at one place of a pattern. */
export class NumberRange {
  static readonly SIZE = 2400;
  count = 0;
  sum = 0;
  min = Infinity;
  max = -Infinity;
  /** The largest but for `max`. */
  runnerUp = -Infinity;
  first = NaN;
  last = NaN;
  unit: NumberUnit = "";
  minEntry: LogEntry | undefined;
  maxEntry: LogEntry | undefined;
  /** For each magnitude: how many, the first and last time, and the least. */
  readonly #magnitudes = new Float64Array(4 * MAGNITUDES);

  static accepts(text: string, start: number, end: number): boolean {
    return !Number.isNaN(parseNumber(text, start, end));
  }

  /** As `ValueCounts.add`. Text that is no number is passed over. */
  add(entry: LogEntry, start: number, end: number, integer: number, count: number, lastTime: number): void {
    const value = integer < 0 ? parseNumber(entry.text, start, end) : integer;
    if (Number.isNaN(value)) return;
    if (this.count === 0) this.first = value;
    if (integer < 0 && lastUnit) this.unit = lastUnit;
    this.count += count;
    this.sum += value * count;
    this.last = value;
    this.#widen(value, entry, value, entry);
    this.#countMagnitude(4 * magnitudeOf(value), count, entry.time, lastTime, value);
  }

  merge(other: NumberRange): void {
    this.count += other.count;
    this.sum += other.sum;
    this.#widen(other.min, other.minEntry, other.max, other.maxEntry);
    this.runnerUp = Math.max(this.runnerUp, other.runnerUp);
    const theirs = other.#magnitudes;
    for (let at = 0; at < theirs.length; at += 4) {
      if (theirs[at]) this.#countMagnitude(at, theirs[at]!, theirs[at + 1]!, theirs[at + 2]!, theirs[at + 3]!);
    }
  }

  settle(): void {
    this.minEntry &&= keep(this.minEntry);
    this.maxEntry &&= keep(this.maxEntry);
  }

  /** A power of two that at least half of them are below. */
  get medianBound(): number {
    let magnitude = 0;
    for (let seen = 0; (seen += this.#magnitudes[4 * magnitude]!) < this.count / 2;) magnitude++;
    return 2 ** magnitude / 1024;
  }

  /** Those far above the median. Ports, ids and whatever else is spread evenly have none. */
  outliers(): Outliers | undefined {
    const least = Math.max(4 * this.medianBound, 2 ** (magnitudeOf(this.max) - 3) / 1024);
    return this.max >= least ? this.#between(magnitudeOf(least), MAGNITUDES) : undefined;
  }

  /** The largest, if they keep to a small part of the time, as in a slow hour. Those of a counter always do. */
  spell(): Outliers | undefined {
    if (this.isTrend) return undefined;
    const whole = this.#between(0, MAGNITUDES)!;
    let spell: Outliers | undefined;
    for (let magnitude = magnitudeOf(this.max); magnitude > 0; magnitude--) {
      const top = this.#between(magnitude, MAGNITUDES)!;
      const ratio = (whole.last - whole.first) / Math.max(top.last - top.first, 1);
      if (!(ratio > 2)) break;
      if (top.count >= 10 && (top.count - 1) * Math.log(ratio) > UNLIKELY) spell = top;
    }
    return spell;
  }

  /** A few that are far below the median with none on the way there, as the one backup that is empty. */
  dips(): Outliers | undefined {
    const median = magnitudeOf(this.medianBound) - 1;
    const low = this.#between(0, median - 5);
    if (!low || low.count > this.count / 10 || this.#between(median - 5, median - 2)) return undefined;
    return { ...low, least: this.#between(median - 2, MAGNITUDES)!.least };
  }

  /** Whether they ran from one end of their range to the other. */
  get isTrend(): boolean {
    return Math.abs(this.last - this.first) >= 0.9 * (this.max - this.min);
  }

  /** Those of the magnitudes from `lowest` up to, but without, `end`. */
  #between(lowest: number, end: number): Outliers | undefined {
    const found = { least: Infinity, count: 0, first: Infinity, last: -Infinity };
    for (let at = 4 * lowest; at < 4 * end; at += 4) {
      if (!this.#magnitudes[at]) continue;
      found.least = Math.min(found.least, this.#magnitudes[at + 3]!);
      found.count += this.#magnitudes[at]!;
      found.first = Math.min(found.first, this.#magnitudes[at + 1]!);
      found.last = Math.max(found.last, this.#magnitudes[at + 2]!);
    }
    return found.count ? found : undefined;
  }

  #widen(min: number, minEntry: LogEntry | undefined, max: number, maxEntry: LogEntry | undefined): void {
    if (min < this.min) {
      this.min = min;
      this.minEntry = minEntry;
    }
    if (max > this.runnerUp && max !== this.max) this.runnerUp = Math.min(max, this.max);
    if (max > this.max) {
      this.max = max;
      this.maxEntry = maxEntry;
    }
  }

  #countMagnitude(at: number, count: number, first: number, last: number, least: number): void {
    const magnitudes = this.#magnitudes;
    if (!magnitudes[at] || first < magnitudes[at + 1]!) magnitudes[at + 1] = first;
    if (!magnitudes[at] || last > magnitudes[at + 2]!) magnitudes[at + 2] = last;
    if (!magnitudes[at] || least < magnitudes[at + 3]!) magnitudes[at + 3] = least;
    magnitudes[at]! += count;
  }
}
