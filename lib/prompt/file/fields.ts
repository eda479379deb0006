import { convertValue, expected, type Field } from "../../args/field.ts";
import type { KeyPath } from "../../config/line_of.ts";
import { isTable, Mistake } from "../../config/rules.ts";
import { pathVariables } from "./inspect.ts";
import { fromPicoschema, isJsonSchema, type Named, parseKey, type Schema } from "./picoschema.ts";
import type { Template } from "./template.ts";

const SCHEMA = ["input", "schema"];

/** From `input.schema` as the file has it, in either notation. */
export function fieldsOf(written: unknown, defaults: Record<string, unknown>, named: Named): Field[] {
  // Inputs are always an object, so `type: string` here can only be an input named "type".
  const isJson = isJsonSchema(written) && (written.type ?? "object") === "object";
  const schema = isJson ? written : fromPicoschema(written, SCHEMA, named);
  const keys = new Map<string, { positional: boolean; path: KeyPath }>();
  for (const text of isTable(written) && !isJson ? Object.keys(written) : []) {
    if (text === "(*)") continue;
    const path = [...SCHEMA, text];
    const { name, positional } = parseKey(text, path);
    keys.set(name, { positional, path });
  }
  return Object.entries(schema.properties ?? {}).map(([name, property]) => {
    const { positional, path } = keys.get(name) ?? { positional: false, path: [...SCHEMA, "properties", name] };
    if (!/^[\p{L}\p{N}_][\p{L}\p{N}_-]*$/u.test(name) || name === "help" || name === "__proto__") {
      throw new Mistake(path, `an input cannot be named "${name}"`, "use letters, digits, - and _, and not help");
    }
    if (!isTable(property)) throw new Mistake(path, `${name} must be a JSON Schema, such as { type: string }`);
    const field = {
      name,
      positional,
      description: String(property.description ?? property.items?.description ?? ""),
      ...kindOf(property),
    };
    const fallback = (Object.hasOwn(defaults, name) ? defaults[name] : property.default) ?? undefined;
    const listed = Array.isArray(schema.required) && schema.required.includes(name);
    try {
      const value = fallback === undefined ? undefined : convertValue(field, fallback);
      return { ...field, default: value, required: listed && field.type !== "boolean" && value === undefined };
    } catch {
      throw new Mistake(["input", "default", name], `the default of ${name} must be ${expected(field)}`);
    }
  });
}

function kindOf(schema: Schema): Pick<Field, "type" | "choices" | "list"> {
  if (Array.isArray(schema.enum)) return { type: "string", choices: schema.enum.filter((each) => each !== null) };
  const type = [schema.type].flat().find((each) => each !== "null");
  if (type === "array") return { ...kindOf(schema.items ?? {}), list: true };
  if (type === "object") return { type: "json" };
  return { type: type === "boolean" || type === "integer" || type === "number" ? type : "string" };
}

/** What `input.short`, `input.files` and `input.ask` say, and which inputs the template reads as files. */
export function commandLineOf(
  { short, files, ask }: { short: Record<string, unknown>; files?: unknown; ask?: unknown },
  declared: readonly Field[],
  template: Template,
): { fields: Field[]; files?: string; asks?: string } {
  function named(name: unknown, key: string, kind: string, fits: (field: Field) => unknown): string | undefined {
    if (name === undefined || declared.some((field) => field.name === name && fits(field))) return name as string;
    throw new Mistake(["input", key], `input.${key} must name ${kind}`);
  }
  const letters = new Map<unknown, string>();
  for (const [name, letter] of Object.entries(short)) {
    named(name, "short", "inputs that are flags", (field) => !field.positional);
    if (!/^(?![chmr])[A-Za-z]$/.test(String(letter)) || [...letters.values()].includes(String(letter))) {
      throw new Mistake(["input", "short", name], `${name} needs a letter of its own, other than c, h, m and r`);
    }
    letters.set(name, String(letter));
  }
  const paths = pathVariables(template);
  return {
    files: named(
      files,
      "files",
      "a flag that is an array of strings",
      (field) => isText(field) && field.list && !field.positional,
    ),
    asks: named(
      ask,
      "ask",
      "a string input that takes the words",
      (field) => isText(field) && !field.list && field.positional,
    ),
    fields: declared.map((field) => {
      const path = isText(field) && (field.name === files || paths.has(field.name));
      // A file that follows `--old a` is no mistake where the words are a file too.
      const isAmbiguous = !field.positional && declared.some(({ name, positional }) => positional && paths.has(name));
      return {
        ...field,
        ...letters.has(field.name) && { short: letters.get(field.name) },
        ...path && !isAmbiguous && { path },
      };
    }),
  };
}

function isText({ type, choices }: Field): boolean {
  return type === "string" && !choices;
}
