import { readUsage, type Usage } from "../../args/usage.ts";
import type { Caller } from "../../base/caller.ts";
import { findPartial, sourceOf } from "../../prompt/file/source.ts";
import { stripControls } from "../../terminal/controls.ts";

const USAGE: Usage = { line: "cat NAME", about: "Prints a prompt's file, built-in or yours.", words: [1, 1] };

export async function main(caller: Caller): Promise<void> {
  const given = await readUsage(caller, USAGE);
  if (!given) return;
  const name = given.words[0]!;
  const { text } = (name.startsWith("_") ? findPartial(name.slice(1)) : undefined) ?? sourceOf(name);
  await caller.print(caller.terminal.stdout ? stripControls(text) : text);
}
