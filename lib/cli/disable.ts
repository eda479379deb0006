import type { Caller } from "../caller/caller.ts";
import { disable } from "../manage/local_commands.ts";
import { usageFailure } from "../ui/failure.ts";
import { parseOptions } from "./options.ts";

const HELP = `Usage: promptssh disable NAME…

Removes the command that promptssh enable made. The prompt itself stays.
`;

export async function main(caller: Caller): Promise<void> {
  const { values, positionals: names } = parseOptions("disable", caller.args, {}, Infinity);
  if (values.help) return await caller.print(HELP);
  if (!names.length) throw usageFailure("disable needs a prompt", "promptssh disable NAME");
  for (const name of names) await caller.print(`${disable(name)}\n`);
}
