import type { Buffer } from "node:buffer";

const TAB = 9, SPACE = 32, COLON = 58;
/** How far into a line syslog's `program[pid]: ` is looked for. */
const LONGEST_PREFIX = 100;

/** The lines of a trace that are not indented, in Java, Python, Go, PHP and the kernel. */
const UNINDENTED = new RegExp(
  "^(?:Caused by|Traceback \\(|During handling|The above exception|goroutine \\d|created by |Stack trace:|Call Trace:|" +
    "#\\d+ |#011|(?:[\\w$]+\\.)*\\w*(?:Exception|Error)(?::|\\r?$)|[\\w./-]+\\.[\\w(*).]+\\(.*\\)\\r?$)",
);

function isIndented(bytes: Buffer, at: number): boolean {
  return bytes[at] === SPACE || bytes[at] === TAB;
}

/** Whether a line belongs to the entry that starts at `head`: also where syslog has put its prefix before each line. */
export function continues(bytes: Buffer, head: number, start: number, end: number): boolean {
  if (end - start <= 1) return end === start || bytes[start] === 13;
  if (isIndented(bytes, start)) return !isIndented(bytes, head);
  if (looksLikeTrace(bytes, start, end)) return true;
  if (bytes[start] === 123) return false;
  const limit = Math.min(end - 2, start + LONGEST_PREFIX);
  for (let at = start; at < limit; at++) {
    if (bytes[at] !== COLON || bytes[at + 1] !== SPACE) continue;
    const message = at + 2;
    const headMessage = head + message - start;
    // The same program, and a head that is not itself a line of a trace.
    if (headMessage >= start || isIndented(bytes, headMessage)) return false;
    for (let back = 1; back <= 9; back++) if (bytes[message - back] !== bytes[headMessage - back]) return false;
    return isIndented(bytes, message) || looksLikeTrace(bytes, message, end);
  }
  return false;
}

function looksLikeTrace(bytes: Buffer, start: number, end: number): boolean {
  if (bytes[start]! < 65 && bytes[start] !== 35) return false;
  // Spares most lines the making of a string: the first word has a dot or is long, or it starts as a listed one does.
  let at = start;
  while (at < end && at - start < 9 && bytes[at] !== SPACE && bytes[at] !== 46) at++;
  const isPlainWord = bytes[at] === SPACE && bytes[at - 1] !== COLON && bytes[start] !== 35;
  if (isPlainWord && !OPENINGS.has(bytes[start]! << 8 | bytes[start + 1]!)) return false;
  return bytes[start] !== 123 && bytes[start] !== 91 &&
    UNINDENTED.test(bytes.toString("latin1", start, Math.min(end, start + 200)));
}

const OPENINGS = new Set(
  ["Ca", "Du", "Th", "cr", "St", "Tr", "go"].map((pair) => pair.charCodeAt(0) << 8 | pair.charCodeAt(1)),
);
