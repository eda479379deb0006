import { Buffer } from "node:buffer";
import { startOfMark } from "../../host/frames.ts";
import * as text from "../text.ts";

const END_BYTES = text.RESULT_BYTES;

/** A command's output with the reports of shell/tools/bash.sh taken out. Only its two ends are kept. */
export class Transcript {
  /** By name, as they arrive. */
  readonly reports = new Map<string, Buffer>();
  readonly #mark: Buffer;
  #held: Buffer = Buffer.alloc(0);
  #head: Buffer = Buffer.alloc(0);
  #tail: Buffer = Buffer.alloc(0);
  #size = 0;

  constructor(mark: string) {
    this.#mark = Buffer.from(mark);
  }

  /** Gives the part that is the command's own. What a daemon prints after the status is not. */
  push(chunk: Uint8Array): Buffer {
    const pieces: Buffer[] = [];
    let rest = Buffer.concat([this.#held, chunk]);
    while (!this.reports.has("status")) {
      const at = rest.indexOf(this.#mark);
      const start = at >= 0 ? at : rest.length - startOfMark(rest, this.#mark);
      const end = at >= 0 ? rest.indexOf(0, at) : -1;
      pieces.push(rest.subarray(0, start));
      this.#held = end < 0 ? rest.subarray(start) : Buffer.alloc(0);
      if (end < 0) break;
      const report = rest.subarray(at + this.#mark.length, end);
      const name = report.toString("latin1", 0, 20).split(" ")[0]!;
      this.reports.set(name, report.subarray(name.length + 1));
      rest = rest.subarray(end + 1);
    }
    const own = Buffer.concat(pieces);
    if (this.#head.length < END_BYTES) this.#head = Buffer.concat([this.#head, own]).subarray(0, END_BYTES);
    this.#tail = Buffer.concat([this.#tail, own.subarray(-END_BYTES)]).subarray(-END_BYTES);
    this.#size += own.length;
    return own;
  }

  toString(): string {
    const start = text.decode(this.#head);
    if (text.isBinary(start.replace(/(?<=[^\0]{2})\0(?!\0)/g, "\n"))) return `[${this.#size} bytes of binary output]\n`;
    if (this.#size <= END_BYTES) return text.withNewline(text.bothEnds(text.showNuls(start)));
    const head = text.headOf(text.showNuls(start), END_BYTES / 3);
    const tail = text.tailOf(text.showNuls(text.decode(this.#tail)), END_BYTES * 2 / 3);
    const cut = Math.max(0, this.#size - Buffer.byteLength(head + tail));
    return `${text.withNewline(head)}[${cut} of ${this.#size} bytes cut here]\n${text.withNewline(tail)}`;
  }
}
