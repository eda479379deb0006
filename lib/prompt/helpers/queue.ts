import { Buffer } from "node:buffer";
import { Failure } from "../../base/failure.ts";
import type { Host } from "../../host/host.ts";
import type { Intake } from "./intake.ts";

export interface CommandResult {
  readonly status: number;
  /** Both stdout and stderr. */
  readonly output: Uint8Array;
}

export interface Command<T = unknown> {
  readonly host: Host;
  readonly script: string;
  /** Whether the commands after it run even if it fails. */
  readonly mayFail: boolean;
  /** Makes the helper's value, or throws. */
  finish(result: CommandResult): T | Promise<T>;
}

type QueuedCommand = Command & { readonly done: PromiseWithResolvers<unknown> };

/**
 * Keeps one template's effects in the order of its file, since a command may write what the next one reads. Commands
 * that follow each other travel as one script, so they cost one round trip together and sudo asks once.
 */
export class Queue {
  #entries: QueuedCommand[] = [];
  #flushed = Promise.withResolvers<void>();
  #last: Promise<unknown> = Promise.resolve();

  /** `guard` is wrapped round each script. */
  constructor(
    private readonly intake: Intake,
    private readonly signal: AbortSignal,
    private readonly guard: (work: () => Promise<void>) => Promise<void>,
  ) {}

  command<T>(command: Command<T>): Promise<T> {
    if (this.#entries[0] && this.#entries[0].host !== command.host) this.flush();
    const done = Promise.withResolvers<unknown>();
    this.#entries.push({ ...command, done });
    return done.promise as Promise<T>;
  }

  /** Runs after all that came before, and before all that comes after. */
  inOrder<T>(work: () => Promise<T>): Promise<T> {
    this.flush();
    return this.#setLast(this.#last.then(work));
  }

  /** Work that is already under way, and that all that comes after must wait for. */
  alongside<T>(work: Promise<T>): Promise<T> {
    this.flush();
    this.#setLast(Promise.all([this.#last, work]));
    return work;
  }

  /** Runs once the commands around it have succeeded, and holds nothing up. */
  afterCommands<T>(work: () => Promise<T>): Promise<T> {
    return this.#flushed.promise.then(() => this.#last).then(work);
  }

  flush(): void {
    const entries = this.#entries.splice(0);
    if (entries.length) {
      this.#setLast(this.#last.then(() => this.guard(() => this.#run(entries))))
        .catch((error) => entries.forEach(({ done }) => done.reject(error)));
    }
    this.#flushed.resolve();
    this.#flushed = Promise.withResolvers();
  }

  #setLast<T>(work: Promise<T>): Promise<T> {
    // The helper that waits for this work reports its failure.
    work.catch(() => {});
    return this.#last = work;
  }

  async #run(entries: readonly QueuedCommand[]): Promise<void> {
    const { unavailable } = entries[0]!.host;
    if (unavailable) {
      const output = Buffer.from(`${unavailable}\n`);
      for (const { done, finish } of entries) done.resolve(finish({ status: 127, output }));
      return;
    }
    const boundary = crypto.randomUUID();
    const frame = boundary.length + 3;
    const script = entries.map(({ script, mayFail }) =>
      `(${script}\n) 2>&1; _ps_status=$?; printf '%s%03d' ${boundary} $_ps_status` +
      (mayFail ? "" : "; [ $_ps_status = 0 ] || exit 0")
    ).join("\n");

    const chunks: Buffer[] = [];
    let free = frame * entries.length;
    const onData = (chunk: Uint8Array) => {
      this.intake.spend(Math.max(0, chunk.length - free));
      free = Math.max(0, free - chunk.length);
      chunks.push(Buffer.from(chunk));
    };
    const { host } = entries[0]!;
    this.signal.throwIfAborted();
    const exit = await host.run(script, { limit: this.intake.room + free, onData, signal: this.signal })
      .catch(this.intake.rethrow);

    let rest = Buffer.concat(chunks);
    for (const { done, finish } of entries) {
      const end = rest.indexOf(boundary);
      const status = end < 0 ? "" : rest.toString("latin1", end + boundary.length, end + frame);
      if (!/^\d{3}$/.test(status)) {
        throw new Failure(
          `a command on ${host.name} was cut off: ${exit.errors.trim() || `exit status ${exit.status}`}`,
        );
      }
      done.resolve(finish({ status: Number(status), output: rest.subarray(0, end) }));
      rest = rest.subarray(end + frame);
    }
  }
}
