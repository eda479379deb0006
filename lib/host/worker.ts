import { Buffer } from "node:buffer";
import stopScript from "../../shell/stop.sh" with { type: "text" };
import bytesScript from "../../shell/tools/bytes.sh" with { type: "text" };
import unshadowScript from "../../shell/unshadow.sh" with { type: "text" };
import workerScript from "../../shell/worker.sh" with { type: "text" };
import bootScript from "../../shell/worker_boot.sh" with { type: "text" };
import { unlessAborted } from "../base/async.ts";
import { Overflow } from "../base/caller.ts";
import { swallow } from "../base/debug.ts";
import { invoke, pack } from "../base/pack.ts";
import { escape, quote, remoteCommand } from "../base/sh.ts";
import { LengthMismatch, WorkerAnswer } from "./answer.ts";
import { FrameReader } from "./frames.ts";
import type { Exit, RunOptions } from "./host.ts";

/** The stream to the worker ended. Whoever owns the stream knows why. */
export class WorkerGone extends Error {}

interface QueuedScript {
  readonly script: string;
  readonly options: RunOptions & { signal: AbortSignal };
  /** Aborts `options.signal`. */
  readonly failed: AbortController;
  readonly exit: PromiseWithResolvers<Exit>;
}

interface RunningScript extends QueuedScript {
  readonly answer: WorkerAnswer;
  /** The process to pause, so that another answer can pass this one. */
  gate?: number;
  stopListening(): void;
}

const STOP_EVERY_MS = 250;

/**
 * This end of shell/worker.sh. It runs one script at a time, in the order asked, except that while a live one is taking
 * its time the brief ones go past it.
 */
export class Worker {
  /** The id of the latest request, with which the next must start. */
  #token: string = crypto.randomUUID();
  readonly #encoder = new ScriptEncoder();
  #input!: WritableStreamDefaultWriter<Uint8Array>;
  readonly #queue: QueuedScript[] = [];
  #main: RunningScript | undefined;
  #overtaking: RunningScript | undefined;
  #settled: Promise<unknown> = Promise.resolve();
  #avoidsDd = false;
  #gone = false;

  /** The remote command that starts the other end, after the lines in `first`. */
  command(first: string): string {
    const work = `${first}${pack(stopScript, bytesScript, workerScript)}\n${invoke("_ps_work", this.#token)}`;
    return remoteCommand(pack(unshadowScript, bootScript), work);
  }

  /** Skips what start-up files print. False if the stream ends before the greeting. */
  async greet(input: WritableStream<Uint8Array>, output: ReadableStream<Uint8Array>): Promise<boolean> {
    const reader = output.getReader();
    const next = () => reader.read().then(({ value }) => value, swallow);
    this.#input = input.getWriter();
    if (!await new FrameReader(next).until(markOf(this.#token), () => {})) return false;
    this.#listen(next).catch(swallow);
    return true;
  }

  get gone(): boolean {
    return this.#gone;
  }

  run(script: string, options: RunOptions): Promise<Exit> {
    const failed = new AbortController();
    const signal = AbortSignal.any([failed.signal, options.signal ?? failed.signal]);
    const exit = Promise.withResolvers<Exit>();
    this.#queue.push({ script, options: { ...options, signal }, failed, exit });
    this.#settled = Promise.allSettled([this.#settled, exit.promise]).then(() => {});
    this.#advance();
    return unlessAborted(exit.promise, signal);
  }

  /** Resolves once every script has ended or been stopped. */
  async idle(): Promise<void> {
    await this.#settled;
  }

  async close(): Promise<void> {
    await this.#input.close().catch(swallow);
  }

  async #listen(next: () => Promise<Uint8Array | undefined>): Promise<void> {
    try {
      for (let chunk; (chunk = await next());) {
        await (this.#overtaking ?? this.#main)?.answer.push(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
        this.#advance();
      }
    } finally {
      this.#gone = true;
      this.#advance();
    }
  }

  /** Settles what has ended, and starts what may start. */
  #advance(): void {
    if (this.#main && this.#finish(this.#main)) this.#main = undefined;
    if (this.#overtaking) {
      if (!this.#finish(this.#overtaking)) return;
      this.#overtaking = undefined;
      this.#send("resume");
    }
    for (const queued of this.#queue.splice(0)) {
      const { signal, flow, brief = flow !== "live" } = queued.options;
      const gate = this.#main?.answer.stopping ? undefined : this.#main?.gate;
      if (signal.aborted || this.#gone) queued.exit.reject(signal.reason ?? new WorkerGone());
      else if (!this.#main) this.#main = this.#start(queued);
      else if (gate && brief && !this.#overtaking) {
        this.#send(`pause ${gate}`);
        this.#overtaking = this.#start(queued);
      } else this.#queue.push(queued);
    }
  }

  #start(queued: QueuedScript): RunningScript {
    const { stdin = new Uint8Array(), flow = "whole", signal } = queued.options;
    const id = crypto.randomUUID();
    const way = flow === "whole" && this.#avoidsDd ? "bulk" : flow;
    this.#send(`run ${id} ${stdin.length} ${way} ${this.#encoder.encode(queued.script)}`, stdin);
    this.#token = id;

    // BusyBox's head reads past the end of stdin and may swallow the request to stop, so that is repeated.
    let repeat: ReturnType<typeof setInterval> | undefined;
    const askToStop = () => this.#send(this.#overtaking && this.#overtaking !== running ? "stop-paused" : "stop");
    const stop = () => {
      running.answer.stopping = true;
      askToStop();
      repeat = setInterval(askToStop, STOP_EVERY_MS);
    };
    signal.addEventListener("abort", stop);
    const running: RunningScript = {
      ...queued,
      answer: new WorkerAnswer(markOf(id), {
        onOutput: deliverer(queued),
        onGate: (pid) => void (running.gate = pid),
        onOther: async (chunk) => void (running === this.#overtaking && await this.#main?.answer.push(chunk)),
      }),
      stopListening() {
        signal.removeEventListener("abort", stop);
        clearInterval(repeat);
      },
    };
    return running;
  }

  /** Settles the script if it has ended, and says whether it has. */
  #finish({ answer, exit, options: { stdin, signal }, stopListening }: RunningScript): boolean {
    if (!answer.over && !this.#gone) return false;
    stopListening();
    try {
      signal.throwIfAborted();
      if (!answer.over) throw new WorkerGone();
      exit.resolve(answer.exit(stdin?.length ?? 0));
    } catch (error) {
      this.#avoidsDd ||= error instanceof LengthMismatch;
      exit.reject(error);
    }
    return true;
  }

  /** A request starts on a line of its own, whatever was left of the last input. A failed write shows as the stream's end. */
  #send(request: string, stdin: Uint8Array = new Uint8Array()): void {
    this.#input.write(Buffer.concat([Buffer.from(`\n${this.#token} ${request}\n`), stdin])).catch(swallow);
  }
}

/** Hands a script's output to its reader, until the limit or the reader stops it. */
function deliverer({ options: { onData, limit, signal }, failed }: QueuedScript): (chunk: Uint8Array) => Promise<void> {
  let size = 0;
  return async (chunk) => {
    if (signal.aborted) return;
    size += chunk.length;
    if (size > limit) return failed.abort(new Overflow(limit));
    try {
      await unlessAborted(Promise.resolve(onData(chunk)), signal);
    } catch (error) {
      failed.abort(error);
    }
  };
}

function markOf(id: string): Buffer {
  return Buffer.from(`\x1e${id}`);
}

const [SCRIPT, NEWLINE] = [invoke("_ps_script"), invoke("_ps_newline")];
const MOST_KEPT = 32;
const END_OF_FUNCTION = "\n}\n";
// deno-lint-ignore no-control-regex
const PLAIN = /^[\n\x1e -~]*$/;

/**
 * Turns each script for one worker into a line of sh that sets `_ps_script`. A shell reads a line byte by byte, which
 * for a tool's functions takes longer than starting a program, so they are sent once and kept in a variable.
 */
export class ScriptEncoder {
  readonly #kept = new Map<string, string>();

  encode(script: string): string {
    const end = script.lastIndexOf(END_OF_FUNCTION);
    if (end < 0) return `${SCRIPT}=${word(script)}`;
    const functions = script.slice(0, end + "\n}".length);
    const known = this.#kept.get(functions);
    // The variable that has gone unused longest is given to the newcomer.
    const [[oldest, spare] = []] = this.#kept.size === MOST_KEPT ? this.#kept : [];
    const name = known ?? spare ?? `_ps_kept${this.#kept.size}`;
    this.#kept.delete(known ? functions : oldest ?? "");
    this.#kept.set(functions, name);
    const keep = known ? "" : `${name}=${word(functions)}; `;
    return `${keep}${SCRIPT}=$${name}$${NEWLINE}${word(script.slice(functions.length + 1))}`;
  }
}

/** Plain text needs no process to decode it. */
function word(text: string): string {
  return PLAIN.test(text) ? quote(text).replaceAll("\n", () => `'$${NEWLINE}'`) : `$(printf %b '${escape(text)}')`;
}
