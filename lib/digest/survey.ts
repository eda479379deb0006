import { Buffer } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import { Failure } from "../base/failure.ts";
import { formatBytes, plural } from "../base/units.ts";
import { refuseUtf16 } from "../privacy/utf16.ts";
import { DAY, type HostClock, localClock, type TimeWindow } from "./clock.ts";
import { Condenser } from "./condense/condenser.ts";
import type { LogEntry, LogSource } from "./entry.ts";
import { EntryReader } from "./read/entries.ts";
import type { SkippedFile } from "./read/files.ts";
import { DigestClock } from "./read/timestamps.ts";
import type { ByteSink } from "./read/unpack.ts";

/** Read between two turns of the event loop, which also carries the user's keystrokes: about a millisecond of work. */
const SLICE = 65_536;
export const MOST_BYTES = 2 * 1024 ** 3;
/** More than 2 GB of any log has. `yes` would take minutes to reach the limit on bytes. */
const MOST_LINES = 100_000_000;
/** How many times those limits may be read in search of the lines that were asked for. */
const SEARCH_FACTOR = 16;

export interface SurveyOptions {
  /** One for each log. */
  labels: readonly string[];
  budget: number;
  clock?: HostClock;
  window?: TimeWindow;
  /** Whether the bytes come from `grep -n -C`. */
  fromGrep?: boolean;
  signal?: AbortSignal;
  onSlice?(reading: SourceReading): void;
}

/** What came of one file or pipe. */
export interface SourceReading {
  readonly source: LogSource;
  /** Read, after unpacking. */
  bytes: number;
  /** Chosen. */
  lines: number;
  /** Of all its timestamps, chosen or not. */
  earliest: number;
  latest: number;
  /** Why its end was not reached. */
  fault?: string;
}

/** All that is known of some logs, as they are read one source after another. */
export class LogSurvey {
  readonly condenser: Condenser;
  readonly clock: DigestClock;
  readonly readings: SourceReading[] = [];
  readonly skipped: SkippedFile[] = [];
  /** Read, whether chosen or not. */
  bytes = 0;
  lines = 0;
  overlong = 0;
  hasHoles = false;
  /** The times of the first and last chosen entries. */
  earliest = Infinity;
  latest = -Infinity;

  constructor(readonly options: SurveyOptions) {
    const { labels, budget, clock = localClock(), window, fromGrep = false } = options;
    this.condenser = new Condenser(labels.length, budget, fromGrep || window !== undefined);
    this.clock = new DigestClock(clock, labels.length > 1 || window?.isRelative === true);
  }

  /** `changed` is when the file last did, in Unix time. A window that names a year outranks it. */
  latestTime(changed = Infinity): number {
    const { now, offset } = this.clock.host;
    const { since = -Infinity, until = Infinity } = this.options.window ?? {};
    const bound = since > -Infinity ? since : until;
    return Math.min((bound < Infinity ? now : Math.min(now, changed)) + offset + 2 * DAY, bound + 182 * DAY);
  }

  /** The sink takes the source's unpacked bytes. Its `end` may come at any point, and more than once. */
  open(source: LogSource): { reading: SourceReading; sink: ByteSink } {
    const { window, fromGrep, signal, onSlice } = this.options;
    const reading: SourceReading = { source, bytes: 0, lines: 0, earliest: Infinity, latest: -Infinity };
    this.readings.push(reading);
    const choose = (entry: LogEntry, bytes: Uint8Array, base: number) => {
      const { time } = entry;
      if (window && !(time >= window.since && time < window.until)) return;
      if (time < this.earliest) this.earliest = time;
      if (time > this.latest) this.latest = time;
      reading.lines += entry.lines;
      this.condenser.add(entry, bytes, base);
    };
    const reader = new EntryReader(source, this.clock, choose, fromGrep);
    const [linesBefore, overlongBefore] = [this.lines, this.overlong];
    const readSlice = (slice: Buffer, isNearEnd: boolean) => {
      if (reading.bytes === 0) refuseUtf16(slice, source.name);
      this.condenser.isNearEnd = isNearEnd;
      reader.push(slice);
      reading.bytes += slice.length;
      this.bytes += slice.length;
      settle();
    };
    const settle = () => {
      this.condenser.settle();
      this.lines = linesBefore + reader.lines;
      this.hasHoles ||= reader.hasHoles;
      this.overlong = overlongBefore + reader.overlong;
      reading.earliest = Math.min(reading.earliest, reader.earliest);
      reading.latest = Math.max(reading.latest, reader.latest);
      this.#checkLimits(source.name);
    };
    const slices = new SliceQueue(3 * this.options.budget);
    const write = async (chunk: Uint8Array) => {
      for (const slice of slices.add(chunk)) {
        signal?.throwIfAborted();
        readSlice(slice, false);
        onSlice?.(reading);
        await setImmediate();
      }
    };
    const end = async () => {
      for (const slice of slices.drain()) {
        readSlice(slice, true);
        await setImmediate();
      }
      reader.end();
      settle();
    };
    return { reading, sink: { write, end, abort() {} } };
  }

  #checkLimits(name: string): void {
    const factor = this.options.window || this.options.fromGrep ? SEARCH_FACTOR : 1;
    const subject = this.readings.length > 1 ? `${name}, with the files before it,` : name;
    if (this.condenser.bytes > MOST_BYTES) throw tooLarge(subject);
    if (this.bytes > factor * MOST_BYTES) throw tooLarge(subject, formatBytes(factor * MOST_BYTES).replace(".0", ""));
    if (this.lines > factor * MOST_LINES) throw tooLarge(subject, plural(factor * MOST_LINES, "line"));
  }
}

export function tooLarge(subject: string, limit = "2 GB"): Failure {
  return new Failure(`${subject} is over ${limit}, the most that a digest reads`, {
    hint: "choose a part of it, as with analyze-logs --since 2h, --tail N or --grep PATTERN",
  });
}

/**
 * Cuts bytes into slices of one size, so that a digest does not depend on how they happened to arrive. It holds the latest
 * back, so that it is known of a slice whether it is near the end.
 */
class SliceQueue {
  #held: Buffer[] = [];
  #open: Buffer = Buffer.allocUnsafe(SLICE);
  #filled = 0;

  constructor(private readonly heldBytes: number) {}

  /** Each slice is filled anew once the next is asked for. */
  *add(chunk: Uint8Array): Generator<Buffer> {
    for (let at = 0; at < chunk.length;) {
      const part = chunk.subarray(at, at + SLICE - this.#filled);
      this.#open.set(part, this.#filled);
      at += part.length;
      if ((this.#filled += part.length) < SLICE) return;
      const oldest = (this.#held.push(this.#open) - 1) * SLICE >= this.heldBytes ? this.#held.shift() : undefined;
      [this.#open, this.#filled] = [oldest ?? Buffer.allocUnsafe(SLICE), 0];
      if (oldest) yield oldest;
    }
  }

  drain(): Buffer[] {
    const rest = [...this.#held.splice(0), this.#open.subarray(0, this.#filled)];
    this.#filled = 0;
    return rest;
  }
}
