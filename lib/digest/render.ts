import { Buffer } from "node:buffer";
import { formatBytes, formatCount, plural } from "../base/units.ts";
import { choose } from "./choose.ts";
import { LONGEST_LINE, type Survey } from "./condenser.ts";
import { shorten } from "./example.ts";
import type { Pattern } from "./patterns.ts";
import { ERROR, SEVERITY_NAMES } from "./severity.ts";

/** Room for the headings and for what was covered. */
const FRAMING = 1000;
const ENDING_SHARE = 0.2;
const LONGEST_FINAL_LINE = 4000;

/** ISO 8601 and nginx's errors, the common log format, syslog, Unix time, the kernel's uptime, and a bare time. */
const TIME = new RegExp(
  [
    /\d{4}[-/]\d\d[-/]\d\d[T ]{1,2}\d\d:\d\d:\d\d/,
    /\d\d[/-]\w{3}[/-]\d{4}[: ]\d\d:\d\d:\d\d/,
    /\b[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d/,
    /(?<=(?:time|ts|timestamp)" ?: ?"?)\d{10,19}/,
    /^\[ *\d+\.\d+\]/,
    /\b\d\d:\d\d:\d\d\b/,
  ].map(({ source }) => source).join("|"),
  "i",
);

const decoder = new TextDecoder();

export interface Rendered {
  text: string;
  /** What was covered and what was left out, in one line. */
  coverage: string;
}

/** At most `budget` bytes. `scope` says which lines were read, if not all. */
export function render(survey: Survey, budget: number, scope: string): Rendered {
  const room = budget - FRAMING - Buffer.byteLength(scope);
  const final = finalLines(survey, Math.floor(room * ENDING_SHARE));
  const ending = final.join("\n");
  const shown = choose(
    survey.patterns,
    room - Buffer.byteLength(ending),
    (pattern) => Buffer.byteLength(entry(pattern)),
  );
  const coverage = coverageOf(survey, shown, final.length, scope);
  const text = `This is a digest of a log that is too large to show whole: ${coverage}.\n` +
    "Lines that differ only in their variable parts form a pattern. Each pattern is given with its count, where it " +
    "first and last occurs, and its first occurrence as an example, in order of first occurrence. A stack trace " +
    "counts with its line. [… N] marks a cut.\n\n== Patterns ==\n" +
    shown.sort((a, b) => a.firstLine - b.firstLine).map(entry).join("") +
    `\n== The last ${plural(final.length, "line")} ==\n${ending}\n`;
  return { text, coverage };
}

function entry({ count, severity, example, firstLine, lastLine, lastText }: Pattern): string {
  const text = decoder.decode(example);
  const lastTime = TIME.exec(lastText)?.[0];
  const where = count === 1
    ? `line ${firstLine}`
    : `first at line ${firstLine}, last at line ${lastLine}${lastTime ? ` (${lastTime})` : ""}`;
  return `[${count}×${severity ? ` ${SEVERITY_NAMES[severity]}` : ""}, ${where}]\n${text}\n`;
}

function finalLines({ ending, bytes }: Survey, room: number): string[] {
  const lines = decoder.decode(ending).replace(/\n$/, "").split("\n");
  if (bytes > ending.length) lines.shift();
  const longest = Math.min(LONGEST_FINAL_LINE, room >> 2);
  const final: string[] = [];
  for (const whole of lines.reverse()) {
    const line = whole.length > longest ? shorten(whole, longest) : whole.replace(/\r$/, "");
    if ((room -= Buffer.byteLength(line) + 1) < 0) break;
    final.push(line);
  }
  return final.reverse();
}

function coverageOf(survey: Survey, shown: readonly Pattern[], finalLines: number, scope: string): string {
  const { lines, bytes, patterns, ungrouped, overlong } = survey;
  const hidden = [...new Set(patterns).difference(new Set(shown))];
  const entries = hidden.reduce((sum, { count }) => sum + count, 0);
  const errors = hidden.filter(({ severity }) => severity >= ERROR).length;
  const leftOut = [
    hidden.length &&
    `${plural(hidden.length, "pattern")} (${formatCount(errors)} with errors) of ${plural(entries, "line")}`,
    ungrouped && `${plural(ungrouped, "line")} too varied to group`,
    overlong && `all but the first ${formatBytes(LONGEST_LINE)} of ${plural(overlong, "line")}`,
  ].filter(Boolean);
  return `${plural(lines, "line")} (${formatBytes(bytes)}${scope && `; ${scope}`}) in ${
    plural(patterns.length, "pattern")
  }, and the last ${plural(finalLines, "line")}; ${
    leftOut.length ? `left out: ${leftOut.join(", ")}` : "no pattern left out"
  }`;
}
