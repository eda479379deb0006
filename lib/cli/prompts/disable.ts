import { readUsage, type Usage } from "../../args/usage.ts";
import type { Caller } from "../../base/caller.ts";
import { disable } from "./local_commands.ts";

const USAGE: Usage = {
  line: "disable NAME…",
  about: "Removes the command that promptssh enable made. The prompt itself stays.",
  words: [1, Infinity],
};

export async function main(caller: Caller): Promise<void> {
  const given = await readUsage(caller, USAGE);
  if (!given) return;
  for (const name of given.words) await caller.print(`${disable(name)}\n`);
}
