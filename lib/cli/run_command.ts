import { statusOf } from "../base/failure.ts";
import { localCaller } from "../terminal/local_caller.ts";
import { report } from "../terminal/report.ts";
import { COMMANDS } from "./commands.ts";

/** Runs a subcommand for this process, and turns whatever it throws into a message and an exit status. */
export async function runCommand(name: string, args: readonly string[]): Promise<number> {
  const caller = localCaller(args);
  try {
    const { main } = await COMMANDS[name]!.load();
    return await main(caller) ?? 0;
  } catch (thrown) {
    const error = caller.signal.aborted ? caller.signal.reason : thrown;
    // Like any Unix program, say nothing of a signal or a closed pipe.
    if (statusOf(error) < 128) await caller.printError(report(error)).catch(() => {});
    return statusOf(error);
  }
}
