import { structuredPatch } from "diff";
import { oneLine, paint, showHidden, type Style } from "./controls.ts";

export interface DiffOptions {
  /** The file's name, for the heading. */
  path: string;
  color: boolean;
}

/** Finding the shortest diff takes time that grows with the square of this many changed lines. */
const MOST_EDITS = 2000;

const COLORS: Record<string, Style> = { "-": "red", "+": "green", "@": "cyan" };

/** A unified diff that is safe to print, and leaves no change out. Empty if the texts are the same. */
export function renderDiff(before: string, after: string, { path, color }: DiffOptions): string {
  if (before === after) return "";
  const row = (style: Style | undefined, text: string) => `${style ? paint(style, text, color) : text}\n`;
  const name = oneLine(path);
  // Where every line on both sides ends in CRLF, saying so on each would only bury the change.
  const crlf = !/(?<!\r)\n/.test(before) && !/(?<!\r)\n/.test(after) && after.includes("\n");
  const lines = diffLines(before, after).map((line) =>
    row(COLORS[line[0]!], showHidden(crlf ? line.replace(/\r$/, "") : line))
  );
  return row("bold", `--- ${name}`) + row("bold", `+++ ${name}`) + lines.join("");
}

function diffLines(before: string, after: string): string[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MOST_EDITS });
  return (patch?.hunks ?? [replacement(before, after)]).flatMap((hunk) => [
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
    ...hunk.lines,
  ]);
}

function range(start: number, count: number): string {
  return `${count ? start : start - 1},${count}`;
}

function replacement(before: string, after: string) {
  const marked = (mark: string, text: string) =>
    text ? text.replace(/\n$/, "").split("\n").map((line) => mark + line) : [];
  const [removed, added] = [marked("-", before), marked("+", after)];
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines: [...removed, ...added] };
}
