// What the user does by hand through the tools. It needs no approval, in any mode, but it is logged.
import { withRun } from "../policy/run.ts";
import { detailOf, runPlan } from "./action.ts";
import type { RunToolOptions, ToolResult } from "./types.ts";
import type { Workspace } from "./workspace.ts";

/** The user is there to stop it. */
const TIMEOUT_SECONDS = 86_400;

/** `args` are for the log, as a tool's. */
export function onUsersBehalf<T extends object>(
  { scope, masker, toolbox }: Workspace,
  name: string,
  args: Record<string, unknown>,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  const detail = detailOf(args, toolbox.directory);
  return withRun(scope, { kind: "tool", name, detail, masker, signal }, async (run) => {
    run.decision = "typed by the user";
    const result = await work();
    if ("failed" in result && result.failed) run.outcome = "failed";
    return result;
  });
}

export function runUsersCall(
  place: Workspace,
  name: "bash" | "jobs",
  args: Record<string, unknown>,
  options: RunToolOptions & { signal: AbortSignal },
): Promise<ToolResult> {
  return onUsersBehalf(place, name, args, options.signal, async () => {
    const call = place.toolbox.parse(name, { timeout: TIMEOUT_SECONDS, ...args });
    return await runPlan(place, call, await call.plan(options.signal), options);
  });
}
