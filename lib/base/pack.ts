// Scripts under shell/ are written for people, and packed before they travel: a login's must fit in 9,000 bytes.
import { quote } from "./sh.ts";

/** What follows `_P` in the first names. The other capitals would take more room once they are abbreviated. */
const SHORTEST = "0123456789abcdefghijklmnopqrstuvwxyzABCDEHILMNOPRTU";

const packed = new Map<string, string>();
const shortNames = new Map<string, string>();

/**
 * Drops the comments and the spare white space of scripts that run together. Quoted text stays as it is, but for `_ps_`
 * names: these are shortened everywhere, for `eval` and `trap` too, the same way for the life of this process. A name that
 * a later session must know starts with `_PS_` and stays.
 */
export function pack(...scripts: readonly string[]): string {
  return scripts.map((script) => packed.get(script) ?? packed.set(script, packOne(script)).get(script)).join("\n");
}

/** Lines that set variables for a packed script. The values stay as they are. */
export function assign(values: Readonly<Record<string, string | number>>): string {
  return Object.entries(values).map(([name, value]) =>
    `${shortName(name)}=${/^[\w:]*$/.test(`${value}`) ? value : quote(`${value}`)}\n`
  ).join("");
}

/** A line that calls a packed script's function. Each of `words` is sh already, from `quote` or `shellPath`. */
export function invoke(name: string, ...words: readonly (string | number)[]): string {
  return [shortName(name), ...words].join(" ");
}

function packOne(script: string): string {
  const { code, literals } = takeLiterals(script);
  let next = 0;
  return code
    .replaceAll(/\s*\n\s*/g, "\n").replaceAll(/[ \t]{2,}/g, " ").trim()
    .replaceAll(/(?<![;&|])\s(&&|\|\|?|;;)\s(?![;&|])/g, "$1")
    .replaceAll(/; (?![;&|])/g, ";").replaceAll(/;(then|do)\n/g, ";$1 ")
    .replaceAll("\0", () => literals[next++]!)
    .replaceAll(/_ps_[a-z_]+/g, shortName);
}

/** The script without its comments, and with a NUL in place of each piece in which white space counts. */
function takeLiterals(script: string): { code: string; literals: string[] } {
  const special = /(?<![^\s;])#.*|\\\n|(?<!<)<<-? *["'\\]?(\w+)["']?|\$[{']|["'`\\]/g;
  const literals: string[] = [];
  let [code, at] = ["", 0];
  for (let match; (match = special.exec(script));) {
    code += script.slice(at, match.index);
    at = special.lastIndex;
    if (match[0] === "\\\n" || match[0][0] === "#") continue;
    special.lastIndex = at = match[1] ? endOfHereDocument(script, at, match[1]) : endOfLiteral(script, match.index);
    literals.push(script.slice(match.index, at));
    code += "\0";
  }
  return { code: code + script.slice(at), literals };
}

function endOfHereDocument(script: string, from: number, word: string): number {
  const end = new RegExp(`\n\t*${word}(\n|$)`, "g");
  end.lastIndex = from;
  // Without its last line it was a shift, as in $((1 << bits)).
  return end.test(script) ? end.lastIndex : from;
}

const FLAT = /\\[^]|'[^']*'|\$'(?:\\[^]|[^\\'])*'|`(?:\\[^]|[^\\`])*`/y;
/** For each construct that can hold others: what opens one of those inside it, or closes it. */
const INSIDE: Readonly<Record<string, RegExp>> = {
  '"': /\$[({]|["`\\]/g,
  "${": /\$[({]|["'`\\}]/g,
  "$(": /(?<![^\s;])#.*|\bcase\s+\S+\s+in\b|\besac\b|\$[{']|["'`\\()]/g,
};

/** Where the quotation, escape or substitution that starts at `start` ends. */
function endOfLiteral(script: string, start: number): number {
  FLAT.lastIndex = start;
  if (FLAT.test(script)) return FLAT.lastIndex;
  const opener = script[start] === "$" ? script.slice(start, start + 2) : script[start]!;
  const inside = INSIDE[opener];
  // A case's patterns end in a parenthesis that nothing opened.
  let [at, depth, cases] = [start + opener.length, 0, 0];
  for (let match; inside && (inside.lastIndex = at, match = inside.exec(script));) {
    const [token] = match;
    at = inside.lastIndex;
    if (token === "}" || token === '"' && opener === '"' || token === ")" && !cases && !depth) return at;
    if (token === "(" || token === ")") depth += cases ? 0 : token === "(" ? 1 : -1;
    else if (token === "esac" || token.startsWith("case")) cases += token === "esac" ? -1 : 1;
    else if (token[0] !== "#") at = endOfLiteral(script, match.index);
  }
  throw new RangeError(`a script has an unclosed ${opener}`);
}

function shortName(name: string): string {
  const count = shortNames.size;
  if (!shortNames.has(name)) {
    shortNames.set(name, `_P${SHORTEST[count] ?? (count - SHORTEST.length + 36).toString(36)}`);
  }
  return shortNames.get(name)!;
}
