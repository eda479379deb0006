import { ESC, join, NO_BYTES, toBytes, toText } from "./bytes.ts";

const BEL = 0x07;
const LONGEST_MESSAGE = 4096;
const TAIL_BYTES = 4000;

/**
 * Takes two things out of ssh's output, wherever the chunks are cut: the messages of our scripts on the server,
 * `ESC _ NONCE text BEL`, and ssh's complaints about requests of ours.
 */
export class OutputFilter {
  readonly #mark: Uint8Array;
  readonly #complaints = new Map<number, RegExp>();
  #held = NO_BYTES;
  /** Kept only until the first message, which shows that the start-up ran. */
  #tail: Uint8Array | undefined = NO_BYTES;

  constructor(nonce: string, private readonly onMessage: (text: string) => void) {
    this.#mark = toBytes(`\x1b_${nonce}`);
  }

  /** What to show. Only what may be the start of a message is held back. */
  push(chunk: Uint8Array): Uint8Array {
    const shown = this.#dropComplaints(this.#cutMessages(join([this.#held, chunk])));
    this.#tail &&= join([this.#tail, shown.subarray(-TAIL_BYTES)]).slice(-TAIL_BYTES);
    return shown;
  }

  get isHolding(): boolean {
    return this.#held.length > 0;
  }

  /** Gives up on what was held back, which is to be shown after all. */
  flush(): Uint8Array {
    const held = this.#held;
    this.#held = NO_BYTES;
    return held;
  }

  get hasHeard(): boolean {
    return this.#tail === undefined;
  }

  /** The end of what was shown, if no message has come. */
  get tail(): string {
    return new TextDecoder().decode(this.#tail);
  }

  /** Drops the next line that matches. Without a pattern, forgets that complaint. */
  expect(id: number, pattern?: RegExp): void {
    pattern ? this.#complaints.set(id, pattern) : this.#complaints.delete(id);
  }

  #cutMessages(bytes: Uint8Array): Uint8Array {
    const shown: Uint8Array[] = [];
    let start = 0;
    this.#held = NO_BYTES;
    for (let at = bytes.indexOf(ESC); at >= 0; at = bytes.indexOf(ESC, at + 1)) {
      if (!this.#mayBeMark(bytes, at)) continue;
      const length = bytes.subarray(at, at + LONGEST_MESSAGE).indexOf(BEL);
      if (length < 0 && bytes.length - at >= LONGEST_MESSAGE) continue;
      shown.push(bytes.subarray(start, at));
      if (length < 0) {
        this.#held = bytes.slice(at);
        return join(shown);
      }
      this.#tail = undefined;
      this.onMessage(new TextDecoder().decode(bytes.subarray(at + this.#mark.length, at + length)));
      at += length;
      start = at + 1;
    }
    return join([...shown, bytes.subarray(start)]);
  }

  #mayBeMark(bytes: Uint8Array, at: number): boolean {
    const known = Math.min(this.#mark.length, bytes.length - at);
    for (let index = 1; index < known; index++) if (bytes[at + index] !== this.#mark[index]) return false;
    return true;
  }

  #dropComplaints(bytes: Uint8Array): Uint8Array {
    if (this.#complaints.size === 0) return bytes;
    let text = toText(bytes);
    for (const [id, pattern] of this.#complaints) {
      if (pattern.test(text)) this.#complaints.delete(id);
      text = text.replace(pattern, "");
    }
    return text.length === bytes.length ? bytes : toBytes(text);
  }
}
