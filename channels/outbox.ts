import { escape } from "../lib/base/sh.ts";

/** Bytes that may wait in a caller's pipe. Even the smallest pipe holds this, so the relay never blocks on one. */
const WINDOW = 7600;
const ACK_EVERY = WINDOW / 2;
/** Escaped characters on one line. */
const LINE = 1800;

/** The downward half of one call. It keeps the caller's pipe from filling, however slowly the caller reads. */
export class Outbox {
  readonly #queue: { lines: Iterator<string>; sent: PromiseWithResolvers<void> }[] = [];
  /** For each `ack` that was asked for, how many bytes it will free. */
  readonly #asked: number[] = [];
  #unacknowledged = 0;
  #sinceAsking = 0;
  #closed: { reason: unknown } | undefined;

  constructor(private readonly write: (line: string) => void) {}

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
    this.send([line]).catch(() => {});
  }

  /** The relay reports a dead caller only when it has something to deliver. */
  ping(): void {
    if (this.#unacknowledged < WINDOW) this.#emit("!");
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
    while (this.#queue.length && this.#unacknowledged + LINE < WINDOW - 100) {
      const { done, value } = this.#queue[0]!.lines.next();
      if (done) this.#queue.shift()!.sent.resolve();
      else this.#emit(value);
    }
  }

  #emit(line: string): void {
    this.write(line);
    this.#unacknowledged += line.length + 1;
    this.#sinceAsking += line.length + 1;
    if (this.#sinceAsking < ACK_EVERY) return;
    this.write("!ack");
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
