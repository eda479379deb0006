import { formatCount } from "../../base/units.ts";
import { MINUTE } from "../clock.ts";
import type { Pattern } from "../condense/pattern.ts";
import { ERROR, SEVERITY_NAMES } from "../condense/severity.ts";
import { abridge, decode, type LogEntry } from "../entry.ts";
import type { Notation } from "./notation.ts";
import { formatRate, phasesOf } from "./timeline.ts";
import { summarize, type ValuesSummary } from "./values.ts";

const PHASES_SHOWN = [4, 7, 12];
const PLACES_SHOWN = [12, 24, 52];

/** A pattern's count, times, fixed words and varying values. Two entries or one are simply quoted. */
export function describePattern(pattern: Pattern, detail: number, notation: Notation, latest: number): string {
  const { count, severity, first, last } = pattern;
  const longest = severity >= ERROR || detail > 0 ? 1500 : 500;
  const heading = [
    `${formatCount(count)}×${severity ? ` ${SEVERITY_NAMES[severity]}` : ""}`,
    notation.labelOf(first.source.log),
    (count > 1 || !notation.showsTime(first)) && notation.span(pattern.earliest, pattern.latest),
    (count === 1 || Number.isNaN(pattern.latest)) && notation.place(first) &&
    (count === 1 ? notation.place(first) : `${notation.place(first)} to ${notation.place(last)}`),
    describePeak(pattern, notation),
  ].filter(Boolean).join(", ");
  const lines = count <= 2
    ? [first, last].slice(0, count).map((entry) => notation.quote(entry, longest))
    : [...describeVariation(pattern, detail, longest, notation), ...describePhases(pattern, detail, notation, latest)];
  return `[${heading}]\n${lines.join("\n")}\n`;
}

function describePeak({ times, count, earliest, latest }: Pattern, notation: Notation): string {
  if (count < 10 || !(latest - earliest > MINUTE)) return "";
  const peak = times.busiestMinute();
  const bound = times.width > MINUTE ? "+" : "";
  return peak.count > 1 ? `peak ${formatCount(peak.count)}${bound}/min at ${notation.minute(peak.time)}` : "";
}

/** Up to the end of the logs, since a line that stopped coming may be the fault. */
function describePhases(pattern: Pattern, detail: number, notation: Notation, latest: number): string[] {
  if (pattern.count < (detail || pattern.severity ? 10 : 100) || Number.isNaN(pattern.earliest)) return [];
  const phases = phasesOf([pattern.times], PHASES_SHOWN[detail]!, pattern.earliest, Math.max(latest, pattern.latest));
  if (phases.length < 2 || phases.length === 2 && pattern.latest - pattern.earliest <= MINUTE) return [];
  return [
    `  over time: ${
      phases.map(({ start, end, counts: [count = 0] }) =>
        `${notation.span(start, end - 1)} ${count ? `×${formatCount(count)}` : "none"}${
          count >= 10 && end - start > MINUTE ? ` (${formatRate(count, end - start)})` : ""
        }`
      ).join("; ")
    }`,
  ];
}

/** A stretch of the first entry that the template replaces. */
interface Blank {
  start: number;
  end: number;
  name: string;
  summary?: ValuesSummary;
}

function describeVariation(pattern: Pattern, detail: number, longest: number, notation: Notation): string[] {
  const { first, last } = pattern;
  const blanks = blanksOf(pattern, detail, notation);
  const text = notation.secrets.textOf(first);
  let [template, at] = ["", 0];
  for (const { start, end, name } of blanks) {
    template += `${text.slice(at, start)}<${name}>`;
    at = end;
  }
  const listed = blanks.filter(({ summary }) => summary);
  const quotes = new Map<string, readonly [string, LogEntry]>();
  const quote = (what: string, entry: LogEntry) => quotes.has(entry.text) || quotes.set(entry.text, [what, entry]);
  for (const { name, summary } of listed) for (const [what, entry] of summary!.quotes) quote(`${what} ${name}`, entry);
  const hasSeveralLines = first.text.includes("\n");
  // Where no timestamp was understood, only these say when it began and ended.
  const isUndated = Number.isNaN(pattern.earliest) && blanks.length > 0;
  if (detail > 0 && (isUndated || listed.length) && (detail > 1 || !hasSeveralLines)) quote("the first", first);
  if (isUndated ? detail > Number(hasSeveralLines) : detail > 1 && listed.length && !hasSeveralLines) {
    quote("the last", last);
  }
  return [
    abridge(decode(template + text.slice(at)), longest),
    ...pattern.isPartial
      ? ["  These are long. After the last <…> the text is the first one's, and the others may differ there."]
      : [],
    ...listed.map((blank) => {
      const twin = listed.find(({ summary }) => summary!.text === blank.summary!.text)!;
      return `  ${blank.name} is ${
        twin === blank || blank.summary!.text.length < 30 ? blank.summary!.text : `as ${twin.name}`
      }`;
    }),
    ...[...quotes.values()].slice(0, 3 + 6 * detail).map(([what, entry]) =>
      `  ${what}${notation.showsTime(entry) ? "" : `, ${notation.span(entry.time, entry.time)}`}: ${
        notation.quote(entry, longest).replaceAll("\n", "\n  ")
      }`
    ),
  ];
}

function blanksOf(pattern: Pattern, detail: number, notation: Notation): Blank[] {
  const { first, places, starts, ends } = pattern;
  const blanks: Blank[] = [];
  let named = 0;
  places.forEach((values, place) => {
    const [start, end] = [starts[place]!, ends[place]!];
    const name = start === first.stampStart ? "time" : values?.ignoredAs;
    if (name) return void blanks.push({ start, end, name });
    if (values === undefined) return;
    if (!values || named >= PLACES_SHOWN[detail]!) return void blanks.push({ start, end, name: "varies" });
    const summary = summarize(values, detail, pattern, notation);
    if (notation.secrets.mayBeAmong(summary.revealed, pattern, place)) {
      return void blanks.push({ start, end, name: "secret" });
    }
    blanks.push({ start, end, name: String.fromCharCode(named < 26 ? 65 + named : 71 + named), summary });
    named++;
  });
  return coverSecrets(first.text, blanks, notation);
}

/** A secret that is only in part a blank would no longer look like one, so all of it becomes a blank. */
function coverSecrets(text: string, blanks: Blank[], notation: Notation): Blank[] {
  for (const [from, to] of notation.secrets.find(text)) {
    const within = blanks.filter(({ start, end }) => start < to && end > from);
    // So does one whose name is a blank.
    const isUnnamed = blanks.some(({ end, name }) => name !== "time" && end <= from && end > from - 40);
    if (!within.length && !isUnnamed) continue;
    const [start, end] = [Math.min(from, within[0]?.start ?? from), Math.max(to, within.at(-1)?.end ?? to)];
    blanks = [...blanks.filter((blank) => !within.includes(blank)), { start, end, name: "secret" }]
      .sort((a, b) => a.start - b.start);
  }
  return blanks;
}
