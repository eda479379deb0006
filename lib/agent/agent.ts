// The agent at work: ask the model, do what it calls for, and again until it answers.
import type { Caller } from "../base/caller.ts";
import { swallow } from "../base/debug.ts";
import { Failure, messageOf, statusOf } from "../base/failure.ts";
import { callModel } from "../model/gateway.ts";
import { type Answer, type Message, type ModelRequest, type TokenUsage, TooLarge } from "../model/types.ts";
import { withRun } from "../policy/run.ts";
import type { ProjectInstructions } from "../tools/instructions.ts";
import type { Workspaces } from "../tools/workspaces.ts";
import { askTrust } from "./ask_user.ts";
import type { AgentConversation } from "./conversation.ts";
import type { AgentOptions } from "./options.ts";
import { otherHosts, runCalls, toolsFor } from "./tool_calls.ts";
import { jsonLine, type View } from "./view.ts";

export interface Agent {
  readonly caller: Caller;
  readonly options: AgentOptions;
  readonly conversation: AgentConversation;
  readonly instructions: ProjectInstructions;
  readonly view: View;
  /** The way to other hosts. One task has none, and nor has an agent that was started on a server. */
  readonly workspaces?: Workspaces;
  /** Keeps the conversation for `-c`. */
  save(): void;
  /** Runs work that may read the terminal itself, where something of ours reads it otherwise. */
  lendTerminal?<T>(work: () => Promise<T>): Promise<T>;
}

export interface TurnResult {
  /** Undefined if the step limit came first. */
  answer?: string;
  steps: number;
  /** How many calls were denied or refused. */
  refused: number;
  usage: TokenUsage;
}

export const TRIMMED =
  "the conversation was trimmed to fit the model: it no longer sees the oldest results and messages";
const SUMMARIZE = "[Call no tool. Write a summary from which you could go on with this work if it were all you had: " +
  "what the user wants, what you found, what you changed and on which host, what was denied, and what is left. " +
  "Keep names, paths, commands and errors exact.]";

const STEP_LIMIT = 3;
const NOT_ALL_ALLOWED = 4;

export async function takeTurn(agent: Agent, text: string, signal: AbortSignal): Promise<TurnResult> {
  const { conversation, view, options } = agent;
  const task: Message = { role: "user", content: text };
  const result: TurnResult = { steps: 0, refused: 0, usage: { inputTokens: 0, outputTokens: 0 } };
  await brief(agent, signal);
  conversation.add(task);
  try {
    while (result.steps < options.maxSteps) {
      const answer = await askModel(agent, task, { signal, onText: view.text });
      result.steps++;
      addUsage(result.usage, answer.usage);
      conversation.add(answer.message);
      const final = answer.toolCalls.length === 0;
      await view.said(answer.text, final);
      if (final) return { ...result, answer: answer.text };
      agent.save();
      result.refused += await runCalls(agent, answer.message, signal);
    }
    return result;
  } finally {
    agent.save();
  }
}

/** `/compact`. If it fails, the conversation is as it was. */
export async function compact(agent: Agent, focus: string, signal: AbortSignal): Promise<void> {
  const { conversation } = agent;
  if (conversation.isEmpty) throw new Failure("there is nothing to compact yet");
  await brief(agent, signal);
  const request: Message = {
    role: "user",
    content: [SUMMARIZE, focus].filter(Boolean).join("\nAttend above all to: "),
  };
  const answer = await askModel(agent, request, { signal, messages: [request] });
  if (answer.toolCalls.length > 0 || !answer.text.trim()) {
    throw new Failure("the model gave no summary, so the conversation is as it was");
  }
  conversation.compact(answer.message);
  agent.save();
}

async function brief(agent: Agent, signal: AbortSignal): Promise<void> {
  const { caller, conversation, view } = agent;
  const instructions = await agent.instructions.read(conversation.place, {
    ask: (question) => askTrust(caller, question, signal),
    onNotice: view.notice,
    signal,
  });
  conversation.brief(otherHosts(agent), instructions);
}

/** `task` survives any trimming. `messages` go after the conversation, and do not join it. */
async function askModel(
  agent: Agent,
  task: Message,
  { signal, onText, messages = [] }: Pick<ModelRequest, "signal" | "onText"> & { messages?: Message[] },
): Promise<Answer> {
  const { conversation, view } = agent;
  const { scope, masker } = conversation.place;
  if (conversation.fit(task)) await view.notice(TRIMMED);
  const answer = await view.thinking(withRun(scope, { kind: "agent", name: "agent", masker, signal }, async (run) => {
    for (let told = false;; told = true) {
      try {
        return await callModel(run, {
          messages: [...conversation.messages(), ...messages],
          choice: conversation.choice,
          tools: toolsFor(agent),
          mayQuote: (placeholder) => conversation.mayQuote(placeholder),
          signal,
          onText,
          onNotice: view.notice,
        });
      } catch (error) {
        if (!(error instanceof TooLarge && conversation.shrink(task))) throw error;
        if (!told) await view.notice(TRIMMED);
      }
    }
  }));
  addUsage(conversation.usage, answer.usage);
  conversation.contextTokens = answer.usage.inputTokens + answer.usage.outputTokens;
  return answer;
}

function addUsage(total: TokenUsage, { inputTokens, outputTokens, cachedTokens }: TokenUsage): void {
  total.inputTokens += inputTokens;
  total.outputTokens += outputTokens;
  if (cachedTokens) total.cachedTokens = (total.cachedTokens ?? 0) + cachedTokens;
}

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
    if (json) await caller.print(jsonLine(event)).catch(swallow);
    throw error;
  }
}
