import type { Caller } from "../caller/caller.ts";
import { parseConfig } from "../config/config.ts";
import { localScope } from "../policy/scope.ts";
import { listPrompts } from "../prompt/list.ts";
import { parseOptions } from "./options.ts";

const HELP = `Usage: promptssh list

Lists the built-in prompts and yours.
`;

export async function main(caller: Caller): Promise<void> {
  if (parseOptions("list", caller.args, {}).values.help) return await caller.print(HELP);
  // No setting limits this machine's prompts, so a fault in config.toml need not hide them.
  await caller.print(listPrompts(localScope(parseConfig(""))));
}
