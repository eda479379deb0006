import { sizeOf } from "../model/size.ts";
import type { Message } from "../model/types.ts";

const OLD_RESULT = "[This result was removed to keep the conversation short. Call the tool again if you need it.]";
const LARGE_RESULT = "[The call ran, but its result does not fit the model's context. Ask for a smaller part.]";
const DROPPED: Message = { role: "user", content: "[Earlier messages were removed to keep the conversation short.]" };

/** Bytes of context. An image takes few whatever its size, but a request can carry only some megabytes of them. */
export function weightOf(messages: readonly Message[]): number {
  const { bytes, tokens } = sizeOf(messages);
  return Math.max(tokens * 4, bytes / 20);
}

/**
 * Takes one step towards `goal` bytes, and gives the conversation itself if there is none to take. Old results go
 * first; after them the oldest messages or the latest results, whichever take more room. The `task` stays, and a call
 * never parts from its result. Messages are replaced whole and never cut, since half a secret would not be masked.
 */
export function trim(messages: readonly Message[], task: Message, goal: number): readonly Message[] {
  const size = weightOf(messages);
  const latest = Math.max(messages.findLastIndex(({ role }) => role === "assistant"), messages.indexOf(task));
  const [old, recent] = [messages.slice(0, latest), messages.slice(latest)];
  const dropOld = () => [...drop(old, task, size - goal), ...recent];
  const blankRecent = () => [...old, ...blank(recent, LARGE_RESULT, size - goal)];
  const steps = [
    () => [...blank(old, OLD_RESULT, size - goal), ...recent],
    ...weightOf(old) > weightOf(recent) ? [dropOld, blankRecent] : [blankRecent, dropOld],
  ];
  return steps.values().map((step) => step()).find((shorter) => weightOf(shorter) < size) ?? messages;
}

function blank(messages: readonly Message[], content: string, excess: number): Message[] {
  return messages.map((message) => {
    const gain = weightOf([message]) - weightOf([{ ...message, content }]);
    if (excess <= 0 || message.role !== "tool" || gain <= 0) return message;
    excess -= gain;
    return { ...message, content };
  });
}

function drop(messages: readonly Message[], task: Message, excess: number): Message[] {
  let cut = 0;
  for (excess += weightOf([DROPPED]); cut < messages.length && (excess > 0 || messages[cut]!.role === "tool"); cut++) {
    if (messages[cut] !== task) excess -= weightOf([messages[cut]!]);
  }
  return [DROPPED, ...messages.filter((message, index) => index >= cut || message === task)];
}
