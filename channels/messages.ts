// The upward half of the protocol: lines, some of which announce a payload that ends at a boundary.
import type { FrameReader } from "../lib/host/frames.ts";

export interface ChannelMessage {
  readonly id: string;
  readonly verb: string;
  readonly words: readonly string[];
}

/** Takes a message's payload as it arrives. `whole` is false if it was not of the length that its sender gave. */
export interface Payload {
  push(chunk: Uint8Array): void;
  end(whole: boolean): void;
}

const LINE_LIMIT = 512;
const NEWLINE = Uint8Array.of(0x0a);
const MESSAGE = /^(?:\+(\d+) (\d+) )?(\d{1,10}x{0,9}s?) ([a-z]+)((?: [\w-]*)*)$/;

/** One line, of which only the start is kept if it is long. Undefined at the end of the stream. */
export async function readLine(reader: FrameReader): Promise<string | undefined> {
  let line = "";
  const found = await reader.until(NEWLINE, (chunk) => {
    line += String.fromCharCode(...chunk.subarray(0, LINE_LIMIT - line.length));
  });
  return found ? line : undefined;
}

/** Hands each message to `receive` until the stream ends. Whatever is not a message is skipped. */
export async function readMessages(
  reader: FrameReader,
  boundary: string,
  receive: (message: ChannelMessage) => Payload | void,
): Promise<void> {
  for (let line; (line = await readLine(reader)) !== undefined;) {
    const [, serial, size, id, verb, rest] = line.match(MESSAGE) ?? [];
    if (!id) continue;
    const payload = receive({ id, verb: verb!, words: rest!.split(" ").filter(Boolean) });
    let received = 0;
    const ended = !serial || await reader.until(new TextEncoder().encode(`${boundary}${serial}:\n`), (chunk) => {
      received += chunk.length;
      payload?.push(chunk);
    });
    payload?.end(ended && received === Number(size ?? 0));
  }
}
