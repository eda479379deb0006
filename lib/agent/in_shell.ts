// `promptssh agent`, typed on a server. All that it is given comes from that server, so nothing here or below it can
// open another host or this machine: it has the one Host, and no Travel.
import type { Caller } from "../base/caller.ts";
import type { Host } from "../host/host.ts";
import { checkChoice } from "../model/gateway.ts";
import { withRun } from "../policy/run.ts";
import { allowsPrompt, Refusal, type Scope } from "../policy/scope.ts";
import { loweredNotice } from "../tools/approval/mode.ts";
import { openToolbox } from "../tools/toolbox.ts";
import { type ToolPolicy, toolPolicy } from "../tools/workspace.ts";
import { AgentConversation } from "./conversation.ts";
import { type AgentOptions, readOptions, readTask } from "./options.ts";
import { converse } from "./repl.ts";
import { reportingErrors, runTask } from "./task.ts";
import { callerLines } from "./terminal.ts";
import { jsonView, textView } from "./view.ts";

const ABOUT = "An agent that works in this shell's directory, on this server only, and asks on this terminal.";

export async function runShellAgent(caller: Caller, host: Host, scope: Scope): Promise<number | void> {
  const options = await readOptions(caller, "agent [OPTIONS] [TASK…]", ABOUT);
  if (!options) return;
  return await reportingErrors(caller, options.json, async () => {
    const terms = await admit(scope, options);
    const task = await readTask(caller, options.words, options.json, scope.settings.max_input_bytes);
    const toolbox = await openToolbox(host, { caller, signal: caller.signal });
    const view = options.json ? jsonView(caller) : textView(caller);
    const agent = { caller, options, view, conversation: new AgentConversation({ ...terms, toolbox }) };
    const lowered = loweredNotice(terms, options.mode);
    if (lowered) await view.notice(lowered);
    if (task !== undefined) return await runTask(agent, task);
    return await converse({ ...agent, terminal: { readLine: callerLines(caller), print: caller.print } });
  });
}

/** On the record, so that a server which asks for what it may not have shows in the log. */
function admit(scope: Scope, options: AgentOptions): Promise<ToolPolicy> {
  return withRun(scope, { kind: "agent", name: "agent", detail: "started in a shell" }, async () => {
    if (!allowsPrompt(scope, "agent")) {
      throw new Refusal(`the agent is not allowed on ${scope.hostName}`, {
        hint: 'on your own machine, add "agent" to `prompts` under [[ssh]] in config.toml',
      });
    }
    const terms = toolPolicy(scope, options.mode);
    await checkChoice(scope, { flags: { model: options.model } });
    return terms;
  });
}
