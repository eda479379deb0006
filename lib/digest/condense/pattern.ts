import { keep, type LogEntry } from "../entry.ts";
import type { Allowance } from "./allowance.ts";
import { Histogram } from "./histogram.ts";
import { type Shape, VARIABLE } from "./shape.ts";
import { ValueCounts } from "./values.ts";

/** The token at a place where a pattern takes any word. */
export const WILDCARD = 0;

/** Entries that differ only in their variable parts, and all that is known of those parts. */
export class Pattern {
  readonly tokens: Int32Array;
  readonly severity: number;
  /** The entry that was read first, and where its words are. */
  readonly first: LogEntry;
  readonly starts: Uint16Array;
  readonly ends: Uint16Array;
  /** Whether entries have words past the last place, which were not compared. */
  isPartial: boolean;
  last: LogEntry;
  count = 0;
  lines = 0;
  earliest: number;
  latest: number;
  /** Undefined at each place where every entry has the first one's word. Null where there was no memory to count them. */
  readonly places: (ValueCounts | undefined | null)[];
  readonly times: Histogram;
  /** The entries just before the first. */
  before: readonly LogEntry[] = [];
  /** Those just after the last, for an error. */
  after: LogEntry[] = [];
  readonly #hashes: Int32Array;
  /** The places at which an entry can match with another word than the first one's. */
  #loosePlaces: number[];

  /** `order` counts the entries that were read before. */
  constructor(shape: Shape, entry: LogEntry, readonly order: number, private readonly allowance: Allowance) {
    const { length } = shape;
    this.tokens = shape.tokens.slice(0, length);
    this.#loosePlaces = loosePlacesOf(this.tokens);
    this.#hashes = shape.hashes.slice(0, length);
    this.starts = shape.starts.slice(0, length);
    this.ends = shape.ends.slice(0, length);
    this.places = new Array(length).fill(undefined);
    this.severity = shape.severity;
    this.isPartial = shape.isPartial;
    this.first = this.last = keep(entry);
    this.earliest = this.latest = entry.time;
    this.times = new Histogram(allowance);
  }

  add(shape: Shape, entry: LogEntry): void {
    const { places } = this, firstHashes = this.#hashes, loose = this.#loosePlaces;
    const { hashes, starts, ends, integers } = shape;
    for (let index = 0; index < loose.length; index++) {
      const place = loose[index]!, hash = hashes[place]!;
      let values = places[place];
      if (values === undefined && hash !== firstHashes[place]) values = this.#valuesAt(place);
      if (values && !values.ignoredAs) values.add(hash, entry, starts[place]!, ends[place]!, integers[place]!);
    }
    this.isPartial ||= shape.isPartial;
    this.count++;
    this.lines += entry.lines;
    this.last = entry;
    this.#cover(entry.time, entry.time);
    this.times.add(entry.time);
  }

  /** `template` has wildcards where the tokens had words. */
  loosen(template: Int32Array): void {
    this.tokens.set(template);
    this.#loosePlaces = loosePlacesOf(template);
  }

  absorb(other: Pattern): void {
    for (let place = 0; place < this.places.length; place++) {
      const isFixed = this.places[place] === undefined && other.places[place] === undefined;
      if (isFixed && this.#hashes[place] === other.#hashes[place]) continue;
      const theirs = other.#valuesAt(place);
      if (theirs) this.#valuesAt(place)?.merge(theirs);
      else this.places[place] = null;
    }
    this.isPartial ||= other.isPartial;
    this.count += other.count;
    this.lines += other.lines;
    this.#cover(other.earliest, other.latest);
    this.times.merge(other.times);
  }

  /** Lets go of the text that its latest entries were cut from. */
  settle(): void {
    this.last = keep(this.last);
    if (this.after.length) this.after = this.after.map(keep);
    for (const values of this.places) values?.numbers?.settle();
  }

  #cover(earliest: number, latest: number): void {
    if (earliest < this.earliest || Number.isNaN(this.earliest)) this.earliest = earliest;
    if (latest > this.latest || Number.isNaN(this.latest)) this.latest = latest;
  }

  #valuesAt(place: number): ValueCounts | null {
    let values = this.places[place];
    if (values !== undefined) return values;
    values = this.allowance.take(ValueCounts.SIZE) ? new ValueCounts(this.allowance) : null;
    values?.add(this.#hashes[place]!, this.first, this.starts[place]!, this.ends[place]!, -1, this.count, this.latest);
    return this.places[place] = values;
  }
}

function loosePlacesOf(tokens: Int32Array): number[] {
  return [...tokens.keys()].filter((place) => tokens[place] === VARIABLE || tokens[place] === WILDCARD);
}
