import { describeFlags } from "../args/help.ts";
import type { Caller } from "../base/caller.ts";
import { usageFailure } from "../base/failure.ts";
import { loadConfig } from "../config/config.ts";
import { localHost } from "../host/local.ts";
import { localScope } from "../policy/scope.ts";
import { loadPrompt } from "../prompt/file/library.ts";
import { sourceOf } from "../prompt/file/source.ts";
import { COMMON_FLAGS, helpOf, LOCAL_FLAGS, takeName } from "../prompt/flags.ts";
import { parseInvocation } from "../prompt/invocation.ts";
import { runInvocation } from "../prompt/run.ts";

const HELP = `Runs a prompt, by its name or the path of its .prompt file.

Usage: promptssh run PROMPT [ARGS…]

${describeFlags([...COMMON_FLAGS, ...LOCAL_FLAGS])}

promptssh run PROMPT --help shows the prompt's own flags.
`;

export async function main(caller: Caller): Promise<number | void> {
  const { name, args } = takeName(caller.args);
  if (name === undefined) {
    if (args.includes("--help") || args.includes("-h")) return await caller.print(HELP);
    throw usageFailure("run needs a prompt", "promptssh list shows the prompts");
  }
  const prompt = loadPrompt(sourceOf(name));
  const invocation = parseInvocation(prompt, args, true);
  if (!invocation) return await caller.print(helpOf(prompt, true));
  const config = loadConfig();
  if (!invocation.fleet) return await runInvocation(invocation, caller, localHost(), localScope(config));
  const { runOnHosts } = await import("../fleet/fleet.ts");
  return await runOnHosts(caller, config, invocation);
}
