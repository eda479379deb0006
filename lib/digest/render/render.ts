import { Buffer } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import { Failure } from "../../base/failure.ts";
import { formatCount, plural } from "../../base/units.ts";
import type { Pattern } from "../condense/pattern.ts";
import { decode, type LogEntry } from "../entry.ts";
import { DENIED } from "../read/files.ts";
import type { LogSurvey } from "../survey.ts";
import { queuesOf } from "./choose.ts";
import {
  describeAmount,
  describeClock,
  describeOmissions,
  describeSources,
  describeUnread,
  subjectOf,
} from "./coverage.ts";
import { aroundErrors, insideBursts } from "./excerpts.ts";
import { Notation } from "./notation.ts";
import { describePattern } from "./pattern.ts";
import { DigestSecrets } from "./secrets.ts";
import { describeTimeline, type Phase, phasesOf } from "./timeline.ts";
import { MOST_DETAIL, summarize } from "./values.ts";

const SMALLEST_BUDGET = 2048;
/** Room for the headings, and for the sentence on what was left out. */
const FRAMING = 680;
/** What each part may take of the budget, before the patterns' details and then the final lines take what is left. */
const SHARES = { sources: 0.06, timeline: 0.08, before: 0.14, bursts: 0.06, details: 0.12, ending: 0.1 };
/** After this many patterns in a row that did not fit, no more are tried. */
const MOST_MISSES = 20;
/** The event loop also carries the user's keystrokes. */
const LONGEST_TURN_MS = 4;

const LEGEND =
  "Lines that differ only in their variable parts form a pattern, and a stack trace or a query counts with " +
  "its line. A pattern's count is for all of its lines. <A>, <B> and so on mark what varies, and below it each value " +
  "has its own count: ×7 is exact, and ×7+ is a lower bound. [… N] marks a cut. Errors are told by their words and " +
  "statuses, so a line that is not marked as one may still be the fault.\n";

export interface Rendered {
  text: string;
  summary: string | undefined;
}

/** At most `budget` bytes, which is no more than the survey's own. `scope` says which lines were chosen, if not all. */
export async function render(
  survey: LogSurvey,
  budget: number,
  scope: string,
  secretPatterns: readonly RegExp[],
): Promise<Rendered> {
  const notation = new Notation(survey, new DigestSecrets(secretPatterns));
  const sources = describeSources(survey, Math.min(budget * SHARES.sources, 20_000));
  const unread = describeUnread(survey, 1000);
  const needsRoot = survey.skipped.some(({ reason }) => reason === DENIED);
  const apology = unread && `; not read: ${unread}${needsRoot ? "; --sudo reads as root" : ""}`;

  // One log that fits is left as it is, for masking to see whole.
  const isPlain = !scope && !sources && survey.bytes <= budget;
  if (!isPlain) await notation.secrets.scan(survey);
  const whole = renderWhole(survey, budget, scope, sources, notation);
  if (whole !== undefined) {
    const amount = `${plural(survey.condenser.lines, "line")}${scope && ` (${scope})`}`;
    return { text: whole, summary: isPlain ? undefined : `${subjectOf(survey)}: ${amount}, passed whole${apology}` };
  }
  if (budget < SMALLEST_BUDGET) {
    throw new Failure(
      `${subjectOf(survey)} does not fit in ${plural(budget, "byte")}, and a digest needs ${
        formatCount(SMALLEST_BUDGET)
      }`,
      { hint: "raise the helper's budget, or max_input_bytes under [[ssh]] in config.toml" },
    );
  }
  const preamble = sources + describeClock(survey) + (budget >= 2 * SMALLEST_BUDGET ? LEGEND : "");
  const layout = new DigestLayout(survey, notation, budget - FRAMING - Buffer.byteLength(preamble + scope));
  const { body, patterns, hidden } = await layout.fill();
  const coverage = `${describeAmount(survey, scope)} in ${plural(patterns, "pattern")}; ${
    describeOmissions(survey, hidden)
  }`;
  return {
    text: `This is a digest of text that is too large to show whole: ${coverage}.\n${preamble}${body}`,
    summary: `digest of ${subjectOf(survey)}: ${coverage}${apology}`,
  };
}

/** Undefined if it does not fit. */
function renderWhole(
  survey: LogSurvey,
  budget: number,
  scope: string,
  sources: string,
  notation: Notation,
): string | undefined {
  const { condenser, overlong } = survey;
  if (condenser.bytes > budget || overlong) return undefined;
  const lines = finalEntries(survey).map((entry) =>
    `${notation.labelled(entry, decode(notation.secrets.textOf(entry)))}\n`
  ).join("");
  const preamble = (scope && `[Lines of a log: ${scope}]\n`) + sources;
  const text = lines && `${preamble}${preamble && describeClock(survey)}${lines}`;
  return Buffer.byteLength(text) <= budget ? text : undefined;
}

/** The last entries of all logs, merged by time. Each log keeps its own order, and one without times comes first. */
function finalEntries({ condenser }: LogSurvey, roomEach = Infinity): LogEntry[] {
  return condenser.endings.flatMap(({ entries }) => {
    let room = roomEach;
    const start = entries.findLastIndex(({ text }, index) =>
      (room -= text.length + 1) < 0 && index < entries.length - 1
    );
    let time = Infinity;
    return entries.slice(start + 1).reverse().map((entry) => ({ entry, time: time = Math.min(time, entry.time || 0) }))
      .reverse();
  }).sort((a, b) => a.time - b.time).map(({ entry }) => entry);
}

/** Shares the room out among the parts of a digest. */
class DigestLayout {
  readonly #whole: number;
  /** In the order of their choosing. */
  readonly #chosen = new Map<Pattern, string>();
  /** The end of the logs, but for a few lines long after the others, as from a clock that was wrong. */
  #activeUntil = NaN;
  #turnStart = performance.now();

  constructor(private readonly survey: LogSurvey, private readonly notation: Notation, private room: number) {
    this.#whole = room;
  }

  async fill(): Promise<{ body: string; patterns: number; hidden: Pattern[] }> {
    const { survey, notation } = this;
    const all = survey.condenser.patterns();
    const { timeline, phases } = this.#timeline();
    const busy = phases.flat().filter(({ counts }) => counts[0]! > 3);
    this.#activeUntil = busy.length ? Math.max(...busy.map(({ end }) => end - 1)) : survey.latest;
    const addresses = this.#addresses();
    const setAside = (share: number) => this.room -= Math.floor(this.#whole * share);
    const release = (share: number) => this.room += Math.floor(this.#whole * share);

    setAside(SHARES.ending);
    const bursts = this.#take(insideBursts(phases, survey.condenser.samples(), notation, this.#whole * SHARES.bursts));
    setAside(SHARES.before);
    setAside(SHARES.details);
    const queues = queuesOf(all);
    const room = this.room;
    for (const [share, patterns] of queues) await this.#choose(patterns, room * share);
    release(SHARES.before);
    const before = this.#take(
      aroundErrors(
        [...this.#chosen.keys()],
        notation,
        Math.min(this.room, Math.max(this.#whole * SHARES.before, this.room / 2)),
      ),
    );
    release(SHARES.details);
    await this.#addDetail(1, this.#whole * SHARES.details);
    await this.#choose(queues.at(-1)![1], this.room);
    for (let detail = 1; detail <= MOST_DETAIL; detail++) await this.#addDetail(detail, this.room);
    release(SHARES.ending);
    const ending = this.#ending();

    const timeOf = ({ earliest }: Pattern) => survey.options.labels.length > 1 && earliest || 0;
    const patterns = [...this.#chosen].sort(([a], [b]) => timeOf(a) - timeOf(b) || a.order - b.order);
    const body = [
      ["Timeline: how many entries", timeline],
      ["Addresses, over all patterns", addresses],
      ["Patterns, in order of first occurrence", patterns.map(([, text]) => text).join("")],
      ["The lines before the first and after the last of each error", before],
      ["Lines in a row from inside each burst", bursts],
      [
        survey.options.labels.length > 1
          ? "The last lines of each log, which reach back unequally far"
          : "The last lines",
        ending,
      ],
    ].map(([title, text]) => text && `\n== ${title} ==\n${text}`).join("");
    return { body, patterns: all.length, hidden: all.filter((pattern) => !this.#chosen.has(pattern)) };
  }

  /** Gives the text back if it fits, and else nothing. */
  #take(text: string, most = Infinity): string {
    const size = Buffer.byteLength(text);
    if (size > Math.min(most, this.room)) return "";
    this.room -= size;
    return text;
  }

  async #describe(pattern: Pattern, detail: number): Promise<string> {
    if (performance.now() - this.#turnStart > LONGEST_TURN_MS) {
      await setImmediate();
      this.survey.options.signal?.throwIfAborted();
      this.#turnStart = performance.now();
    }
    return describePattern(pattern, detail, this.notation, this.#activeUntil);
  }

  async #choose(patterns: readonly Pattern[], share: number): Promise<void> {
    const floor = Math.max(this.room - share, 50);
    let misses = 0;
    for (const pattern of patterns) {
      if (this.room <= floor || misses > MOST_MISSES) return;
      if (this.#chosen.has(pattern)) continue;
      const text = this.#take(await this.#describe(pattern, 0));
      if (text) this.#chosen.set(pattern, text);
      misses = text ? 0 : misses + 1;
    }
  }

  async #addDetail(detail: number, share: number): Promise<void> {
    const floor = Math.max(this.room - share, 0);
    let misses = 0;
    for (const [pattern, brief] of this.#chosen) {
      if (misses > MOST_MISSES) return;
      const text = await this.#describe(pattern, detail);
      const growth = Buffer.byteLength(text) - Buffer.byteLength(brief);
      if (growth > this.room - floor) misses++;
      else {
        this.room -= growth;
        this.#chosen.set(pattern, text);
      }
    }
  }

  #timeline(): { timeline: string; phases: Phase[][] } {
    const { condenser: { timelines }, earliest, latest } = this.survey;
    const rows = Math.min(40, Math.floor(this.#whole * SHARES.timeline / 80 / timelines.length));
    const phases = timelines.map(({ entries, errors }) => phasesOf([entries, errors], rows, earliest, latest));
    const timeline = phases.map((each, log) =>
      each.length
        ? (timelines.length > 1 ? `[${this.notation.labelOf(log)}]\n` : "") + describeTimeline(each, this.notation)
        : ""
    ).join("");
    return { timeline: this.#take(timeline, this.room / 4), phases };
  }

  #addresses(): string {
    const { condenser: { addresses }, earliest, latest } = this.survey;
    // A rule of the user's may mask an address by what stands around it.
    if (addresses.values.size < 2 || this.notation.secrets.patterns.length) return "";
    return this.#take(`${summarize(addresses, 1, { earliest, latest }, this.notation).text}\n`, this.room / 20);
  }

  #ending(): string {
    const { survey, notation } = this;
    // Each log gets an even part, and what the short ones leave goes to the others.
    let [left, roomEach] = [this.room, 0];
    const sizes = survey.condenser.endings.map(({ bytes }) => bytes).sort((a, b) => a - b);
    sizes.forEach((size, index) => left -= Math.min(size, roomEach = left / (sizes.length - index)));
    const entries = finalEntries(survey, sizes.length > 1 ? roomEach * 0.85 : Infinity);
    const longest = Math.min(4000, this.room >> 2);
    const lines: string[] = [];
    for (const entry of entries.reverse()) {
      const text = entry.text.length > longest
        ? notation.quote(entry, longest >> 1)
        : decode(notation.secrets.textOf(entry));
      if (!this.#take(`${notation.labelled(entry, text)}\n`)) break;
      lines.push(`${notation.labelled(entry, text)}\n`);
    }
    return lines.reverse().join("");
  }
}
