// Files are read at every call, so that an edit takes effect at once, and parsed only when their text has changed.
import { swallow } from "../../base/debug.ts";
import { isStdin } from "../helpers/helpers.ts";
import { splitPromptFile } from "./front_matter.ts";
import { checkHelpers, readsStdin } from "./inspect.ts";
import { promptNames } from "./names.ts";
import { parsePrompt, type Prompt } from "./prompt_file.ts";
import { findPartial, findSource, type Source } from "./source.ts";
import { parseTemplate, type Template } from "./template.ts";

function cached<T>(parse: (source: Source) => T): (source: Source) => T {
  const cache = new Map<string, { text: string; parsed: T }>();
  return (source) => {
    const key = `${source.path}\0${source.file}\0${source.beside}`;
    let entry = cache.get(key);
    if (entry?.text !== source.text) cache.set(key, entry = { text: source.text, parsed: parse(source) });
    return entry.parsed;
  };
}

export const loadPrompt: (source: Source) => Prompt = cached(parsePrompt);

export function parsePartial({ text, file }: Pick<Source, "text" | "file">, indent = ""): Template {
  const { template, templateLine } = splitPromptFile(text, file);
  const parsed = parseTemplate(template.replace(/^(?=.)/gm, indent), { file, line: templateLine });
  checkHelpers(parsed);
  return parsed;
}

const unindented = cached(parsePartial);

export function loadPartial(name: string, beside?: string, indent = ""): Template | undefined {
  const source = findPartial(name, beside);
  return source && (indent ? parsePartial(source, indent) : unindented(source));
}

/** Undefined if the prompt is missing or broken, or its text is not `wanted`. */
export function tryPrompt(name: string, wanted = (_text: string) => true): Prompt | undefined {
  try {
    const source = findSource(name);
    return source && wanted(source.text) ? loadPrompt(source) : undefined;
  } catch (error) {
    return swallow(error);
  }
}

/** The models that the prompts name. */
export function promptModels(): string[] {
  return promptNames().flatMap((name) => tryPrompt(name)?.settings.model ?? []);
}

/** Whether every run but `--help` reads all of a stdin that is no terminal, so that it can be sent unasked. */
export function alwaysReadsStdin(name: string): boolean {
  // A session asks this of every prompt as it starts, and most need not be parsed to tell.
  const prompt = tryPrompt(name, (text) => /stdin/i.test(text));
  if (!prompt) return false;
  const hidden = [...prompt.fields.map((field) => field.name), ...Object.keys(prompt.defaults)].some(isStdin);
  return !hidden && readsStdin(prompt.template.program);
}
