import type { Caller } from "../base/caller.ts";
import { messageOf, statusOf } from "../base/failure.ts";
import { type Agent, takeTurn } from "./turn.ts";
import { jsonLine } from "./view.ts";

const STEP_LIMIT = 3;
const NOT_ALL_ALLOWED = 4;

/** Does one task and gives the exit status. */
export async function runTask(agent: Agent, task: string): Promise<number> {
  const { caller, options, conversation, view } = agent;
  const { scope, toolbox, mode } = conversation.place;
  if (options.json) {
    await caller.print(jsonLine({ type: "start", host: scope.hostName, directory: toolbox.directory, mode }));
  }
  const { answer, steps, refused, usage } = await takeTurn(agent, task, caller.signal).finally(view.settle);
  const status = answer === undefined ? STEP_LIMIT : refused > 0 ? NOT_ALL_ALLOWED : 0;
  if (status === STEP_LIMIT) {
    await view.notice(`stopped at the limit of ${steps} steps, unfinished; --max-steps raises it`);
  }
  if (status === NOT_ALL_ALLOWED) {
    await view.notice(
      `${refused} ${refused > 1 ? "calls were" : "call was"} not allowed, so the task may be unfinished`,
    );
  }
  if (options.json) await caller.print(jsonLine({ type: "done", status, answer, steps, refused, usage }));
  return status;
}

/** With `--json`, whatever ends the work is the last event too. */
export async function reportingErrors(caller: Caller, json: boolean, work: () => Promise<number>): Promise<number> {
  try {
    return await work();
  } catch (error) {
    const event = { type: "error", status: statusOf(error), message: messageOf(error) };
    if (json) await caller.print(jsonLine(event)).catch(() => {});
    throw error;
  }
}
