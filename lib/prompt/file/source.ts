import analyzeConfig from "../../../prompts/analyze-config.prompt" with { type: "text" };
import analyzeLogs from "../../../prompts/analyze-logs.prompt" with { type: "text" };
import ask from "../../../prompts/ask.prompt" with { type: "text" };
import explain from "../../../prompts/explain.prompt" with { type: "text" };
import fixConfig from "../../../prompts/fix-config.prompt" with { type: "text" };
import howto from "../../../prompts/howto.prompt" with { type: "text" };
import triage from "../../../prompts/triage.prompt" with { type: "text" };
import why from "../../../prompts/why.prompt" with { type: "text" };
import { Failure, messageOf, usageFailure } from "../../base/failure.ts";
import { editDistance, nearest } from "../../base/nearest.ts";
import { type BUILT_IN_NAMES, EXTENSION, isPromptName, promptDirectories, promptNames } from "./names.ts";

/** A prompt's or a partial's file, not yet parsed. */
export interface Source {
  readonly name: string;
  /** As errors name it. */
  readonly file: string;
  readonly text: string;
  /** Undefined for a built-in prompt. */
  readonly path?: string;
  /** Set for a file given by its path, whose partials and nested prompts are first looked for beside it. */
  readonly beside?: string;
}

const BUILT_IN = new Map(Object.entries(
  {
    "analyze-config": analyzeConfig,
    "analyze-logs": analyzeLogs,
    ask,
    explain,
    "fix-config": fixConfig,
    howto,
    triage,
    why,
  } satisfies Record<(typeof BUILT_IN_NAMES)[number], string>,
));

export const MAX_FILE_BYTES = 4 * 1024 * 1024;

export function isBuiltIn(name: string): boolean {
  return BUILT_IN.has(name);
}

export function isPath(word: string): boolean {
  return word.includes("/") || EXTENSION.test(word);
}

/** What the user typed on this machine: a name, or a path. */
export function sourceOf(word: string): Source {
  if (!isPath(word)) return namedSource(word);
  const text = readText(word);
  if (text === undefined) throw new Failure(`${word}: no such file`);
  const slash = word.lastIndexOf("/") + 1;
  const name = word.slice(slash).replace(EXTENSION, "");
  return { name, file: word, text, path: word, beside: word.slice(0, slash) || "." };
}

/** `known` are the names that a hint may reveal. */
export function namedSource(name: string, beside?: string, known: () => string[] = promptNames): Source {
  const source = findSource(name, beside);
  if (source) return source;
  const guess = nearest(name, known());
  throw usageFailure(
    `no prompt is named "${name.slice(0, 100)}"`,
    guess && editDistance(name, guess) <= 2 ? `did you mean ${guess}?` : "promptssh list shows the prompts",
  );
}

export function findSource(name: string, beside?: string): Source | undefined {
  if (!isPromptName(name)) return undefined;
  const text = BUILT_IN.get(name);
  return findFile(name, beside) ?? (text === undefined ? undefined : { name, file: `${name}.prompt`, text });
}

export function findPartial(name: string, beside?: string): Source | undefined {
  return isPromptName(name) ? findFile(`_${name}`, beside) : undefined;
}

function findFile(name: string, beside?: string): Source | undefined {
  const directories = promptDirectories();
  for (const directory of beside === undefined ? directories : [beside, ...directories]) {
    // Listing the directory for every name would make the time grow with the square of the number of prompts.
    for (const extension of ["prompt", "PROMPT", "Prompt"]) {
      const path = `${directory.replace(/\/$/, "")}/${name}.${extension}`;
      const text = readText(path);
      if (text !== undefined) return { name, file: directory === beside ? path : `${name}.prompt`, text, path, beside };
    }
  }
}

/** Undefined if there is no such file. */
function readText(path: string): string | undefined {
  let bytes: Uint8Array;
  try {
    const { size, isCharDevice } = Deno.statSync(path);
    if (isCharDevice) throw new Error("it is a device");
    if (size > MAX_FILE_BYTES) throw new Error("it is over 4 MB");
    bytes = Deno.readFileSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) return undefined;
    throw new Failure(`cannot read ${path}: ${messageOf(error).replace(/ \(os error.*/s, "")}`);
  }
  return decodeText(bytes, path);
}

export function decodeText(bytes: Uint8Array, path: string): string {
  const text = new TextDecoder().decode(bytes);
  const fault = text.search(/[\0\ufffd]/);
  if (fault < 0) return text;
  throw new Failure(`${path}:${text.slice(0, fault).split("\n").length}: this is not UTF-8 text`, {
    hint: "save the file as UTF-8",
  });
}
