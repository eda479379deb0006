import type { Field } from "../../args/field.ts";
import { editDistance, nearest } from "../../base/nearest.ts";
import type { KeyPath } from "../../config/line_of.ts";
import { CALL_RULES, type CallSettings } from "../../config/providers.ts";
import { isTable, Mistake, nameOf, oneOf, rule, word } from "../../config/rules.ts";
import { commandLineOf, fieldsOf } from "./fields.ts";
import { splitPromptFile } from "./front_matter.ts";
import { checkHelpers } from "./inspect.ts";
import { type Named, type Schema, toJsonSchema } from "./picoschema.ts";
import { FileError } from "./place.ts";
import type { Source } from "./source.ts";
import { parseTemplate, type Template } from "./template.ts";

const FORMATS = ["text", "code", "command", "json", "edits"] as const;

export interface Prompt {
  readonly source: Source;
  readonly description: string;
  readonly settings: CallSettings & { model?: string };
  readonly fields: readonly Field[];
  /** `input.default`, which may also set variables that are not inputs. */
  readonly defaults: Readonly<Record<string, unknown>>;
  /** The input that takes the files which are named before the question. */
  readonly files?: string;
  /** The input that is read from the terminal or a pipe when the command has no words. */
  readonly asks?: string;
  readonly format: (typeof FORMATS)[number];
  readonly outputSchema?: Schema;
  /** The input that names the file which the answer replaces under `--apply`. */
  readonly replaces?: string;
  readonly template: Template;
  /** Keys that other tools know and that have no effect here. */
  readonly ignored: readonly FileError[];
}

/** Dotprompt's own keys, which say nothing that we need. */
const LABELS = ["name", "variant", "version", "metadata"];

const mapping = rule<Record<string, unknown>>("lines of key: value", isTable);

/** Throws a FileError. `named` are schemas that may be used as types. */
export function parsePrompt(source: Source, named: Named = {}): Prompt {
  const { file } = source;
  const { frontMatter, extensions, lineOf, template: text, templateLine } = splitPromptFile(source.text, file);
  const ignored: FileError[] = [];
  /** Each key's path as we spell it, to its path as the file spells it. */
  const spelt = new Map<string, KeyPath>();

  function asWritten(path: KeyPath): KeyPath {
    return spelt.get(nameOf(path)) ?? (path.length ? [...asWritten(path.slice(0, -1)), path.at(-1)!] : []);
  }
  const placeAt = (path: KeyPath) => ({ file, line: lineOf(asWritten(path)) });

  /** Takes keys in any letter case. A near miss is an error, since a prompt would quietly lose its model or inputs. */
  function section(value: unknown, path: KeyPath, keys: readonly string[]): Record<string, unknown> {
    const known: Record<string, unknown> = {};
    for (const [written, each] of Object.entries(mapping(value ?? {}, path))) {
      const key = keys.find((key) => fold(key) === fold(written));
      const here = [...path, written];
      if (key) {
        if (key in known) throw new Mistake(here, `${nameOf([...path, key])} is set twice`);
        spelt.set(nameOf([...path, key]), asWritten(here));
        known[key] = each ?? undefined;
      } else if (written === "model" || written === "schema") {
        throw new Mistake(here, `${written} does not belong here`, "check its indentation");
      } else if (!LABELS.includes(written)) {
        const guess = nearest(written, keys)!;
        if (
          written.length > 4 && editDistance(written, guess) <= (guess.length > 5 ? 2 : 1) + +isSwap(written, guess)
        ) {
          throw new Mistake(here, `unknown key "${written}"`, `did you mean ${guess}?`);
        }
        ignored.push(new FileError(placeAt(here), `${nameOf(here)} has no effect`));
      }
    }
    return known;
  }

  try {
    for (const name of ["config", "input", "output"]) {
      const [key] = Object.keys(extensions[name] ?? {});
      if (key) throw new Mistake([`${name}.${key}`], `unknown key "${name}.${key}"`, `write ${name}: { ${key}: … }`);
    }
    const top = section(frontMatter, [], ["description", "model", "config", "input", "output"]);
    const config = section(top.config, ["config"], Object.keys(CALL_RULES));
    const input = section(top.input, ["input"], ["schema", "default", "short", "files", "ask"]);
    const output = section(top.output, ["output"], ["format", "schema", "replaces"]);
    const defaults = mapping(input.default ?? {}, ["input", "default"]);
    const declared = fieldsOf(input.schema ?? {}, defaults, named);
    const template = parseTemplate(text, { file, line: templateLine });
    checkHelpers(template, [...declared.map(({ name }) => name), ...Object.keys(defaults)]);
    const { fields, files, asks } = commandLineOf(
      { ...input, short: mapping(input.short ?? {}, ["input", "short"]) },
      declared,
      template,
    );
    const description = String(top.description ?? "").trim();
    const settings = settingsOf(top.model, config);
    const answer = outputOf(output, fields, named);
    return { source, description, settings, fields, files, asks, defaults, ...answer, template, ignored };
  } catch (error) {
    throw error instanceof Mistake ? new FileError(placeAt(error.path), error.message, error.hint) : error;
  }
}

/** Dotprompt writes `maxOutputTokens` and `topP` where promptcmd writes `max_tokens` and `top_p`. */
function fold(key: string): string {
  return key.toLowerCase().replace(/[_-]/g, "").replace("maxoutputtokens", "maxtokens");
}

function isSwap(a: string, b: string): boolean {
  return [...a].sort().join("") === [...b].sort().join("");
}

function settingsOf(model: unknown, config: Record<string, unknown>): Prompt["settings"] {
  const set = Object.entries(config).filter(([, value]) => value !== undefined);
  const settings = set.map(([key, value]) => [key, CALL_RULES[key as keyof CallSettings](value, ["config", key])]);
  if (model !== undefined) settings.push(["model", word(model, ["model"])]);
  return Object.fromEntries(settings);
}

function outputOf(
  { format, schema, replaces }: Record<string, unknown>,
  fields: readonly Field[],
  named: Named,
): Pick<Prompt, "format" | "outputSchema" | "replaces"> {
  const implied = schema !== undefined ? "json" : replaces !== undefined ? "code" : "text";
  const chosen = oneOf(FORMATS)(String(format ?? implied).toLowerCase(), ["output", "format"]);
  const fits = (field: Field) =>
    field.name === replaces && field.type === "string" && (!field.list || chosen === "edits");
  if (replaces !== undefined && !fields.some(fits)) {
    throw new Mistake(["output", "replaces"], "output.replaces must name the string input that holds the file's path");
  }
  if (chosen === "edits" && replaces === undefined) {
    throw new Mistake(["output", "format"], "edits need output.replaces, the input that holds the files' paths");
  }
  const outputSchema = schema === undefined ? undefined : toJsonSchema(schema, ["output", "schema"], named);
  return { format: chosen, outputSchema, replaces: replaces as string | undefined };
}
