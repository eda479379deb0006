// Chat completions, which every provider but Ollama is asked through.
import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import { isAt, type ModelTarget } from "../choose/target.ts";
import {
  type Exchange,
  imagesOf,
  newCallId,
  type Reply,
  textOf,
  type WireCall,
  type WireMessage,
  withImagesMoved,
} from "./api.ts";
import { reportedError } from "./errors.ts";
import { request } from "./http.ts";
import { withAcceptedFields } from "./quirks.ts";

type Delta = Omit<ChatCompletionChunk.Choice.Delta, "tool_calls" | "content"> & {
  content?: string | { type: string; text?: string }[] | null;
  tool_calls?: (Partial<ChatCompletionChunk.Choice.Delta.ToolCall> & { extra_content?: unknown })[];
  reasoning_details?: unknown[];
};

/** An event of a stream, or a whole answer. Providers leave out whatever they like. */
interface Chunk extends Partial<Omit<ChatCompletionChunk, "choices">> {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null; error?: unknown }[];
}

/** The endpoint is Ollama's /v1, which cuts a long input short without a word. */
export class OllamaInDisguise extends Error {}

export function askChat(exchange: Exchange): Promise<Reply> {
  return withAcceptedFields(exchange, bodyOf(exchange), (body) => receive(exchange, body));
}

function bodyOf({ target, messages, tools, json }: Exchange): Record<string, unknown> {
  const { model, stream = true, temperature, top_p, max_tokens, reasoning_effort, endpoint } = target.settings;
  const isOpenAi = target.provider === "openai" || new URL(endpoint).hostname.endsWith(".azure.com");
  const schema = json?.schema?.type === "object" && !isAt(target, "anthropic") ? json.schema : undefined;
  return {
    model,
    messages: withImagesMoved(messages).map((message) => toMessage(message, target)),
    stream,
    stream_options: stream ? { include_usage: true } : undefined,
    temperature,
    top_p,
    [isOpenAi ? "max_completion_tokens" : "max_tokens"]: max_tokens,
    reasoning_effort,
    tools: tools.length ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
    response_format: schema && { type: "json_schema", json_schema: { name: "answer", schema } },
    // For small models, OpenRouter would otherwise cut the middle out of an input that does not fit.
    ...(target.provider === "openrouter" || isAt(target, "openrouter")) &&
      { transforms: [], plugins: [{ id: "context-compression", enabled: false }] },
    ...target.settings.extra_body,
  };
}

function toMessage(message: WireMessage, target: ModelTarget): Record<string, unknown> {
  const { role, parts, toolCalls, toolCallId, reasoning } = message;
  const content = imagesOf(message).length
    ? parts.map((part) => part.type === "text" ? part : { type: "image_url", image_url: { url: part.url } })
    : textOf(message);
  // Anthropic refuses a conversation in which its model said nothing.
  if (!toolCalls?.length) {
    return { role, content: role === "assistant" ? content || "(nothing)" : content, tool_call_id: toolCallId };
  }
  const knowsNoSignature = isAt(target, "openai") || isAt(target, "anthropic");
  return {
    role,
    content: content || null,
    tool_calls: toolCalls.map(({ id, name, arguments: text, extra }) => (
      { id, type: "function", function: { name, arguments: text }, extra_content: knowsNoSignature ? undefined : extra }
    )),
    reasoning_details: reasoning?.origin === `chat ${target.settings.endpoint}` ? reasoning.items : undefined,
  };
}

async function receive(exchange: Exchange, body: unknown): Promise<Reply> {
  const calls = new CallCollector();
  const reply: Reply = { text: "", toolCalls: calls.all, finish: undefined };
  const items: unknown[] = [];
  for await (const chunk of request<Chunk>(exchange, "/chat/completions", body)) {
    if (chunk.system_fingerprint === "fp_ollama" && !exchange.target.settings.api) throw new OllamaInDisguise();
    if (chunk.usage) {
      const { prompt_tokens: input, completion_tokens: output, total_tokens: total } = chunk.usage;
      // Google counts thinking only in the total.
      reply.usage = { inputTokens: input, outputTokens: Math.max(output, total - input || 0) };
    }
    const choice = chunk.choices?.[0];
    if (choice?.error) throw reportedError(exchange.target, exchange.key, choice.error);
    const { content, refusal, tool_calls, reasoning_details } = choice?.delta ?? choice?.message ?? {};
    const text = Array.isArray(content)
      ? content.map((part) => part.type === "text" ? part.text : "").join("")
      : content;
    if (text) {
      reply.text += text;
      await exchange.onText(text);
    }
    if (refusal) reply.refusal = (reply.refusal ?? "") + refusal;
    for (const piece of tool_calls ?? []) calls.add(piece);
    for (const item of reasoning_details ?? []) addReasoning(items, item);
    reply.finish ||= choice?.finish_reason || undefined;
  }
  if (items.length && calls.all.length) {
    reply.reasoning = { origin: `chat ${exchange.target.settings.endpoint}`, items };
  }
  return reply;
}

/** OpenRouter streams a block of reasoning in pieces, and wants it back whole. */
function addReasoning(items: unknown[], item: unknown): void {
  type Block = { type?: string; index?: number; text?: string };
  const [last, next] = [items.at(-1), item] as [Block | undefined, Block];
  if (last?.type !== "reasoning.text" || next.type !== last.type || next.index !== last.index) items.push(item);
  else Object.assign(last, next, { text: (last.text ?? "") + (next.text ?? "") });
}

class CallCollector {
  readonly all: WireCall[] = [];
  readonly #byIndex = new Map<number | undefined, WireCall>();

  /** Google gives no index, or the same one to every call, and at times no id. */
  add({ index, id, function: piece, extra_content }: NonNullable<Delta["tool_calls"]>[number]): void {
    let call = this.#byIndex.get(index);
    const follows = index === undefined || (call?.arguments.endsWith("}") && /^\{/.test(piece?.arguments ?? ""));
    if (!call || (piece?.name && ((id && id !== call.id) || follows))) {
      const isTaken = this.all.some((other) => other.id === id);
      this.all.push(call = { id: id && !isTaken ? id : newCallId(), name: "", arguments: "" });
      this.#byIndex.set(index, call);
    }
    const text: unknown = piece?.arguments ?? "";
    call.name ||= piece?.name ?? "";
    call.arguments += typeof text === "string" ? text : JSON.stringify(text);
    call.extra ??= extra_content;
  }
}
