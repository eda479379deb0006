import type { Joint } from "./joint.ts";
import { isDescriptive, type Secrecy } from "./names.ts";
import { endOf, matchAt, type Span } from "../span.ts";
import { isHarmless, isOrdinaryWord, isProgram, quotedAt } from "./values.ts";

export interface Setting {
  readonly text: string;
  readonly name: string;
  readonly start: number;
  readonly end: number;
  readonly joint: Joint;
  /** Lowered where the surroundings look like a sentence. */
  secrecy: Secrecy;
  /** How far the text was read in search of the value. */
  read: number;
}

/** Before the name stand only indentation, a comment or list mark, a file's name from grep, and a word such as `export`. */
const STARTS_LINE =
  /(?<=(?:^|\n)(?:[\w.-]{1,40}:)?[ \t#;/*+>-]{0,40}(?:(?:export|set|setenv|SetEnv|ENV|env|option|fastcgi_param|php_value) {1,4}\$?)?)/y;
const FIRST_CELL = /(?<=^ {0,40}(?:[|│] {1,40})?)/my;
const ENDS_STATEMENT = /[ \t]{0,80}(?:[;#\r\n]|$)/y;

/** What follows a variable that is set for one command, and not the first word of a phrase. */
const COMMAND =
  /[ \t][-&|./\\$]|\w=|^ (?:sudo|psql|pg_\w+|mysql\w*|redis-cli|restic|borg|docker|npm|node|python3?|make)\b/;
/** What a program assigns to. Without quotes, the other side is an expression. */
const VARIABLE = /(?:self|this)\.|(?<=\b(?:const|let|var|val) |\$|->)/y;
/** A type between a name and its value, as in `password: str = "…"`. */
const ANNOTATION = /[A-Za-z&][\w.|&<>[\] ]{0,60} = (?=["'])/y;

/** The next setting, an escaped line break, or the end of the string or element that a value stands in. */
const AFTER_VALUE = /[&;,][A-Za-z_]{2,30}=|\\[nr]|\\"(?:[,;:)}\]>"]|\\[n"]|$)|(?<!\\)["'](?:[,;:)}\]>/]|$)|<\//;

/** The line ends, and the next is not indented. */
const NO_VALUE = /\r?\n(?![ \t])/y;
const JOINED = /"(?:'|\w)|'(?:"|\w)/y;
/** Further lines up to a quote that ends one. If one is a setting, the closing quote was forgotten. */
const MORE_IN_DOUBLE =
  /(?:\\?\r?\n(?![ \t]{0,80}[\w.-]{1,60} ?(?:=[^=\r\n"]|=" ?\S|: ))[^"\r\n]{0,400}){1,100}(?="[,;]?\r?$)/my;
const MORE_IN_SINGLE = new RegExp(MORE_IN_DOUBLE.source.replaceAll('"', "'"), "my");
const CONTINUED = /(?:(?<=[^\s\\]\\)\r?\n[^\r\n]{0,400}){1,100}/y;
const REST_OF_STRING = /[^"'\r\n\\]{0,300}(?=["'](?!\w))/y;
const COLLECTION = /\{ ?\\?"[\w .@/-]{0,100}\\?"/y;
const WORD = /\S*/y;
const PARAMETER = /[^\s&"'<>\\]*/y;
const CLAUSE = /[^\r\n;"']*/y;
const LINE = /[^\r\n]*/y;
const SPACE = /\s{0,80}/y;
const CONTENT = /[^<\r\n]*/y;
const CLOSING_TAG = /\s{0,80}<\//y;
const CDATA = /<!\[CDATA\[.{0,300}?\]\]>/y;
const BLOCK = /[|>][+-]?[ \t]*\r?\n( +)/y;
const NEXT_LINE = /\r?\n[ \t]{1,80}(?![-#])(?=[^\s:]{1,300}[ \t]*(?:[\r\n]|$))/y;
const PROSE =
  /^(?:is|was|not|no|for|to|has)\b|\b(?:is not|must|cannot|failed|failure|error|invalid|denied|updated|changed|required)\b/i;

/** Where the value is of a setting whose name is followed by more than white space. */
export function valueOf(setting: Setting): Span | undefined {
  const { text, name, start, joint } = setting;
  if (joint.kind === "element") return elementContent(setting);
  if (joint.kind === "cell") return cellContent(setting);
  if (text[start - 1] === "?" || text[start - 1] === "&") {
    return quotedAt(text, joint.end) ?? [joint.end, setting.read = endOf(PARAMETER, text, joint.end)];
  }
  if (endOf(NO_VALUE, text, joint.end) >= 0) return;
  const isFlag = name[0] === "-";
  if (joint.kind === "item" && (!isFlag || text[joint.end] === "-")) return;
  const quoted = quotedAt(text, Math.max(joint.end, joint.kind === "colon" ? endOf(ANNOTATION, text, joint.end) : 0));
  if (quoted) {
    if (joint.kind === "comma") {
      if (isFlag && text[quoted[0]] === "-") return;
      // A call such as define('DB_PASSWORD', '…') sets it. A list of names only mentions it.
      if (!isFlag && !/\( ?["']$|\{$/.test(text.slice(Math.max(0, start - 3), start))) setting.secrecy = "maybe";
    }
    return wholeString(setting, quoted);
  }
  if (text[joint.end] === "{" && endOf(COLLECTION, text, joint.end) > 0) return;
  const isLine = joint.kind === "pair" || joint.kind === "item" ||
    !isFlag && !(text[start - 1] === ";" && text[start - 2]! > " ") && startsLine(setting);
  const span = isLine ? wholeLine(setting) : inline(setting);
  if (!span || span[1] - span[0] < 3 || setting.secrecy === "maybe" && span[1] - span[0] < 8) return span;
  // `NAME=VALUE` is the environment's way and a connection string's, and programs put spaces there.
  const isSpaced = text[joint.end - 1] === " ";
  const value = text.slice(span[0], isSpaced && !isLine ? setting.read + 2 : span[1]).split(/[\r\n]/, 1)[0]!;
  if (isProgram(value) || isSpaced && joint.kind === "equals" && endOf(VARIABLE, text, start) >= 0) return;
  return isSpaced && isLine && ",;".includes(text[span[1] - 1]!) ? [span[0], span[1] - 1] : span;
}

/** A string may run over several lines, and in sh more may be joined to it. */
export function wholeString(setting: Setting, [from, to]: Span): Span | undefined {
  const { text, start, joint } = setting;
  const quote = text[from - 1]!;
  setting.read = to;
  if (!startsLine(setting)) {
    // In `read -p "Password: " name`, the quote ends a string.
    const line = " ,)".includes(text[from] ?? "x")
      ? text.slice(Math.max(0, start - 200), from - 1).split("\n").at(-1)!
      : "";
    return line.split(quote).length % 2 === 0 ? undefined : [from, to];
  }
  if (joint.kind === "equals" && endOf(JOINED, text, to) > 0) {
    return [joint.end, setting.read = endOf(WORD, text, to)];
  }
  const last = endOf(quote === '"' ? MORE_IN_DOUBLE : MORE_IN_SINGLE, text, to);
  return [from, setting.read = Math.max(to, last)];
}

export function endsStatement(text: string, at: number): boolean {
  return endOf(ENDS_STATEMENT, text, at) >= 0;
}

export function startsLine({ text, start }: Setting): boolean {
  return endOf(STARTS_LINE, text, start) >= 0;
}

function elementContent(setting: Setting): Span | undefined {
  const { text, joint } = setting;
  const at = endOf(SPACE, text, joint.end);
  const end = endOf(CDATA, text, at);
  if (end >= 0) return [at + "<![CDATA[".length, (setting.read = end) - "]]>".length];
  setting.read = endOf(CONTENT, text, at);
  return endOf(CLOSING_TAG, text, setting.read) < 0 ? undefined : [at, setting.read];
}

/** Beside the name may also stand the next heading, a column's type, or the command after a pipe. */
function cellContent(setting: Setting): Span | undefined {
  const { text, start, joint } = setting;
  const value = text.slice(joint.end, setting.read = endOf(WORD, text, joint.end));
  if (endOf(FIRST_CELL, text, start) < 0 || isProgram(value) || isOrdinaryWord(value) || isDescriptive(value)) return;
  if (/^[a-z_]{1,5}$/.test(value)) return;
  return [joint.end, setting.read];
}

/** A setting on a line of its own, whose value may hold spaces. */
function wholeLine(setting: Setting): Span | undefined {
  const { text, name, end, joint } = setting;
  let at = joint.end;
  const colon = joint.kind !== "equals";
  if (colon) {
    const block = matchAt(BLOCK, text, at);
    if (block) return blockScalar(setting, at + block[0].length, block[1]!);
    at = Math.max(at, endOf(NEXT_LINE, text, at));
  }
  const lineEnd = endOf(LINE, text, at);
  let value = text.slice(at, setting.read = Math.max(lineEnd, endOf(CONTINUED, text, lineEnd)));
  const space = value.search(/[ \t]/);
  if (space > 0) {
    if (/^[#;]\s/.test(value)) return;
    const comment = value.search(/[ \t](?:#|; |\/\/)/);
    value = (comment < 0 ? value : value.slice(0, comment)).trimEnd();
    const isSentence = colon && (name === "passwd" || PROSE.test(value));
    const startsCommand = at === end + 1 && !colon && COMMAND.test(value.slice(space));
    if (isSentence) setting.secrecy = "maybe";
    if ((startsCommand || setting.secrecy !== "sure") && !isHarmless(value)) value = value.slice(0, space);
  }
  if (colon && name === "passwd" && /^(?:files|compat|ldap|sss|nis|db|winbind|systemd)$/.test(value)) return;
  return isNextSetting(setting, value) ? undefined : [at, at + value.length];
}

/** In `password= user=bob` the password is empty. */
function isNextSetting({ text, end }: Setting, value: string): boolean {
  return text.startsWith("= ", end) && /^[a-z_-]{2,30}=/.test(value);
}

function blockScalar(setting: Setting, start: number, indent: string): Span | undefined {
  const { text } = setting;
  // Lines that are indented no deeper than the name belong to the next setting.
  if (indent.length < setting.start - text.lastIndexOf("\n", setting.start) - 2) return;
  for (let at = start; text.startsWith(indent, at - indent.length);) {
    setting.read = endOf(LINE, text, at);
    at = setting.read + (text[setting.read] === "\r" ? 2 : 1) + indent.length;
  }
  return text.startsWith("-----BEGIN", start) ? undefined : [start, setting.read];
}

/** A setting among others: in a query string, a connection string, a command or a log message. */
function inline(setting: Setting): Span | undefined {
  const { text, start, end, joint: { kind, end: at } } = setting;
  const before = text[start - 1];
  if (before === ";") return [at, setting.read = endOf(CLAUSE, text, at)];
  // As in systemd's Environment="PASSWORD=two words".
  if ((before === '"' || before === "'") && text[end] === "=" && setting.secrecy === "sure") {
    const value = text.slice(at, Math.max(at, endOf(REST_OF_STRING, text, at)));
    const space = value.indexOf(" ");
    if (space > 0 && !COMMAND.test(value.slice(space))) return [at, setting.read = at + value.length];
  }
  const word = text.slice(at, setting.read = endOf(WORD, text, at));
  if (word.length < 8 && setting.secrecy === "maybe" || isNextSetting(setting, word)) return;
  // `bad password: try again` is a sentence.
  const isSentence = kind === "colon" && text[end] === ":" && /^[A-Za-z][a-z]*[.:]?$/.test(word) &&
    !endsStatement(text, setting.read);
  return isSentence ? undefined : [at, at + lengthOfValue(word)];
}

/** Without the punctuation of the surrounding text. A closing bracket that the word itself opened is part of it. */
export function lengthOfValue(word: string): number {
  const stop = word.search(AFTER_VALUE);
  const whole = stop < 0 ? word.length : stop;
  let end = whole;
  while (end > 0 && end > whole - 4 && `,;)]}"'`.includes(word[end - 1]!)) end--;
  return end < whole && ")]}".includes(word[end]!) && /[({[]/.test(word.slice(0, end)) ? end + 1 : end;
}
