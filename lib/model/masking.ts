import { messageOf } from "../base/failure.ts";
import type { Masker } from "../privacy/masker.ts";
import { PLACEHOLDER } from "../privacy/placeholder.ts";
import { parseArguments, type Reply, textOf, type WireCall, type WireMessage } from "./api/api.ts";
import { partsOf } from "./size.ts";
import type { AssistantMessage, Message, ToolRequest } from "./types.ts";

const masked = new WeakMap<Message, WireMessage>();
const uncounted = new WeakSet<Message>();

/** The messages as they leave. The placeholders of each are added to `found`, the first time that one is given. */
export function maskMessages(masker: Masker, messages: readonly Message[], found?: Set<string>): WireMessage[] {
  const fresh = messages.filter((message) => !masked.has(message));
  // In one go, so that a secret which is recognised in one message is masked in the others too.
  const safe = masker.maskValue(fresh.map((message) => ({
    texts: partsOf(message.content).map((part) => part.type === "text" ? part.text : ""),
    calls: message.role === "assistant" ? message.toolCalls?.map((call) => call.arguments) : undefined,
  })));
  fresh.forEach((message, index) => {
    const { texts, calls } = safe[index]!;
    uncounted.add(message);
    const finish = "afterMasking" in message && message.afterMasking || String;
    const parts = partsOf(message.content).map((part, at) =>
      part.type === "text" ? { ...part, text: finish(texts[at]!).toWellFormed() } : part
    );
    const wire: WireMessage = { role: message.role, parts };
    if (message.role === "tool") wire.toolCallId = message.toolCallId;
    if (message.role === "assistant") {
      wire.reasoning = message.reasoning;
      wire.toolCalls = message.toolCalls?.map(({ id, name, extra }, at) => (
        { id, name, extra, arguments: JSON.stringify(calls![at]) }
      ));
    }
    masked.set(message, wire);
  });
  return messages.map((message) => {
    const wire = masked.get(message)!;
    if (found && uncounted.delete(message)) {
      for (const [each] of textOf(wire).matchAll(PLACEHOLDER)) found.add(each);
    }
    return wire;
  });
}

/** The model's reply with its secrets back. In later requests it goes out as the model wrote it. */
export function restoreReply(masker: Masker, reply: Reply, text: string): AssistantMessage {
  const toolCalls = reply.toolCalls.map((call) => restoreCall(masker, call));
  const message = { role: "assistant", content: text, toolCalls, reasoning: reply.reasoning } as const;
  masked.set(message, {
    role: "assistant",
    parts: [{ type: "text", text: reply.text }],
    // Providers refuse a conversation that holds arguments which are not JSON, even their own model's.
    toolCalls: reply.toolCalls.map((call) => ({
      ...call,
      arguments: JSON.stringify(parseArguments(call.arguments) ?? {}),
    })),
    reasoning: reply.reasoning,
  });
  return message;
}

function restoreCall(masker: Masker, call: WireCall): ToolRequest {
  const { id, name, extra } = call;
  const parsed = parseArguments(call.arguments);
  if (!parsed) return { id, name, extra, arguments: {}, problem: "the arguments are not a JSON object" };
  try {
    const holdsSecret = masker.holdsSecret(JSON.stringify(parsed));
    return { id, name, extra, arguments: masker.restoreValue(parsed), holdsSecret };
  } catch (error) {
    return { id, name, extra, arguments: {}, problem: messageOf(error) };
  }
}
