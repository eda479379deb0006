// What the gateway and the providers' APIs exchange. All text here is masked.
import { swallow } from "../../base/debug.ts";
import type { Api } from "../../config/providers.ts";
import type { ModelTarget } from "../choose/target.ts";
import { sizeOf } from "../size.ts";
import type { AssistantMessage, Message, ModelRequest, Part, TokenUsage, Tool } from "../types.ts";

export interface WireMessage {
  role: Message["role"];
  parts: readonly Part[];
  toolCalls?: readonly WireCall[];
  toolCallId?: string;
  reasoning?: AssistantMessage["reasoning"];
}

export interface WireCall {
  id: string;
  name: string;
  /** JSON text. */
  arguments: string;
  extra?: unknown;
}

export interface Endpoint {
  target: ModelTarget;
  key: string | undefined;
  signal: AbortSignal;
}

export interface Exchange extends Endpoint {
  /** At most one system message, which comes first, unless the prompt put more further on. */
  messages: readonly WireMessage[];
  tools: readonly Tool[];
  json: ModelRequest["json"];
  onText(text: string): Promise<void>;
  /** The server sends the reasoning in a field of its own, so the text has none. */
  onSeparateReasoning?(): void;
  onNotice(message: string): Promise<void>;
}

export interface Reply {
  text: string;
  toolCalls: readonly WireCall[];
  /** As chat completions name it: `stop`, `length` and so on. Undefined if the stream was cut. */
  finish: string | undefined;
  refusal?: string;
  usage?: TokenUsage;
  reasoning?: AssistantMessage["reasoning"];
}

/** The endpoint is Ollama's /v1, which cuts a long input short without a word. */
export class OllamaInDisguise extends Error {}

export function textOf({ parts }: Pick<WireMessage, "parts">): string {
  return parts.map((part) => part.type === "text" ? part.text : "").join("");
}

export function imagesOf({ parts }: Pick<WireMessage, "parts">): string[] {
  return parts.flatMap((part) => part.type === "image" ? [part.url] : []);
}

export function newCallId(): string {
  return `call_${crypto.randomUUID().slice(0, 8)}`;
}

/** Whose reasoning a message holds. Only they can read it, and others refuse it. */
export function originOf({ settings }: ModelTarget, api: Api): string {
  return `${api} ${settings.endpoint} ${settings.model}`;
}

const MOST_TOKENS_CACHED_IN_CASE = 4096;

/** Claude charges a quarter more for what it caches, which a single large question would never earn back. */
export function isWorthCaching({ messages, tools }: Exchange): boolean {
  return tools.length > 0 || messages.some(({ role }) => role === "assistant") ||
    sizeOf(messages).tokens <= MOST_TOKENS_CACHED_IN_CASE;
}

/** Undefined for what is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    return swallow(error);
  }
}

/** Undefined unless a call's arguments are a JSON object. */
export function parseArguments(text: string): Record<string, unknown> | undefined {
  const value = parseJson(text.trim() || "{}");
  return value && typeof value === "object" && !Array.isArray(value) ? value as Record<string, unknown> : undefined;
}

/** Chat APIs take no image in a tool's result, so those follow the round of results as a message from the user. */
export function withImagesMoved(messages: readonly WireMessage[]): WireMessage[] {
  let images: Part[] = [];
  return messages.flatMap((message, index) => {
    if (message.role !== "tool") return [message];
    images.push(...message.parts.filter((part) => part.type === "image"));
    const text = textOf(message) || (imagesOf(message).length ? "(the image follows)" : "(no output)");
    const result: WireMessage = { ...message, parts: [{ type: "text", text }] };
    if (messages[index + 1]?.role === "tool" || images.length === 0) return [result];
    const parts: Part[] = [{ type: "text", text: "The images that the tools returned:" }, ...images];
    images = [];
    return [result, { role: "user", parts }];
  });
}
