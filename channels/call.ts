import { Overflow, type ReadOptions } from "../lib/base/caller.ts";
import { swallow } from "../lib/base/debug.ts";
import { Failure } from "../lib/base/failure.ts";
import { escape } from "../lib/base/sh.ts";
import type { Exit, RunOptions } from "../lib/host/host.ts";
import { type Budget, Job } from "./job.ts";
import type { ChannelMessage, Payload } from "./messages.ts";
import { INPUT_WINDOW, Outbox, PIPE_WINDOW, textLines } from "./outbox.ts";

/** What call.sh says of the place that it runs in. All of it is the server's word. */
export interface CallOrigin {
  /** Letters for its streams, which docs/maintainers/channel-protocol.md lists. */
  readonly flags: string;
  /** `tmux PANE $TMUX`, `screen WINDOW $STY`, or empty. */
  readonly pane: string;
  readonly lastStatus: number | undefined;
  /** Given only in a pane. */
  readonly columns: number | undefined;
}

export interface CallOptions {
  /** The command's name, then its arguments. */
  argv: readonly string[];
  origin: CallOrigin;
  /** The most that the server spools in one piece. */
  spool: number;
  budget: Budget;
  roundTripMs: number;
  /** Sends a line to the caller's pipe, or with a suffix to one of its jobs' pipes. */
  write(line: string, suffix?: string): void;
}

/** One process on the server that has called us. */
export class Call {
  readonly argv: readonly string[];
  readonly origin: CallOrigin;
  onInterrupt: (() => void) | undefined;
  readonly #options: CallOptions;
  readonly #outbox: Outbox;
  readonly #inputs: Outbox;
  readonly #controller = new AbortController();
  readonly #jobs = new Map<number, Job>();
  #lastJob = 0;

  constructor(options: CallOptions) {
    this.#options = options;
    this.argv = options.argv;
    this.origin = options.origin;
    this.#outbox = new Outbox(PIPE_WINDOW, options.write);
    // An input's line starts with its job's suffix.
    this.#inputs = new Outbox(INPUT_WINDOW, (line) => {
      const suffix = line.match(/^\.\d+/)?.[0] ?? "";
      options.write(line.slice(suffix.length), suffix);
    });
    if (this.origin.flags.includes("s")) this.#addJob(0, "whole", options.spool);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  print(stream: "out" | "err", text: string): Promise<void> {
    return this.#outbox.send(textLines(`!${stream}`, text));
  }

  /** Whether Ctrl-C is passed to `onInterrupt` instead of ending the caller. */
  catchInterrupts(handler: (() => void) | undefined): void {
    this.onInterrupt = handler;
    this.#outbox.post(`!catch ${handler ? 1 : 0}`);
  }

  async readStdin(options: ReadOptions & { through?: string }): Promise<void> {
    const early = this.#jobs.has(0);
    if (early && options.through) throw new Failure("the prompt changed while it started", { hint: "run it again" });
    const reading = early ? this.#follow(0, options) : this.#start(options.through ?? "", options, "stdin");
    const { status, errors } = await reading;
    if (status !== 0) throw new Failure(`cannot read stdin: ${errors.trim().replace(/^cat: (-: )?/, "")}`);
  }

  run(script: string, options: RunOptions): Promise<Exit> {
    return this.#start(script, options, options.stdin?.length ? "input" : "none");
  }

  /** Ends the call, and has the calling process run `script` in its place, on the user's terminal. */
  async become(script: string): Promise<void> {
    await this.#outbox.send([...textLines("!script", script), "!become"]);
    this.abort(new Failure("the caller has become another program"));
  }

  exit(status: number): Promise<void> {
    return this.#outbox.send([`!exit ${status}`]);
  }

  ping(): void {
    this.#outbox.ping();
  }

  abort(reason: Failure): void {
    this.#outbox.close(reason);
    this.#inputs.close(reason);
    this.#controller.abort(reason);
    for (const job of this.#jobs.values()) job.fail(reason);
  }

  receive({ verb, words }: ChannelMessage): Payload | void {
    if (verb === "ack") return this.#outbox.acknowledge();
    if (verb === "synced") return this.#inputs.acknowledge();
    if (verb === "interrupt") return this.onInterrupt?.();
    const job = this.#jobs.get(Number(words[0]));
    if (verb === "data") return job?.data();
    if (verb === "end") return job?.end(/^\d{1,3}$/.test(words[1] ?? "") ? Number(words[1]) : 255, Number(words[2]));
    if (verb === "over") return job?.fail(new Overflow(Number(words[1]) || 0));
    if (verb === "failed") return job?.failOnServer();
  }

  async #start(script: string, options: RunOptions, source: "stdin" | "input" | "none"): Promise<Exit> {
    this.signal.throwIfAborted();
    options.signal?.throwIfAborted();
    const number = ++this.#lastJob;
    const limit = Math.min(Math.max(0, Math.floor(options.limit)), Number.MAX_SAFE_INTEGER);
    const wanted = options.flow ?? "whole";
    const flow = wanted === "whole" && limit > 2 * this.#options.spool ? "bulk" : wanted;
    this.#addJob(number, flow, limit);
    // A router's sh may count in 32 bits.
    const words = [
      number,
      source,
      flow,
      Math.min(limit, 2 ** 31 - 2),
      escape(script).length,
      options.stdin?.length ?? 0,
    ];
    const start = () =>
      this.#outbox.send(function* () {
        if (options.signal?.aborted) return;
        yield* textLines("!script", script);
        yield `!run ${words.join(" ")}`;
      }());
    (source === "input" ? this.#sendInput(number, options).then(start) : start()).catch(swallow);
    return await this.#follow(number, options);
  }

  #sendInput(number: number, { stdin, signal }: RunOptions): Promise<void> {
    return this.#inputs.send(function* () {
      for (const line of textLines(`.${number}!input`, stdin!)) {
        if (signal?.aborted) return;
        yield line;
      }
    }());
  }

  #addJob(number: number, flow: "whole" | "bulk" | "live", limit: number): void {
    const { budget, write, roundTripMs } = this.#options;
    const grant = (bytes: number) => write(`!more ${bytes}`, `.${number}`);
    this.#jobs.set(number, new Job({ flow, limit, budget, grant, roundTripMs }));
  }

  async #follow(number: number, options: RunOptions): Promise<Exit> {
    const job = this.#jobs.get(number)!;
    const abort = () => job.fail(options.signal!.reason);
    options.signal?.addEventListener("abort", abort);
    try {
      return await job.read(options);
    } catch (error) {
      this.#outbox.post(`!stop ${number}`);
      throw error;
    } finally {
      options.signal?.removeEventListener("abort", abort);
      this.#jobs.delete(number);
    }
  }
}
