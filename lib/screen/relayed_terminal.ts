// A pseudo-terminal for one program, joined to the user's terminal by the relay's thread.
import { swallow } from "../base/debug.ts";
import { openPipe, writeWhole } from "../terminal/libc.ts";
import { Pty, Termios, type WindowSize, windowSize } from "../terminal/pty.ts";
import { isSessionMode, STDIN } from "./relay/line_settings.ts";
import type { Recording } from "./relay/recorder.ts";
import type { RelayEvent, RelayOrder, RelaySetup } from "./relay/relay.ts";

export type RelayOptions = Pick<RelaySetup, "terminal" | "keyboard" | "nonce" | "key" | "welcome"> & {
  readonly record: boolean;
};

type Answered = "read" | "settle" | "finish";

export class RelayedTerminal {
  readonly pty: Pty = new Pty();
  /** Rejects if the relay fails, and never resolves. */
  readonly failed: Promise<never>;
  readonly #fail: (error: unknown) => void;
  readonly #bell = openPipe();
  readonly #waiting: ((event: RelayEvent) => void)[] = [];
  readonly #thread = Promise.withResolvers<Worker>();
  #size: WindowSize;
  #onResize = (): void => {};

  /** Throws where no pseudo-terminal can be had. */
  constructor(private readonly options: RelayOptions, private readonly onEvent: (event: RelayEvent) => void) {
    ({ promise: this.failed, reject: this.#fail } = Promise.withResolvers<never>());
    this.failed.catch(swallow);
    const termios = Termios.of(options.keyboard === "never" ? options.terminal : STDIN);
    // With no keyboard to follow, the user's terminal does all the processing of output.
    if (options.keyboard === "never") termios.without("OPOST");
    // A terminal that is raw already must not look as if ssh had started its session.
    if (options.keyboard === "session" && isSessionMode(termios)) termios.without("IGNPAR");
    termios.apply(this.pty.slave);
    this.pty.resize(this.#size = windowSize(options.terminal));
  }

  /** The size of the user's window now. A serial line has none. */
  get size(): WindowSize {
    const size = windowSize(this.options.terminal);
    return { ...size, rows: size.rows || 24, columns: size.columns || 80 };
  }

  /** Once the program is running, so that it need not wait for the thread. `onResize` tells it of a new size. */
  start(onResize: () => void): void {
    this.#onResize = onResize;
    const { record, ...options } = this.options;
    const { master, slave } = this.pty;
    const setup = { ...options, master, slave, bell: this.#bell.reading, size: record ? this.size : undefined };
    import("./relay/thread.ts").then(({ startThread }) => {
      const thread = startThread();
      thread.onmessage = ({ data }: MessageEvent<RelayEvent>) =>
        ["read", "settle", "finish"].includes(data.kind) ? this.#waiting.shift()!(data) : this.onEvent(data);
      thread.onerror = (event) => {
        event.preventDefault();
        this.#fail(new TypeError(`the terminal's relay failed: ${event.message}`));
      };
      thread.postMessage(setup satisfies RelaySetup);
      this.#thread.resolve(thread);
    }).catch(this.#fail);
  }

  order(order: RelayOrder): void {
    this.#thread.promise.then((thread) => {
      thread.postMessage(order);
      writeWhole(this.#bell.writing, Uint8Array.of(0));
    });
  }

  /** Gives the program the window's size, or another, if it has changed. */
  resize(size: WindowSize = windowSize(this.options.terminal)): void {
    if (JSON.stringify(size) === JSON.stringify(this.#size)) return;
    if (size.rows && size.columns) this.order({ kind: "resize", size });
    this.pty.resize(this.#size = size);
    this.#onResize();
  }

  async read(): Promise<Recording> {
    return (await this.#ask("read") as { recording: Recording }).recording;
  }

  /** Resolves once the output so far is shown, and the user's terminal has the program's line settings. */
  settle(): Promise<unknown> {
    return this.#ask("settle");
  }

  /** Shows the last output and restores the terminal. Gives the end of that output, if it had no message. */
  async finish(): Promise<string> {
    try {
      return (await this.#ask("finish") as { tail: string }).tail;
    } finally {
      this.#thread.promise.then((thread) => thread.terminate());
      this.pty.close();
    }
  }

  #ask(kind: Answered): Promise<RelayEvent> {
    this.order({ kind });
    return Promise.race([this.failed, new Promise<RelayEvent>((resolve) => this.#waiting.push(resolve))]);
  }
}
