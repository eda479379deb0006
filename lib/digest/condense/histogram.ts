import { DAY, HOUR, MINUTE } from "../clock.ts";
import type { Allowance } from "./allowance.ts";

/** In seconds. Each is a multiple of the one before. */
const BUCKET_WIDTHS = [1, 10, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, ...[1, 10, 100, 1e3, 1e5].map((n) => n * DAY)];
const MOST_BUCKETS = 3000;
const FREE_BUCKETS = 8;
const BUCKET_SIZE = 50;

export interface BusiestMinute {
  time: number;
  count: number;
}

/** How many entries there were when. Its buckets widen as the time that they cover grows. */
export class Histogram {
  width = 1;
  #counts = new Map<number, number>();
  /** The bucket or the minute that is being filled, whichever is shorter, and what it has that is not yet in `#counts`. */
  #openStart = NaN;
  #openEnd = NaN;
  #pending = 0;
  #paidFor = FREE_BUCKETS;
  /** Once buckets are wider than a minute, the busiest one is found by counting each run of entries. */
  #busiest: BusiestMinute = { time: NaN, count: 0 };
  #minute = NaN;
  #minuteCount = 0;

  constructor(private readonly allowance: Allowance) {}

  add(time: number): void {
    if (!(time >= this.#openStart && time < this.#openEnd)) {
      if (Number.isNaN(time)) return;
      this.#flush();
      const length = Math.min(this.width, MINUTE);
      this.#openStart = Math.floor(time / length) * length;
      this.#openEnd = this.#openStart + length;
    }
    this.#pending++;
  }

  merge(other: Histogram): void {
    this.#flush();
    other.#flush();
    if (other.width > this.width) this.#widen(other.width);
    for (const [bucket, count] of other.countsAt(this.width)) {
      this.#counts.set(bucket, (this.#counts.get(bucket) ?? 0) + count);
    }
    if (other.#busiest.count > this.#busiest.count) this.#busiest = other.#busiest;
    this.allowance.giveBack((other.#paidFor - FREE_BUCKETS) * BUCKET_SIZE);
  }

  /** By bucket number, for a width that is no less than this one's. */
  countsAt(width: number): Map<number, number> {
    const counts = new Map<number, number>();
    const add = (count: number, bucket: number) => {
      const wider = Math.floor(bucket * this.width / width);
      counts.set(wider, (counts.get(wider) ?? 0) + count);
    };
    this.#counts.forEach(add);
    if (this.#pending) add(this.#pending, Math.floor(this.#openStart / this.width));
    return counts;
  }

  /** Its count is exact while `width` is a minute or less, and else a lower bound. */
  busiestMinute(): BusiestMinute {
    this.#flush();
    if (this.width > MINUTE) return this.#busiest;
    const busiest = { time: NaN, count: 0 };
    for (const [minute, count] of this.countsAt(MINUTE)) {
      if (count > busiest.count) [busiest.time, busiest.count] = [minute * MINUTE, count];
    }
    return busiest;
  }

  #flush(): void {
    if (!this.#pending) return;
    const [bucket, minute] = [Math.floor(this.#openStart / this.width), Math.floor(this.#openStart / MINUTE) * MINUTE];
    this.#counts.set(bucket, (this.#counts.get(bucket) ?? 0) + this.#pending);
    this.#minuteCount = this.#pending + (minute === this.#minute ? this.#minuteCount : 0);
    this.#minute = minute;
    if (this.#minuteCount > this.#busiest.count) this.#busiest = { time: minute, count: this.#minuteCount };
    this.#pending = 0;
    while (this.#counts.size > this.#paidFor) {
      const wider = BUCKET_WIDTHS.find((width) => width > this.width);
      if (!wider || this.#paidFor < MOST_BUCKETS && this.allowance.take(BUCKET_SIZE)) this.#paidFor++;
      else this.#widen(wider);
    }
  }

  #widen(width: number): void {
    this.#busiest = this.busiestMinute();
    this.#counts = this.countsAt(width);
    this.width = width;
  }
}
