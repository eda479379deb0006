// Dotprompt's short notation for JSON Schema, with promptcmd's additions.
import { nearest } from "../../base/nearest.ts";
import type { KeyPath } from "../../config/line_of.ts";
import { isTable, Mistake } from "../../config/rules.ts";

export interface Schema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: boolean | Schema;
  [keyword: string]: unknown;
}

/** A key such as `level?(enum, How strict)`, taken apart. */
export interface SchemaKey {
  name: string;
  optional: boolean;
  positional: boolean;
  kind?: string;
  description?: string;
}

export type Named = Readonly<Record<string, Schema>>;

const SCALARS = ["string", "boolean", "integer", "number", "null", "any"];
const JSON_TYPES = [...SCALARS, "object", "array"];

/** `named` are schemas that may be used as types. */
export function toJsonSchema(value: unknown, path: KeyPath, named: Named = {}): Schema {
  if (!isJsonSchema(value)) return fromPicoschema(value, path, named);
  return "type" in value ? value : { ...value, type: "object" };
}

export function isJsonSchema(value: unknown): value is Schema {
  if (!isTable(value)) return false;
  if (isTable(value.properties)) return true;
  // `type: string` beside `name: string` is an input that happens to be named "type".
  const isField = ([key, each]: [string, unknown]) =>
    key !== "type" && (/[?!(]/.test(key) || typeof each === "string" && SCALARS.includes(splitAtComma(each)[0]));
  return JSON_TYPES.includes(value.type as string) && !Object.entries(value).some(isField);
}

export function parseKey(key: string, path: KeyPath): SchemaKey {
  const match = /^([^?!(]+)([?! ]*)(?:\((.*)\))?([?!]*)$/s.exec(key.trim());
  if (!match) throw new Mistake(path, `cannot read "${key}"`, "write NAME, NAME?, NAME! or NAME(enum, description)");
  const marks = match[2]! + match[4]!;
  const [kind, description] = match[3] === undefined ? [] : splitAtComma(match[3]);
  return { name: match[1]!.trim(), optional: marks.includes("?"), positional: marks.includes("!"), kind, description };
}

function splitAtComma(text: string): [string, string | undefined] {
  const comma = text.indexOf(",");
  return comma < 0
    ? [text.trim(), undefined]
    : [text.slice(0, comma).trim(), text.slice(comma + 1).trim() || undefined];
}

function described(schema: Schema, description: string | undefined): Schema {
  return description === undefined ? schema : { ...schema, description };
}

export function fromPicoschema(value: unknown, path: KeyPath, named: Named): Schema {
  if (typeof value === "string") return convertScalar(value, path, named);
  if (!isTable(value)) {
    const hint = Array.isArray(value) ? `write choices as ${path.at(-1)}(enum): [a, b]` : undefined;
    throw new Mistake(path, `${path.at(-1)} needs a type, such as "string, what it is for"`, hint);
  }
  const properties = new Map<string, Schema>();
  const required: string[] = [];
  let additionalProperties: Schema | false = false;
  for (const [text, each] of Object.entries(value)) {
    const here = [...path, text];
    if (text === "(*)") {
      additionalProperties = fromPicoschema(each, here, named);
      continue;
    }
    const key = parseKey(text, here);
    if (properties.has(key.name)) throw new Mistake(here, `${key.name} is declared twice`);
    const schema = described(convertField(key, each, here, named), key.description);
    properties.set(key.name, key.optional ? nullable(schema) : schema);
    if (!key.optional) required.push(key.name);
  }
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.length ? { required } : {}),
    additionalProperties,
  };
}

function convertScalar(text: string, path: KeyPath, named: Named): Schema {
  const [written, description] = splitAtComma(text);
  if (Object.hasOwn(named, written)) return described(named[written]!, description);
  const type = written.toLowerCase();
  if (SCALARS.includes(type)) return described(type === "any" ? {} : { type }, description);
  const hint = /[?!]$/.test(type)
    ? `put ${type.at(-1)} after the name, not after the type`
    : `did you mean ${SCALARS.find((each) => each.startsWith(type)) ?? nearest(type, SCALARS)}?`;
  throw new Mistake(path, `unknown type "${written}"`, hint);
}

function convertField({ kind, name }: SchemaKey, value: unknown, path: KeyPath, named: Named): Schema {
  switch (kind?.toLowerCase()) {
    case undefined:
    case "object":
      return fromPicoschema(value, path, named);
    case "array":
      return { type: "array", items: fromPicoschema(value, path, named) };
    case "enum":
      if (Array.isArray(value) && value.length && value.every((each) => Object(each) !== each)) return { enum: value };
      throw new Mistake(path, `${name} needs a list of choices, such as [low, high]`);
    default:
      throw new Mistake(path, `unknown kind "${kind}"`, "in parentheses, write enum, array or object");
  }
}

function nullable(schema: Schema): Schema {
  if (schema.enum) return schema.enum.includes(null) ? schema : { ...schema, enum: [...schema.enum, null] };
  return typeof schema.type === "string" && schema.type !== "null"
    ? { ...schema, type: [schema.type, "null"] }
    : schema;
}
