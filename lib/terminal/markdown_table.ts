// A Markdown table, laid out for a terminal.
import { paint } from "./controls.ts";
import { table, widthsOf } from "./table.ts";
import { longestWord } from "./wrap.ts";

/** Styles a cell's text, and wraps it to that many columns. */
export type CellRenderer = (text: string, columns: number, indent?: string) => string;

/** Narrower than this, a wrapped column is harder to read than a list. */
const NARROWEST = 12;

export function isDelimiterRow(line: string): boolean {
  return line.includes("-") && cellsOf(line).every((cell) => /^:?-+:?$/.test(cell));
}

/** `lines` are the header, the delimiter and the rows. A table that cannot fit becomes a list of its rows. */
export function renderTable(lines: readonly string[], columns: number, color: boolean, render: CellRenderer): string {
  const [header = [], delimiter = [], ...body] = lines.map(cellsOf);
  const count = Math.max(header.length, ...body.map(({ length }) => length));
  const rows = [header, ...body].map((row) => Array.from({ length: count }, (_, column) => row[column] ?? ""));
  const widths = fittingWidths(rows.map((row) => row.map((cell) => render(cell, Infinity))), columns);
  if (!widths) {
    const entry = (cell: string, column: number) => `${render(`${header[column] ?? ""}: ${cell}`, columns, "  ")}\n`;
    return (body.length ? body : [header.map(() => "")]).map((row) => row.map(entry).join("")).join("\n");
  }
  const [top = [], ...rest] = rows.map((row) => {
    const cells = row.map((cell, column) => render(cell, widths[column]!).split("\n"));
    const height = Math.max(...cells.map(({ length }) => length));
    return Array.from({ length: height }, (_, at) => cells.map((cell) => cell[at] ?? ""));
  });
  const rule = widths.map((width) => paint("dim", "─".repeat(width), color));
  const titles = top.map((row) => row.map((cell) => paint("bold", cell, color)));
  // Where rows wrap, a blank line shows where each begins.
  const gap = rest.some(({ length }) => length > 1) ? [[]] : [];
  const spaced = rest.flatMap((row, index) => index ? [...gap, ...row] : row);
  return table([...titles, rule, ...spaced], (column) => /^-+:$/.test(delimiter[column] ?? ""));
}

/** Takes from the widest column until the table fits. */
function fittingWidths(rows: readonly string[][], columns: number): number[] | undefined {
  const widths = widthsOf(rows);
  const least = widthsOf(rows, longestWord).map((width, column) =>
    Math.max(width, Math.min(NARROWEST, widths[column]!))
  );
  const total = (some: number[]) => some.reduce((sum, width) => sum + width + 2, -2);
  if (total(least) > columns) return undefined;
  while (total(widths) > columns) {
    const spare = widths.map((width, column) => width > least[column]! ? width : 0);
    widths[spare.indexOf(Math.max(...spare))]!--;
  }
  return widths;
}

/** Models leave the bar of a pipeline unescaped within backticks. */
function cellsOf(line: string): string[] {
  const cells = [""];
  for (const [token] of line.trim().slice(1).matchAll(/`[^`]*`|\\\||[^]/g)) {
    if (token === "|") cells.push("");
    else cells[cells.length - 1] += token.replaceAll("\\|", "|");
  }
  if (cells.length > 1 && !cells.at(-1)) cells.pop();
  return cells.map((cell) => cell.replace(/<br ?\/?>|\t/g, " ").trim());
}
