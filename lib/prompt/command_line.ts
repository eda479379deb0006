// What of a command line can be settled only where it was typed: which words are files, and a missing question.
import findScript from "../../shell/prompt/find.sh" with { type: "text" };
import { isFlag, type WordPlace } from "../args/words.ts";
import { type Caller, Overflow } from "../base/caller.ts";
import { Failure, usageFailure } from "../base/failure.ts";
import { invoke, pack } from "../base/pack.ts";
import { capture, causeOf, type Host, takeFields } from "../host/host.ts";
import { shellPath } from "../host/paths.ts";
import type { PromptContext } from "./context.ts";
import { usesOf } from "./file/inspect.ts";
import { type FleetFlags, type Invocation, isPattern, LONGEST_PATH, parseInvocation } from "./invocation.ts";

const MOST_NAME_BYTES = 1024 * 1024;

/** Reads the command line again, knowing which words are files. Undefined for `--help`. */
export async function settleFiles(
  invocation: Invocation,
  caller: Caller,
  host: Host,
  tell: PromptContext["tell"],
): Promise<Invocation | undefined> {
  if (!invocation.pending) return invocation;
  const { args, local } = invocation.pending;
  const { found, directories } = await findFiles(host, args, caller.signal);
  const { stdin: typed, piped } = caller.terminal;
  const takesDirectories = usesOf(invocation.prompt.template).some(({ helper }) => helper === "digest");
  let doubtful: string | undefined;

  function filesOf(word: string, { isValue, earlier, next }: WordPlace): readonly string[] | undefined {
    const files = found.get(word);
    if (isValue) return files;
    const looksLikePath = isPathLike(word);
    // In /etc, `fix-config hosts should be sorted <file` is not about /etc/hosts.
    const startsSentence = !looksLikePath && next !== undefined && !isFlag(next) && !found.has(next);
    if (startsSentence && (piped && !earlier.length || directories.has(word) && !takesDirectories)) return undefined;
    if (files) return files;
    if (!looksLikePath) return undefined;
    // A mistyped name must fail, and not become the question. Reading it will say why.
    const isOnlyInput = typed && !earlier.length && !invocation.continues;
    if (isOnlyInput || isUsualPath(word, earlier) && (earlier.length || !piped)) return [word];
    doubtful = word;
  }

  const settled = parseInvocation(invocation.prompt, args, local, filesOf);
  if (doubtful) await tell(`there is no file ${doubtful.slice(0, 200)}, so that is part of the question`);
  if (!settled) return undefined;

  // They are not read, since in `why can it not open /etc/app/key` nobody means to send the key.
  const { fields, files: field } = invocation.prompt;
  const question = fields.flatMap(({ name, positional }) => positional ? settled.input[name] ?? [] : []).join(" ");
  const named = field === undefined ? undefined : [settled.input[field] ?? []].flat();
  const beforeDashes = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined);
  const unread = new Set(
    beforeDashes.filter((word) =>
      named && word !== "-" && found.get(word)?.some((file) => !named.includes(file)) &&
      ` ${question} `.includes(` ${word} `) && (takesDirectories || !directories.has(word)) &&
      (isPathLike(word) || question.endsWith(word))
    ),
  );
  if (unread.size) {
    await tell(`not read: ${[...unread].join(", ").slice(0, 1000)}; to have a file read, name it before the question`);
  }
  return { ...settled, fleet: invocation.fleet };
}

function isPathLike(word: string): boolean {
  return word.length < LONGEST_PATH && /^[^\s:]*(\/|\w\.\w)[^\s:]*$/.test(word);
}

/** As against an address such as `/api/login` or `example.com`. */
function isUsualPath(word: string, earlier: readonly string[]): boolean {
  const directory = word.slice(0, word.lastIndexOf("/") + 1);
  return /^(\.\.?|~[\w.-]*|\/(etc|var|srv|opt|usr|home|root|tmp|run|mnt))\//.test(word) ||
    /\.(log|conf|cfg|cnf|ini|ya?ml|toml|service|gz|xz|zst|bz2)([.-]\d+|\*)?$/.test(word) ||
    directory.length > 1 && earlier.some((file) => file.startsWith(directory));
}

/** The files that each word stands for. Patterns arrive unexpanded from zsh, with --ssh-dest, and where only root may look. */
async function findFiles(
  host: Host,
  args: readonly string[],
  signal: AbortSignal,
): Promise<{ found: Map<string, string[]>; directories: Set<string> }> {
  const values = args.map((word) => isFlag(word) ? word.replace(/^[^=]*=?/, "") : word);
  // `/ is full` is a question.
  const words = [...new Set(values)].filter((word) =>
    word.length < LONGEST_PATH && /[^/]/.test(word) && !/[\0\n]/.test(word)
  );
  const script = `${pack(findScript)}\n${invoke("_ps_find_files", words.map(shellPath).join(" "))}`;
  const result = await capture(host, script, { limit: MOST_NAME_BYTES, signal }).catch((error) => {
    throw error instanceof Overflow ? usageFailure("the command line names too many files") : error;
  });
  const names = takeFields(result.output, Infinity).fields;
  if (result.status !== 0 || names.filter((name) => !name).length !== words.length) {
    throw new Failure(`cannot look for the files on ${host.name}: ${causeOf(result)}`);
  }
  const found = new Map<string, string[]>([["-", ["-"]]]);
  const directories = new Set<string>();
  let start = 0;
  for (const word of words) {
    const matches = names.slice(start, start = names.indexOf("", start) + 1).slice(0, -1);
    const asTyped = (name: string) => word.startsWith("./") ? name : name.replace(/^\.\/(?![-~])/, "");
    if (matches[0] === "/") directories.add(word);
    if (matches.length) found.set(word, isPattern(word) && !directories.has(word) ? matches.map(asTyped) : [word]);
  }
  return { found, directories };
}

/** The hosts of one command share one question. */
const fleetQuestions = new WeakMap<FleetFlags, Promise<string | undefined>>();

/** The input, with the question that a bare command reads from the terminal or a pipe, out of the shell's reach. */
export async function withQuestion(job: PromptContext): Promise<Record<string, unknown>> {
  const { prompt: { asks, source: { name } }, input, fleet } = job.invocation;
  if (asks === undefined || input[asks]) return input;
  const isTyped = job.caller.terminal.stdin;
  const reading = isTyped ? (fleet && fleetQuestions.get(fleet)) ?? job.ask(`${name}> `) : job.stdin.takeAsQuestion();
  if (fleet) fleetQuestions.set(fleet, reading);
  const question = await reading;
  if (!question?.trim()) throw usageFailure(`${asks.toUpperCase()} is required`, `see ${name} --help`);
  if (isTyped) job.intake.spendText(question);
  return { ...input, [asks]: question };
}
