import { plural } from "../base/units.ts";
import { stripControls } from "../terminal/controls.ts";
import { ERROR, severityOfWord } from "./severity.ts";

const LONGEST_LINE = { routine: 500, error: 1500, trace: 300 };
const TOP_OF_TRACE = 10;
const END_OF_TRACE = 4;
const MOST_CAUSES = 6;

/** A line of a key in PEM. Apart from its block, masking could not tell what it is. */
const KEY_LINE = /(?<![A-Za-z0-9+/])(?=\S{0,69}[G-Z])(?:[A-Za-z0-9+/]{70}|[A-Za-z0-9+/]{64})$/;
const FRAME = /(?:^|\s|#011)(?:at |File ")/;

/** An entry as it is shown. Of a long trace there stay the top, the causes and the end. */
export function exampleOf(entry: string, severity: number): string {
  const [head = "", ...trace] = entry.trimEnd().split("\n");
  const kept = new Set<number>();
  let causes = 0;
  trace.forEach((line, index) => {
    if (index < TOP_OF_TRACE || index >= trace.length - END_OF_TRACE) kept.add(index);
    else if (causes < MOST_CAUSES && isCause(line)) {
      causes++;
      for (const near of [index, index + 1, index + 2]) kept.add(near);
    }
  });
  const lines = [shorten(head, severity >= ERROR ? LONGEST_LINE.error : LONGEST_LINE.routine)];
  let skipped = 0;
  trace.forEach((line, index) => {
    if (!kept.has(index)) return void skipped++;
    if (skipped) lines.push(`\t[… ${plural(skipped, "line")}]`);
    skipped = 0;
    lines.push(shorten(line, LONGEST_LINE.trace));
  });
  return lines.join("\n");
}

function isCause(line: string): boolean {
  return !FRAME.test(line) && line.slice(0, 300).split(/[\s:=",[\]]+/).some((word) => severityOfWord(word) >= ERROR);
}

/** Cuts between words, since masking might not know half a secret. */
export function shorten(line: string, most: number): string {
  const text = stripControls(line);
  if (text.length <= most) return text.replace(KEY_LINE, "[base64]");
  const cut = Math.max(0, ...[" ", ",", "\t", "\\n"].map((mark) => text.lastIndexOf(mark, most)));
  return `${text.slice(0, cut)} [… ${plural(text.length - cut, "character")}]`;
}
