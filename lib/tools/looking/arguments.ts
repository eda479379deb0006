// Reads a program's arguments against a list of what is allowed. Whatever is not listed needs approval.
import { quote } from "../../base/sh.ts";

/** Says why a command cannot be taken to only look. */
export class MayDoMore extends Error {}

/** One word of a command, with `~` and `$HOME` already expanded. */
export interface ShellWord {
  readonly value: string;
  /** If it is a glob: sh for it, and for a glob that matches at least the same names in every shell and locale. */
  readonly glob?: { readonly exact: string; readonly wider: string };
}

export interface LookingProgram {
  /** As for getopt: a `:` follows each letter that takes a value. `#` allows digits, as in `-20`. */
  readonly short?: string;
  /** Names between spaces. `name=` takes a value, and `name?` takes one only after `=`. No abbreviation is allowed. */
  readonly long?: string;
  /** Options without which it would never end, or would do something else. */
  readonly needs?: readonly string[];
  /** What the first operand must be, where that is a verb, a pattern or a script. */
  readonly first?: RegExp | ((text: string) => boolean);
  /** Options that give the first operand instead. */
  readonly firstFrom?: readonly string[];
  /**
   * The other operands. `paths` are only listed or measured, `files` are read, and so is all that lies below `trees`.
   * Without this there may be none.
   */
  readonly operands?: "paths" | "files" | "trees" | RegExp;
  readonly mostOperands?: number;
  /** It also opens a file's name with each of these at the end. */
  readonly suffixes?: readonly string[];
  /** No argument may match this. */
  readonly never?: RegExp;
  /** A function of shell/tools/inspect.sh that must raise no objection. It is given the program's name and the user's PATH. */
  readonly condition?: string;
  /** Options that turn `files` into `trees`. */
  readonly recursive?: readonly string[];
  /** The BSDs take whatever follows an operand for an operand, and here that would matter. */
  readonly optionsFirst?: boolean;
  readonly takesDashes?: boolean;
  /** Put before its arguments, to keep it from the network or from writing a cache. */
  readonly insert?: readonly string[];
  /** Its first operand picks one of these. */
  readonly commands?: Readonly<Record<string, LookingProgram>>;
  /** In place of all the above, for a syntax of its own: gives the arguments to run it with, or matches them all. */
  readonly own?: RegExp | ((words: readonly ShellWord[]) => readonly ShellWord[]);
}

export interface ParsedArguments {
  /** To run the program with. */
  readonly words: readonly ShellWord[];
  /** The subcommands, if any. */
  readonly verbs: readonly string[];
  /** Each option that was given, as `-n` or `--lines`, with its values. */
  readonly options: ReadonlyMap<string, readonly string[]>;
  readonly operands: readonly ShellWord[];
  /** What it reads. */
  readonly files: readonly ShellWord[];
  readonly trees: readonly ShellWord[];
  readonly conditions: readonly string[];
}

/** As in `ps aux | grep [n]ginx`, which is meant as a pattern and not as a file. */
const BRACKET_TRICK = /^\.\/\[\w\][\w.-]*$/;

export function toShell(word: ShellWord): string {
  return word.glob?.exact ?? quote(word.value);
}

/** The text of a word that must stay one word. */
export function literal({ value, glob }: ShellWord): string {
  if (glob) throw new MayDoMore(`${value} may expand to anything`);
  return value;
}

export function parseArguments(name: string, program: LookingProgram, given: readonly ShellWord[]): ParsedArguments {
  const words: ShellWord[] = (program.insert ?? []).map((value) => ({ value }));
  const options = new Map<string, string[]>();
  const operands: ShellWord[] = [];
  const conditions = program.condition ? [program.condition] : [];
  const parsed = { words, verbs: [], options, operands, files: [], trees: [], conditions };
  const forbidden = given.find(({ value }) => program.never?.test(value));
  if (forbidden) throw unknown(`${name} ${forbidden.value}`);
  if (program.own) return { ...parsed, words: [...words, ...parseOwn(name, program.own, given)] };

  const awaitsFirst = () =>
    program.first && operands.length === 0 && !program.firstFrom?.some((option) => options.has(option));
  const rest = [...given];
  for (let word, dashes = false; (word = rest.shift());) {
    if (word.value === "--" && program.takesDashes && !dashes) {
      dashes = true;
      words.push(word);
    } else if (/^-./s.test(word.value) && !dashes) {
      if (program.optionsFirst && operands.length > 0) throw new MayDoMore(`${word.value} must come earlier`);
      words.push(...takeOption(name, program, literal(word), rest, options).map((value) => ({ value })));
    } else if (program.commands) {
      const verb = literal(word);
      if (!Object.hasOwn(program.commands, verb)) throw unknown(`${name} ${verb}`);
      const inner = parseArguments(`${name} ${verb}`, program.commands[verb]!, rest);
      return {
        ...inner,
        words: [...words, word, ...inner.words],
        verbs: [verb, ...inner.verbs],
        options: new Map([...inner.options, ...options]),
        conditions: [...conditions, ...inner.conditions],
      };
    } else if (awaitsFirst() && word.glob && BRACKET_TRICK.test(word.value)) {
      operands.push({ value: word.value.slice("./".length) });
      words.push(operands[0]!);
    } else {
      operands.push(word);
      words.push(word);
    }
  }
  const missing = program.needs?.find((option) => !options.has(option));
  if (missing) throw unknown(`${name} without ${missing}`);
  return { ...parsed, ...checkOperands(name, program, options, operands) };
}

export function unknown(what: string): MayDoMore {
  return new MayDoMore(`\`${what}\` is not known only to look`);
}

function parseOwn(name: string, own: NonNullable<LookingProgram["own"]>, given: readonly ShellWord[]) {
  if (typeof own === "function") return own(given);
  const texts = given.map(literal);
  const line = texts.join(" ");
  if (texts.some((text) => /^$|\s/.test(text)) || !own.test(line)) throw unknown(`${name} ${line}`.trim());
  return given;
}

/** Notes the options in `text`, takes a value from `rest` if one belongs to them, and gives the words to pass on. */
function takeOption(
  name: string,
  { short = "", long = "" }: LookingProgram,
  text: string,
  rest: ShellWord[],
  options: Map<string, string[]>,
): string[] {
  const note = (option: string, ...value: string[]) => options.set(option, [...options.get(option) ?? [], ...value]);
  function withValue(option: string, joint: string): string[] {
    if (rest.length === 0) throw new MayDoMore(`${option} has no value`);
    const value = literal(rest.shift()!);
    note(option, value);
    // Joined, it cannot become an option or an operand in a version of the program where the value is optional.
    return joint || value.startsWith("-") ? [text + joint + value] : [text, value];
  }

  const [, word, value] = text.match(/^--([^=]*)(?:=(.*))?$/s) ?? [];
  if (word !== undefined) {
    const kind = ["", "=", "?"].find((end) => /^[\w-]+$/.test(word) && long.split(/\s+/).includes(word + end));
    if (kind === undefined || (kind === "" && value !== undefined)) throw unknown(`${name} --${word}`);
    if (kind === "=" && value === undefined) return withValue(`--${word}`, "=");
    note(`--${word}`, ...value === undefined ? [] : [value]);
    return [text];
  }
  for (let at = 1; at < text.length; at++) {
    const letter = text[at]!;
    if (/\d/.test(letter) && short.includes("#")) continue;
    if (!/\w/.test(letter) || !short.includes(letter)) throw unknown(`${name} -${letter}`);
    if (!short.includes(`${letter}:`)) note(`-${letter}`);
    else if (at === text.length - 1) return withValue(`-${letter}`, "");
    else return note(`-${letter}`, text.slice(at + 1)), [text];
  }
  return [text];
}

function checkOperands(
  name: string,
  program: LookingProgram,
  options: ReadonlyMap<string, readonly string[]>,
  all: readonly ShellWord[],
): Pick<ParsedArguments, "files" | "trees"> {
  const { first, firstFrom = [], operands: kind, mostOperands, recursive = [], suffixes = [] } = program;
  const operands = [...all];
  if (first) {
    const texts = firstFrom.flatMap((option) => options.get(option) ?? []);
    if (texts.length === 0 && operands.length > 0) texts.push(literal(operands.shift()!));
    const wrong = texts.find((text) => typeof first === "function" ? !first(text) : !first.test(text));
    if (wrong !== undefined) throw unknown(`${name} ${wrong}`);
  }
  if (mostOperands !== undefined && operands.map(literal).length > mostOperands) {
    throw unknown(`${name} … ${operands.at(-1)!.value}`);
  }
  if (typeof kind !== "string") {
    const wrong = operands.map(literal).find((text) => !kind?.test(text));
    if (wrong !== undefined) throw unknown(`${name} ${wrong}`);
  }
  if (kind === "trees" || recursive.some((option) => options.has(option))) {
    return { files: [], trees: operands.length > 0 ? operands : [{ value: "." }] };
  }
  if (kind !== "files") return { files: [], trees: [] };
  // A version of the program may take an option's value for a file.
  const values = [...options].flatMap(([option, values]) => firstFrom.includes(option) ? [] : values);
  const files = [...operands, ...operands.length > 0 ? values.map((value) => ({ value })) : []];
  const tried = operands.flatMap(({ value, glob }) => glob ? [] : suffixes.map((end) => ({ value: value + end })));
  return { files: [...files, ...tried].filter(({ value }) => value !== "-"), trees: [] };
}
