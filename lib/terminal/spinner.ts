import { swallow } from "../base/debug.ts";
import type { Caller } from "../base/caller.ts";

const FRAMES = "|/-\\";
const FRAME_MS = 125;

/** Turns on stderr while something is awaited. A quick wait draws nothing, and nor does any wait inside a pipeline. */
export class Spinner {
  #enabled: boolean;
  #waits = 0;
  #pauses = 0;
  #frame = 0;
  #timer?: ReturnType<typeof setInterval>;
  #drawn = false;
  #writing?: Promise<void>;

  constructor(private readonly caller: Pick<Caller, "terminal" | "printError">) {
    // With stdout in a pipe, a pager may own the screen.
    this.#enabled = caller.terminal.stderr && caller.terminal.stdout;
  }

  async during<T>(work: Promise<T>): Promise<T> {
    this.#waits++;
    this.#update();
    try {
      return await work;
    } finally {
      this.#waits--;
      await this.#update();
    }
  }

  /** For work that uses the terminal itself. */
  async paused<T>(work: () => Promise<T>): Promise<T> {
    this.#pauses++;
    try {
      await this.#update();
      return await work();
    } finally {
      this.#pauses--;
      this.#update();
    }
  }

  /** For good. The line is clear once this resolves. */
  async stop(): Promise<void> {
    this.#enabled = false;
    await this.#update();
  }

  #update(): Promise<void> | undefined {
    if (this.#enabled && this.#waits > 0 && this.#pauses === 0) {
      this.#timer ??= setInterval(() => this.#draw(), FRAME_MS);
      return;
    }
    clearInterval(this.#timer);
    this.#timer = undefined;
    if (this.#drawn) this.#write(" \b");
    this.#drawn = false;
    return this.#writing;
  }

  // Only a character and a backspace, which leave the line as it was and need no capable terminal.
  #draw(): void {
    if (this.#writing) return;
    this.#drawn = true;
    this.#write(`${FRAMES[this.#frame++ % FRAMES.length]}\b`);
  }

  #write(text: string): void {
    const writing = this.caller.printError(text).catch(swallow).then(() => {
      if (this.#writing === writing) this.#writing = undefined;
    });
    this.#writing = writing;
  }
}
