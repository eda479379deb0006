// Which lines belong to the line before them.
import type { LogEntry } from "../entry.ts";

const TAB = 9, SPACE = 32, HASH = 35, BRACE = 123;
/** How far into a line syslog's `program[pid]: ` is looked for. */
const LONGEST_PREFIX = 100;
const SHORTEST_STAMP = "Mar 1 00:00:00".length;
/** Past this many, lines without a timestamp are more likely another program's output than the rest of a record. */
const MOST_UNDATED = 40;

/** Not a level that is padded to the width of ERROR. */
const INDENTED = /[ \t](?! *(?:INFO|WARN|DEBUG|NOTICE)\b)/y;
/** The lines of a trace that are not indented, in Java, Python, Go, PHP and the kernel. */
const UNINDENTED = new RegExp(
  "Caused by|Traceback \\(|During handling|The above exception|goroutine \\d|created by |Stack trace:|Call Trace:|" +
    "#\\d+ |#011|[\\w$.]{0,200}(?:Exception|Error)(?::|$)|[\\w/-]{1,99}\\.[\\w(*)./-]{1,200}\\([^()]{0,200}\\)$",
  "y",
);
/** What Docker, Compose and Kubernetes put before each line of a container's. */
const CONTAINER = /(?:[\w.-]{1,60} +\| )?(?:\d{4}-\S{15,32} std(?:out|err) [FP] |\d{4}-\S{14}\.\d{5,9}Z )?/y;
const POSTGRES_PART = /(?<=DETAIL|HINT|STATEMENT|CONTEXT|QUERY|LOCATION): {2}/y;
const ANNOUNCES_TRACE = /err|exce|crit|fatal|fail|warn|:$/i;
const CLOSING = /^[}\])][}\]),;]*$/;
const SLOW_QUERY = /^# (?:Time|User@Host): /;

/**
 * Whether `line` continues `entry`, whose first line is `head`. `stampStart` is where its own timestamp is, or -1.
 * `isWhole` is false for what follows a carriage return.
 */
export function continues(entry: LogEntry, head: string, line: string, stampStart: number, isWhole: boolean): boolean {
  const { lines } = entry;
  if (line === "") return true;
  const first = line.charCodeAt(0);
  if (first === HASH && SLOW_QUERY.test(line)) return lines === 1 && head.startsWith("# Time") && line[2] === "U";
  if (head.charCodeAt(0) === HASH && SLOW_QUERY.test(head)) return true;
  if (first === BRACE) return false;
  // The end of JSON, or of a dumped object, that was printed over several lines.
  if (line.length <= 3 && CLOSING.test(line)) return lines > 1;
  // A program that dies prints its trace under whatever was logged last.
  if (first === 84 && line.startsWith("Traceback (")) {
    return entry.text.endsWith(":\n") || lines === 1 && ANNOUNCES_TRACE.test(head);
  }
  if (entry.stampStart >= 0 && isWhole && stampStart < 0 && lines <= MOST_UNDATED) return true;
  if (first === SPACE || first === TAB) return !matchesAt(INDENTED, head, 0);
  // These tests of one character spare each line of an access log two slow searches.
  const isNumeral = first >= 48 && first <= 57;
  if (stampStart !== 0 && !isNumeral && matchesAt(UNINDENTED, line, 0)) return true;

  const mayBeContainers = isNumeral && line.charCodeAt(10) === 84 || stampStart !== 0 && line.includes("|");
  const inner = mayBeContainers && matchesAt(CONTAINER, line, 0) ? CONTAINER.lastIndex : 0;
  if (inner > 0) {
    const isSameContainer = head.startsWith(line.slice(0, line.lastIndexOf("|", inner) + 1));
    if (isSameContainer && (inner === line.length || isTrace(line, inner))) return true;
  }
  // Each colon of a leading timestamp would stop the search.
  const colon = line.indexOf(": ", stampStart === 0 ? SHORTEST_STAMP : 0);
  if (colon < 0 || colon > LONGEST_PREFIX) return false;
  if (line.charCodeAt(colon + 2) === SPACE && matchesAt(POSTGRES_PART, line, colon)) return true;
  // Behind syslog's prefix: the same program, and a head that is not itself a line of a trace.
  const message = colon + 2;
  for (let back = 1; back <= 9; back++) {
    if (line.charCodeAt(message - back) !== head.charCodeAt(message - back)) return false;
  }
  return isTrace(line, message) && !matchesAt(INDENTED, head, message);
}

function isTrace(line: string, at: number): boolean {
  return matchesAt(INDENTED, line, at) || matchesAt(UNINDENTED, line, at);
}

function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}
