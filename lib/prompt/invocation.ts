import { completeValues, convertValue } from "../args/field.ts";
import { readWords, type WordRules } from "../args/words.ts";
import { messageOf, usageFailure } from "../base/failure.ts";
import { CALL_RULES, type CallSettings } from "../config/providers.ts";
import { Refusal } from "../policy/scope.ts";
import type { Prompt } from "./file/prompt_file.ts";
import { FLEET_FLAGS, LOCAL_FLAGS, standardFlags } from "./flags.ts";
import { pathsOf } from "./helpers/helpers.ts";

/** A prompt with its command line, understood. */
export interface Invocation {
  readonly prompt: Prompt;
  readonly input: Record<string, unknown>;
  /** Words after `-c`, for a prompt that takes none: they are sent in place of its template. */
  readonly followUp?: string;
  readonly mode: "answer" | "render" | "dry";
  readonly continues: boolean;
  readonly sudo: boolean;
  readonly sudoUser?: string;
  readonly settings: CallSettings & { model?: string };
  readonly apply: boolean;
  readonly undo: boolean;
  /** The user's validator, a line of sh. */
  readonly check?: string;
  readonly fleet?: FleetFlags;
  /** Set while some words may be files, which only the host can tell. The line is then read again, with its answer. */
  readonly pending?: { readonly args: readonly string[]; readonly local: boolean };
}

export interface FleetFlags {
  readonly destinations: readonly string[];
  readonly jobs?: number;
  readonly json: boolean;
  readonly together: boolean;
  readonly timeout?: number;
  readonly reusePassword: boolean;
}

/** Undefined for `--help`. `local` is false for a command line that came from a server. */
export function parseInvocation(
  prompt: Prompt,
  args: readonly string[],
  local: boolean,
  filesOf?: WordRules["filesOf"],
): Invocation | undefined {
  const standard = standardFlags(prompt, true);
  let pending: Invocation["pending"];
  const { flags, words } = readWords(args, [...prompt.fields.filter((each) => !each.positional), ...standard], {
    textFrom: textFrom(prompt),
    // Without hosts they mean nothing to us, and in `explain curl --json` they mean something to curl.
    notInText: local && args.some((word) => /^--ssh[-_]dest(=|$)/.test(word)) ? [] : FLEET_FLAGS,
    leading: prompt.fields.find(({ name }) => name === prompt.files),
    filesOf(word, place) {
      // A helper's own stdin is empty.
      if (word === "/dev/stdin" || word === "/dev/fd/0") return ["-"];
      if (filesOf) return filesOf(word, place);
      if (!place.isValue || isPattern(word)) pending = { args, local };
    },
  });
  const forbidden = local ? undefined : LOCAL_FLAGS.find((each) => flags.has(each));
  if (forbidden) throw new Refusal(`--${forbidden.name} works only on your own machine`, { status: 2 });
  const given = Object.fromEntries(standard.map((each) => [each.name, flags.get(each)]));
  if (given.help) return undefined;

  const continues = given.continue === true;
  const sudoUser = given["sudo-user"] as string | undefined;
  // An unset shell variable must not mean root.
  if (sudoUser === "") throw usageFailure("--sudo-user needs a value");
  const common = {
    prompt,
    mode: given.dry ? "dry" : given.render ? "render" : "answer",
    continues,
    sudo: given.sudo === true || sudoUser !== undefined,
    sudoUser,
    settings: settingsOf(given),
    fleet: fleetOf(given),
    ...applyOf(prompt, given),
  } as const;
  if (common.undo) return { ...common, input: {} };
  if (pending) return { ...common, input: {}, pending };

  const followUp = continues && words.length && !prompt.fields.some((each) => each.positional)
    ? words.join(" ")
    : undefined;
  const own = new Map(prompt.fields.flatMap((each) => flags.has(each) ? [[each.name, flags.get(each)] as const] : []));
  if (followUp !== undefined && [...own.keys()].some((name) => !given.apply || name !== prompt.replaces)) {
    throw usageFailure(`after -c, give either a follow-up question or ${prompt.source.name}'s own flags`);
  }
  const input = followUp === undefined ? inputOf(prompt, own, words) : Object.fromEntries(own);
  const paths = common.apply ? pathsOf([input[prompt.replaces!]]) : undefined;
  if (paths && (!paths.length || paths.includes("-"))) {
    const where = `${prompt.files ? "before the other words or " : ""}in --${prompt.replaces}`;
    throw usageFailure(
      `--apply needs the file's path, ${where}`,
      prompt.files && words[0] && `${words[0].slice(0, 100)} is no file`,
    );
  }
  return { ...common, input, followUp };
}

export const LONGEST_PATH = 4096;

export function isPattern(word: string): boolean {
  return word.length < LONGEST_PATH && /[*?]|\[.+\]/.test(word);
}

/** The last positional input takes the rest of the words, which are free text if it is a plain string. */
function textFrom({ fields }: Prompt): number | undefined {
  const positional = fields.filter((each) => each.positional);
  const last = positional.at(-1);
  const isText = last?.type === "string" && !last.choices && !last.list && !last.path;
  return isText ? positional.length - 1 : undefined;
}

/** Each positional input takes one word, and the last takes the rest. */
function inputOf(prompt: Prompt, given: Map<string, unknown>, words: readonly string[]): Record<string, unknown> {
  const { name } = prompt.source;
  const positional = prompt.fields.filter((each) => each.positional);
  if (words.length && !positional.length) {
    const flag = prompt.fields.find((each) => each.type !== "boolean" && !given.has(each.name));
    const hint = flag ? `did you mean --${flag.name}? See ${name} --help` : `see ${name} --help`;
    throw usageFailure(`unexpected argument "${words[0]!.slice(0, 100)}"`, hint);
  }
  positional.forEach((field, index) => {
    const taken = words.slice(index, index === positional.length - 1 ? undefined : index + 1);
    if (taken.some((word) => word !== "")) {
      given.set(field.name, convertValue(field, field.list ? taken : taken.join(" ")));
    }
  });
  if (prompt.asks !== undefined && !given.has(prompt.asks)) given.set(prompt.asks, "");
  try {
    return { ...prompt.defaults, ...completeValues(prompt.fields, given) };
  } catch (error) {
    throw usageFailure(messageOf(error), `see ${name} --help`);
  }
}

function settingsOf(given: Record<string, unknown>): Invocation["settings"] {
  const settings: [string, unknown][] = [];
  for (const key of ["temperature", "max_tokens", "system", "cache_ttl"] as const) {
    const flag = `config-${key.replace("_", "-")}`;
    try {
      if (given[flag] !== undefined) settings.push([key, CALL_RULES[key](given[flag], [`--${flag}`])]);
    } catch (error) {
      throw usageFailure(messageOf(error));
    }
  }
  const stream = given["config-no-stream"] ? false : given["config-stream"];
  if (stream !== undefined) settings.push(["stream", stream]);
  const model = given.model ?? given["config-model"];
  // An unset shell variable must not send the data to the default model in place of the one that was meant.
  if (model === "") throw usageFailure("--model needs a value");
  if (model !== undefined) settings.push(["model", model]);
  return Object.fromEntries(settings);
}

function applyOf(prompt: Prompt, given: Record<string, unknown>): Pick<Invocation, "apply" | "undo" | "check"> {
  const [apply, undo, check] = [given.apply === true, given.undo === true, given.check as string | undefined];
  if (check?.trim() === "") throw usageFailure("--check needs a command");
  if (check !== undefined && !apply && !undo && prompt.format !== "edits") throw usageFailure("--check needs --apply");
  if (undo && (given.dry || given.render)) throw usageFailure("--undo calls no model, and asks before it writes");
  if (given.together && (undo || prompt.format === "edits")) {
    throw usageFailure(`${prompt.source.name} changes one host's files at a time, so it cannot take --together`);
  }
  return { apply, undo, check };
}

function fleetOf(given: Record<string, unknown>): FleetFlags | undefined {
  const destinations = given["ssh-dest"] as string[] | undefined;
  const { jobs, timeout } = given as { jobs?: number; timeout?: number };
  if (jobs !== undefined && jobs < 1) throw usageFailure("--jobs must be 1 or more");
  if (timeout !== undefined && timeout < 1) throw usageFailure("--timeout must be 1 or more");
  if (destinations) {
    const [json, together, reusePassword] = [!!given.json, !!given.together, !!given["reuse-password"]];
    return { destinations, jobs, json, together, timeout, reusePassword };
  }
  const stray = FLEET_FLAGS.find(({ name }) => given[name]);
  if (stray) throw usageFailure(`--${stray.name} needs --ssh-dest`);
}
