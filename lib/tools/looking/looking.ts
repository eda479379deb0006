// Whether a command line can only look. What then runs is written anew from the parsed words, so that no shell can read
// it otherwise than it was read here.
import { type Command, type For, parse, type Redirection, type Statement, type Word, type WordPart } from "unbash";
import { invoke } from "../../base/pack.ts";
import { quote } from "../../base/sh.ts";
import { literal, MayDoMore, parseArguments, type ShellWord, toShell, unknown } from "./arguments.ts";
import { inspectionOfGit } from "./git.ts";
import { LOOKUPS, PROGRAMS } from "./programs.ts";

/** What a command would read, which only the host can tell to be harmless. */
export interface Reads {
  /** Where it goes first, with `cd`. */
  directory?: string;
  readonly files: ShellWord[];
  readonly trees: ShellWord[];
  /** Judged by name alone, since they need not be on the disk. */
  readonly names: string[];
  /** sh that prints more paths, or objections. */
  readonly calls: string[];
}

export interface LookingCommand {
  readonly script: string;
  readonly reads: Reads;
  /** sh that objects if, on this host, one of its programs would do more than look. */
  readonly conditions: readonly string[];
}

/** The variables that an approved command would have. */
export type Variables = ReadonlyMap<string, string>;

/** What the parts of one line are read with, and add to. */
interface Parsing {
  readonly variables: Variables;
  /** The variables that may be expanded: `HOME`, `USER`, and that of a loop. */
  readonly known: Map<string, string>;
  readonly reads: Reads;
  readonly conditions: string[];
}

const MOST_CHARACTERS = 4000;
const MOST_ROUNDS = 20;
const SYSTEM_PROGRAM = /^(?:\/usr(?:\/local)?)?\/s?bin\/([^/]+)$/;
/** With these a program would look at something other than the user means, or reach the network. */
const REDIRECTING: Readonly<Record<string, RegExp>> = {
  crictl: /^(CONTAINER_RUNTIME_ENDPOINT|CRI_CONFIG_FILE)=/,
  docker: /^(DOCKER_(HOST=(?!unix:)|CONTEXT=|CONFIG=)|COMPOSE_(FILE|PROJECT_NAME|PROFILES|ENV_FILES)=)/,
  git: /^GIT_(DIR|WORK_TREE|INDEX_FILE|NAMESPACE|OBJECT_DIRECTORY|CONFIG\w*)=/,
  podman: /^CONTAINERS?_\w+=/,
};

const SYSTEM_PATH =
  "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin:/run/current-system/sw/bin:/opt/homebrew/bin";
const KEPT_VARIABLES =
  /^(HOME|USER|LOGNAME|TZ|LANG|LC_[A-Z]+|XDG_(RUNTIME_DIR|CONFIG_HOME))=|^(DOCKER_HOST|DBUS_SESSION_BUS_ADDRESS)=unix:/;

/** As `NAME=VALUE`, all that such a command gets: a little of the login's environment, and none of the conversation's. */
export function lookingVariables(login: Variables, sudo: boolean): string[] {
  const kept = [...sudo ? [] : login].map((pair) => pair.join("=")).filter((pair) => KEPT_VARIABLES.test(pair));
  return [`PATH=${SYSTEM_PATH}`, "PAGER=cat", "SYSTEMD_PAGER=", "TERM=dumb", "GIT_OPTIONAL_LOCKS=0", ...kept];
}

/** The command as it would run unasked, or the reason that it cannot. */
export function tryLooking(line: string, variables: Variables): LookingCommand | MayDoMore {
  try {
    return parseLooking(line, variables);
  } catch (error) {
    if (error instanceof MayDoMore) return error;
    throw error;
  }
}

/** Throws `MayDoMore` unless every part of the line is known only to look. */
export function parseLooking(line: string, variables: Variables): LookingCommand {
  if (line.length > MOST_CHARACTERS) throw new MayDoMore(`it is over ${MOST_CHARACTERS} characters long`);
  if (/[^\P{C}\n\t]/u.test(line)) throw new MayDoMore("it holds a control character");
  const { commands, errors } = parse(line);
  if (errors?.length || commands.length === 0) throw new MayDoMore("it is not a whole command");
  const reads: Reads = { files: [], trees: [], names: [], calls: [] };
  const known = new Map([...variables].filter(([name]) => name === "HOME" || name === "USER"));
  const parsing: Parsing = { variables, known, reads, conditions: [] };
  let isFirst = true;
  let inLoop = false;

  /** The body is written out once for each word, and judged each time. */
  function unroll({ name, wordlist = [], body }: For): string {
    const values = wordlist.map((word) => literal(expand(word, known)));
    const isPlain = /^[a-z]\w*$/.test(name.text) && values.every((value) => /^[\w@.:/+-]+$/.test(value));
    if (inLoop || !isPlain || values.length === 0 || values.length > MOST_ROUNDS) {
      throw new MayDoMore(`only one loop at a time, over up to ${MOST_ROUNDS} plain words, can run unasked`);
    }
    [isFirst, inLoop] = [false, true];
    const rounds = values.flatMap((value) => (known.set(name.text, value), body.commands.map((each) => rewrite(each))));
    known.delete(name.text);
    inLoop = false;
    return `{\n${rounds.join("\n")}\n}`;
  }

  function rewrite(node: Statement | Statement["command"], inPipe = false): string {
    switch (node.type) {
      case "Statement":
        if (node.background) throw unknown("&");
        return rewrite(node.command);
      case "AndOr":
        return node.commands.map((each, at) => `${at ? ` ${node.operators[at - 1]} ` : ""}${rewrite(each)}`).join("");
      case "Pipeline": {
        if (node.prefixes.length > 0) throw unknown("time or !");
        const joint = (at: number) => at === 0 ? "" : node.operators[at - 1] === "|&" ? " 2>&1 | " : " | ";
        return node.commands.map((each, at) => joint(at) + rewrite(each, node.commands.length > 1)).join("");
      }
      case "Command": {
        const mayMove = isFirst && !inPipe;
        isFirst = false;
        const redirections = node.redirects.map((each) => rewriteRedirection(each, parsing));
        return [rewriteCommand(node, mayMove, parsing), ...redirections].join(" ");
      }
      case "For":
        return unroll(node);
      default:
        throw new MayDoMore("only plain commands joined by |, ;, && or || can run unasked");
    }
  }
  const script = commands.map((statement) => rewrite(statement)).join("\n");
  return { script, reads, conditions: [...new Set(parsing.conditions)] };
}

function rewriteCommand(command: Command, mayMove: boolean, parsing: Parsing): string {
  const { known, reads } = parsing;
  const { name: typed, prefix, args } = command;
  if (!typed || [...prefix, ...args].some(({ type }) => type === "Assignment")) {
    throw new MayDoMore("it sets a variable");
  }
  const words = (args as readonly Word[]).map((word) => expand(word, known));
  const name = literal(expand(typed, known));
  if (name === "cd") {
    // Later, whether it had been run would decide what each relative path means.
    if (!mayMove || command.redirects.length > 0) throw new MayDoMore("cd can only come first, and alone");
    const [directory = known.get("HOME") ?? "", more] = words.map(literal);
    if (more !== undefined || /^(-|$)/.test(directory)) throw unknown(`cd ${directory}`);
    reads.directory = directory;
    return `cd ${quote(directory)}`;
  }
  if (name !== "timeout") return rewriteProgram(name, words, parsing);
  const [seconds = "", inner = ""] = words.slice(0, 2).map(literal);
  if (!/^\d+[sm]?$/.test(seconds) || Object.hasOwn(LOOKUPS, inner.replace(SYSTEM_PROGRAM, "$1"))) {
    throw unknown(`timeout ${seconds} ${inner}`);
  }
  return `timeout ${seconds} ${rewriteProgram(inner, words.slice(2), parsing)}`;
}

function rewriteProgram(typed: string, words: readonly ShellWord[], { variables, reads, conditions }: Parsing): string {
  const name = typed.replace(SYSTEM_PROGRAM, "$1");
  const path = variables.get("PATH") ?? "";
  const program = PROGRAMS.get(name);
  if (!program) throw unknown(name);
  const [redirecting] = [...variables].find(([key, value]) => REDIRECTING[name]?.test(`${key}=${value}`)) ?? [];
  if (redirecting) throw new MayDoMore(`${redirecting} is set`);
  const parsed = parseArguments(name, program, words);
  reads.files.push(...parsed.files);
  reads.trees.push(...parsed.trees);
  conditions.push(...parsed.conditions.map((condition) => invoke(condition, quote(name, path))));
  if (name === "openssl") reads.files.push(...words.filter((_, at) => words[at - 1]?.value === "-in"));
  if (name === "git") {
    const { calls, names } = inspectionOfGit(parsed);
    reads.calls.push(...calls);
    reads.names.push(...names);
  }

  const rest = parsed.words.map(toShell).join(" ");
  if (!Object.hasOwn(LOOKUPS, name)) return `${quote(name)} ${rest}`;
  const names = quote(...parsed.words.map(literal).filter((word) => !word.startsWith("-")));
  return `(PATH=${quote(path)}; ${name === "type" ? "type" : "command -v"} ${names})`;
}

function rewriteRedirection(redirection: Redirection, { known, reads }: Parsing): string {
  if (redirection.type !== "Redirect" || !redirection.target) throw unknown(redirection.operator);
  const { descriptor, operator, target } = redirection;
  const from = descriptor ? descriptor.type === "FileDescriptor" ? `${descriptor.value}` : "{}" : "";
  const to = literal(expand(target, known));
  const text = `${from}${operator}${to}`;
  if (/^([12]?>&[12]|[12]?>>?\/dev\/null|<\/dev\/null)$/.test(text)) return text;
  if (text === "&>/dev/null") return ">/dev/null 2>&1";
  if (from || operator !== "<") throw new MayDoMore(`\`${text}\` may write`);
  reads.files.push({ value: to });
  return `<${quote(to)}`;
}

/** Of all the shell's expansions, only `~`, these variables and globs. */
function expand(word: Word, variables: Variables): ShellWord {
  const pieces: { text: string; isGlob?: boolean }[] = [];
  function add(part: WordPart): void {
    if (part.type === "Literal" || part.type === "SingleQuoted") return void pieces.push({ text: part.value });
    if (part.type === "DoubleQuoted") return part.parts.forEach(add);
    if (part.type === "Glob" && /^([*?]|\[[\w.!^-]+\])$/.test(part.text)) {
      return void pieces.push({ text: part.text, isGlob: true });
    }
    const [, name = ""] = part.text.match(/^\$\{?(\w+)\}?$/) ?? [];
    if (!variables.has(name)) throw new MayDoMore(`${part.text} may expand to anything`);
    pieces.push({ text: variables.get(name)! });
  }
  if (word.parts) word.parts.forEach(add);
  else pieces.push({ text: word.value });

  if (word.text.startsWith("~")) {
    if (!/^~(\/|$)/.test(word.text) || !variables.has("HOME")) {
      throw new MayDoMore(`${word.text} may expand to anything`);
    }
    pieces[0] = { text: variables.get("HOME") + pieces[0]!.text.slice(1) };
  }
  const value = pieces.map(({ text }) => text).join("");
  // In `--include=*.conf` the glob is meant for the program.
  if (!pieces.some(({ isGlob }) => isGlob) || /^--[\w-]+=/.test(word.text)) return { value };
  // A file named -o must not become an option.
  const start = pieces.find(({ text }) => text)!.isGlob ? "./" : "";
  const spell = (glob: (text: string) => string) =>
    start + pieces.map(({ text, isGlob }) => isGlob ? glob(text) : quote(text)).join("");
  return { value: start + value, glob: { exact: spell((text) => text), wider: spell(() => "*") } };
}
