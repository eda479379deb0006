// `promptssh agent`, typed on a server. All that it is given comes from that server, so nothing here or below it can
// open another host or this machine: it has the one Host, and no Workspaces.
import type { Caller } from "../base/caller.ts";
import { usageFailure } from "../base/failure.ts";
import type { Host } from "../host/host.ts";
import { keepConversation, lastConversation } from "../model/conversation.ts";
import { checkChoice } from "../model/gateway.ts";
import type { Conversation, Message } from "../model/types.ts";
import { withRun } from "../policy/run.ts";
import { allowsPrompt, Refusal, type Scope } from "../policy/scope.ts";
import { loweredNotice } from "../tools/approval/mode.ts";
import { ProjectInstructions } from "../tools/instructions.ts";
import { applySavedRules } from "../tools/saved_rules.ts";
import { openToolbox } from "../tools/toolbox.ts";
import { type ToolPolicy, toolPolicy } from "../tools/workspace.ts";
import { type Agent, reportingErrors, runTask } from "./agent.ts";
import { AgentConversation, premasked, textIn } from "./conversation.ts";
import { unsavedHistory } from "./history.ts";
import { type AgentOptions, readOptions, readTask } from "./options.ts";
import { converse } from "./repl.ts";
import { serverTerminal } from "./server_editor.ts";
import { jsonView, textView } from "./view.ts";

const ABOUT = "An agent that works in this shell's directory, on this server only.\n" +
  "With -c it takes over this terminal's conversation, a prompt's or its own.";

/** For a pane's conversation that the agent left: the same with its tool calls, which a prompt could not send. */
const withToolCalls = new WeakMap<Conversation, readonly Message[]>();

export async function runShellAgent(caller: Caller, host: Host, scope: Scope): Promise<number | void> {
  const options = await readOptions(caller, "agent [OPTIONS] [TASK…]", ABOUT);
  if (!options) return;
  return await reportingErrors(caller, options.json, async () => {
    if (options.resume === "pick") {
      throw usageFailure("saved conversations stay on your own machine", "-c continues this terminal's conversation");
    }
    const { policy, earlier, model } = await admit(caller, scope, options);
    const task = await readTask(caller, options.words, options.json, scope.settings.max_input_bytes);
    const toolbox = await openToolbox(host, { caller, signal: caller.signal });
    const masker = earlier?.masker ?? policy.masker;
    const conversation = new AgentConversation({ ...policy, masker, toolbox }, options.model);
    if (earlier) takeOver(conversation, earlier);
    const agent: Agent = {
      caller,
      options,
      conversation,
      instructions: new ProjectInstructions(),
      view: options.json ? jsonView(caller) : textView(caller, { folds: task === undefined }),
      save: () => leaveInPane(conversation, caller.pane, model),
    };
    const lowered = loweredNotice(policy, options.mode);
    if (lowered) await agent.view.notice(lowered);
    if (task !== undefined) return await runTask(agent, task);
    return await converse({ ...agent, terminal: serverTerminal(caller, host), origin: host }, unsavedHistory());
  });
}

/** On the record, so that a server which asks for what it may not have shows in the log. */
function admit(
  caller: Caller,
  scope: Scope,
  options: AgentOptions,
): Promise<{ policy: ToolPolicy; earlier?: Conversation; model: string }> {
  return withRun(scope, { kind: "agent", name: "agent", detail: "started in a shell" }, async () => {
    if (!allowsPrompt(scope, "agent")) {
      throw new Refusal(`the agent is not allowed on ${scope.hostName}`, {
        hint: 'on your own machine, add "agent" to `prompts` under [[ssh]] in config.toml',
      });
    }
    applySavedRules(scope);
    const policy = toolPolicy(scope, options.mode);
    const earlier = options.resume && lastConversation(scope, caller.pane);
    const choice = { flags: { model: options.model }, frontMatter: { model: earlier?.model } };
    return { policy, earlier, model: await checkChoice(scope, choice) };
  });
}

/** The prompt's own instructions go, and the agent's take their place. Its input and its answers stay. */
function takeOver(conversation: AgentConversation, earlier: Conversation): void {
  conversation.earlierModel = earlier.model;
  for (const message of withToolCalls.get(earlier) ?? earlier.messages) {
    if (message.role !== "system") conversation.add(message);
  }
}

/** So that the next `-c` in this pane goes on from here, whether a prompt's or the agent's. */
function leaveInPane(conversation: AgentConversation, pane: string | undefined, startedWith: string): void {
  if (!conversation.isWorthSaving) return;
  const { scope, masker } = conversation.place;
  const whole = conversation.messages().filter(({ role }) => role !== "system");
  const messages = conversation.asSent(whole).map((message) => {
    const calls = message.toolCalls?.map((call) => `[called ${call.name} ${call.arguments}]`) ?? [];
    const content = [message.role === "tool" && "[its result]", textIn(message), ...calls].filter(Boolean).join("\n");
    return premasked({ role: message.role === "assistant" ? "assistant" : "user", content });
  });
  const kept = { messages, masker, model: conversation.model ?? conversation.earlierModel ?? startedWith };
  withToolCalls.set(kept, whole);
  keepConversation(scope, pane, kept);
}
