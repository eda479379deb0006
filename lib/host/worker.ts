import { Buffer } from "node:buffer";
import stopScript from "../../shell/stop.sh" with { type: "text" };
import workerScript from "../../shell/worker.sh" with { type: "text" };
import bootScript from "../../shell/worker_boot.sh" with { type: "text" };
import { unlessAborted } from "../base/async.ts";
import { Overflow } from "../base/caller.ts";
import { minify } from "../base/pack.ts";
import { escape, quote, remoteCommand } from "../base/sh.ts";
import { FrameReader } from "./frames.ts";
import type { Exit, RunOptions } from "./host.ts";

/** The stream to the worker ended. Whoever owns the stream knows why. */
export class WorkerGone extends Error {}

const ERROR_BYTES = 2000;
const STOP_EVERY_MS = 250;
const STOP = Buffer.from("\n");

/** This end of shell/worker.sh. It runs one script at a time, in the order asked. */
export class Worker {
  readonly #id = crypto.randomUUID();
  readonly #encoder = new ScriptEncoder();
  #input!: WritableStreamDefaultWriter<Uint8Array>;
  #output!: FrameReader;
  #queue: Promise<unknown> = Promise.resolve();
  #gone = false;

  /** The remote command that starts the other end, after the lines in `first`. */
  command(first: string): string {
    return remoteCommand(minify(bootScript), `${first}${minify(stopScript + workerScript)}\n_ps_work ${this.#id}`);
  }

  /** Skips what start-up files print. False if the stream ends before the greeting. */
  greet(input: WritableStream<Uint8Array>, output: ReadableStream<Uint8Array>): Promise<boolean> {
    const reader = output.getReader();
    this.#input = input.getWriter();
    this.#output = new FrameReader(() => reader.read().then(({ value }) => value, () => undefined));
    return this.#output.until(markOf(this.#id), () => {});
  }

  get gone(): boolean {
    return this.#gone;
  }

  run(script: string, options: RunOptions): Promise<Exit> {
    const failed = new AbortController();
    const signal = AbortSignal.any([failed.signal, options.signal ?? failed.signal]);
    const exit = this.#queue.then(() => this.#exchange(script, { ...options, signal }, failed));
    this.#queue = exit.catch(() => {});
    return unlessAborted(exit, signal);
  }

  /** Resolves once every script has ended or been stopped. */
  async idle(): Promise<void> {
    await this.#queue;
  }

  async close(): Promise<void> {
    await this.#input.close().catch(() => {});
  }

  async #exchange(script: string, options: RunOptions & { signal: AbortSignal }, failed: AbortController) {
    const { stdin = new Uint8Array(), flow = "whole", limit, signal } = options;
    signal.throwIfAborted();
    const id = crypto.randomUUID();
    const mark = markOf(id);
    const request = Buffer.from(`run ${id} ${stdin.length} ${flow} ${this.#encoder.encode(script)}\n`);
    const sent = this.#send(Buffer.concat([request, stdin]));

    // BusyBox's head reads past the end of stdin and may swallow the request to stop, so that is repeated.
    let repeat: ReturnType<typeof setInterval> | undefined;
    const stop = () => {
      this.#send(STOP);
      repeat = setInterval(() => this.#send(STOP), STOP_EVERY_MS);
    };
    signal.addEventListener("abort", stop);

    let size = 0;
    const deliver = async (chunk: Uint8Array) => {
      if (signal.aborted) return;
      size += chunk.length;
      if (size > limit) return failed.abort(new Overflow(limit));
      try {
        await unlessAborted(Promise.resolve(options.onData(chunk)), signal);
      } catch (error) {
        failed.abort(error);
      }
    };
    try {
      const exit = await this.#answer(mark, deliver, signal);
      await sent;
      return exit;
    } finally {
      signal.removeEventListener("abort", stop);
      clearInterval(repeat);
    }
  }

  /** An answer is five marks, each followed by a dot. A mark followed by `!` says that the script was stopped. */
  async #answer(mark: Buffer, deliver: (chunk: Uint8Array) => Promise<void>, signal: AbortSignal): Promise<Exit> {
    const texts = ["", "", "", "", ""];
    for (let part = 0; part < texts.length || signal.aborted; part++) {
      const keep = (chunk: Uint8Array) => {
        if (part < texts.length && texts[part]!.length < ERROR_BYTES) texts[part] += Buffer.from(chunk).toString();
      };
      const kind = await this.#output.until(mark, part === 1 ? deliver : keep) && await this.#output.byte();
      if (kind === "!".charCodeAt(0)) throw signal.reason;
      if (kind) continue;
      this.#gone = true;
      throw new WorkerGone();
    }
    const [, , before, status, after] = texts;
    return { status: Number(status), errors: `${before}${after}`.slice(0, ERROR_BYTES).trimEnd() };
  }

  /** A failed write shows as the end of the output. */
  #send(data: Uint8Array): Promise<void> {
    return this.#input.write(data).catch(() => {});
  }
}

function markOf(id: string): Buffer {
  return Buffer.from(`\x1e${id}`);
}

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
    const functions = script.slice(0, end + "\n}".length);
    const known = this.#kept.get(functions);
    if (end < 0 || (!known && this.#kept.size === MOST_KEPT)) return `_ps_script=${word(script)}`;
    const name = known ?? `_ps_kept${this.#kept.size}`;
    this.#kept.set(functions, name);
    const keep = known ? "" : `${name}=${word(functions)}; `;
    return `${keep}_ps_script=$${name}$_ps_nl${word(script.slice(functions.length + 1))}`;
  }
}

/** Plain text needs no process to decode it. */
function word(text: string): string {
  return PLAIN.test(text) ? quote(text).replaceAll("\n", () => "'$_ps_nl'") : `$(printf %b '${escape(text)}')`;
}
