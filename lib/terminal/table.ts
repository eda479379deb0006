/** Rows in aligned columns. Those from `rightFrom` on are set to the right, as figures are. */
export function table(rows: readonly (readonly string[])[], rightFrom = Infinity): string {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, column) => widths[column] = Math.max(widths[column] ?? 0, cell.length));
  const pad = (cell: string, column: number) =>
    column < rightFrom ? cell.padEnd(widths[column]!) : cell.padStart(widths[column]!);
  return rows.map((row) => `${row.map(pad).join("  ").trimEnd()}\n`).join("");
}
