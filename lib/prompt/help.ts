import { labelOf } from "../args/field.ts";
import { describeFlags, describeUsage, spelling } from "../args/help.ts";
import type { Prompt } from "./file/prompt_file.ts";
import { visibleFlags } from "./flags.ts";

export function helpOf(prompt: Prompt, local: boolean): string {
  const positional = prompt.fields.filter((field) => field.positional);
  const flags = visibleFlags(prompt, local);
  const usage = [
    prompt.source.name,
    ...flags.filter(({ required }) => required).map(spelling),
    "[OPTIONS]",
    ...prompt.files ? ["[FILE…]"] : [],
    ...positional.map((field, index) => {
      const label = labelOf(field) + (index === positional.length - 1 && field.type === "string" ? "…" : "");
      return field.required && field.name !== prompt.asks ? label : `[${label}]`;
    }),
  ];
  const own = flags.filter((flag) => prompt.fields.includes(flag));
  const sections = [
    describeUsage(prompt.description, usage.join(" ")),
    describeFlags([...positional, ...own]),
    describeFlags(flags.filter((flag) => !own.includes(flag))),
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}
