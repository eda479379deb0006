import { Buffer } from "node:buffer";
import { formatBytes } from "../base/units.ts";
import { type Message, type ModelRequest, TooLarge } from "../model/types.ts";
import type { PromptContext } from "./context.ts";

const SMALLEST_DIGEST = 3000;

/** Sends the request. While the model's context is too small for it, its digests are made again at half the size. */
export async function withFittingDigests(
  job: PromptContext,
  request: ModelRequest,
  send: (job: PromptContext, request: ModelRequest) => Promise<void>,
): Promise<void> {
  const { digests } = job.intake;
  while (true) {
    try {
      return await send(job, request);
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      const before = request;
      for (const [index, digest] of digests.entries()) {
        const budget = Buffer.byteLength(digest.text) >> 1;
        if (budget < SMALLEST_DIGEST) continue;
        const smaller = digests[index] = await digest.remake(budget);
        request = { ...request, messages: request.messages.map((each) => replaceIn(each, digest.text, smaller.text)) };
        await job.tell(`too much for the model's context, so in ${formatBytes(budget)}: ${smaller.summary}`);
      }
      if (request === before) throw error;
    }
  }
}

function replaceIn(message: Message, old: string, text: string): Message {
  // A message's last line break may have been trimmed.
  const replace = (within: string) => within.replaceAll(old.trim(), () => text.trim());
  const { content } = message;
  return {
    ...message,
    content: typeof content === "string"
      ? replace(content)
      : content.map((part) => part.type === "text" ? { ...part, text: replace(part.text) } : part),
  };
}
