import type { Caller } from "../caller/caller.ts";
import { enable } from "../manage/local_commands.ts";
import { namedSource } from "../prompt/source.ts";
import { usageFailure } from "../ui/failure.ts";
import { parseOptions } from "./options.ts";

const HELP = `Usage: promptssh enable NAME… [--force]

Makes a prompt a command on this machine, by a script in $XDG_BIN_HOME or ~/.local/bin.
On servers every prompt is a command without this.

  --force   even if a command of that name is elsewhere on PATH
`;

export async function main(caller: Caller): Promise<void> {
  const { values, positionals: names } = parseOptions("enable", caller.args, { force: { type: "boolean" } }, Infinity);
  if (values.help) return await caller.print(HELP);
  if (!names.length) throw usageFailure("enable needs a prompt", "promptssh list shows the prompts");
  for (const name of names) namedSource(name);
  for (const name of names) await caller.print(`${enable(name, values.force)}\n`);
}
