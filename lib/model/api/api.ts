// What the gateway and the providers' APIs exchange. All text here is masked.
import type { ModelTarget } from "../choose/target.ts";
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

export interface Exchange {
  target: ModelTarget;
  key: string | undefined;
  /** At most one system message, which comes first, unless the prompt put more further on. */
  messages: readonly WireMessage[];
  tools: readonly Tool[];
  json: ModelRequest["json"];
  signal: AbortSignal;
  onText(text: string): Promise<void>;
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

export function textOf({ parts }: Pick<WireMessage, "parts">): string {
  return parts.map((part) => part.type === "text" ? part.text : "").join("");
}

export function imagesOf({ parts }: Pick<WireMessage, "parts">): string[] {
  return parts.flatMap((part) => part.type === "image" ? [part.url] : []);
}

export function newCallId(): string {
  return `call_${crypto.randomUUID().slice(0, 8)}`;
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
