import { definitions } from "../terminal/table.ts";
import { wrap } from "../terminal/wrap.ts";
import { type Field, labelOf } from "./field.ts";

export function describeFlags(fields: readonly Field[]): string {
  const labels = fields.map((each) =>
    each.positional ? labelOf(each) : (each.short ? `-${each.short}, ` : "") + spelling(each)
  );
  return definitions(fields.map((field, index) => [`  ${labels[index]}`, remarks(field)])).trimEnd();
}

/** What a command does, and how it is called. */
export function describeUsage(about: string, line: string): string {
  // An option stays on one row with its value.
  const usage = wrap(
    `Usage: ${line.replace(/\[[^\]]*\]/g, (option) => option.replaceAll(" ", "\u00a0"))}`,
    undefined,
    9,
  );
  return [wrap(about), usage.replaceAll("\u00a0", " ")].filter(Boolean).join("\n\n");
}

export function spelling(field: Field): string {
  if (field.type === "boolean") return field.default ? `--[no-]${field.name}` : `--${field.name}`;
  return `--${field.name} ${field.value ?? (field.type === "integer" ? "N" : field.name.toUpperCase())}`;
}

function remarks(field: Field): string {
  const notes = [
    field.choices && `one of: ${field.choices.join(", ")}`,
    field.default !== undefined && `default: ${shownValue(field.default)}`,
    field.list && !field.value && !field.positional && "may be repeated",
    field.required && "required",
  ].filter(Boolean);
  return `${field.description}${notes.length ? ` (${notes.join("; ")})` : ""}`.trim();
}

function shownValue(value: unknown): string {
  return [value].flat().map((each) => typeof each === "object" ? JSON.stringify(each) : String(each)).join(", ");
}
