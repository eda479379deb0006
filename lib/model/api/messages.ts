// Anthropic's Messages API, which is also how Bedrock, Vertex and Foundry serve Claude.
import type {
  ContentBlock,
  ContentBlockParam,
  Message as WholeMessage,
  RawMessageStreamEvent,
  Usage as ClaudeUsage,
} from "@anthropic-ai/sdk/resources/messages";
import { nameOf } from "../choose/target.ts";
import { sizeOf } from "../size.ts";
import type { Part, TokenUsage } from "../types.ts";
import { sendToAnthropic } from "./anthropic.ts";
import {
  type Exchange,
  imagesOf,
  isWorthCaching,
  newCallId,
  originOf,
  parseArguments,
  type Reply,
  textOf,
  type WireMessage,
} from "./api.ts";
import { ProviderError } from "./errors.ts";
import { request } from "./http.ts";
import { type Quirks, withQuirks } from "./quirks.ts";
import type { JsonShape } from "./shape.ts";

interface ClaudeTurn {
  role: "user" | "assistant";
  content: ContentBlockParam[];
}

const BLOCK = { type: "string", text: "string", thinking: "string", id: "string", name: "string" } as const;
const EVENT: JsonShape = {
  type: "string",
  index: "number",
  content: [BLOCK],
  content_block: BLOCK,
  delta: { text: "string", partial_json: "string", stop_reason: "string", stop_details: { explanation: "string" } },
  stop_reason: "string",
  stop_details: { explanation: "string" },
};

const CACHED = { cache_control: { type: "ephemeral" } } as const;
const ROOM_TO_THINK = 16_000;
const LONGEST_ANSWER = 128_000;

export function askMessages(exchange: Exchange): Promise<Reply> {
  return withQuirks(exchange, (quirks) => bodyOf(exchange, quirks), (body) => receive(exchange, body));
}

function bodyOf(exchange: Exchange, quirks: Quirks): Record<string, unknown> {
  const { target, messages, tools } = exchange;
  const { model, stream = true, temperature, top_p, max_tokens, reasoning_effort: effort, extra_body } =
    target.settings;
  const system = messages[0]?.role === "system" && !imagesOf(messages[0]).length ? messages[0] : undefined;
  const turns = turnsOf(
    messages.slice(system ? 1 : 0),
    quirks.has("stale thinking") ? "" : originOf(target, "messages"),
  );
  const caches = !quirks.has("cache_control");
  if (caches && isWorthCaching(exchange)) {
    // The last turn is written for the next request. The one before it is what the previous request wrote.
    for (const { content } of turns.filter(({ role }) => role === "user").slice(-2)) {
      content.push({ ...content.pop()!, ...CACHED } as ContentBlockParam);
    }
  }
  return {
    model,
    max_tokens: max_tokens ?? Math.min(maxTokensFor(exchange), quirks.mostTokens, quirks.tokensLeft),
    system: system && [{ type: "text", text: textOf(system), ...caches && CACHED }],
    messages: turns,
    tools: tools.length
      ? tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters }))
      : undefined,
    stream,
    temperature,
    top_p,
    thinking: effort && { type: effort === "none" ? "disabled" : "adaptive" },
    output_config: effort && effort !== "none" ? { effort: effort === "minimal" ? "low" : effort } : undefined,
    ...extra_body,
  };
}

/** Thinking counts against it, and an answer may be as long as the file that it corrects. Bedrock holds it against a quota. */
function maxTokensFor({ messages, tools }: Exchange): number {
  const answer = tools.length ? ROOM_TO_THINK : 1000 * Math.round(sizeOf(messages).bytes / 2500);
  return Math.min(ROOM_TO_THINK + answer, LONGEST_ANSWER);
}

/** Roles alternate, so the results of one round of calls are one turn. */
function turnsOf(messages: readonly WireMessage[], origin: string): ClaudeTurn[] {
  const turns: ClaudeTurn[] = [];
  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    if (turns.at(-1)?.role !== role) turns.push({ role, content: [] });
    turns.at(-1)!.content.push(...blocksOf(message, origin));
  }
  // A conversation that was shortened may start with the model, and a turn may not be empty.
  if (turns[0]?.role !== "user") turns.unshift({ role: "user", content: [] });
  for (const { content } of turns) if (!content.length) content.push({ type: "text", text: "(nothing)" });
  return turns;
}

function blocksOf(
  { role, parts, toolCalls = [], toolCallId, reasoning }: WireMessage,
  origin: string,
): ContentBlockParam[] {
  // Thinking is signed, and must come back as it was and where it was.
  if (reasoning?.origin === origin) return reasoning.items as ContentBlockParam[];
  const content = parts.filter((part) => part.type !== "text" || part.text.trim()).map(toBlock);
  if (role === "tool") {
    return [{ type: "tool_result", tool_use_id: idOf(toolCallId!), content: content.length ? content : "(no output)" }];
  }
  const calls = toolCalls.map(({ id, name, arguments: text }) => (
    { type: "tool_use" as const, id: idOf(id), name, input: JSON.parse(text) }
  ));
  return [...content, ...calls];
}

function toBlock(part: Part): ContentBlockParam & { type: "text" | "image" } {
  if (part.type === "text") return part;
  const [start, type] = /^data:([^;,]*)[^,]*;base64,/.exec(part.url) ?? [];
  if (!start) return { type: "image", source: { type: "url", url: part.url } };
  return {
    type: "image",
    source: { type: "base64", media_type: type as "image/png", data: part.url.slice(start.length) },
  };
}

/** Another member of a group may have made the call, with an id that holds other characters. */
function idOf(id: string): string {
  return id.replace(/[^\w-]/g, "_");
}

async function receive(exchange: Exchange, body: Record<string, unknown>): Promise<Reply> {
  const blocks = new Map<number, ContentBlock & { json?: string }>();
  let usage: Partial<ClaudeUsage> = {};
  let end: Partial<Pick<WholeMessage, "stop_reason" | "stop_details">> | undefined;
  async function open(index: number, block: ContentBlock | undefined): Promise<void> {
    if (block) blocks.set(index, block);
    if (block?.type === "text") await exchange.onText(block.text ??= "");
  }
  const events = request<RawMessageStreamEvent | WholeMessage>(
    exchange,
    EVENT,
    (fetch) => sendToAnthropic(exchange, fetch, "/v1/messages", body),
  );
  for await (const event of events) {
    if ("choices" in event) {
      const { target } = exchange;
      const hint = `set api = "chat" under [providers.${target.provider}] in config.toml`;
      throw new ProviderError(`${nameOf(target)} answered with chat completions`, { hint, httpStatus: 404 });
    }
    if (event.type === "message") {
      [usage, end] = [event.usage ?? {}, event];
      for (const [index, block] of (event.content ?? []).entries()) await open(index, block);
    } else if (event.type === "message_start") usage = event.message?.usage ?? {};
    else if (event.type === "content_block_start") await open(event.index, event.content_block);
    else if (event.type === "message_delta") {
      end = event.delta;
      usage = { ...usage, ...Object.fromEntries(Object.entries(event.usage ?? {}).filter(([, count]) => count)) };
    } else if (event.type === "content_block_delta") {
      const [block, delta] = [blocks.get(event.index), event.delta];
      if (block?.type === "text" && delta?.type === "text_delta") {
        block.text += delta.text ?? "";
        await exchange.onText(delta.text ?? "");
      } else if (block?.type === "thinking" && delta?.type === "thinking_delta") block.thinking += delta.thinking;
      else if (block?.type === "thinking" && delta?.type === "signature_delta") block.signature = delta.signature;
      else if (block && delta?.type === "input_json_delta") block.json = (block.json ?? "") + delta.partial_json;
    }
  }

  const all = [...blocks.values()];
  const argumentsOf = ({ json, input }: { json?: string; input: unknown }) => json || JSON.stringify(input ?? {});
  const items = all.flatMap((block): unknown[] => {
    if (block.type === "text") return block.text.trim() ? [{ type: "text", text: block.text }] : [];
    if (block.type !== "tool_use") return [block];
    return [{ type: "tool_use", id: block.id, name: block.name, input: parseArguments(argumentsOf(block)) ?? {} }];
  });
  return {
    text: all.map((block) => block.type === "text" ? block.text : "").join(""),
    toolCalls: all.flatMap((block) =>
      block.type === "tool_use"
        ? [{ id: block.id ?? newCallId(), name: block.name ?? "", arguments: argumentsOf(block) }]
        : []
    ),
    finish: end?.stop_reason ?? undefined,
    refusal: end?.stop_details?.explanation ?? undefined,
    usage: usageOf(usage),
    reasoning: all.some(({ type }) => /thinking$/.test(type))
      ? { origin: originOf(exchange.target, "messages"), items }
      : undefined,
  };
}

/** Here alone, the count of input tokens leaves out those that the cache took or gave. */
function usageOf(usage: Partial<ClaudeUsage>): TokenUsage {
  const cachedTokens = usage.cache_read_input_tokens ?? 0;
  const inputTokens = (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0) + cachedTokens;
  return { inputTokens, outputTokens: usage.output_tokens ?? 0, cachedTokens };
}
