import type { AskOptions, Caller } from "../base/caller.ts";

const CLEAR = "\r\x1b[K";
const WIDTH = 78;

/** The user's terminal, shared among hosts: one answer or question at a time, above a progress line. */
export class Board {
  readonly #running = new Set<string>();
  #done = 0;
  #failed = 0;
  #turn: Promise<unknown> = Promise.resolve();
  #shown = "";

  constructor(private readonly caller: Caller, private readonly total: number) {}

  start(name: string): void {
    this.#running.add(name);
    this.show("", "");
  }

  finish(name: string, ok: boolean, output: string, errors: string): void {
    this.#running.delete(name);
    this.#done++;
    if (!ok) this.#failed++;
    this.show(output, errors);
  }

  /** Does not wait, so that an open question holds up no other host. A failed write aborts the caller's signal. */
  show(output: string, errors: string): void {
    this.#inTurn(() => this.#print(output, errors)).catch(() => {});
  }

  /** `about` is shown first, on stderr. */
  ask(question: string, options: AskOptions | undefined, about: string): Promise<string | undefined> {
    return this.#inTurn(async () => {
      options?.signal?.throwIfAborted();
      await this.#print("", about);
      await this.#draw("");
      return this.caller.ask(question, options);
    });
  }

  /** Waits for all output, and takes the progress line away. */
  async close(): Promise<void> {
    await this.#turn;
    await this.#draw("").catch(() => {});
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => {}).then(() => this.#draw(this.#progress())).catch(() => {});
    return result;
  }

  async #print(output: string, errors: string): Promise<void> {
    if (output || errors) await this.#draw("");
    if (output) await this.caller.print(output);
    if (errors) await this.caller.printError(errors);
  }

  #progress(): string {
    if (this.#running.size === 0) return "";
    const failed = this.#failed ? `, ${this.#failed} failed` : "";
    const line = `${this.#done}/${this.total} hosts done${failed}; waiting for ${[...this.#running].join(" ")}`;
    return line.length > WIDTH ? `${line.slice(0, WIDTH - 1)}…` : line;
  }

  async #draw(line: string): Promise<void> {
    if (line === this.#shown || !this.caller.terminal.stderr) return;
    this.#shown = line;
    await this.caller.printError(CLEAR + line);
  }
}
