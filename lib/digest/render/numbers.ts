import { formatBytes, formatCount } from "../../base/units.ts";
import type { NumberRange, NumberUnit, Outliers } from "../condense/numbers.ts";
import type { Notation } from "./notation.ts";

export function describeRange({ min, max, sum, count, first, last, unit, isTrend }: NumberRange): string {
  const format = (value: number) => formatNumber(value, unit);
  const mean = sum / count;
  // Ids are whole numbers, spread evenly, and their mean is of no use.
  const isMeasure = unit !== "" || !Number.isInteger(sum) || mean < (min + max) / 3;
  return [
    `from ${format(min)} to ${format(max)}`,
    isMeasure && `mean ${format(mean >= 100 && !unit ? Math.round(mean) : Number(mean.toPrecision(3)))}`,
    isTrend && `first ${format(first)}, last ${format(last)}`,
  ].filter(Boolean).join(", ");
}

export function describeOutliers(outliers: Outliers, { runnerUp, unit }: NumberRange, notation: Notation): string {
  const { count, least, first, last } = outliers;
  if (count === 1) return `the next largest is ${formatNumber(runnerUp, unit)}`;
  const when = first <= last ? ` (${notation.span(first, last)})` : "";
  return `${formatCount(count)} are ${formatNumber(least, unit)} or more${when}`;
}

export function describeDips(
  { count, least, first, last }: Outliers,
  { unit }: NumberRange,
  notation: Notation,
): string {
  if (count === 1) return `the next smallest is ${formatNumber(least, unit)}`;
  const when = first <= last ? ` (${notation.span(first, last)})` : "";
  return `all but ${formatCount(count)}${when} are ${formatNumber(least, unit)} or more`;
}

function formatNumber(value: number, unit: NumberUnit): string {
  const plain = (number: number) => String(Number.isInteger(number) ? number : Number(number.toPrecision(9)));
  if (unit === "seconds") return Math.abs(value) >= 1 ? `${plain(value)}s` : `${plain(value * 1000)}ms`;
  if (unit === "bytes" && value >= 0) return formatBytes(Math.round(value));
  return plain(value) + (unit === "percent" ? "%" : "");
}
