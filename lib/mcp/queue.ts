import { basename } from "node:path/posix";

/** How long others wait for a command or a read, if they need not wait for its end. */
const GRACE_MS = 1000;

/** A call's place in a host's queue. */
export interface Ticket {
  /** Resolves when the call may start. One that is cancelled before then has done nothing. */
  wait(onlyReads: boolean, signal: AbortSignal): Promise<void>;
  /** The call is at work. From now on it may turn out to be slow. */
  start(): void;
  /** It can be called twice. */
  leave(): void;
}

interface QueuedCall {
  readonly file?: string;
  /** A write or an edit. */
  readonly writes: boolean;
  /** False until it is known. */
  reads: boolean;
  slow: boolean;
}

/**
 * Clients send a model's calls together, and a restart must not overtake the edit before it. So changes run one at a
 * time, in the order in which they came. A read follows them too, but passes a command that turns out to be slow.
 */
export class CallQueue {
  readonly #calls: QueuedCall[] = [];
  readonly #waiting = new Set<() => void>();

  enter(tool: string, path: unknown): Ticket {
    // Two spellings of a path have at least their last part in common.
    const file = typeof path === "string" ? basename(path) : undefined;
    const call: QueuedCall = { file, writes: tool === "write" || tool === "edit", reads: false, slow: false };
    let timer: ReturnType<typeof setTimeout> | undefined;
    this.#calls.push(call);
    return {
      wait: async (onlyReads, signal) => {
        call.reads = onlyReads;
        this.#wake();
        await this.#until(() => this.#mayStart(call), signal);
      },
      start: () => {
        if (call.writes) return;
        timer = setTimeout(() => {
          call.slow = true;
          this.#wake();
        }, GRACE_MS);
      },
      leave: () => {
        clearTimeout(timer);
        if (this.#calls.includes(call)) this.#calls.splice(this.#calls.indexOf(call), 1);
        this.#wake();
      },
    };
  }

  #mayStart(call: QueuedCall): boolean {
    const earlier = this.#calls.slice(0, this.#calls.indexOf(call));
    if (!call.reads) return earlier.every(({ reads, slow }) => reads && slow);
    if (earlier.some(({ writes, file }) => writes && file === call.file)) return false;
    return earlier.find(({ reads }) => !reads)?.slow ?? true;
  }

  async #until(holds: () => boolean, signal: AbortSignal): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const check = () => void ((signal.aborted || holds()) && resolve());
    this.#waiting.add(check);
    signal.addEventListener("abort", check);
    check();
    await promise;
    this.#waiting.delete(check);
    signal.removeEventListener("abort", check);
    signal.throwIfAborted();
  }

  #wake(): void {
    for (const check of this.#waiting) check();
  }
}
