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

/** Flags may stand anywhere before `--`. `-h` and `--help` end the reading, so that no fault hides the help. */
export function readWords(args: readonly string[], fields: readonly Field[]): Words {
  const read: Words = { flags: new Map(), words: [] };
  let fault: unknown;
  for (let index = 0; index < args.length; index++) {
    const word = args[index]!;
    if (word === "--") {
      for (const rest of args.slice(index + 1)) read.words.push(rest);
      break;
    }
    if (!isFlag(word)) {
      read.words.push(word);
      continue;
    }
    const match = matchFlag(word, fields);
    if (!match) {
      fault ??= unknownFlag(word, fields);
      continue;
    }
    const { field } = match;
    if (field.name === "help") return { flags: new Map([[field, true]]), words: [] };
    const text = match.value ?? (field.type === "boolean" ? "true" : args[++index]);
    if (fault) continue;
    try {
      if (text === undefined) throw usageFailure(`${word} needs a value`);
      store(read.flags, field, convertValue(field, text));
    } catch (error) {
      fault = error;
    }
  }
  if (fault) throw fault;
  return read;
}

function store(flags: Words["flags"], field: Field, value: unknown): void {
  const earlier = flags.get(field);
  if (earlier === undefined || field.type === "boolean" || field.short) flags.set(field, value);
  else if (field.list) (earlier as unknown[]).push(...value as unknown[]);
  // With `--path a --path b`, an answer about b alone would pass for one about both.
  else if (earlier !== value) throw usageFailure(`--${field.name} is given twice`);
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
