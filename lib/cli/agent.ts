import { reportingErrors } from "../agent/agent.ts";
import { runAgentHere } from "../agent/here.ts";
import { readOptions } from "../agent/options.ts";
import type { Caller } from "../base/caller.ts";

const ABOUT = "An agent whose model and keys stay here, and whose tools work on HOST.\n" +
  "With local, or no HOST, they work on this machine.";

export async function main(caller: Caller): Promise<number | void> {
  const options = await readOptions(caller, "agent [OPTIONS] [HOST[:PATH]] [TASK…]", ABOUT);
  if (!options) return;
  return await reportingErrors(caller, options.json, () => runAgentHere(caller, options));
}
