import { copyOf, keep, type LogEntry } from "../entry.ts";
import type { Allowance } from "./allowance.ts";
import { FamilyCounts, familyOf } from "./families.ts";
import { NumberRange } from "./numbers.ts";

export interface CountedValue {
  readonly text: string;
  count: number;
  /** False if it began to be counted late, so that `count` is a lower bound. */
  isExact: boolean;
  first: number;
  last: number;
  /** Where it first stood, for as long as it is rare. */
  entry: LogEntry | undefined;
}

/** Seen this often or less, a value is rare. */
export const RARE = 3;
const MOST_WORDS = 4096;
const MOST_NUMBERS = 256;
const LONGEST_VALUE = 200;
const VALUE_SIZE = 150;
const MOST_RARE_ENTRIES = 64;
const CONTENDERS = 1024;
const LEAD_TO_ENTER = 12;
const MOST_LATECOMERS = 128;
const FILTER_BITS = 15;
const WATCH = 32_768;
const MOST_PIDS = 4;
const PID = /(?:\w\[\d+\]:| \[\d\d+\] |pid[ =]\d+\W*)$/i;
const MOST_PORTS = 12;
/** The ports that clients are given. */
const PORT = /(?:port[ =]|\.\d+[:#])[3-6]\d{4}$/;
const TIME_OF_DAY = /^(?:\d{4}-\d\d-\d\dT)?\d\d?:\d\d:\d\d/;

/**
 * What has stood at one place of a pattern. Values are counted exactly until the table is full. After that the new ones
 * contend in buckets by majority vote (Boyer and Moore), and one that leads its bucket clearly is counted from then on.
 * Where none has stood out for a long time, as among ids, only one entry in eight is looked at until one does.
 * The first few values of a new network or directory are always let in.
 */
export class ValueCounts {
  static readonly SIZE = 500;
  readonly values = new Map<number, CountedValue>();
  numbers: NumberRange | undefined;
  /** Of all entries, once the table is full of addresses or paths. */
  families: FamilyCounts | undefined;
  total = 0;
  /** Whether some values are missing from `values`. */
  hasOverflowed = false;
  /** Times of day, as on each line of a trace in syslog, the ids of many processes and the ports of many clients are not worth counting. */
  ignoredAs: "time" | "pid" | "port" | undefined;
  /** Whether some entries were passed over, so that every count is a lower bound. */
  isSampled = false;
  /** Up to this total, every entry is looked at. */
  #watchedUntil = Infinity;
  #rareEntries = 0;
  #latecomers: number[] = [];
  /** A hash and its lead, for each bucket. */
  #contenders: Int32Array | undefined;
  /** When each took its bucket. */
  #contendedSince: Float64Array | undefined;
  /** Once the table is full most values are not in it, which a clear bit here tells sooner. */
  #filter: Int32Array | undefined;

  constructor(private readonly allowance: Allowance) {}

  /**
   * The value is `entry.text` from `start` to `end`, and `integer` if that is not -1. `count` entries had it, from that
   * one until `lastTime`.
   */
  add(
    hash: number,
    entry: LogEntry,
    start: number,
    end: number,
    integer: number,
    count = 1,
    lastTime = entry.time,
  ): void {
    this.total += count;
    this.numbers?.add(entry, start, end, integer, count, lastTime);
    if (this.families && this.#isStray(entry.text, start, end, count)) {
      return this.#addStray(hash, entry, start, end, count, lastTime);
    }
    if (this.total > this.#watchedUntil) {
      this.isSampled = true;
      // By the hash of the count, so that no rhythm in the log can fall between the samples.
      if (Math.imul(this.total, 0x9e3779b1) >>> 29) return;
    }
    const bit = Math.imul(hash, 0x9e3779b1) >>> 32 - FILTER_BITS;
    const filter = this.#filter;
    const known = (!filter || filter[bit >> 5]! & 1 << bit) && this.values.get(hash);
    if (known) this.#increase(known, count, entry.time, lastTime);
    else if (!this.hasOverflowed || this.#contend(hash, count, entry.time)) {
      this.#addNew(hash, entry, start, end, count, lastTime);
    }
  }

  #isStray(text: string, start: number, end: number, count: number): boolean {
    const size = this.families!.add(familyOf(text, start, end), count);
    if (size === 0) this.families = undefined;
    return size > 0 && size <= RARE;
  }

  #addStray(hash: number, entry: LogEntry, start: number, end: number, count: number, last: number): void {
    const known = this.values.get(hash);
    if (known) return this.#increase(known, count, entry.time, last);
    if (!this.allowance.take(Math.min(entry.text.length, 8192) + 2 * VALUE_SIZE)) {
      return void (this.families = undefined);
    }
    this.#mark(hash);
    this.#rareEntries++;
    const text = textOf(entry, start, end);
    // It may be the first of a flood.
    this.#watchedUntil = this.total + WATCH;
    this.values.set(hash, { text, count, isExact: !this.isSampled, first: entry.time, last, entry: keep(entry) });
  }

  #addNew(hash: number, entry: LogEntry, start: number, end: number, count: number, lastTime: number): void {
    const { size } = this.values;
    if (size === 0 && TIME_OF_DAY.test(entry.text.slice(start, end))) this.ignoredAs = "time";
    if (size === MOST_PIDS && PID.test(entry.text.slice(Math.max(0, start - 4), end + 2))) this.ignoredAs = "pid";
    if (size === MOST_PORTS && PORT.test(entry.text.slice(Math.max(0, start - 5), end))) this.ignoredAs = "port";
    if (
      !this.numbers && size < MOST_NUMBERS && NumberRange.accepts(entry.text, start, end) &&
      this.allowance.take(NumberRange.SIZE + 2 * Math.min(entry.text.length, 8192))
    ) (this.numbers = new NumberRange()).add(entry, start, end, -1, count, lastTime);
    const hasWon = this.hasOverflowed;
    const hasRoom = !hasWon && this.#makeRoom(this.isNumeric ? MOST_NUMBERS : MOST_WORDS, end - start);
    if (!hasRoom) this.#watchedUntil = this.total + WATCH;
    const text = textOf(entry, start, end);
    if (!hasRoom && !hasWon) {
      const families = FamilyCounts.of([...this.values.values(), { text, count }]);
      if (families && this.allowance.take(FamilyCounts.SIZE)) this.families = families;
      if (this.families && this.families.sizeOf(familyOf(text, 0, text.length)) <= RARE) {
        return this.#addStray(hash, entry, start, end, count, lastTime);
      }
      return void this.#contend(hash, count, entry.time);
    }
    this.#mark(hash);
    const keepsEntry = hasRoom && count <= RARE && this.#rareEntries < MOST_RARE_ENTRIES &&
      this.allowance.take(Math.min(entry.text.length, 8192) + VALUE_SIZE);
    if (keepsEntry) this.#rareEntries++;
    this.values.set(hash, {
      text,
      count: hasRoom ? count : Math.max(count, LEAD_TO_ENTER),
      isExact: hasRoom,
      first: hasRoom ? entry.time : Math.min(entry.time, this.#contendedSince![bucketOf(hash)]!),
      last: lastTime,
      entry: keepsEntry ? keep(entry) : undefined,
    });
  }

  /** Whether most of them are numbers. */
  get isNumeric(): boolean {
    return this.numbers !== undefined && this.numbers.count > this.total / 2;
  }

  /** The entries with its extremes and its rare values. */
  keptEntries(): LogEntry[] {
    const rare = this.#rareEntries ? this.values.values().map(({ entry }) => entry) : [];
    return [this.numbers?.minEntry, this.numbers?.maxEntry, ...rare].filter((entry) => entry !== undefined);
  }

  merge(other: ValueCounts): void {
    this.total += other.total;
    this.isSampled ||= other.isSampled;
    this.ignoredAs ??= other.ignoredAs;
    if (this.numbers && other.numbers) this.numbers.merge(other.numbers);
    this.numbers ??= other.numbers;
    this.#rareEntries += other.#rareEntries;
    for (const [hash, value] of this.values) {
      if (other.hasOverflowed && !other.values.has(hash)) value.isExact = false;
    }
    if (other.hasOverflowed) this.families = undefined;
    for (const [hash, value] of other.values) {
      if (this.families) this.#isStray(value.text, 0, value.text.length, value.count);
      const known = this.values.get(hash);
      if (known) {
        this.#increase(known, value.count, value.first, value.last);
        known.isExact &&= value.isExact;
      } else this.values.set(hash, { ...value, isExact: value.isExact && !this.hasOverflowed });
      this.#mark(hash);
    }
    this.hasOverflowed ||= other.hasOverflowed;
  }

  #increase(value: CountedValue, count: number, first: number, last: number): void {
    value.count += count;
    if (this.hasOverflowed && (!value.isExact || value.count > this.total / 500)) {
      this.#watchedUntil = this.total + WATCH;
    }
    if (first < value.first) value.first = first;
    if (!(last <= value.last)) value.last = last;
    if (!value.entry || value.count <= RARE) return;
    this.allowance.giveBack(value.entry.text.length + VALUE_SIZE);
    value.entry = undefined;
    this.#rareEntries--;
  }

  #mark(hash: number): void {
    const bit = Math.imul(hash, 0x9e3779b1) >>> 32 - FILTER_BITS;
    if (this.#filter) this.#filter[bit >> 5]! |= 1 << bit;
  }

  #makeRoom(most: number, length: number): boolean {
    const size = VALUE_SIZE + Math.min(length, LONGEST_VALUE);
    // The first two come with the table.
    this.hasOverflowed = this.values.size >= 2 && (this.values.size >= most || !this.allowance.take(size));
    return !this.hasOverflowed;
  }

  /** Whether the value has won a place among those that are counted. */
  #contend(hash: number, count: number, time: number): boolean {
    if (!this.#contenders) {
      if (!this.allowance.take(16 * CONTENDERS + 2 ** FILTER_BITS / 8 + MOST_LATECOMERS * VALUE_SIZE)) return false;
      this.#contenders = new Int32Array(2 * CONTENDERS);
      this.#contendedSince = new Float64Array(CONTENDERS);
      this.#filter = new Int32Array(2 ** FILTER_BITS / 32);
      for (const known of this.values.keys()) this.#mark(known);
    }
    const contenders = this.#contenders;
    const at = 2 * bucketOf(hash);
    if (contenders[at] !== hash && contenders[at + 1]! > 0) {
      contenders[at + 1]!--;
      return false;
    }
    // An empty value's hash is 0, as is that of a bucket that was never taken.
    if (contenders[at] !== hash || hash === 0 && contenders[at + 1] === 0) this.#contendedSince![at >> 1] = time;
    contenders[at] = hash;
    if ((contenders[at + 1]! += count) < LEAD_TO_ENTER) return false;
    contenders[at + 1] = 0;
    if (this.#latecomers.length === MOST_LATECOMERS) {
      this.#latecomers.sort((a, b) => this.values.get(b)!.count - this.values.get(a)!.count);
      for (const least of this.#latecomers.splice(MOST_LATECOMERS / 2)) this.values.delete(least);
    }
    this.#latecomers.push(hash);
    return true;
  }
}

function bucketOf(hash: number): number {
  return Math.imul(hash, 0x9e3779b1) >>> 22;
}

function textOf(entry: LogEntry, start: number, end: number): string {
  return end - start > LONGEST_VALUE ? "[a long value]" : copyOf(entry.text.slice(start, end));
}
