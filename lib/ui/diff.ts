import { structuredPatch } from "diff";

export interface DiffOptions {
  /** The file's name, for the heading. */
  path: string;
  color: boolean;
}

/** Finding the shortest diff takes time that grows with the square of this many changed lines. */
const MOST_EDITS = 2000;

const HIDDEN = /(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;
const COLORS: Record<string, number> = { "-": 31, "+": 32, "@": 36 };

/** Spells out what a terminal would obey or not show, as `<CR>`, `<ESC>` or `<U+200B>`. Tabs and newlines stay. */
export function showHidden(text: string): string {
  return text.replace(HIDDEN, (character) => {
    if (character === "\r") return "<CR>";
    if (character === "\x1b") return "<ESC>";
    return `<U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}>`;
  });
}

/** A unified diff that is safe to print, and leaves no change out. Empty if the texts are the same. */
export function renderDiff(before: string, after: string, { path, color }: DiffOptions): string {
  if (before === after) return "";
  const paint = (code: number | undefined, line: string) =>
    color && code ? `\x1b[${code}m${line}\x1b[0m\n` : `${line}\n`;
  const name = showHidden(path).replaceAll("\n", "<LF>");
  // Where every line on both sides ends in CRLF, saying so on each would only bury the change.
  const crlf = !/(?<!\r)\n/.test(before) && !/(?<!\r)\n/.test(after) && after.includes("\n");
  const lines = diffLines(before, after).map((line) =>
    paint(COLORS[line[0]!], showHidden(crlf ? line.replace(/\r$/, "") : line))
  );
  return paint(1, `--- ${name}`) + paint(1, `+++ ${name}`) + lines.join("");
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
