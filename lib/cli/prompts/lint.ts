// The faults of a prompt that show only when its partials and nested prompts are followed.
import { Failure, messageOf } from "../../base/failure.ts";
import { editDistance, nearest } from "../../base/nearest.ts";
import type { Config } from "../../config/config.ts";
import { membersOf } from "../../model/choose/reference.ts";
import { cycleError } from "../../prompt/compose.ts";
import { splitPromptFile } from "../../prompt/file/front_matter.ts";
import { type HelperUse, undeclared, usesOf } from "../../prompt/file/inspect.ts";
import { loadPartial, loadPrompt, parsePartial } from "../../prompt/file/library.ts";
import { FileError } from "../../prompt/file/place.ts";
import type { Prompt } from "../../prompt/file/prompt_file.ts";
import { findSource, type Source } from "../../prompt/file/source.ts";
import type { Template } from "../../prompt/file/template.ts";
import { missingPartial } from "../../prompt/helpers/render.ts";

export interface Findings {
  /** A run would fail. */
  readonly errors: unknown[];
  /** A run would work, but perhaps not as meant. */
  readonly warnings: Failure[];
}

export function isPartial({ name }: Pick<Source, "name">): boolean {
  return name.startsWith("_");
}

/** Every use in a template and in the partials that it includes. */
export function* allUses(template: Template, beside?: string, seen = new Set<string>()): Generator<HelperUse> {
  for (const use of usesOf(template)) {
    yield use;
    if (use.helper !== ">" || use.target === undefined || seen.has(use.target)) continue;
    seen.add(use.target);
    const partial = loadPartial(use.target, beside);
    if (partial) yield* allUses(partial, beside, seen);
  }
}

/** Without a config, the model's name is not checked. */
export async function lint(source: Source, config?: Config): Promise<Findings> {
  const findings: Findings = { errors: [], warnings: [] };
  try {
    const prompt = isPartial(source) ? undefined : loadPrompt(source);
    for (const use of allUses(prompt?.template ?? parsePartial(source), source.beside)) {
      const error = faultOf(use, source);
      if (error) findings.errors.push(error);
    }
    if (!prompt) return findings;
    if (!source.text.trim()) throw new FileError({ file: source.file, line: 1 }, "the file is empty");
    findings.warnings.push(...prompt.ignored, ...unknownVariables(prompt));
    const { settings: { model }, outputSchema } = prompt;
    if (model && config) at(source, ["model"], () => membersOf(config, model));
    if (outputSchema) {
      const { validatorOf } = await import("../../prompt/file/validate.ts");
      at(source, ["output", "schema"], () => validatorOf(outputSchema));
    }
  } catch (error) {
    findings.errors.push(error);
  }
  return findings;
}

function at({ text, file }: Source, path: readonly string[], check: () => unknown): void {
  try {
    check();
  } catch (error) {
    const line = splitPromptFile(text, file).lineOf(path);
    throw new FileError({ file, line }, messageOf(error), error instanceof Failure ? error.hint : undefined);
  }
}

function faultOf({ helper, target, place, options }: HelperUse, { name, beside }: Source): FileError | undefined {
  if (target === undefined) return;
  if (helper === ">") return loadPartial(target, beside) ? undefined : missingPartial(place, target);
  if (helper !== "prompt") return;
  const source = findSource(target, beside);
  if (!source) return new FileError(place, `no prompt is named "${target}"`);
  const missing = loadPrompt(source).fields.find((field) => field.required && !options.includes(field.name));
  if (missing) return new FileError(place, `the prompt ${target}: ${missing.name} is required`);
  const cycle = pathTo(name, source, new Set());
  return cycle && cycleError(place, [name, ...cycle]);
}

function pathTo(goal: string, from: Source, seen: Set<string>): string[] | undefined {
  if (from.name === goal) return [goal];
  if (seen.has(from.name)) return;
  seen.add(from.name);
  for (const { helper, target } of allUses(loadPrompt(from).template, from.beside)) {
    const next = helper === "prompt" && target !== undefined ? findSource(target, from.beside) : undefined;
    const rest = next && pathTo(goal, next, seen);
    if (rest) return [from.name, ...rest];
  }
}

function unknownVariables({ template, fields, defaults }: Prompt): FileError[] {
  const inputs = [...fields.map(({ name }) => name), ...Object.keys(defaults)];
  return [...undeclared(template, inputs)].map(({ name, place }) => {
    const guess = nearest(name, [...inputs, "stdin"])!;
    const hint = editDistance(name, guess) <= 2 ? `did you mean ${guess}?` : "declare it under input.schema";
    return new FileError(place, `no input is named "${name}", so it is empty`, hint);
  });
}
