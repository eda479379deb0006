import { matchesGlob } from "../../base/glob.ts";

// What every POSIX shell, and bash, takes literally: bare, between single quotes, and between double quotes.
const PIECE = /([\p{L}\p{N}_@%+=:,./-]+)|'([^']*)'|"([^"$`\\!]*)"|( +)|(\|)/uy;
const RULE_PIECE = /([^ '"]+)|'([^']*)'|"([^"]*)"|( +)/uy;
const HIDDEN = /[\p{C}\p{Zl}\p{Zp}]/u;
const ASSIGNMENT = /^\w+\+?=/;
const CLIMBS = /(^|\/)\.\.(\/|$)/;

/** The words of each part of a pipeline, or undefined if the command uses any other shell syntax. */
export function plainPipeline(command: string): string[][] | undefined {
  const line = command.replace(/\n$/, "");
  const parts = HIDDEN.test(line) ? undefined : split(line, PIECE);
  return parts?.every(([program]) => program && !ASSIGNMENT.test(program)) ? parts : undefined;
}

/**
 * Whether some rule matches each part. A rule is matched word by word: `*` and `?` stay within a word, and a final
 * lone `*` stands for any further words.
 */
export function allowsPipeline(rules: readonly string[], parts: readonly (readonly string[])[]): boolean {
  const patterns = rules.map((rule) => split(rule, RULE_PIECE)?.[0] ?? []);
  return parts.every((words) => patterns.some((pattern) => matchesWords(pattern, words)));
}

function matchesWords(pattern: readonly string[], words: readonly string[]): boolean {
  const open = pattern.at(-1) === "*";
  const fixed = open ? pattern.slice(0, -1) : pattern;
  if (open ? words.length < fixed.length : words.length !== fixed.length) return false;
  return fixed.every((glob, index) => {
    const word = words[index]!;
    // `/var/log/*` must not reach /var/log/../../etc.
    return glob === word || (matchesGlob(glob, word) && (glob === "*" || !CLIMBS.test(word)));
  });
}

function split(line: string, pieces: RegExp): string[][] | undefined {
  const parts: string[][] = [[]];
  let inWord = false;
  for (pieces.lastIndex = 0; pieces.lastIndex < line.length;) {
    const match = pieces.exec(line);
    if (!match) return undefined;
    const text = match[1] ?? match[2] ?? match[3];
    const words = parts.at(-1)!;
    if (text !== undefined) words.push((inWord ? words.pop() : "") + text);
    else if (match[5]) parts.push([]);
    inWord = text !== undefined;
  }
  return parts;
}
