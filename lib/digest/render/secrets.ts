// Masking comes after the digest, and knows many secrets only by what stands around them, such as a table's heading or
// the first line of a key. A digest takes lines apart and puts them in another order, so it must hide those itself.
import { setImmediate } from "node:timers/promises";
import { findSecrets } from "../../privacy/find.ts";
import type { Span } from "../../privacy/span.ts";
import type { Pattern } from "../condense/pattern.ts";
import type { LogEntry } from "../entry.ts";
import type { LogSurvey } from "../survey.ts";

const MOST_SCANNED = 4 * 1024 ** 2;
const SCANNED_AT_ONCE = 48 * 1024;
/** Entries that the next scan sees again. */
const OVERLAP = 50;
const HEADING = 3;
const NAMES_SECRET = /pass|pwd|secret|token|key|auth|cred|bearer|cookie|session|identified/i;

export class DigestSecrets {
  /** By entry, the secrets that its own text does not give away. */
  readonly #byNeighbours = new Map<string, Span[]>();
  readonly #values = new Set<string>();

  /** `patterns` are the user's own. */
  constructor(readonly patterns: readonly RegExp[]) {}

  /** Puts the entries that could be shown back in their order, and looks for secrets there. */
  async scan(survey: LogSurvey): Promise<void> {
    const entries = retainedEntries(survey);
    let heading: LogEntry[] = [];
    for (let start = 0; start < entries.length;) {
      let [end, size] = [start, 0];
      while (end < entries.length && size < SCANNED_AT_ONCE) size += entries[end++]!.text.length + 1;
      const scanned = [...new Set([...heading, ...entries.slice(Math.max(0, start - OVERLAP), end)])];
      this.#scan(scanned);
      // A table that goes on takes its heading along.
      const row = scanned.findLastIndex((entry) => !this.#byNeighbours.has(keyOf(entry))) + 1;
      heading = row < scanned.length ? scanned.slice(Math.max(0, row - HEADING), row) : [];
      start = end;
      await setImmediate();
    }
  }

  /** The entry's text, with stars for what only its neighbours show to be secret. Every offset stays as it is. */
  textOf(entry: LogEntry): string {
    let { text } = entry;
    for (const [start, end] of this.#byNeighbours.get(keyOf(entry)) ?? []) {
      text = text.slice(0, start) + text.slice(start, end).replace(/./g, "*") + text.slice(end);
    }
    return text;
  }

  find(text: string): Span[] {
    return findSecrets(text, { patterns: this.patterns });
  }

  /** Whether one of the values at that place of a pattern may be a secret. Each is tried in its line. */
  mayBeAmong(values: readonly string[], pattern: Pattern, place: number): boolean {
    const { first, places } = pattern;
    const names = places[place - 1];
    if (names === null || names?.values.values().some(({ text }) => NAMES_SECRET.test(text) && !text.includes("/"))) {
      return true;
    }
    const [start, end] = [pattern.starts[place]!, pattern.ends[place]!];
    if (this.textOf(first).slice(start, end) !== first.text.slice(start, end)) return true;
    const [before, after] = [first.text.slice(Math.max(0, start - 300), start), first.text.slice(end, end + 100)];
    return values.some((value) =>
      this.#values.has(value) ||
      this.find(before + value + after).some(([from, to]) => from < before.length + value.length && to > before.length)
    );
  }

  #scan(entries: readonly LogEntry[]): void {
    const spans = this.find(entries.map(({ text }) => `${text}\n`).join(""));
    let [offset, next] = [0, 0];
    for (const entry of entries) {
      const { text } = entry;
      while (spans[next] && spans[next]![1] <= offset) next++;
      const within: Span[] = [];
      for (let index = next; spans[index] && spans[index]![0] < offset + text.length; index++) {
        within.push([Math.max(0, spans[index]![0] - offset), Math.min(text.length, spans[index]![1] - offset)]);
      }
      offset += text.length + 1;
      const evident = within.length ? this.find(text) : [];
      const hidden = within.filter(([start, end]) => !evident.some(([from, to]) => from <= start && to >= end));
      if (hidden.length) this.#byNeighbours.set(keyOf(entry), hidden);
      for (const [start, end] of hidden) {
        for (const word of text.slice(start, end).split(/[\s,;="']+/)) this.#values.add(word);
      }
    }
    this.#values.delete("");
  }
}

/** The same for an entry and for the copy that was kept of it. */
export function keyOf({ source, line, text }: LogEntry): string {
  return `${source.name}:${line}:${text.length}:${text.slice(0, 50)}`;
}

/** In the order of the logs. If they are too many, those with a timestamp are left out: they seldom depend on another. */
function retainedEntries({ condenser, readings }: LogSurvey): LogEntry[] {
  const ofPattern = ({ first, last, before, after, places }: Pattern) => [
    first,
    last,
    ...before,
    ...after,
    ...places.flatMap((counts) => counts?.keptEntries() ?? []),
  ];
  const all = [
    ...condenser.endings.flatMap(({ entries }) => entries),
    ...condenser.patterns().flatMap(ofPattern),
    ...condenser.samples().flatMap(({ sample }) => sample),
  ];
  const ranks = new Map(readings.map(({ source }, rank) => [source, rank]));
  let room = MOST_SCANNED;
  return [...new Map(all.map((entry) => [keyOf(entry), entry])).values()]
    .sort((a, b) => Math.sign(a.stampStart + 1) - Math.sign(b.stampStart + 1))
    .filter(({ text }) => (room -= text.length) >= 0)
    .sort((a, b) => ranks.get(a.source)! - ranks.get(b.source)! || a.line - b.line);
}
