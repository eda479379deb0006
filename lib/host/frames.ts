import { Buffer } from "node:buffer";

/** Cuts a stream at marks, wherever its chunks happen to end. */
export class FrameReader {
  #held: Buffer = Buffer.alloc(0);

  /** `next` gives undefined at the end of the stream. */
  constructor(private readonly next: () => Promise<Uint8Array | undefined>) {}

  /** Passes on all that comes before the mark, as it arrives, and drops the mark. False if the stream ends first. */
  async until(mark: Uint8Array, onData: (chunk: Uint8Array) => void | Promise<void>): Promise<boolean> {
    while (true) {
      const held = this.#held;
      const at = indexOfMark(held, mark);
      const end = at >= 0 ? at : held.length - startOfMark(held, mark);
      this.#held = held.subarray(at >= 0 ? at + mark.length : end);
      if (end > 0) await onData(held.subarray(0, end));
      if (at >= 0) return true;
      if (!await this.#fill()) return false;
    }
  }

  /** Undefined at the end of the stream. */
  async byte(): Promise<number | undefined> {
    while (this.#held.length === 0) if (!await this.#fill()) return undefined;
    const byte = this.#held[0];
    this.#held = this.#held.subarray(1);
    return byte;
  }

  async #fill(): Promise<boolean> {
    const chunk = await this.next();
    if (!chunk) return false;
    const fresh = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    this.#held = this.#held.length ? Buffer.concat([this.#held, fresh]) : fresh;
    return true;
  }
}

// Five times as quick as Buffer's own search, which Deno has in JavaScript.
export function indexOfMark(data: Buffer, mark: Uint8Array): number {
  for (let at = -1; (at = Uint8Array.prototype.indexOf.call(data, mark[0]!, at + 1)) >= 0;) {
    if (data[at + mark.length - 1] === mark.at(-1) && mark.every((byte, index) => data[at + index] === byte)) return at;
  }
  return -1;
}

/** How many of the final bytes could be the start of the mark. */
export function startOfMark(data: Buffer, mark: Uint8Array): number {
  for (let length = Math.min(mark.length - 1, data.length); length > 0; length--) {
    const start = data.length - length;
    if (data[start] === mark[0] && data.subarray(start).equals(mark.subarray(0, length))) return length;
  }
  return 0;
}
