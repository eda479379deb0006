import { Buffer } from "node:buffer";
import type { Message } from "../model/types.ts";

const OLD_RESULT = "[This result was removed to keep the conversation short. Call the tool again if you need it.]";
const LARGE_RESULT = "[The call ran, but its result does not fit the model's context. Ask for a smaller part.]";
const DROPPED: Message = { role: "user", content: "[Earlier messages were removed to keep the conversation short.]" };

/** An image takes little of a model's context whatever its size, but a request can carry only some megabytes of them. */
function imageCost(url: string): number {
  return Math.max(6000, url.length / 20);
}

export function sizeOf(messages: readonly Message[]): number {
  let size = 0;
  for (const message of messages) {
    const { content } = message;
    if (typeof content === "string") size += Buffer.byteLength(content);
    else for (const part of content) size += part.type === "text" ? Buffer.byteLength(part.text) : imageCost(part.url);
    if (message.role === "assistant") size += Buffer.byteLength(JSON.stringify(message.toolCalls ?? []));
  }
  return size;
}

/**
 * Shortens a conversation towards `budget` bytes. Old results go first, then the oldest steps, then the latest
 * results. The `task` stays, and a call never parts from its result. Messages are replaced whole and never cut, since
 * half a secret would not be masked.
 */
export function trim(conversation: readonly Message[], task: Message, budget: number): Message[] {
  const messages = [...conversation];
  let size = sizeOf(messages);
  const latest = Math.max(messages.findLastIndex(({ role }) => role === "assistant"), messages.indexOf(task));

  function blank(from: number, to: number, content: string): void {
    for (let index = from; index < to && size > budget; index++) {
      const message = messages[index]!;
      if (message.role !== "tool" || sizeOf([message]) <= OLD_RESULT.length) continue;
      size -= sizeOf([message]) - content.length;
      messages[index] = { ...message, content };
    }
  }

  blank(0, latest, OLD_RESULT);
  let cut = 0;
  for (; cut < latest && (size > budget || messages[cut]!.role === "tool"); cut++) {
    if (messages[cut] !== task) size -= sizeOf([messages[cut]!]);
  }
  blank(latest, messages.length, LARGE_RESULT);
  const dropped = messages.splice(0, cut);
  const kept = dropped.includes(task) ? [task] : [];
  return [...dropped.length > kept.length ? [DROPPED] : [], ...kept, ...messages];
}
