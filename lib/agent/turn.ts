// One task: ask the model, do what it calls for, and again until it answers.
import type { Caller } from "../base/caller.ts";
import { callModel } from "../model/gateway.ts";
import { withRun } from "../policy/run.ts";
import {
  type Answer,
  type Content,
  type Message,
  type TokenUsage,
  TooLarge,
  type ToolRequest,
} from "../model/types.ts";
import { type ActionResult, perform } from "../tools/action.ts";
import { offeredTools } from "../tools/workspace.ts";
import { terminalApprover } from "./ask_user.ts";
import type { AgentConversation } from "./conversation.ts";
import type { AgentOptions } from "./options.ts";
import type { View } from "./view.ts";

export interface Agent {
  readonly caller: Caller;
  readonly options: AgentOptions;
  readonly conversation: AgentConversation;
  readonly view: View;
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
const MOST_SHOWN = 1_000_000;
const STOPPED = "The user stopped this call. It may have done part of its work.";
const SKIPPED = "Not run: the user stopped an earlier call.";
const AFTER_REFUSAL = "an earlier call in the same step was not allowed; call this again if it still applies";

export async function takeTurn(agent: Agent, text: string, signal: AbortSignal): Promise<TurnResult> {
  const { conversation, view, options } = agent;
  const task: Message = { role: "user", content: text };
  const result: TurnResult = { steps: 0, refused: 0, usage: { inputTokens: 0, outputTokens: 0 } };
  conversation.add(task);
  while (result.steps < options.maxSteps) {
    const answer = await view.thinking(askModel(agent, task, signal));
    result.steps++;
    result.usage.inputTokens += answer.usage.inputTokens;
    result.usage.outputTokens += answer.usage.outputTokens;
    conversation.add(answer.message);
    const final = answer.toolCalls.length === 0;
    await view.said(answer.text, final);
    if (final) return { ...result, answer: answer.text };
    result.refused += await runCalls(agent, answer.toolCalls, signal);
  }
  return result;
}

async function askModel({ conversation, view, options }: Agent, task: Message, signal: AbortSignal): Promise<Answer> {
  const { scope, masker } = conversation.place;
  const tools = offeredTools(conversation.place).map(({ name, description, parameters }) => (
    { name, description, parameters }
  ));
  if (conversation.fit(task)) await view.notice(TRIMMED);
  return await withRun(scope, { kind: "agent", name: "agent", masker, signal }, async (run) => {
    for (let told = false;; told = true) {
      try {
        return await callModel(run, {
          messages: conversation.messages(),
          choice: { flags: { model: options.model }, pin: conversation.pin },
          tools,
          mayQuote: (placeholder) => conversation.isFromElsewhere(placeholder),
          signal,
          onText: view.text,
          onNotice: view.notice,
        });
      } catch (error) {
        if (!(error instanceof TooLarge && conversation.shrink(task))) throw error;
        if (!told) await view.notice(TRIMMED);
      }
    }
  });
}

/** Gives the number refused. Every call gets a result, even after Ctrl-C: providers accept no conversation without. */
async function runCalls(agent: Agent, calls: readonly ToolRequest[], signal: AbortSignal): Promise<number> {
  const { caller, conversation, view } = agent;
  const { place } = conversation;
  const approver = terminalApprover(caller, place.scope.hostName);
  const waiting = [...calls];
  const settle = (content: Content) => conversation.add({ role: "tool", toolCallId: waiting.shift()!.id, content });
  let refused = 0;
  try {
    for (const call of calls) {
      await view.called(place, call);
      // A restart that was planned after an edit must not run once the edit is denied.
      const request = refused > 0 && call.name === "bash" ? { ...call, problem: AFTER_REFUSAL } : call;
      const result = await perform(place, request, {
        kind: "tool",
        approver,
        signal,
        onStart: view.started,
        onOutput: firstOutput(view),
      });
      if (result.refused) refused++;
      settle(contentOf(result));
      await view.finished(result);
    }
  } finally {
    if (waiting.length > 0) settle(STOPPED);
    while (waiting.length > 0) settle(SKIPPED);
  }
  return refused;
}

/** A runaway command must not flood a terminal or a log. Its result keeps the end of its output. */
function firstOutput(view: View): (text: string) => Promise<void> {
  let shown = 0;
  return async (text) => {
    if (shown > MOST_SHOWN) return;
    shown += text.length;
    await view.output(text);
    if (shown > MOST_SHOWN) await view.notice("the rest of this command's output is not shown");
  };
}

function contentOf({ text, image }: ActionResult): Content {
  if (!image) return text;
  return [{ type: "text", text }, { type: "image", url: `data:${image.mimeType};base64,${image.data}` }];
}
