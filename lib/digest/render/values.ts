import { formatCount, plural } from "../../base/units.ts";
import { familyOf } from "../condense/families.ts";
import { UNLIKELY } from "../condense/numbers.ts";
import { type CountedValue, RARE, type ValueCounts } from "../condense/values.ts";
import { decode, type LogEntry, shorten } from "../entry.ts";
import type { Notation } from "./notation.ts";
import { describeDips, describeOutliers, describeRange } from "./numbers.ts";

/** How much is told of each pattern. The index of a level in these lists is its number. */
const COMMON_SHOWN = [3, 8, 20];
const RARE_SHOWN = [3, 6, 15];
const RARE_LINES_SHOWN = [1, 3, 8];
export const MOST_DETAIL = 2;

export interface ValuesSummary {
  text: string;
  /** The values that `text` gives away, as they are in the log. */
  revealed: string[];
  /** Entries worth quoting whole, and what makes each so. */
  quotes: (readonly [what: string, entry: LogEntry])[];
}

/** When a pattern's entries came. */
export interface TimeSpan {
  readonly earliest: number;
  readonly latest: number;
}

/** The values at one place that are worth naming. */
interface ValueChoice {
  /** `all` lists every value. `range` is for many numbers, and `flat` for many values of which none stands out. */
  kind: "all" | "range" | "flat" | "top";
  common: CountedValue[];
  rare: CountedValue[];
  /** Those that came steadily and then stopped, or the other way round. */
  changed: CountedValue[];
}

export function summarize(counts: ValueCounts, detail: number, span: TimeSpan, notation: Notation): ValuesSummary {
  const { numbers, total, hasOverflowed, isSampled } = counts;
  const { all, isUnusual, prefixes } = studyOf(counts);
  const { kind, common, rare, changed } = chooseValues(counts, all, isUnusual, detail, span);
  const named = [...common, ...rare, ...changed];

  const list = (values: readonly CountedValue[]) =>
    values.map((value) => {
      const { text, count, isExact, first, last } = value;
      const isBrief = total > 10 && all[0]!.count > RARE && kind !== "flat" &&
        last - first < (span.latest - span.earliest) / 2;
      const isWhole = isExact && !isSampled;
      const when = isBrief || briefness(value, span) > UNLIKELY
        ? ` (${isWhole || last - first < 1 ? "" : "at least "}${notation.span(first, last)})`
        : "";
      return `${valueText(text)} ×${formatCount(count)}${isWhole ? "" : "+"}${when}`;
    }).join(", ");
  const distinct = `${hasOverflowed ? "over " : ""}${plural(all.length, "value")}`;
  const others = total - named.reduce((sum, { count }) => sum + count, 0);
  const hasNumbers = numbers !== undefined && numbers.count >= total / 10;
  const outliers = hasNumbers && numbers.count >= 10 ? numbers.outliers() ?? numbers.spell() : undefined;
  const dips = hasNumbers && numbers.count >= 10 ? numbers.dips() : undefined;
  const text = kind === "all" ? list(all) : [
    kind === "range"
      ? describeRange(numbers!)
      : `${distinct}, ${kind === "flat" ? "such as" : "commonest"} ${list(common)}`,
    kind === "range" && common.length && `commonest ${list(common)}`,
    rare.length && `rarest ${list(rare)}`,
    changed.length && `only part of the time ${list(changed)}`,
    kind === "top" && others > 0 && `other values ×${formatCount(others)}`,
    prefixes,
    kind !== "range" && hasNumbers && `${formatCount(numbers.count)} are numbers, ${describeRange(numbers)}`,
    kind === "range" && numbers!.count < total && `${formatCount(total - numbers!.count)} are not numbers`,
    outliers && describeOutliers(outliers, numbers!, notation),
    dips && describeDips(dips, numbers!, notation),
  ].filter(Boolean).join("; ");

  const quotes: ValuesSummary["quotes"] = [];
  const isMeasured = numbers && counts.isNumeric && (numbers.unit !== "" || !Number.isInteger(numbers.sum));
  if (numbers?.maxEntry && (outliers || isMeasured && detail > 0)) quotes.push(["largest", numbers.maxEntry]);
  if (numbers?.minEntry && (dips || isMeasured && detail > 1)) quotes.push(["smallest", numbers.minEntry]);
  const quotable = (kind === "all" ? all.toReversed() : rare).filter((value) =>
    value.entry && total >= 10 && isUnusual(value)
  );
  for (const { entry } of quotable.slice(0, RARE_LINES_SHOWN[detail])) quotes.push(["a rare", entry!]);
  const bounds = [numbers?.min, numbers?.max, numbers?.runnerUp, outliers?.least, dips?.least]
    .filter(Number.isFinite).map(String);
  return { text, revealed: [...named.map(({ text }) => text), ...bounds], quotes };
}

/** What is the same at every level of detail, and takes long to work out for thousands of values. */
interface ValueStudy {
  /** The commonest first. */
  all: CountedValue[];
  isUnusual(value: CountedValue): boolean;
  prefixes: string;
}

const studies = new WeakMap<ValueCounts, ValueStudy>();

function studyOf(counts: ValueCounts): ValueStudy {
  if (!studies.has(counts)) {
    const all = [...counts.values.values()].sort((a, b) => b.count - a.count);
    const prefixes = describePrefixes(all, counts);
    studies.set(counts, { all, isUnusual: unusualTest(counts, all), prefixes });
  }
  return studies.get(counts)!;
}

/** `all` has the commonest first. */
function chooseValues(
  counts: ValueCounts,
  all: readonly CountedValue[],
  isUnusual: (value: CountedValue) => boolean,
  detail: number,
  span: TimeSpan,
): ValueChoice {
  const { total, hasOverflowed } = counts;
  const [mostCommon, mostRare] = [COMMON_SHOWN[detail]!, RARE_SHOWN[detail]!];
  if (counts.isNumeric && (hasOverflowed || all.length > 6)) {
    // The commonest of many numbers are mostly an accident.
    const common = all.slice(0, mostCommon).filter(({ count }) =>
      count > Math.max(RARE, total / 20, 4 * total / all.length)
    );
    const rare = all.filter((value) => !/^[-+*#]?\d/.test(value.text) && !common.includes(value)).slice(-mostRare);
    return { kind: "range", common, rare, changed: [] };
  }
  if (!hasOverflowed && all.length <= mostCommon + mostRare) {
    return { kind: "all", common: [...all], rare: [], changed: [] };
  }

  const standsOut = ({ count }: CountedValue) => count > RARE && count >= Math.min(total / 200, 20 * medianCount(all));
  const kind = standsOut(all[0]!) ? "top" : "flat";
  const common = kind === "top" ? all.slice(0, mostCommon).filter(standsOut) : all.slice(0, 2 + detail);
  const rest = all.slice(common.length).reverse();
  // Where many are equally rare, or some went uncounted, being the rarest means nothing.
  const isTelling = !hasOverflowed && rest[0]!.count !== rest[mostRare]?.count &&
    rest[0]!.count * 3 <= medianCount(all);
  const rare = [...new Set([...rest.filter(isUnusual), ...isTelling ? rest : []])].slice(0, mostRare);
  // Among many values, chance goes further. Where many come and go, as clients do, that says nothing either.
  const changed = rest.filter((value) =>
    briefness(value, span) > UNLIKELY + Math.log(all.length) && !rare.includes(value)
  );
  return { kind, common, rare, changed: changed.length > 2 * mostRare ? [] : changed.slice(-mostRare) };
}

function medianCount(all: readonly CountedValue[]): number {
  return all[all.length - 1 >> 1]!.count;
}

/** How unlikely it is that a value which came at any time would have kept to so small a part of the span. */
function briefness({ count, first, last, isExact }: CountedValue, { earliest, latest }: TimeSpan): number {
  return isExact && count >= 5 ? (count - 1) * Math.log((latest - earliest) / Math.max(last - first, 1)) : 0;
}

/** Whether a value is one of a few that are far rarer than the rest, or from a network or a directory that few lines name. */
function unusualTest(
  { total, hasOverflowed, families }: ValueCounts,
  all: readonly CountedValue[],
): (value: CountedValue) => boolean {
  const kinds = new Map(all.map((value) => [value, kindOf(value.text)]));
  const sizes = new Map<number | string, number>();
  for (const [{ count }, kind] of kinds) {
    sizes.set(kind, families?.sizeOf(typeof kind === "number" ? kind : 0) ?? (sizes.get(kind) ?? 0) + count);
  }
  // Beside entries that went uncounted, every kind would seem small.
  const counted = families ? total : all.reduce((sum, { count }) => sum + count, 0);
  const small = new Set(sizes.keys().filter((kind) => sizes.get(kind)! <= counted / 50));
  const scarce = new Set(hasOverflowed ? [] : all.filter(({ count }) => count * 5 <= medianCount(all)));
  return (value) => small.size <= 8 && small.has(kinds.get(value)!) || scarce.size <= 5 && scarce.has(value);
}

function kindOf(text: string): number | string {
  return familyOf(text, 0, text.length) ||
    (/^\d|^[a-f][\da-f]{5}/.test(text) ? "digit" : /^[a-z]/i.test(text) ? "letter" : text.slice(0, 1));
}

/** Paths and URLs that each are rare may have a few beginnings that are not. Empty for other values. */
function describePrefixes(all: readonly CountedValue[], { families, hasOverflowed, isSampled }: ValueCounts): string {
  const wholeSize = (prefix: string) =>
    prefix[0] === "/" ? families?.sizeOf(familyOf(prefix, 0, prefix.length)) : undefined;
  const sizes = new Map<string, number>();
  for (const { text, count } of all) {
    const prefix = /^(?:\w+:\/\/[\w.:-]+|\/[a-z_.-]{1,20})\//.exec(text)?.[0];
    if (prefix) sizes.set(prefix, wholeSize(prefix) ?? (sizes.get(prefix) ?? 0) + count);
  }
  const largest = [...sizes].filter(([, size]) => size > RARE).sort((a, b) => b[1] - a[1]).slice(0, 4);
  const list = largest.map(([prefix, size]) =>
    `${prefix}… ×${formatCount(size)}${(hasOverflowed || isSampled) && !wholeSize(prefix) ? "+" : ""}`
  );
  return list.length > 1 ? `in all, by beginning, ${list.join(", ")}` : "";
}

function valueText(text: string): string {
  // Apart from the line before it, masking could not tell the short last line of a key.
  if (/^(?!\/)(?=.*[a-z])(?=.*[G-Z].*[G-Z].*[G-Z])(?=.*\d)[A-Za-z0-9+/]{24,}$/.test(text)) return "[base64]";
  const shown = shorten(decode(text), 200);
  return !text ? "[empty]" : /^[^[].*\s/.test(shown) ? `"${shown}"` : shown;
}
