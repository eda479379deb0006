import { Buffer } from "node:buffer";
import { swallow } from "../lib/base/debug.ts";
import { Failure } from "../lib/base/failure.ts";
import { report } from "../lib/terminal/report.ts";
import { Call, type CallOrigin } from "./call.ts";
import type { Link } from "./channel.ts";
import { Budget } from "./job.ts";
import { type ChannelMessage, type Payload, readMessages } from "./messages.ts";
import { textLines } from "./outbox.ts";

export interface SwitchboardOptions {
  boundary: string;
  /** The host's `max_input_bytes`. */
  spool: number;
  /** Serves a call and gives its exit status. */
  serve(call: Call): Promise<number>;
  /** Told the relay's process id once it takes lines. Nothing may be written before. */
  onReady?(relay: string): void;
  /** Ends the link once no call has run for this long. */
  idleMs?: number;
}

export const MAX_CALLS = 512;
/** All input that a session's calls hold at once: this much, or four inputs of the largest size. */
const MAX_MEMORY = 128 << 20;
const MAX_ARGUMENT_BYTES = 4 << 20;
const MAX_ARGUMENTS = 100_000;
/** An honest relay never leaves more unread than the windows of all calls. */
const MAX_UNSENT = 16 << 20;
const JOINED = 1000;
const PING_MS = 1000;

/** Turns one link into many calls. Nothing that the server sends can make it throw, wait or grow without bound. */
export class Switchboard {
  readonly #calls = new Map<string, Call>();
  readonly #pool: { free: number };
  /** Counted apart from the map, which a server could empty while the calls still work. */
  #running = 0;
  #pings: ReturnType<typeof setInterval> | undefined;
  #idle: ReturnType<typeof setTimeout> | undefined;
  #quitting = false;
  readonly #started = performance.now();
  /** From the line that installs the relay to its answer. */
  #roundTripMs = 0;
  #pulses = Date.now();
  #batch: string[] = [];
  #unsent = 0;

  constructor(private readonly link: Link, private readonly options: SwitchboardOptions) {
    this.#pool = { free: Math.max(MAX_MEMORY, 4 * options.spool) };
  }

  /** Resolves when the link has ended. All its calls have then been aborted. */
  async run(): Promise<void> {
    try {
      await readMessages(this.link.reader, this.options.boundary, (message) => this.#receive(message));
    } finally {
      this.#quitting = true;
      clearTimeout(this.#idle);
      this.link.close();
      for (const call of this.#calls.values()) call.abort(new Failure("the session has ended", { status: 129 }));
    }
  }

  /** Lines of one turn of the event loop leave in one write, since a second small one may wait a round trip. */
  write(line: string): void {
    if (this.#unsent > MAX_UNSENT) return this.link.close();
    if (this.#batch.length === 0) setImmediate(() => this.#flush());
    // Pieces of an answer that arrive together become one write on the server, so short lines do not interleave.
    const [last = "", prefix] = [this.#batch.at(-1), line.match(/^\S+ !out /)?.[0]];
    const joins = prefix !== undefined && last.startsWith(prefix) && last.length < JOINED;
    const added = joins ? line.slice(prefix.length) : line;
    this.#batch.push(joins ? this.#batch.pop() + added : added);
    this.#unsent += added.length + (joins ? 0 : 1);
  }

  #flush(): void {
    const data = new TextEncoder().encode(`${this.#batch.join("\n")}\n`);
    this.#batch = [];
    this.link.write(data).then(() => this.#unsent -= data.length, () => this.link.close());
  }

  #receive(message: ChannelMessage): Payload | void {
    const { id, verb, words } = message;
    if (verb === "call") return this.#answer(id, words);
    if (verb === "ready") {
      this.#roundTripMs = Math.min(performance.now() - this.#started, 3000);
      this.#awaitIdle();
      return this.options.onReady?.(words[0] ?? "");
    }
    if (verb !== "gone") return this.#calls.get(id)?.receive(message);
    this.#calls.get(id)?.abort(new Failure("interrupted", { status: 130 }));
    this.#calls.delete(id);
    this.write(`${id} !drop`);
  }

  #awaitIdle(): void {
    clearTimeout(this.#idle);
    if (this.#running || this.#quitting || this.options.idleMs === undefined) return;
    this.#idle = setTimeout(() => {
      this.#quitting = true;
      this.write("- !quit");
    }, this.options.idleMs);
  }

  /** Callers watch the pulse, and the relay reports a dead caller only when it has something to deliver. */
  #ping(): void {
    this.write(`- !pulse ${++this.#pulses}`);
    for (const call of this.#calls.values()) call.ping();
  }

  #answer(id: string, [flags = "", status = "", columns = ""]: readonly string[]): Payload | void {
    // A caller whose call crossed our `!quit` makes it again over the next link.
    if (this.#calls.has(id) || this.#quitting) return;
    this.#awaitIdle();
    if (this.#running >= MAX_CALLS) {
      return this.#refuse(
        id,
        new Failure(`this session has ${MAX_CALLS} calls running`, { hint: "run fewer at a time" }),
      );
    }
    const pieces: Uint8Array[] = [];
    let size = 0;
    return {
      push: (chunk) => void ((size += chunk.length + 100) <= MAX_ARGUMENT_BYTES && pieces.push(new Uint8Array(chunk))),
      end: (whole) => {
        const [pane = "", ...argv] = Buffer.concat(pieces).toString().split("\0", MAX_ARGUMENTS + 3).slice(0, -1);
        const origin = { flags, pane, lastStatus: smallNumber(status), columns: smallNumber(columns) || undefined };
        const budget = new Budget(this.#pool);
        if (size > MAX_ARGUMENT_BYTES || argv.length > MAX_ARGUMENTS) {
          this.#refuse(id, new Failure("the arguments are over 4 MB or 100,000 words", { hint: "pipe the text in" }));
        } else if (!whole || !argv.length) this.#refuse(id, new Failure("the call did not arrive whole"));
        else if (!budget.take(2 * size + 50 * argv.length)) this.#refuse(id, budget.exhausted());
        else this.#serve(id, argv, origin, budget);
      },
    };
  }

  #refuse(id: string, failure: Failure): void {
    for (const line of [...textLines("!err", report(failure)), "!exit 1"]) this.write(`${id} ${line}`);
  }

  async #serve(id: string, argv: readonly string[], origin: CallOrigin, budget: Budget): Promise<void> {
    const write = (line: string, suffix = "") => this.write(`${id}${suffix} ${line}`);
    const call = new Call({ argv, origin, budget, write, spool: this.options.spool, roundTripMs: this.#roundTripMs });
    this.#calls.set(id, call);
    if (this.#running++ === 0) this.#pings = setInterval(() => this.#ping(), PING_MS);
    clearTimeout(this.#idle);
    try {
      await call.exit(await this.options.serve(call).catch((error) => swallow(error) ?? 1));
    } catch (error) {
      // The caller went away first.
      swallow(error);
    } finally {
      call.abort(new Failure("the call has ended"));
      if (this.#calls.get(id) === call) this.#calls.delete(id);
      budget.releaseAll();
      if (--this.#running === 0) clearInterval(this.#pings);
      this.#awaitIdle();
    }
  }
}

function smallNumber(word: string): number | undefined {
  return /^\d{1,4}$/.test(word) ? Number(word) : undefined;
}
