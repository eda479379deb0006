import { widthOf } from "./width.ts";
import { USUAL_COLUMNS, wrap } from "./wrap.ts";

type TableRows = readonly (readonly string[])[];

export function widthsOf(rows: TableRows, measure = widthOf): number[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, column) => widths[column] = Math.max(widths[column] ?? 0, measure(cell)));
  return widths;
}

/** Rows in aligned columns. Figures are set to the right: the columns from `right` on, or those that it picks. */
export function table(rows: TableRows, right: number | ((column: number) => boolean) = Infinity): string {
  const widths = widthsOf(rows);
  function pad(cell: string, column: number): string {
    const padding = " ".repeat(widths[column]! - widthOf(cell));
    return (typeof right === "number" ? column >= right : right(column)) ? padding + cell : cell + padding;
  }
  return rows.map((row) => `${row.map(pad).join("  ").trimEnd()}\n`).join("");
}

/** Names, each with its description wrapped beside it. That of a very long name starts below it. */
export function definitions(rows: readonly (readonly [string, string])[], columns = USUAL_COLUMNS): string {
  const widths = rows.map(([name]) => widthOf(name)).filter((width) => width <= columns / 3);
  const indent = Math.max(4, ...widths) + 2;
  return rows.map(([name, description]) => {
    const text = wrap(" ".repeat(indent) + description.replace(/\s*\n\s*/g, " "), columns);
    const width = widthOf(name);
    return `${name}${!text ? "" : width + 2 > indent ? `\n${text}` : text.slice(width)}\n`;
  }).join("");
}
