import { swallow } from "../lib/base/debug.ts";
import { escape } from "../lib/base/sh.ts";

/** How many bytes may be unacknowledged, and the line that asks for an acknowledgement. */
export interface SendWindow {
  readonly bytes: number;
  readonly request: string;
}

/** For a caller's pipe. Even the smallest pipe holds this, so the relay never blocks on one. */
export const PIPE_WINDOW: SendWindow = { bytes: 7600, request: "!ack" };
/** For a job's input, which the relay writes to a file. A keystroke may have to wait behind this much. */
export const INPUT_WINDOW: SendWindow = { bytes: 240_000, request: "!sync" };
/** Escaped characters on one line. */
const LINE = 1800;

/** Lines on their way down to one call, held back however slowly the other end reads. */
export class Outbox {
  readonly #queue: { lines: Iterator<string>; sent: PromiseWithResolvers<void> }[] = [];
  /** For each `ack` that was asked for, how many bytes it will free. */
  readonly #asked: number[] = [];
  #unacknowledged = 0;
  #sinceAsking = 0;
  #closed: { reason: unknown } | undefined;

  constructor(private readonly window: SendWindow, private readonly write: (line: string) => void) {}

  /** Sends the lines in order, with no others between them. Resolves when the last has left. */
  send(lines: Iterable<string>): Promise<void> {
    if (this.#closed) return Promise.reject(this.#closed.reason);
    const sent = Promise.withResolvers<void>();
    this.#queue.push({ lines: lines[Symbol.iterator](), sent });
    this.#flush();
    return sent.promise;
  }

  /** For a line that matters only while the caller is there. */
  post(line: string): void {
    this.send([line]).catch(swallow);
  }

  /** The relay reports a dead caller only when it has something to deliver. */
  ping(): void {
    if (this.#unacknowledged < this.window.bytes) this.#emit("!");
  }

  acknowledge(): void {
    this.#unacknowledged -= this.#asked.shift() ?? 0;
    this.#flush();
  }

  close(reason: unknown): void {
    this.#closed ??= { reason };
    for (const { sent } of this.#queue.splice(0)) sent.reject(reason);
  }

  #flush(): void {
    while (this.#queue.length && this.#unacknowledged + LINE < this.window.bytes - 100) {
      const { done, value } = this.#queue[0]!.lines.next();
      if (done) this.#queue.shift()!.sent.resolve();
      else this.#emit(value);
    }
  }

  #emit(line: string): void {
    this.write(line);
    this.#unacknowledged += line.length + 1;
    this.#sinceAsking += line.length + 1;
    if (this.#sinceAsking < this.window.bytes / 2) return;
    this.write(this.window.request);
    this.#asked.push(this.#sinceAsking);
    this.#sinceAsking = 0;
  }
}

/** `data` as lines that start with `prefix`, none of which cuts an escape. */
export function* textLines(prefix: string, data: string | Uint8Array): Generator<string> {
  const bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
  for (let at = 0; at < bytes.length;) {
    let size = LINE;
    let text = escape(bytes.subarray(at, at + size));
    while (text.length > LINE) {
      size = Math.floor(size * LINE / text.length * 0.95);
      text = escape(bytes.subarray(at, at + size));
    }
    at += size;
    yield `${prefix} ${text}`;
  }
}
