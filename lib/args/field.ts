import { usageFailure } from "../base/failure.ts";

/** An input of a prompt, or one of the flags that every prompt takes. */
export interface Field {
  readonly name: string;
  /** `json` is any structured value. */
  readonly type: "string" | "boolean" | "integer" | "number" | "json";
  readonly description: string;
  readonly choices?: readonly unknown[];
  /** The flag may be repeated, and gives a list. */
  readonly list?: boolean;
  readonly required?: boolean;
  readonly positional?: boolean;
  readonly default?: unknown;
  readonly short?: string;
  /** Its value names a file where the user is working. */
  readonly path?: boolean;
  /** What --help calls its value. */
  readonly value?: string;
}

export function expected({ type, choices }: Field): string {
  if (choices) return `one of ${choices.join(", ")}`;
  return {
    string: "text",
    boolean: "true or false",
    integer: "a whole number",
    number: "a number",
    json: "JSON",
  }[type];
}

export function labelOf(field: Field): string {
  return field.positional ? field.name.toUpperCase() : `--${field.name}`;
}

/** A word from the command line, a default or a nested prompt's argument, as the field's type. */
export function convertValue(field: Field, value: unknown): unknown {
  if (field.list) return [value].flat().map((each) => convertValue({ ...field, list: false }, each));
  const converted = convert(field, value);
  if (converted !== undefined) return converted;
  throw usageFailure(`${labelOf(field)} must be ${expected(field)}, not "${String(value).slice(0, 100)}"`);
}

function convert({ type, choices }: Field, value: unknown): unknown {
  if (typeof value === "object") return type === "json" || type === "string" && !choices ? value : undefined;
  const text = String(value);
  const word = text.trim().toLowerCase();
  if (choices) {
    const alike = choices.filter((each) => String(each).toLowerCase() === word);
    return alike.length === 1 ? alike[0] : alike.find((each) => String(each) === text);
  }
  switch (type) {
    case "string":
      return text;
    case "boolean":
      return /^(true|yes|on|1)$/.test(word) ? true : /^(false|no|off|0)$/.test(word) ? false : undefined;
    case "integer":
      return /^[+-]?\d+$/.test(word) && Number.isSafeInteger(Number(word)) ? Number(word) : undefined;
    case "number":
      return /^[+-]?[\d.]+(e[+-]?\d+)?$/.test(word) && Number.isFinite(Number(word)) ? Number(word) : undefined;
    case "json":
      try {
        return JSON.parse(text);
      } catch {
        return undefined;
      }
  }
}

/** Every field with its value: the one given, its default, or an empty one. Fails if a required one is missing. */
export function completeValues(fields: readonly Field[], given: ReadonlyMap<string, unknown>): Record<string, unknown> {
  const missing = fields.filter((field) => field.required && !given.has(field.name));
  if (missing.length) {
    throw usageFailure(`${missing.map(labelOf).join(" and ")} ${missing.length > 1 ? "are" : "is"} required`);
  }
  const empty = ({ list, type }: Field) => list ? [] : type === "string" ? "" : type === "boolean" ? false : null;
  return Object.fromEntries(fields.map((each) => [each.name, given.get(each.name) ?? each.default ?? empty(each)]));
}
