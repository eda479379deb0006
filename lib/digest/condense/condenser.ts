import { MINUTE } from "../clock.ts";
import { copyOf, keep, type LogEntry } from "../entry.ts";
import { Allowance } from "./allowance.ts";
import { Histogram } from "./histogram.ts";
import type { Pattern } from "./pattern.ts";
import { PatternIndex } from "./pattern_index.ts";
import { ERROR, WARNING } from "./severity.ts";
import { Shape } from "./shape.ts";
import { ValueCounts } from "./values.ts";

const MEGABYTE = 1024 ** 2;
/** How many entries are kept from before an error, and in a sample. */
export const RECENT = 8;
const FOLLOWING = 4;
const MOST_SAMPLES = 256;
/** More logs than this share one timeline. */
const MOST_TIMELINES = 4;

export interface Timeline {
  readonly entries: Histogram;
  readonly errors: Histogram;
}

/** Entries in a row, from the middle of one minute of one log. */
export interface MinuteSample {
  readonly time: number;
  /** How many that minute had. */
  entries: number;
  errors: number;
  sample: readonly LogEntry[];
}

/** The last entries of a log. */
export interface LogEnding {
  entries: LogEntry[];
  bytes: number;
}

/** Takes the entries of some logs, one log after another, in memory that does not depend on their size. */
export class Condenser {
  /** False while enough is known to follow. Holding every entry for a while would double the time, in garbage collection. */
  isNearEnd = true;
  /** Of the entries that it was given. */
  bytes = 0;
  lines = 0;
  /** Lines that were unlike any pattern when there was no room for more, and how many of those were errors. */
  ungrouped = 0;
  ungroupedErrors = 0;
  /** One for each log, or one for all. */
  readonly timelines: readonly Timeline[];
  readonly endings: readonly LogEnding[];
  readonly addresses = new ValueCounts(new Allowance(2 * MEGABYTE));
  readonly #routineAllowance = new Allowance(20 * MEGABYTE);
  readonly #alarmAllowance = new Allowance(12 * MEGABYTE);
  readonly #patterns = new PatternIndex((severity) =>
    severity > WARNING ? this.#alarmAllowance : this.#routineAllowance
  );
  readonly #shape = new Shape();
  #unsettled: Pattern[] = [];
  /** Errors whose last entry is so recent that those after it are still being collected. */
  #followed: Pattern[] = [];
  /** A ring. */
  #recent: LogEntry[] = [];
  #recentCount = 0;
  #log = 0;
  #minute: MinuteSample = { time: NaN, entries: 0, errors: 0, sample: [] };
  /** The busiest minute of each stretch of `#sampleWidth` seconds. */
  #samples = new Map<number, MinuteSample>();
  #sampleWidth = MINUTE;

  /** `kept` is how many of the last bytes to keep. `isSparse` says that most entries of the input are not passed in. */
  constructor(logs: number, private readonly kept: number, private readonly isSparse: boolean) {
    const allowance = new Allowance(2 * MEGABYTE);
    this.timelines = Array.from(
      { length: logs > MOST_TIMELINES ? 1 : logs },
      () => ({ entries: new Histogram(allowance), errors: new Histogram(allowance) }),
    );
    this.endings = Array.from({ length: logs }, () => ({ entries: [], bytes: 0 }));
  }

  /** `bytes` has the entry's text at `base`, and a line's end after it. */
  add(entry: LogEntry, bytes: Uint8Array, base: number): void {
    const { log } = entry.source;
    if (log !== this.#log) this.#startLog(log);
    if (this.isSparse) entry.text = copyOf(entry.text);
    const ending = this.endings[log]!;
    if (this.isNearEnd || this.isSparse || this.bytes <= this.kept) {
      ending.entries.push(entry);
      ending.bytes += entry.text.length + 1;
    } else if (ending.bytes) [ending.entries, ending.bytes] = [[], 0];
    this.bytes += entry.text.length + 1;
    this.lines += entry.lines;

    if (this.#followed.length) this.#follow(entry);
    const shape = this.#shape;
    shape.read(entry, bytes, base);
    const isError = shape.severity >= ERROR;
    const pattern = this.#patterns.find(shape, entry);
    if (pattern) {
      if (pattern.count === 0 && isError) pattern.before = this.#keepRecent();
      if (pattern.last.isKept) this.#unsettled.push(pattern);
      pattern.add(shape, entry);
      if (isError) {
        pattern.after = [];
        if (!this.#followed.includes(pattern)) this.#followed.push(pattern);
      }
    } else {
      this.ungrouped += entry.lines;
      if (isError) this.ungroupedErrors += entry.lines;
    }
    for (let index = 0; index < shape.addressCount; index++) {
      const place = shape.addresses[index]!;
      this.addresses.add(shape.hashes[place]!, entry, shape.starts[place]!, shape.ends[place]!, -1);
    }
    this.#recent[this.#recentCount++ % RECENT] = entry;
    if (!Number.isNaN(entry.time)) this.#countInTime(entry, isError);
  }

  /** Call it after each slice of input: it lets go of that slice. */
  settle(): void {
    for (const pattern of this.#unsettled) pattern.settle();
    // What follows these may be in the next slice.
    this.#unsettled = [...this.#followed];
    trim(this.endings[this.#log]!, this.kept);
  }

  patterns(): Pattern[] {
    return this.#patterns.all();
  }

  samples(): MinuteSample[] {
    this.#endMinute(NaN);
    return [...this.#samples.values()];
  }

  #startLog(log: number): void {
    const ending = this.endings[this.#log]!;
    if (this.bytes > this.kept) trim(ending, 2 * this.kept / this.endings.length);
    for (const entry of ending.entries) entry.text = copyOf(entry.text);
    this.#endMinute(NaN);
    this.#followed = [];
    [this.#log, this.#recent, this.#recentCount] = [log, [], 0];
  }

  #follow(entry: LogEntry): void {
    this.#followed = this.#followed.filter(({ after }) => after.push(entry) < FOLLOWING);
  }

  #countInTime({ time, source }: LogEntry, isError: boolean): void {
    const timeline = this.timelines[source.log % this.timelines.length]!;
    timeline.entries.add(time);
    if (isError) timeline.errors.add(time);
    // Lines a little out of order stay in the minute that has begun.
    if (!(Math.abs(time - this.#minute.time - 20) < 40)) this.#endMinute(time - time % MINUTE);
    const minute = this.#minute;
    minute.entries++;
    if (isError) minute.errors++;
    // The last power of two is past the middle of whatever the minute turns out to hold.
    const count = isError ? minute.errors : minute.errors > 3 ? 0 : minute.entries;
    if (count > 3 && (count & count - 1) === 0) minute.sample = this.#inOrder();
  }

  #endMinute(next: number): void {
    const minute = this.#minute;
    this.#minute = { time: next, entries: 0, errors: 0, sample: [] };
    if (minute.sample.length && this.#offer(minute)) minute.sample = minute.sample.map(keep);
    while (this.#samples.size > MOST_SAMPLES) {
      const samples = this.#samples;
      [this.#samples, this.#sampleWidth] = [new Map(), 2 * this.#sampleWidth];
      for (const sample of samples.values()) this.#offer(sample);
    }
  }

  #offer(minute: MinuteSample): boolean {
    const stretch = Math.floor(minute.time / this.#sampleWidth);
    const rival = this.#samples.get(stretch);
    const wins = !rival || 20 * minute.errors + minute.entries > 20 * rival.errors + rival.entries;
    if (wins) this.#samples.set(stretch, minute);
    return wins;
  }

  #inOrder(): LogEntry[] {
    const oldest = this.#recentCount % RECENT;
    return [...this.#recent.slice(oldest), ...this.#recent.slice(0, oldest)];
  }

  #keepRecent(): LogEntry[] {
    this.#recent = this.#recent.map(keep);
    const entries = this.#inOrder();
    return this.#alarmAllowance.take(entries.reduce((sum, { text }) => sum + text.length + 100, 0)) ? entries : [];
  }
}

/** Drops the oldest entries that are not needed to fill `bytes`. */
function trim(ending: LogEnding, bytes: number): void {
  let count = 0;
  for (const { text } of ending.entries) {
    if (ending.bytes - text.length - 1 < bytes) break;
    ending.bytes -= text.length + 1;
    count++;
  }
  ending.entries.splice(0, count);
}
