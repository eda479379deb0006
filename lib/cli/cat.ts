import type { Caller } from "../caller/caller.ts";
import { findPartial, sourceOf } from "../prompt/source.ts";
import { stripControls } from "../ui/controls.ts";
import { usageFailure } from "../ui/failure.ts";
import { parseOptions } from "./options.ts";

const HELP = `Usage: promptssh cat NAME

Prints a prompt's file, built-in or yours.
`;

export async function main(caller: Caller): Promise<void> {
  const { values, positionals: [name] } = parseOptions("cat", caller.args, {}, 1);
  if (values.help) return await caller.print(HELP);
  if (name === undefined) throw usageFailure("cat needs a prompt", "promptssh list shows the prompts");
  const { text } = (name.startsWith("_") ? findPartial(name.slice(1)) : undefined) ?? sourceOf(name);
  await caller.print(caller.terminal.stdout ? stripControls(text) : text);
}
