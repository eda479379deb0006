import { endOf, type Found, matchAt, oneOf, type Span } from "../span.ts";
import { secrecyOf } from "./names.ts";
import { isAddress, isHarmless, isOrdinaryWord } from "./values.ts";

/** A word that could head a column of secrets. */
const HEADING = /(?:pass(?:w|ph)[a-z]{1,5}|pass|pwd|secret|token|key|psk|community|kennwort)(?![\w=:.-])/gi;
const LONGEST_HEADER = 400;
const NAME = /^[A-Za-z_][\w ()[\]:/.-]{0,40}$/;
/** A table of secrets also says whose they are. */
const OWNER = /user|name|login|account|client|server|host|mail|role|device|service|site|url|ssid|^ip|^id$/i;
const PROSE = oneOf("the a an is are be of for to and or in on with your this that if not no must", "i");

const CELLS = {
  "|": /[^|]*/y,
  "\t": /[^\t]*/y,
  ",": / *(?:"(?:[^"]|"")*"|'(?:[^']|'')*')?[^,]*/y,
  ";": / *(?:"(?:[^"]|"")*")?[^;]*/y,
  " ": /\s*(?:"[^"]*")?\S*/y,
};
/** Names, and between them a separator or wide gaps; or capitals; or a comment. */
const HEADER = /^(?=.*(?:[|,;\t]|\S {2})|[^a-z]*$|\s*#)[\w\s()[\]:/.|,;#"'`-]*$/;
/** SQL names the columns in brackets, and a dump may put all the rows on that same line. */
const STATEMENT = /^\s*(?:INSERT INTO|COPY) \S+ ?\(([^()]+)\) ?(?:VALUES|(FROM stdin))/i;
const SQL_ROW = /[\s,]{0,80}\(((?:'[^'\n]{0,400}'|[^'()\n]|\(\)){1,2000})(?=\))/y;
/** The next line that is no comment, rule or blank, nor our own note that lines were cut. */
const ROW =
  /[^\n]{0,2000}(?:\n(?:[ \t]*#[^\n]{0,400}|\[\d[\w ()]{1,60} cut here\]|[ \t\r|+:=─-╿-]{0,400})(?=\n)){0,200}\n([^\r\n]{1,2000})/y;

/** Finds the values in a column whose heading names a secret: in CSV, a client's table, SQL, or below a comment. */
export function findInTables(text: string, found: Found): void {
  readTables(text, found, () => {});
}

/** Finds the header of such a table if the text ends in its rows, so that more may follow. */
export function findOpenHeader(text: string, found: Found): void {
  readTables(text, () => {}, ([start, end], last) => {
    if (last > end && !matchAt(ROW, text, last)) found(start, end);
  });
}

function readTables(drawn: string, found: Found, onTable: (header: Span, end: number) => void): void {
  const text = drawn.replace(/[│┃║]/g, "|");
  for (let at = 0; (at = endOf(HEADING, text, at)) >= 0;) {
    const start = text.lastIndexOf("\n", at - 1) + 1;
    const end = text.indexOf("\n", at) >>> 0;
    at = Math.max(end, readTable(text, start, Math.min(end, text.length), found));
    onTable([start, end], at);
  }
}

/** Gives the end of the table that this line heads, if it heads one. */
function readTable(text: string, start: number, end: number, found: Found): number {
  const line = text.slice(start, Math.min(end, start + LONGEST_HEADER));
  const statement = STATEMENT.exec(line);
  if (!statement && (end - start > LONGEST_HEADER || !HEADER.test(line)) || !OWNER.test(line)) return end;
  const isComment = /^\s*#/.test(line);
  const header = statement?.[1] ?? line.replace(/^(?:\s*#+|-)/, "").trimEnd();
  const separator = (isComment && !/[|,;]/.test(header) ? undefined : /[|\t,;]/.exec(header)?.[0]) ?? " ";
  const cells = CELLS[separator as keyof typeof CELLS];
  const names = cellsOf(header, cells).map((cell) => header.slice(...cell));
  const isHeader = names.every((name) => NAME.test(name) && !PROSE.test(name) || !name && separator === "|");
  const columns = isHeader ? [...names.keys()].filter((index) => holdsSecrets(names[index]!)) : [];
  if (!columns.length || !names.some((name, index) => OWNER.test(name) && !columns.includes(index))) return end;
  // Plain words in a row are more often a directive or a remark, unless they are set like headings.
  const isSpaced = !/[a-z]/.test(header) || header.trim().split(/\s{2,}|\t/).length >= Math.min(3, names.length);
  if (separator === " " && !isSpaced && !(isComment && columns[0]! >= 2 && columns[0]! < names.length - 1)) return end;

  const startsWithId = separator === " " && /id$/i.test(names[0]!);
  const isInsert = statement && !statement[2];
  let at = isInsert ? start + statement[0].length : end;
  for (let row; (row = matchAt(isInsert ? SQL_ROW : ROW, text, at)); at = row.index + row[0].length + +!!isInsert) {
    if (
      !isComment && row[0].length > row[1]!.length + 1 && /\n\r?\n/.test(row[0]) ||
      separator === " " && /^\s*\S+(?: ?=|: )/.test(row[1]!)
    ) break;
    const values = cellsOf(row[1]!, statement?.[2] ? CELLS["\t"] : cells);
    // A first column of ids looks like the numbers of lines, and is gone.
    if (values.length === names.length - 1 && (row[1]!.includes("\t") || startsWithId)) values.unshift([0, 0]);
    if (
      separator === " "
        ? values.length <= columns[0]! || values.length > names.length + 1
        : values.length !== names.length
    ) break;
    const offset = row.index + row[0].length - row[1]!.length;
    for (const column of columns) {
      const [from, to] = values[column] ?? [0, 0];
      if (isSecret(row[1]!.slice(from, to))) found(offset + from, offset + to);
    }
  }
  return at;
}

/** A manual's table names a variable in that column. */
function isSecret(value: string): boolean {
  return !isOrdinaryWord(value) && !isHarmless(value) && !isAddress(value) && !/^[A-Z]+(?:_[A-Z]+)+\b/.test(value);
}

function holdsSecrets(name: string): boolean {
  return secrecyOf(name) === "sure" || /^token$/i.test(name);
}

/** Each without its padding and its quotes. */
function cellsOf(line: string, pattern: RegExp): Span[] {
  const cells: Span[] = [];
  for (let at = 0; at <= line.length; at++) {
    let start = at;
    let end = at = endOf(pattern, line, at);
    while (start < end && line[start]! <= " ") start++;
    while (end > start && line[end - 1]! <= " ") end--;
    const isQuoted = end - start > 1 && line[start] === line[end - 1] && "\"'`".includes(line[start]!);
    if (end > start || pattern !== CELLS[" "]) cells.push(isQuoted ? [start + 1, end - 1] : [start, end]);
  }
  return cells;
}
