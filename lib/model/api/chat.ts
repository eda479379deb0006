// Chat completions, which most providers are asked through.
import { createHash } from "node:crypto";
import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import { isAt, isOpenAis, type ModelTarget } from "../choose/target.ts";
import {
  type Exchange,
  imagesOf,
  isWorthCaching,
  newCallId,
  OllamaInDisguise,
  originOf,
  type Reply,
  textOf,
  type WireCall,
  type WireMessage,
  withImagesMoved,
} from "./api.ts";
import { reportedError } from "./errors.ts";
import { request } from "./http.ts";
import { openAiClient } from "./openai.ts";
import { type Quirks, withQuirks } from "./quirks.ts";
import { conforms, type JsonShape } from "./shape.ts";

type Delta = Omit<ChatCompletionChunk.Choice.Delta, "tool_calls" | "content"> & {
  content?: string | { type: string; text?: string }[] | null;
  tool_calls?: (Partial<ChatCompletionChunk.Choice.Delta.ToolCall> & { extra_content?: unknown })[];
  reasoning?: unknown;
  reasoning_content?: string;
  reasoning_details?: unknown[];
};

/** An event of a stream, or a whole answer. Providers leave out whatever they like. */
interface Chunk extends Partial<Omit<ChatCompletionChunk, "choices">> {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null; error?: unknown }[];
  /** How MiniMax reports an error. */
  base_resp?: { status_code?: number; status_msg?: string };
}

const DELTA: JsonShape = {
  content: (value) => typeof value === "string" || conforms(value, [{ text: "string" }]),
  refusal: "string",
  tool_calls: [{ id: "string", function: { name: "string" } }],
  reasoning_content: "string",
  reasoning_details: [{}],
};
const CHUNK: JsonShape = { choices: [{ delta: DELTA, message: DELTA, finish_reason: "string" }] };

/** What Gemini takes in place of its signature, on a call that another model made. */
const NO_SIGNATURE = { google: { thought_signature: "skip_thought_signature_validator" } };

export function askChat(exchange: Exchange): Promise<Reply> {
  return withQuirks(exchange, (quirks) => bodyOf(exchange, quirks), (body) => receive(exchange, body));
}

function bodyOf(exchange: Exchange, quirks: Quirks): Record<string, unknown> {
  const { target, messages, tools, json } = exchange;
  const { model, stream = true, temperature, top_p, max_tokens, reasoning_effort } = target.settings;
  const schema = json?.schema?.type === "object" && !isAt(target, "anthropic") ? json.schema : undefined;
  return {
    model,
    messages: withImagesMoved(messages).map((message) =>
      message.role === "assistant" ? toAnswer(message, exchange, quirks) : toMessage(message, quirks)
    ),
    stream,
    stream_options: stream ? { include_usage: true } : undefined,
    temperature,
    top_p,
    [target.provider === "openai" || isOpenAis(target) ? "max_completion_tokens" : "max_tokens"]: max_tokens,
    reasoning_effort,
    tools: tools.length ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
    response_format: schema && { type: "json_schema", json_schema: { name: "answer", schema } },
    ...is(target, "openrouter") && {
      // For small models, it would otherwise cut the middle out of an input that does not fit.
      transforms: [],
      plugins: [{ id: "context-compression", enabled: false }],
      cache_control: isWorthCaching(exchange) ? { type: "ephemeral" } : undefined,
    },
    ...target.settings.extra_body,
  };
}

function is(target: ModelTarget, provider: string): boolean {
  return target.provider === provider || isAt(target, provider);
}

function idFor(id: string, quirks: Quirks): string {
  if (!quirks.has("wants short ids") || /^[a-z\d]{9}$/i.test(id)) return id;
  return createHash("sha256").update(id).digest("hex").slice(0, 9);
}

function toMessage(message: WireMessage, quirks: Quirks): Record<string, unknown> {
  const { role, parts, toolCallId } = message;
  const content = imagesOf(message).length
    ? parts.map((part) => part.type === "text" ? part : { type: "image_url", image_url: { url: part.url } })
    : textOf(message);
  return { role, content, tool_call_id: toolCallId && idFor(toolCallId, quirks) };
}

/** An earlier answer. Within a task its reasoning goes back to the model that gave it, in the fields that it came in. */
function toAnswer(message: WireMessage, { target, tools }: Exchange, quirks: Quirks): Record<string, unknown> {
  const { toolCalls = [], reasoning } = message;
  const isOwn = tools.length > 0 && reasoning?.origin === originOf(target, "chat");
  const wantsSignature = is(target, "google") || quirks.has("wants signatures");
  const calls = toolCalls.map(({ id, name, arguments: text, extra }, index) => ({
    id: idFor(id, quirks),
    type: "function",
    function: { name, arguments: text },
    // Of calls that were made together, only the first is signed.
    extra_content: (isOwn ? extra : undefined) ?? (wantsSignature && index === 0 ? NO_SIGNATURE : undefined),
  }));
  return {
    role: "assistant",
    // Claude refuses a conversation in which it said nothing.
    content: toMessage(message, quirks).content || (calls.length ? null : "(nothing)"),
    tool_calls: calls.length ? calls : undefined,
    // DeepSeek wants the field on every answer, also on another model's.
    ...quirks.has("wants reasoning") && { reasoning_content: "" },
    ...isOwn && reasoning.items[0] as object,
    ...quirks.has("refuses reasoning") && { reasoning_content: undefined },
  };
}

async function receive(exchange: Exchange, body: unknown): Promise<Reply> {
  const { target, key } = exchange;
  const calls = new CallCollector(exchange.messages);
  const reply: Reply = { text: "", toolCalls: calls.all, finish: undefined };
  const thoughts: { reasoning_content?: string; reasoning_details?: unknown[]; content?: string } = {};
  const chunks = request<Chunk>(
    exchange,
    CHUNK,
    (fetch) => openAiClient(exchange, fetch).chat.completions.create(body as never).asResponse(),
  );
  for await (const chunk of chunks) {
    if (chunk.system_fingerprint === "fp_ollama" && !target.settings.api) throw new OllamaInDisguise();
    if (chunk.base_resp?.status_code) throw reportedError(target, key, { message: chunk.base_resp.status_msg });
    if (chunk.usage) {
      const { prompt_tokens: input, completion_tokens: output, total_tokens: total, prompt_tokens_details } =
        chunk.usage;
      // Google counts thinking only in the total.
      const outputTokens = Math.max(output, total - input || 0);
      reply.usage = { inputTokens: input, outputTokens, cachedTokens: prompt_tokens_details?.cached_tokens };
    }
    const choice = chunk.choices?.[0];
    if (choice?.error) throw reportedError(target, key, choice.error);
    const delta = choice?.delta ?? choice?.message ?? {};
    const { content, refusal, tool_calls, reasoning, reasoning_content, reasoning_details } = delta;
    if (reasoning || reasoning_content || reasoning_details?.length) exchange.onSeparateReasoning?.();
    if (reasoning_content) thoughts.reasoning_content = (thoughts.reasoning_content ?? "") + reasoning_content;
    for (const item of reasoning_details ?? []) addReasoning(thoughts.reasoning_details ??= [], item);
    const text = Array.isArray(content)
      ? content.map((part) => part.type === "text" ? part.text : "").join("")
      : content;
    if (text) {
      reply.text += text;
      await exchange.onText(text);
    }
    if (refusal) reply.refusal = (reply.refusal ?? "") + refusal;
    for (const piece of tool_calls ?? []) calls.add(piece);
    reply.finish ||= choice?.finish_reason || undefined;
  }
  // MiniMax reasons within its text, and loses the thread of a task if that is left out.
  if (calls.all.length && /^\s*<think>/.test(reply.text)) thoughts.content = reply.text;
  if (exchange.tools.length) reply.reasoning = { origin: originOf(target, "chat"), items: [thoughts] };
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
  readonly #ids: Set<string>;
  readonly #byIndex = new Map<number | undefined, WireCall>();
  /** The id that each call came with, which may not be the one that it keeps. */
  readonly #givenIds = new Map<WireCall, string | undefined>();

  /** Some servers number the calls of every answer from 0, and Claude refuses a conversation that has an id twice. */
  constructor(earlier: readonly WireMessage[]) {
    this.#ids = new Set(earlier.flatMap(({ toolCalls = [] }) => toolCalls.map(({ id }) => id)));
  }

  /** Google gives no index, or the same one to every call, and at times no id. */
  add({ index, id, function: piece, extra_content }: NonNullable<Delta["tool_calls"]>[number]): void {
    let call = this.#byIndex.get(index);
    const follows = index === undefined || (/^\{/.test(piece?.arguments ?? "") && call?.arguments.endsWith("}"));
    if (!call || (piece?.name && ((id && id !== this.#givenIds.get(call)) || follows))) {
      this.all.push(call = { id: id && !this.#ids.has(id) ? id : newCallId(), name: "", arguments: "" });
      this.#ids.add(call.id);
      this.#givenIds.set(call, id);
      this.#byIndex.set(index, call);
    }
    const text: unknown = piece?.arguments ?? "";
    call.name ||= piece?.name ?? "";
    call.arguments += typeof text === "string" ? text : JSON.stringify(text);
    call.extra ??= extra_content;
  }
}
