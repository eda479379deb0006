import { quote } from "./sh.ts";

const packed = new Map<string, string>();
const shortNames = new Map<string, string>();

/**
 * Minifies scripts that run together. Their `_ps_` names are shortened, the same way for the life of this process; a name
 * that a later session must know starts with `_PS_` and stays. No string in them may hold `&&`, `|` or `;;` between spaces.
 */
export function pack(...scripts: readonly string[]): string {
  return scripts.map((script) => packed.get(script) ?? packed.set(script, packOne(script)).get(script)).join("\n");
}

function packOne(script: string): string {
  return minify(script.replaceAll(/ \\\n\s*/g, " "))
    .replaceAll(/\s(&&|\|\|?|;;)\s/g, "$1")
    .replaceAll(/; (then|do)\n/g, ";$1 ")
    .replaceAll(/_ps_[a-z_]+/g, shortName);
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

function shortName(name: string): string {
  if (!shortNames.has(name)) shortNames.set(name, `_P${shortNames.size.toString(36)}`);
  return shortNames.get(name)!;
}

/** Drops whole-line comments, blank lines and indentation. Scripts that pass through here keep no string across lines. */
export function minify(script: string): string {
  return script.split("\n").map((line) => line.trim()).filter((line) => line && !line.startsWith("#")).join("\n");
}
