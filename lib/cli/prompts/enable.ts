import { readUsage, type Usage } from "../../args/usage.ts";
import type { Caller } from "../../base/caller.ts";
import { namedSource } from "../../prompt/file/source.ts";
import { enable } from "./local_commands.ts";

const USAGE: Usage = {
  line: "enable NAME… [--force]",
  about: "Makes a prompt a command on this machine, by a script in $XDG_BIN_HOME or ~/.local/bin.\n" +
    "On servers every prompt is a command without this.",
  flags: [{ name: "force", type: "boolean", description: "Even if a command of that name is elsewhere on PATH" }],
  words: [1, Infinity],
};

export async function main(caller: Caller): Promise<void> {
  const given = await readUsage(caller, USAGE);
  if (!given) return;
  for (const name of given.words) namedSource(name);
  for (const name of given.words) await caller.print(`${enable(name, given.flags.force === true)}\n`);
}
