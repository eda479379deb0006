import type { Caller } from "../base/caller.ts";
import { swallow } from "../base/debug.ts";
import { Failure, statusOf } from "../base/failure.ts";
import { loadConfig } from "../config/config.ts";
import { ModelNeeded } from "../model/types.ts";
import { listHosts } from "../ssh/host_list.ts";
import { localCaller } from "../terminal/local_caller.ts";
import { notice, report } from "../terminal/report.ts";
import { COMMANDS } from "./commands.ts";

/** Runs a subcommand for this process, and turns whatever it throws into a message and an exit status. */
export async function runCommand(name: string, args: readonly string[]): Promise<number> {
  const caller = localCaller(args);
  try {
    // A broken config is for the subcommand to report, or to mend.
    await mentionHiddenHost(caller, name).catch(swallow);
    const { main } = await COMMANDS[name]!.load();
    return await main(caller).catch(async (error) => {
      if (!(error instanceof ModelNeeded) || !caller.terminal.stderr) throw error;
      await caller.printError(notice(error.message));
      if (await (await import("./choose_model.ts")).chooseModel(caller)) return await main(caller);
      throw new Failure("no model was chosen", { hint: error.hint });
    }) ?? 0;
  } catch (thrown) {
    const error = caller.signal.aborted ? caller.signal.reason : thrown;
    // Like any Unix program, say nothing of a signal or a closed pipe.
    if (statusOf(error) < 128) await caller.printError(report(error)).catch(swallow);
    return statusOf(error);
  }
}

async function mentionHiddenHost(caller: Caller, name: string): Promise<void> {
  // Only a word that was typed can have meant a host, and a notice must not land in a filter's output.
  if (Deno.args[0] !== name || caller.terminal.merged && name === "run") return;
  if (!listHosts(loadConfig()).some((host) => host.name === name)) return;
  await caller.printError(
    notice(`${name} is a subcommand, and also one of your hosts`) +
      notice(`hint: to log in, run promptssh ssh ${name}; alias ssh='promptssh ssh' always does that`),
  );
}
