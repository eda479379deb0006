import { Buffer } from "node:buffer";
import { Failure } from "../../base/failure.ts";

/** One expression in two spellings that match the same bytes: for `grep -E` in the C locale, and for rg. */
export interface Dialects {
  posix: string;
  rust: string;
}

export interface PatternOptions {
  literal?: boolean;
  ignoreCase?: boolean;
}

const TOKEN =
  /\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\((?:\?(?::|P?<\w+>|.?))?|(?:[*+?]|\{\d+(?:,\d*)?\})[?+]?|\\x\p{AHex}{2}|\\?./gsu;
const CLASS_ITEM = /\[:(\w+):\]|(\\x\p{AHex}{2}|\\?.)(?:-(\\x\p{AHex}{2}|\\?.))?/gsu;
const NAMED: Record<string, RegExp> = {
  alnum: /[a-z\d]/i,
  alpha: /[a-z]/i,
  blank: /[ \t]/,
  cntrl: /[^ -~]/,
  digit: /\d/,
  graph: /[!-~]/,
  lower: /[a-z]/,
  print: /[ -~]/,
  punct: /[!-/:-@[-`{-~]/,
  space: /\s/,
  upper: /[A-Z]/,
  xdigit: /[\da-f]/i,
  "\\d": /\d/,
  "\\s": /\s/,
  "\\w": /\w/,
};
const ASCII = Array.from({ length: 127 }, (_, code) => String.fromCharCode(code + 1)).filter((c) => c !== "\n");
const MOST_IN_RANGE = 500;

/** Takes the syntax that models write, which is Perl's, as far as every grep can follow. */
export function translate(pattern: string, { literal = false, ignoreCase = false }: PatternOptions): Dialects {
  if (literal) return join([...pattern].map((character) => oneOf([character], false, ignoreCase)));
  if (pattern.startsWith("(?i)")) return translate(pattern.slice(4), { ignoreCase: true });
  let depth = 0;
  let repeatable = false;
  const parts = (pattern.match(TOKEN) ?? []).map((token) => {
    const repeats = /^(?:[*+?]|\{\d)/.test(token);
    if (repeats && !repeatable) throw unusable(`${token} has nothing to repeat`);
    repeatable = !repeats && !/^(?:[(|^$]|\\[bB<>])/.test(token);
    depth += token[0] === "(" ? 1 : token === ")" ? -1 : 0;
    if (depth < 0) throw unusable("a ) has no (");
    // Whether a line matches does not depend on greed.
    return repeats ? both(token.replace(/(?<=.)[?+]$/, "")) : atom(token, ignoreCase);
  });
  if (depth > 0) throw unusable("a ( is not closed");
  return join(parts);
}

function atom(token: string, ignoreCase: boolean): Dialects {
  if (/^\((?:\?:|\?P?<\w+>)?$/.test(token)) return both("(");
  if (token[0] === "(") throw unusable("lookaround and flags are not supported");
  if (token === "[" || token === "\\") throw unusable(`a ${token} is not finished`);
  if (token === "$") return { posix: "\r?$", rust: "\\r?$" };
  if (/^(?:[.^|)]|\\[bB])$/.test(token)) return both(token);
  if (/^\\[<>]$/.test(token)) return both("\\b");
  if (/^\\[dsw]$/i.test(token)) return oneOf(named(token.toLowerCase()), /[DSW]/.test(token), false);
  if (token[0] !== "[") return oneOf([characterOf(token)], false, ignoreCase);
  const negated = token[1] === "^";
  return oneOf(membersOf(token.slice(negated ? 2 : 1, -1)), negated, ignoreCase);
}

function membersOf(body: string): string[] {
  return [...body.matchAll(CLASS_ITEM)].flatMap(([item, name, first, last]) => {
    if (name) return named(name);
    if (first! in NAMED) return [...named(first!), ...membersOf(item.slice(2))];
    const [from, to] = [first!, last ?? first!].map((token) => characterOf(token).codePointAt(0)!) as [number, number];
    if (to < from || to - from > MOST_IN_RANGE) throw unusable(`the range ${item} is backwards or too wide`);
    return Array.from({ length: to - from + 1 }, (_, index) => String.fromCodePoint(from + index));
  });
}

function named(name: string): string[] {
  if (!Object.hasOwn(NAMED, name)) throw unusable(`there is no class [:${name}:]`);
  return ASCII.filter((character) => NAMED[name]!.test(character));
}

function characterOf(token: string): string {
  if (token[0] !== "\\") return token;
  if (token.length === 4) return String.fromCharCode(parseInt(token.slice(2), 16));
  const control = { t: "\t", r: "\r", n: "\n", f: "\f", v: "\v" }[token[1]!];
  if (!control && /\w/.test(token[1]!)) throw unusable(`${token} is not supported`);
  return control ?? token.slice(1);
}

/** Case is folded here, since in the C locale grep would fold only ASCII. */
function oneOf(characters: readonly string[], negated: boolean, ignoreCase: boolean): Dialects {
  const cases = ignoreCase ? characters.flatMap((c) => [c, c.toLowerCase(), c.toUpperCase()]) : characters;
  const all = [...new Set(cases)].filter((character) => [...character].length === 1 && !"\n\0".includes(character));
  if (all.length === 0 && negated) return both(".");
  if (all.length === 0) throw unusable("a match cannot span lines");
  const [narrow, wide] = [all.filter((c) => c <= "\x7f"), all.filter((c) => c > "\x7f")];
  if (negated && wide.length) throw unusable("[^…] can hold only ASCII");
  if (wide.length === 0) return bracket(narrow, negated);
  const choices = [
    ...(narrow.length ? [bracket(narrow, false)] : []),
    ...wide.map((c) => ({ posix: c, rust: hex(c) })),
  ];
  return join([both("("), join(choices, "|"), both(")")]);
}

function bracket(members: readonly string[], negated: boolean): Dialects {
  if (members.length === 1 && !negated) return { posix: escapePosix(members[0]!), rust: hex(members[0]!) };
  // POSIX has no escapes in brackets: each of these is literal by its place.
  const has = (character: string) => members.includes(character) ? character : "";
  const body = has("]") + members.filter((c) => !"][^-".includes(c)).join("") + has("[") + has("^") + has("-");
  const not = negated ? "^" : "";
  return { posix: `[${not}${body === "^-" ? "-^" : body}]`, rust: `[${not}${members.map(hex).join("")}]` };
}

export function escapePosix(text: string): string {
  return text.replace(/[.[\\()*+?{|^$]/g, "\\$&");
}

function hex(character: string): string {
  return /[a-z\d]/i.test(character) ? character : Buffer.from(character).toString("hex").replace(/../g, "\\x$&");
}

function both(text: string): Dialects {
  return { posix: text, rust: text };
}

function join(parts: readonly Dialects[], between = ""): Dialects {
  return { posix: parts.map(({ posix }) => posix).join(between), rust: parts.map(({ rust }) => rust).join(between) };
}

function unusable(why: string): Failure {
  return new Failure(`cannot use the pattern: ${why}`, { hint: "to search for plain text, set literal" });
}
