import { AgentConversation } from "../agent/conversation.ts";
import { savedHistory } from "../agent/history.ts";
import { hostSwitcher } from "../agent/hosts.ts";
import { type AgentOptions, readOptions, readTask } from "../agent/options.ts";
import { converse } from "../agent/repl.ts";
import { reportingErrors, runTask } from "../agent/task.ts";
import { callerLines } from "../agent/terminal.ts";
import type { Agent } from "../agent/turn.ts";
import { jsonView, textView } from "../agent/view.ts";
import type { Caller } from "../base/caller.ts";
import { usageFailure } from "../base/failure.ts";
import { loadConfig } from "../config/config.ts";
import { checkChoice } from "../model/gateway.ts";
import { LOCAL } from "../policy/scope.ts";
import { resolveTarget, splitDestination } from "../ssh/target.ts";
import { loweredNotice } from "../tools/approval/mode.ts";
import { Workspaces } from "../tools/workspaces.ts";

const ABOUT = "An agent whose model and keys stay here, and whose tools work on HOST (local, or none: this machine).";

export async function main(caller: Caller): Promise<number | void> {
  const options = await readOptions(caller, "agent [OPTIONS] [HOST[:PATH]] [TASK…]", ABOUT);
  if (!options) return;
  return await reportingErrors(caller, options.json, () => start(caller, options));
}

async function start(caller: Caller, options: AgentOptions): Promise<number> {
  const [destination = LOCAL, ...words] = options.words;
  if (/^[^:]*\s/.test(destination)) {
    throw usageFailure(
      "the host must come before the task",
      "write promptssh agent HOST TASK, with local for this machine",
    );
  }
  const { name, path } = splitDestination(destination);
  const places = new Workspaces(loadConfig(), options.mode, caller);
  const target = name === LOCAL ? undefined : await resolveTarget(places.config, destination);
  const terms = places.terms(target);
  const task = await readTask(caller, words, options.json, terms.scope.settings.max_input_bytes);
  await checkChoice(terms.scope, { flags: { model: options.model } });

  const place = target ? await places.open(target, caller.signal) : await places.openLocal(path, caller.signal);
  const view = options.json ? jsonView(caller) : textView(caller);
  const agent = { caller, options, view, conversation: new AgentConversation(place) };
  try {
    const lowered = loweredNotice(terms, options.mode);
    if (lowered) await view.notice(lowered);
    return task === undefined ? await interact(agent, places) : await runTask(agent, task);
  } finally {
    await agent.conversation.place.link?.close();
  }
}

async function interact(agent: Agent, places: Workspaces): Promise<number> {
  const { caller } = agent;
  const editing = caller.terminal.stdin && caller.terminal.stdout && Deno.env.get("TERM") !== "dumb";
  const readLine = editing ? (await import("../agent/line_editor.ts")).lineEditor() : callerLines(caller);
  const terminal = { readLine, print: caller.print };
  const session = { ...agent, terminal, travel: hostSwitcher(places, agent, terminal) };
  return await converse(session, editing ? savedHistory(places.config) : undefined);
}
