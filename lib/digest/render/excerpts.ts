// The parts of a digest that quote entries as they stood, in a row.
import { Buffer } from "node:buffer";
import { MINUTE } from "../clock.ts";
import { type MinuteSample, RECENT } from "../condense/condenser.ts";
import type { Pattern } from "../condense/pattern.ts";
import { ERROR } from "../condense/severity.ts";
import type { LogEntry } from "../entry.ts";
import type { Notation } from "./notation.ts";
import { keyOf } from "./secrets.ts";
import { burstsOf, type Phase } from "./timeline.ts";

const LONGEST_LINE = 400;
const SEPARATOR = "--\n";

/** Entries that are to be shown together, each once, and as many as fit in a number of bytes. */
class Excerpts {
  readonly #texts = new Map<string, { entry: LogEntry; text: string }>();
  /** The entries that follow another that is shown. */
  readonly #joined = new Set<string>();

  constructor(private readonly notation: Notation, private room: number) {}

  /** All of them, or none. */
  add(entries: readonly LogEntry[]): void {
    const fresh = entries.filter((entry) => !this.#texts.has(keyOf(entry)))
      .map((entry) => ({ entry, text: this.#quote(entry) }));
    const size = fresh.reduce((sum, { text }) => sum + Buffer.byteLength(text), SEPARATOR.length);
    if (size > this.room) return;
    this.room -= size;
    for (const each of fresh) this.#texts.set(keyOf(each.entry), each);
    for (const entry of entries.slice(1)) this.#joined.add(keyOf(entry));
  }

  /** Runs in order of time, each in the order of its log. */
  toString(): string {
    const runs: { time: number; text: string }[] = [];
    const bySource = Map.groupBy(this.#texts.values(), ({ entry }) => entry.source);
    for (const quotes of bySource.values()) {
      quotes.sort((a, b) => a.entry.line - b.entry.line).forEach(({ entry, text }, index) => {
        if (index > 0 && this.#joined.has(keyOf(entry))) runs.at(-1)!.text += text;
        else runs.push({ time: entry.time || 0, text });
      });
    }
    return runs.sort((a, b) => a.time - b.time).map(({ text }) => text).join(SEPARATOR);
  }

  /** A trace is given whole with its pattern. Here its first and last lines say which it is. */
  #quote(entry: LogEntry): string {
    const lines = this.notation.quote(entry, LONGEST_LINE).split("\n");
    const brief = lines.length > 6 ? [lines[0], lines[1], "\t[…]", lines.at(-1)] : lines;
    return `${this.notation.labelled(entry, brief.join("\n"))}\n`;
  }
}

/** What led up to the first of each error, and what followed its last. The patterns that matter most come first. */
export function aroundErrors(patterns: readonly Pattern[], notation: Notation, room: number): string {
  const errors = patterns.filter(({ severity }) => severity >= ERROR);
  const count = Math.max(3, Math.min(RECENT, Math.floor(room / errors.length / 250) - 1));
  const affordable = errors.slice(0, Math.ceil(room / 300));
  const excerpts = new Excerpts(notation, room);
  for (const { before, first } of affordable) if (before.length) excerpts.add([...before.slice(-count), first]);
  for (const { last, after } of affordable) if (after.length) excerpts.add([last, ...after.slice(0, count)]);
  return excerpts.toString();
}

/** `phases` has those of each timeline. */
export function insideBursts(
  phases: readonly Phase[][],
  samples: readonly MinuteSample[],
  notation: Notation,
  room: number,
): string {
  const busiest = samples.toSorted((a, b) => b.errors - a.errors || b.entries - a.entries);
  const bursts = phases.flatMap((each, log) => burstsOf(each).map((phase, rank) => ({ ...phase, log, rank })));
  const excerpts = new Excerpts(notation, room);
  for (const { start, end, log } of bursts.sort((a, b) => a.rank - b.rank)) {
    const found = busiest.find(({ time, sample }) =>
      time + MINUTE > start && time < end && (phases.length === 1 || sample[0]!.source.log === log) &&
      sample.some((entry) => entry.time >= start && entry.time < end)
    );
    if (found) excerpts.add(found.sample.slice(bursts.length > 3 ? -4 : 0));
  }
  return excerpts.toString();
}
