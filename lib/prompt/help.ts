import { type Field, labelOf } from "./fields.ts";
import { visibleFlags } from "./flags.ts";
import { textOf } from "./helpers.ts";
import type { Prompt } from "./prompt_file.ts";

export function helpOf(prompt: Prompt, local: boolean): string {
  const positional = prompt.fields.filter((field) => field.positional);
  const flags = visibleFlags(prompt, local);
  const usage = [
    prompt.source.name,
    ...flags.filter(({ required }) => required).map(spelling),
    "[OPTIONS]",
    ...positional.map((field, index) => {
      const label = labelOf(field) + (index === positional.length - 1 && field.type === "string" ? "…" : "");
      return field.required ? label : `[${label}]`;
    }),
  ];
  const own = flags.filter((flag) => prompt.fields.includes(flag));
  const sections = [
    prompt.description,
    `Usage: ${usage.join(" ")}`,
    describeFlags([...positional, ...own]),
    describeFlags(flags.filter((flag) => !own.includes(flag))),
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

export function describeFlags(fields: readonly Field[]): string {
  const labels = fields.map((each) =>
    each.positional ? labelOf(each) : (each.short ? `-${each.short}, ` : "") + spelling(each)
  );
  const width = Math.max(0, ...labels.map(({ length }) => length));
  return fields.map((field, index) => `  ${labels[index]!.padEnd(width)}  ${remarks(field)}`.trimEnd()).join("\n");
}

function spelling(field: Field): string {
  if (field.type === "boolean") return field.default ? `--[no-]${field.name}` : `--${field.name}`;
  return `--${field.name} ${field.value ?? (field.type === "integer" ? "N" : field.name.toUpperCase())}`;
}

function remarks(field: Field): string {
  const notes = [
    field.choices && `one of: ${field.choices.join(", ")}`,
    field.default !== undefined && `default: ${textOf(field.default)}`,
    field.list && !field.value && !field.positional && "may be repeated",
    field.required && "required",
  ].filter(Boolean);
  return `${field.description}${notes.length ? ` (${notes.join("; ")})` : ""}`.trim();
}
