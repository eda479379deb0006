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
 * Takes one step towards `goal` bytes, and gives the conversation itself if there is none to take. Old results go
 * first; after them the oldest messages or the latest results, whichever take more room. The `task` stays, and a call
 * never parts from its result. Messages are replaced whole and never cut, since half a secret would not be masked.
 */
export function trim(messages: readonly Message[], task: Message, goal: number): readonly Message[] {
  const size = sizeOf(messages);
  const latest = Math.max(messages.findLastIndex(({ role }) => role === "assistant"), messages.indexOf(task));
  const [old, recent] = [messages.slice(0, latest), messages.slice(latest)];
  const dropOld = () => [...drop(old, task, size - goal), ...recent];
  const blankRecent = () => [...old, ...blank(recent, LARGE_RESULT, size - goal)];
  const steps = [
    () => [...blank(old, OLD_RESULT, size - goal), ...recent],
    ...sizeOf(old) > sizeOf(recent) ? [dropOld, blankRecent] : [blankRecent, dropOld],
  ];
  return steps.values().map((step) => step()).find((shorter) => sizeOf(shorter) < size) ?? messages;
}

function blank(messages: readonly Message[], content: string, excess: number): Message[] {
  return messages.map((message) => {
    const gain = sizeOf([message]) - content.length;
    if (excess <= 0 || message.role !== "tool" || gain <= 0) return message;
    excess -= gain;
    return { ...message, content };
  });
}

function drop(messages: readonly Message[], task: Message, excess: number): Message[] {
  let cut = 0;
  for (excess += sizeOf([DROPPED]); cut < messages.length && (excess > 0 || messages[cut]!.role === "tool"); cut++) {
    if (messages[cut] !== task) excess -= sizeOf([messages[cut]!]);
  }
  return [DROPPED, ...messages.filter((message, index) => index >= cut || message === task)];
}
