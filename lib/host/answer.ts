// One answer of shell/worker.sh, taken out of a stream that may hold another's on either side of it.
import { Buffer } from "node:buffer";
import { Failure } from "../base/failure.ts";
import { indexOfMark, startOfMark } from "./frames.ts";
import { ERROR_BYTES, type Exit } from "./host.ts";

/** A program on the server dropped or added bytes on their way. */
export class LengthMismatch extends Failure {}

export interface AnswerHandlers {
  onOutput(chunk: Uint8Array): Promise<void>;
  /** The script is slow, and its output passes through this process last. */
  onGate(pid: number): void;
  /** Bytes that are not this answer's. */
  onOther(chunk: Buffer): Promise<void>;
}

/** The letter after each mark, which says what follows. */
const FIELD = { output: "o", errors: "e", status: "s", sent: "n", received: "r", gate: "p", other: "x" };
const END = ".";
const STOPPED = "!";

export class WorkerAnswer {
  /** Set once a request to stop has left: the answer then lasts until that is acknowledged. */
  stopping = false;
  #over = false;
  #field = FIELD.other;
  #held: Buffer = Buffer.alloc(0);
  #outputBytes = 0;
  readonly #kept = new Map<string, Buffer>();

  constructor(private readonly mark: Buffer, private readonly handlers: AnswerHandlers) {}

  get over(): boolean {
    return this.#over;
  }

  async push(chunk: Buffer): Promise<void> {
    let rest = this.#held.length ? Buffer.concat([this.#held, chunk]) : chunk;
    while (!this.#over) {
      const at = indexOfMark(rest, this.mark);
      const end = at >= 0 ? at : rest.length - startOfMark(rest, this.mark);
      if (end > 0) await this.#take(rest.subarray(0, end));
      const letter = at >= 0 ? rest[at + this.mark.length] : undefined;
      if (letter === undefined) return void (this.#held = rest.subarray(end));
      rest = rest.subarray(at + this.mark.length + 1);
      this.#enter(String.fromCharCode(letter));
    }
    if (rest.length > 0) await this.handlers.onOther(rest);
  }

  /** Throws unless all that was sent has arrived, in both directions. A server without `tee` cannot count. */
  exit(inputBytes: number): Exit {
    for (
      const [field, here, what] of [[FIELD.sent, this.#outputBytes, "output"], [
        FIELD.received,
        inputBytes,
        "input",
      ]] as const
    ) {
      const there = this.#number(field) ?? here;
      if (there === here) continue;
      throw new LengthMismatch(`a program on the server damaged the ${what}: ${there} bytes there, and ${here} here`, {
        hint: "its dd, head or cat is at fault; what the call did is unknown",
      });
    }
    const status = this.#number(FIELD.status);
    if (status === undefined) {
      throw new Failure("the shell that ran the call on the server was killed, or could not start");
    }
    return { status, errors: this.#kept.get(FIELD.errors)?.toString().trimEnd() ?? "" };
  }

  async #take(data: Buffer): Promise<void> {
    if (this.#field === FIELD.other) return await this.handlers.onOther(data);
    if (this.#field === FIELD.output) {
      this.#outputBytes += data.length;
      return await this.handlers.onOutput(data);
    }
    const kept = this.#kept.get(this.#field) ?? Buffer.alloc(0);
    this.#kept.set(this.#field, Buffer.concat([kept, data.subarray(0, ERROR_BYTES - kept.length)]));
  }

  #enter(letter: string): void {
    const gate = this.#field === FIELD.gate ? this.#number(FIELD.gate) : undefined;
    this.#over = letter === STOPPED || (letter === END && !this.stopping);
    this.#field = letter === END ? FIELD.other : letter;
    if (gate && !this.#over) this.handlers.onGate(gate);
  }

  #number(field: string): number | undefined {
    const digits = this.#kept.get(field)?.toString().trim();
    return digits && /^\d+$/.test(digits) ? Number(digits) : undefined;
  }
}
