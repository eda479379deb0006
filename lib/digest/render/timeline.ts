import { formatCount } from "../../base/units.ts";
import { DAY, HOUR, MINUTE } from "../clock.ts";
import type { Histogram } from "../condense/histogram.ts";
import type { Notation } from "./notation.ts";

/** A stretch of time in which things went at one rate. */
export interface Phase {
  start: number;
  /** The first second after it. */
  end: number;
  /** One for each histogram. */
  counts: number[];
}

/** A difference in rate counts from this log-likelihood ratio up, which chance reaches once in some thousands. */
const SURPRISING = 8;

/** At most `most` phases, parted at the starkest changes. They run from `earliest` to `latest`, and silence is one too. */
export function phasesOf(histograms: readonly Histogram[], most: number, earliest: number, latest: number): Phase[] {
  const width = Math.max(...histograms.map(({ width }) => width), latest - earliest > 10 * MINUTE ? MINUTE : 1);
  const series = histograms.map((each) => each.countsAt(width));
  if (!series[0]!.size || most < 1) return [];
  const [first, end] = [Math.floor(earliest), Math.floor(latest) + 1];
  const none = series.map(() => 0);
  let phases: Phase[] = [];
  let reached = first;
  for (const bucket of [...series[0]!.keys()].sort((a, b) => a - b)) {
    const start = Math.max(bucket * width, first);
    phases.push({ start: reached, end: start, counts: none });
    reached = Math.min((bucket + 1) * width, end);
    phases.push({ start, end: reached, counts: series.map((counts) => counts.get(bucket) ?? 0) });
  }
  phases = [...phases, { start: reached, end, counts: none }].filter(({ start, end }) => start < end);
  // The likest are joined first, so that a change is placed where it happened.
  for (let least = SURPRISING / 8; least <= SURPRISING || phases.length > most; least *= 2) {
    phases = joinAlike(phases, least);
  }
  return phases;
}

function joinAlike(phases: readonly Phase[], least: number): Phase[] {
  const fewer: Phase[] = [];
  for (let next of phases) {
    while (fewer.length && contrast(fewer.at(-1)!, next) < least) next = joined(fewer.pop()!, next);
    fewer.push(next);
  }
  return fewer;
}

function joined(first: Phase, second: Phase): Phase {
  const counts = first.counts.map((count, index) => count + second.counts[index]!);
  return { start: first.start, end: second.end, counts };
}

/** How unlikely it is that two phases have one rate. Less than a doubling is of no interest, however certain. */
function contrast(a: Phase, b: Phase): number {
  const [lengthA, lengthB] = [a.end - a.start, b.end - b.start];
  return Math.max(...a.counts.map((countA, index) => {
    const countB = b.counts[index]!;
    const [rateA, rateB] = [countA / lengthA, countB / lengthB];
    const overall = (countA + countB) / (lengthA + lengthB);
    const surprise = (count: number, rate: number) => count ? count * Math.log(rate / overall) : 0;
    const evidence = surprise(countA, rateA) + surprise(countB, rateB);
    return Math.max(rateA, rateB) > 2 * Math.min(rateA, rateB) ? evidence : Math.min(evidence, SURPRISING * 0.9);
  }));
}

export function formatRate(count: number, seconds: number): string {
  const units = [["min", MINUTE], ["hour", HOUR], ["day", DAY]] as const;
  if (seconds < MINUTE) return `${formatCount(count / seconds)}/s`;
  const [name, unit] = units.find(([, unit]) => count * unit / seconds >= 2 || unit * 2 > seconds) ?? units[2];
  const rate = count * unit / seconds;
  return `${rate < 10 ? Number(rate.toPrecision(2)) : formatCount(rate)}/${name}`;
}

export function describeTimeline(phases: readonly Phase[], notation: Notation): string {
  return phases.map(({ start, end, counts: [entries = 0, errors = 0] }) => {
    const rate = (count: number) => count >= 10 && end - start > 10 ? ` (${formatRate(count, end - start)})` : "";
    const ofErrors = errors ? `${formatCount(errors)} with errors${rate(errors)}` : "no errors";
    const what = entries ? `${formatCount(entries)}${rate(entries)}, ${ofErrors}` : "none";
    return `${notation.span(start, end - 1)}: ${what}\n`;
  }).join("");
}

/** The phases in which entries or errors came at three times their usual rate, the worst first. */
export function burstsOf(phases: readonly Phase[]): Phase[] {
  const rateOf = ({ counts, start, end }: Phase, index: number) => counts[index]! / (end - start);
  const usual = [0, 1].map((index) => {
    const byRate = phases.filter(({ counts }) => counts[0]).sort((a, b) => rateOf(a, index) - rateOf(b, index));
    // A burst may last most of the log's time.
    let rest = byRate.reduce((sum, { start, end }) => sum + end - start, 0) / 4;
    const typical = byRate.find(({ start, end }) => (rest -= end - start) <= 0);
    return typical ? rateOf(typical, index) : 0;
  });
  const isBurst = ({ counts, start, end }: Phase) =>
    usual.some((rate, index) => counts[index]! >= 3 * rate * (end - start) + 10);
  const bursts: Phase[] = [];
  for (const phase of phases.filter(isBurst)) {
    const last = bursts.at(-1);
    if (!last || phase.start - last.end > MINUTE) bursts.push(phase);
    else bursts[bursts.length - 1] = joined(last, phase);
  }
  return bursts.sort((a, b) => b.counts[1]! - a.counts[1]! || b.counts[0]! - a.counts[0]!);
}
