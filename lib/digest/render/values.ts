import { formatBytes, formatCount, plural } from "../../base/units.ts";
import type { NumberRange, NumberUnit } from "../condense/numbers.ts";
import { type CountedValue, RARE, type ValueCounts } from "../condense/values.ts";
import { decode, type LogEntry, shorten } from "../entry.ts";
import type { Notation } from "./notation.ts";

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

/** `duration` is that of the whole pattern, in seconds. */
export function summarize(counts: ValueCounts, detail: number, duration: number, notation: Notation): ValuesSummary {
  const { numbers, total, hasOverflowed } = counts;
  const all = [...counts.values.values()].sort((a, b) => b.count - a.count);
  const [mostCommon, mostRare] = [COMMON_SHOWN[detail]!, RARE_SHOWN[detail]!];
  const isComplete = !hasOverflowed && all.length <= mostCommon + mostRare;
  // The commonest of many numbers are mostly an accident, and their range says more.
  const isRange = numbers !== undefined && counts.isNumeric && (hasOverflowed || all.length > 6);
  const standsOut = ({ count }: CountedValue) =>
    count > RARE && count >= Math.min(total / 200, 20 * all[all.length >> 1]!.count);
  const isFlat = !isComplete && !standsOut(all[0]!);

  let common = isComplete ? all : isFlat ? all.slice(0, 2 + detail) : all.slice(0, mostCommon).filter(standsOut);
  let rare = isComplete ? [] : rarest(all.slice(common.length), all, total, hasOverflowed).slice(0, mostRare);
  if (isRange) {
    common = common.filter(({ count }) => count > RARE && count >= Math.max(total / 20, 4 * total / all.length));
    rare = rare.filter(({ text }) => !/^[-+*#]?\d/.test(text));
  }

  const list = (values: readonly CountedValue[]) =>
    values.map(({ text, count, isExact, first, last }) => {
      const isBrief = total > 10 && last - first < duration / 2 && !isFlat && all[0]!.count > 1;
      return `${valueText(text)} ×${formatCount(count)}${isExact && !counts.isSampled ? "" : "+"}${
        isBrief ? ` (${notation.span(first, last)})` : ""
      }`;
    }).join(", ");
  const others = total - [...common, ...rare].reduce((sum, { count }) => sum + count, 0);
  const distinct = `${hasOverflowed ? "over " : ""}${plural(all.length, "value")}`;
  const range = numbers && (isRange || !isComplete && numbers.count > total / 10)
    ? describeRange(numbers, detail)
    : undefined;
  const outliers = numbers && numbers.count >= Math.max(10, total / 10) ? numbers.outliers() : undefined;
  const text = [
    isRange ? range : isComplete ? list(all) : `${distinct}, ${isFlat ? "such as" : "commonest"} ${list(common)}`,
    isRange && common.length && `commonest ${list(common)}`,
    rare.length && `rarest ${list(rare)}`,
    !isRange && range && `${formatCount(numbers!.count)} are numbers, ${range}`,
    isRange && numbers.count < total && `${formatCount(total - numbers.count)} are not numbers`,
    outliers && !(isComplete && !isRange) &&
    `${formatCount(outliers.count)} at or above ${formatNumber(outliers.least, numbers!.unit)}${
      outliers.first <= outliers.last ? ` (${notation.span(outliers.first, outliers.last)})` : ""
    }`,
    !isRange && !isComplete && !isFlat && others > 0 && `other values ×${formatCount(others)}`,
  ].filter(Boolean).join("; ");

  const quotes: ValuesSummary["quotes"] = [];
  const isMeasured = numbers && counts.isNumeric && (numbers.unit !== "" || !Number.isInteger(numbers.sum));
  if (numbers?.maxEntry && (outliers || isMeasured && detail > 0)) quotes.push(["largest", numbers.maxEntry]);
  if (numbers?.minEntry && isMeasured && detail > 1) quotes.push(["smallest", numbers.minEntry]);
  // A line is worth quoting for its value only where most lines have commoner ones.
  const isOdd = oddnessTest(all, total);
  const isScarce = ({ count }: CountedValue) => !hasOverflowed && count * 5 <= all[all.length - 1 >> 1]!.count;
  const unusual = (isComplete ? all.toReversed() : rare).filter((value) =>
    total >= 10 && (isScarce(value) || isOdd(value))
  );
  for (const { entry } of isRange ? [] : unusual.filter(({ entry }) => entry).slice(0, RARE_LINES_SHOWN[detail])) {
    quotes.push(["a rare", entry!]);
  }
  const bounds = numbers ? [numbers.min, numbers.max].map(String) : [];
  return { text, revealed: [...[...common, ...rare].map(({ text }) => text), ...bounds], quotes };
}

/** Those that look unlike the rest come first. Where most values are rare, or some went uncounted, only they are given. */
function rarest(
  candidates: CountedValue[],
  all: CountedValue[],
  total: number,
  hasOverflowed: boolean,
): CountedValue[] {
  const isOdd = oddnessTest(all, total);
  const odd = new Set(candidates.filter(isOdd));
  const isRareCommon = hasOverflowed || all[all.length >> 1]!.count === 1;
  return (isRareCommon ? [...odd] : candidates).sort((a, b) =>
    Number(odd.has(b)) - Number(odd.has(a)) || a.count - b.count
  );
}

/** Whether a value is of a family that few lines have, where the families are few: another network, or another directory. */
function oddnessTest(all: readonly CountedValue[], total: number): (value: CountedValue) => boolean {
  const familyOf = (text: string) =>
    /^\d+\.(?=\d+\.)|^\/[^/\d]*\//.exec(text)?.[0] ??
      (/^\d|^[a-f][\da-f]{5}/.test(text) ? "digit" : /^[a-z]/i.test(text) ? "letter" : text[0]);
  const sizes = new Map<string | undefined, number>();
  for (const { text, count } of all) sizes.set(familyOf(text), (sizes.get(familyOf(text)) ?? 0) + count);
  const small = [...sizes.values()].filter((size) => size <= total / 50);
  const areFew = small.length <= 8;
  return ({ text }) => areFew && sizes.get(familyOf(text))! <= total / 50;
}

function describeRange({ min, max, sum, count, first, last, unit }: NumberRange, detail: number): string {
  const format = (value: number) => formatNumber(value, unit);
  const mean = sum / count;
  const rounded = mean >= 100 && !unit ? Math.round(mean) : Number(mean.toPrecision(3));
  // From one end of the range to the other is a trend.
  const isTrend = Math.abs(last - first) >= 0.9 * (max - min);
  return `from ${format(min)} to ${format(max)}${detail || unit ? `, mean ${format(rounded)}` : ""}${
    isTrend ? `, first ${format(first)}, last ${format(last)}` : ""
  }`;
}

function formatNumber(value: number, unit: NumberUnit): string {
  const plain = (number: number) => String(Number.isInteger(number) ? number : Number(number.toPrecision(9)));
  if (unit === "seconds") return Math.abs(value) >= 1 ? `${plain(value)}s` : `${plain(value * 1000)}ms`;
  return unit === "bytes" && value >= 0
    ? formatBytes(Math.round(value))
    : plain(value) + (unit === "percent" ? "%" : "");
}

function valueText(text: string): string {
  // Apart from the line before it, masking could not tell the short last line of a key.
  if (/^(?!\/)(?=.*[a-z])(?=.*[G-Z].*[G-Z].*[G-Z])(?=.*\d)[A-Za-z0-9+/]{24,}$/.test(text)) return "[base64]";
  const shown = shorten(decode(text), 200);
  return !text ? "[empty]" : /^[^[].*\s/.test(shown) ? `"${shown}"` : shown;
}
