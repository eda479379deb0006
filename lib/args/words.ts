import { usageFailure } from "../base/failure.ts";
import { editDistance, nearest } from "../base/nearest.ts";
import { convertValue, type Field } from "./field.ts";

export interface Words {
  readonly flags: Map<Field, unknown>;
  readonly words: string[];
}

/** A negative number, a lone dash and a quoted sentence are words, although they start with a dash. */
export function isFlag(word: string): boolean {
  return /^--?[^\s=]+(=|$)/.test(word) && !/^-\.?\d/.test(word) && word !== "--";
}

/** The first of `fields` that the word names, with the value that the word itself gives. */
export function matchFlag(word: string, fields: readonly Field[]): { field: Field; value?: string } | undefined {
  const [, dashes, written = "", value] = /^(--?)([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
  const dashed = (name: string) => name.replaceAll("_", "-");
  const named = (name: string) =>
    fields.find((each) => each.name === name) ?? fields.find((each) => dashed(each.name) === dashed(name));
  const field = dashes === "-" ? fields.find(({ short }) => short === written) : named(written);
  if (field) return { field, value };
  const negated = dashes === "--" && written.startsWith("no-") ? named(written.slice(3)) : undefined;
  return negated?.type === "boolean" && value === undefined ? { field: negated, value: "false" } : undefined;
}

export interface WordRules {
  /** How many words come before free text, for a command that takes any. */
  readonly textFrom?: number;
  /** Long flags that are text too, once it has begun. */
  readonly notInText?: readonly Field[];
  /** The field that takes the files which are named before any other word. */
  readonly leading?: Field;
  /** The files that a word stands for, or undefined if it is an ordinary word. */
  filesOf?(word: string, place: WordPlace): readonly string[] | undefined;
}

export interface WordPlace {
  /** The word is a flag's value, so it is a file in any case, but it may be a pattern. */
  readonly isValue: boolean;
  /** The files that its field has so far. */
  readonly earlier: readonly string[];
  readonly next?: string;
}

/**
 * Flags may stand anywhere before `--`. Once unquoted free text has begun only long flags count, since the text may be
 * a command with flags of its own. `-h` and `--help` end the reading, so that no fault hides the help.
 */
export function readWords(args: readonly string[], fields: readonly Field[], rules: WordRules = {}): Words {
  const { textFrom = Infinity, notInText = [], leading, filesOf = () => undefined } = rules;
  const read: Words = { flags: new Map(), words: [] };
  const flagsInText = fields.filter((field) => !notInText.includes(field));
  const faults: unknown[] = [];
  let inText = false;
  /** The field that has just taken a file. A shell's pattern puts the other files right after it. */
  let taking: Field | undefined;

  function take(field: Field, word: string, isValue: boolean, next?: string): boolean {
    const earlier = [read.flags.get(field) ?? []].flat() as string[];
    const files = field.path ? filesOf(word, { isValue, earlier, next }) : undefined;
    if (!files && !isValue) return false;
    try {
      if (files && !field.list && (files.length > 1 || !isValue)) throw tooManyFiles(field, files.at(-1)!);
      store(read.flags, field, convertValue(field, field.list ? files ?? word : files?.[0] ?? word));
    } catch (error) {
      faults.push(error);
    }
    taking = field.path ? field : undefined;
    return true;
  }

  for (let index = 0; index < args.length; index++) {
    const word = args[index]!;
    const fileField = taking ?? (read.words.length ? undefined : leading);
    taking = undefined;
    if (word === "--") {
      // In `git checkout -- file` it is part of the text.
      const isText = inText && !(args[index + 1] ?? "-").startsWith("-");
      for (const rest of args.slice(isText ? index : index + 1)) read.words.push(rest);
      break;
    }
    if (!isFlag(word) || inText && !isOurs(word, flagsInText)) {
      if (fileField && !isFlag(word) && take(fileField, word, false, args[index + 1])) continue;
      inText ||= read.words.length >= textFrom && !/\s/.test(word);
      read.words.push(word);
      continue;
    }
    const match = matchFlag(word, fields);
    if (match?.field.name === "help") return { flags: new Map([[match.field, true]]), words: [] };
    const value = match && (match.value ?? (match.field.type === "boolean" ? "true" : args[++index]));
    if (!match) faults.push(unknownFlag(word, fields));
    else if (value === undefined) faults.push(usageFailure(`${word} needs a value`));
    else take(match.field, value, true);
  }
  if (faults.length) throw faults[0];
  return read;
}

/** One of the long flags, or a slip for one: `--dyr` taken as text would send what was only to be shown. */
function isOurs(word: string, fields: readonly Field[]): boolean {
  if (!word.startsWith("--")) return false;
  const written = word.slice(2).split("=")[0]!;
  const letters = (name: string) => [...name].sort().join("");
  const isSlip = ({ name }: Field) =>
    written.length <= name.length + 1 && !name.startsWith(written) && !written.startsWith(name) &&
    editDistance(written, name) <= (letters(written) === letters(name) ? 2 : name.length > 4 ? 1 : 0);
  return matchFlag(word, fields) !== undefined || fields.some(isSlip);
}

function store(flags: Words["flags"], field: Field, value: unknown): void {
  const earlier = flags.get(field);
  if (earlier !== undefined && field.list) flags.set(field, (earlier as unknown[]).concat(value));
  else if (earlier === undefined || field.type === "boolean" || field.short && !field.path) flags.set(field, value);
  // With `--path a --path b`, an answer about b alone would pass for one about both.
  else if (earlier !== value) throw usageFailure(`--${field.name} is given twice`);
}

function tooManyFiles({ name }: Field, other: string): Error {
  return usageFailure(
    `--${name} takes one file, and ${other.slice(0, 100)} is another`,
    "run it once for each file, or put -- before the words that are text",
  );
}

function unknownFlag(word: string, fields: readonly Field[]): Error {
  const flag = word.split("=")[0]!.slice(0, 100);
  const guess = nearest(flag, fields.map(({ name }) => `--${name}`))!;
  const close = flag.length > 3 && editDistance(flag, guess) <= 2;
  return usageFailure(
    `unknown flag ${flag}`,
    close ? `did you mean ${guess}?` : "see --help; put -- before words that start with a dash",
  );
}
