import { Buffer } from "node:buffer";
import type { Content, Part } from "./types.ts";

const TOKENS_PER_IMAGE = 1500;

/** A message, before or after masking. */
type Measured = ({ content: Content } | { parts: readonly Part[] }) & { toolCalls?: readonly { arguments: unknown }[] };

export function partsOf(content: Content): readonly Part[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

/** The bytes that leave, and a guess at their tokens. An image takes few tokens whatever its size. */
export function sizeOf(messages: readonly Measured[]): { bytes: number; tokens: number } {
  let [textBytes, imageBytes, images] = [0, 0, 0];
  for (const message of messages) {
    for (const part of "parts" in message ? message.parts : partsOf(message.content)) {
      if (part.type === "text") textBytes += Buffer.byteLength(part.text);
      else [imageBytes, images] = [imageBytes + part.url.length, images + 1];
    }
    for (const { arguments: values } of message.toolCalls ?? []) {
      textBytes += Buffer.byteLength(typeof values === "string" ? values : JSON.stringify(values));
    }
  }
  return { bytes: textBytes + imageBytes, tokens: Math.ceil(textBytes / 4) + images * TOKENS_PER_IMAGE };
}
