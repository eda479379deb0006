import { readUsage, type Usage } from "../../args/usage.ts";
import type { Caller } from "../../base/caller.ts";
import { parseConfig } from "../../config/config.ts";
import { localScope } from "../../policy/scope.ts";
import { listPrompts } from "../../prompt/list.ts";

const USAGE: Usage = { line: "list", about: "Lists the built-in prompts and yours.", words: [0, 0] };

export async function main(caller: Caller): Promise<void> {
  if (!await readUsage(caller, USAGE)) return;
  // No setting limits this machine's prompts, so a fault in config.toml need not hide them.
  await caller.print(listPrompts(localScope(parseConfig("")), caller.terminal));
}
