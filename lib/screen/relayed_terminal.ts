// A pseudo-terminal for one program, joined to the user's terminal by the relay's thread.
import job from "../../shell/job.sh" with { type: "text" };
import { swallow } from "../base/debug.ts";
import { pack } from "../base/pack.ts";
import { MACOS, openPipe, setBlocking, writeWhole } from "../terminal/libc.ts";
import { asStdio, Pty, Termios, type WindowSize, windowSize } from "../terminal/pty.ts";
import { isSessionMode, STDIN } from "./relay/keyboard.ts";
import type { Recording } from "./relay/recorder.ts";
import type { RelayEvent, RelayOrder, RelaySetup } from "./relay/relay.ts";

export type RelayOptions = Pick<RelaySetup, "terminal" | "keyboard" | "nonce" | "key" | "welcome"> & {
  readonly record: boolean;
};

/** macOS's sh is bash 3.2, whose job control is not to be relied on in a script. */
const JOB_SHELL = MACOS ? "/bin/dash" : "/bin/sh";
const ANSWERED = ["read", "settle", "release", "finish"] as const;

export class RelayedTerminal {
  /** Rejects if the relay fails, and never resolves. */
  readonly failed: Promise<never>;
  readonly #fail: (error: unknown) => void;
  readonly #pty = new Pty();
  readonly #termios: Termios;
  readonly #bell = openPipe();
  /** For a session's stdout where ours is redirected, through `tee` for example. It is part of the screen all the same. */
  readonly #redirected: ReturnType<typeof openPipe> | undefined;
  readonly #waiting: ((event: RelayEvent) => void)[] = [];
  readonly #thread = Promise.withResolvers<Worker>();
  #size: WindowSize;
  #isOpen = true;

  /** Throws where no pseudo-terminal can be had. */
  constructor(private readonly options: RelayOptions, private readonly onEvent: (event: RelayEvent) => void) {
    const { keyboard, terminal } = options;
    ({ promise: this.failed, reject: this.#fail } = Promise.withResolvers<never>());
    this.failed.catch(swallow);
    Deno.statSync(JOB_SHELL);
    this.#termios = Termios.of(keyboard === "never" ? terminal : STDIN);
    // With no keyboard to take, the user's terminal goes on doing all the processing of output.
    if (keyboard === "never") this.#termios.without("OPOST");
    // A terminal that is raw already must not look as if ssh had started its session.
    if (keyboard === "ssh" && isSessionMode(this.#termios)) this.#termios.without("IGNPAR");
    this.#termios.apply(this.#pty.slave);
    this.#pty.resize(this.#size = windowSize(terminal));
    this.#redirected = keyboard !== "never" && !Deno.stdout.isTerminal() ? openPipe() : undefined;
    if (this.#redirected) setBlocking(this.#redirected.reading, false);
  }

  /** The program's streams that pass through the relay. */
  get streams(): { stdout?: "inherit"; stderr?: "inherit" } {
    const redirected = this.#redirected && asStdio(this.#redirected.writing);
    return {
      stdout: Deno.stdout.isTerminal() ? this.#pty.stdio : redirected,
      stderr: Deno.stderr.isTerminal() ? this.#pty.stdio : undefined,
    };
  }

  /** For a program that keeps the controlling terminal that it has. */
  get stdin(): "inherit" {
    return this.#pty.stdio;
  }

  /** Put before a command that is started `detached`, these words make this its stdin and its controlling terminal. */
  get leader(): [string, ...string[]] {
    return [JOB_SHELL, "-c", pack(job), "promptssh", this.#pty.path];
  }

  /** The process id of that command, while it has the terminal. */
  get foreground(): number | undefined {
    return this.#isOpen ? this.#pty.foreground : undefined;
  }

  /** The size of the user's window now. A serial line has none. */
  get size(): WindowSize {
    const size = this.#isOpen ? windowSize(this.options.terminal) : this.#size;
    return { ...size, rows: size.rows || 24, columns: size.columns || 80 };
  }

  /** Once the program is running, so that it need not wait for the thread. */
  start(): void {
    const { record, ...options } = this.options;
    const setup: RelaySetup = {
      ...options,
      master: this.#pty.master,
      slave: this.#pty.slave,
      termios: this.#termios.bytes,
      redirected: this.#redirected?.reading,
      bell: this.#bell.reading,
      size: record ? this.size : undefined,
    };
    import("./relay/thread.ts").then(({ startThread }) => {
      const thread = startThread();
      thread.onmessage = ({ data }: MessageEvent<RelayEvent>) => {
        if (data.kind === "hangup") this.#close();
        else if (ANSWERED.some((kind) => kind === data.kind)) this.#waiting.shift()!(data);
        else this.onEvent(data);
      };
      thread.onerror = (event) => {
        event.preventDefault();
        this.#close();
        this.#fail(new TypeError(`the terminal's relay failed: ${event.message}`));
      };
      thread.postMessage(setup);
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
  resize(other?: WindowSize): void {
    const size = this.#isOpen ? other ?? windowSize(this.options.terminal) : this.#size;
    if (JSON.stringify(size) === JSON.stringify(this.#size)) return;
    if (size.rows && size.columns) this.order({ kind: "resize", size });
    this.#pty.resize(this.#size = size);
  }

  async read(): Promise<Recording> {
    return (await this.#ask("read") as { recording: Recording }).recording;
  }

  /** The program has stopped. Resolves once its output is shown, and the user's terminal is fit for their shell. */
  release(): Promise<unknown> {
    return this.#ask("release");
  }

  /** Resolves once all earlier events have been handled. */
  settle(): Promise<unknown> {
    return this.#ask("settle");
  }

  /** Shows the last output and restores the terminal. Gives the end of that output, if it had no message. */
  async finish(): Promise<string> {
    try {
      return (await this.#ask("finish") as { tail: string }).tail;
    } finally {
      this.#thread.promise.then((thread) => thread.terminate());
      this.#close();
    }
  }

  /** A program that is still running gets a hang-up. */
  #close(): void {
    this.#isOpen = false;
    this.#pty.close();
  }

  #ask(kind: (typeof ANSWERED)[number]): Promise<RelayEvent> {
    this.order({ kind });
    return Promise.race([this.failed, new Promise<RelayEvent>((resolve) => this.#waiting.push(resolve))]);
  }
}
