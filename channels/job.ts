import { Overflow, type ReadOptions } from "../lib/base/caller.ts";
import { Failure } from "../lib/base/failure.ts";
import type { Exit } from "../lib/host/host.ts";
import type { Payload } from "./messages.ts";

const ERRORS_LIMIT = 2000;
/** The server sends this many chunks of up to FIRST_CHUNK bytes unasked, and then one for each grant. */
const CHUNKS_IN_FLIGHT = 3;
export const FIRST_CHUNK = 40_000;
const [SMALLEST_CHUNK, LARGEST_CHUNK] = [16_000, 4 << 20];
/** The shell's output shares the connection, and waits behind an upload. Chunks are sized to queue for about this long. */
const QUEUE_MS = 600;

export interface JobOptions {
  flow: NonNullable<ReadOptions["flow"]>;
  limit: number;
  budget: Budget;
  roundTripMs: number;
  /** Lets the server send another chunk, of up to this size. */
  grant(bytes: number): void;
}

/** What comes up from one job on the server, held until its reader takes it. The link never waits for that reader. */
export class Job {
  /** A number stands for the end of a chunk, and is the size to grant in its place. */
  readonly #pieces: (Uint8Array | number)[] = [];
  readonly #grants = Array.from({ length: CHUNKS_IN_FLIGHT }, () => ({ bytes: FIRST_CHUNK, at: performance.now() }));
  #received = 0;
  #taken = 0;
  #outcome: { exit: Exit } | { error: unknown } | undefined;
  #wake = () => {};

  constructor(private readonly options: JobOptions) {}

  /** Hands the output to `onData`, and resolves when the job has ended. */
  async read({ onData, limit }: ReadOptions): Promise<Exit> {
    const { flow, budget, grant } = this.options;
    try {
      while (true) {
        if (this.#outcome && "error" in this.#outcome) throw this.#outcome.error;
        const piece = this.#pieces.shift();
        if (typeof piece === "number") {
          this.#grants.push({ bytes: piece, at: performance.now() });
          if (!this.#outcome) grant(piece);
        } else if (piece) {
          // What a reader takes whole it keeps, so that stays on the budget until the call ends.
          if (flow !== "whole") budget.release(piece.length);
          if ((this.#taken += piece.length) > limit) throw new Overflow(limit);
          await onData(piece);
        } else if (this.#outcome) return this.#outcome.exit;
        else await new Promise<void>((resolve) => this.#wake = resolve);
      }
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }

  data(): Payload {
    const { limit, budget, roundTripMs } = this.options;
    const before = this.#received;
    return {
      push: (chunk) => {
        if (this.#outcome) return;
        this.#received += chunk.length;
        if (this.#received > limit) return this.fail(new Overflow(limit));
        if (!budget.take(chunk.length)) return this.fail(budget.exhausted());
        // A copy, since a small view would keep the link's whole buffer alive.
        this.#pieces.push(new Uint8Array(chunk));
        this.#wake();
      },
      end: (whole) => {
        if (this.#outcome) return;
        if (!whole) return this.fail(damaged("a part of it changed its length on the way"));
        const granted = this.#grants.shift();
        if (!granted) return this.fail(new Failure("the server sent more than it was asked for"));
        const bytesPerMs = (this.#received - before) / Math.max(1, performance.now() - granted.at);
        const fitting = Math.min(bytesPerMs * (QUEUE_MS + roundTripMs), granted.bytes * 4, LARGEST_CHUNK);
        this.#pieces.push(Math.max(SMALLEST_CHUNK, Math.round(fitting)));
        this.#wake();
      },
    };
  }

  /** `total` is how many bytes the server counted. Its sh may count in 32 bits. */
  end(status: number, total: number): Payload {
    const errors: number[] = [];
    return {
      push: (chunk) => void errors.push(...chunk.subarray(0, ERRORS_LIMIT - errors.length)),
      end: () => {
        if (!this.#outcome && (total - this.#received) % 2 ** 32 !== 0) {
          this.fail(damaged(`${this.#received} of its ${total} bytes arrived`));
        }
        this.#outcome ??= { exit: { status, errors: new TextDecoder().decode(new Uint8Array(errors)) } };
        this.#wake();
      },
    };
  }

  failOnServer(): void {
    const hint = "is its disk full, or has the account run out of processes (ulimit -u)?";
    this.fail(new Failure("cannot pass the data through the session's directory on the server", { hint }));
  }

  fail(error: unknown): void {
    if (!this.#outcome || !("error" in this.#outcome)) this.#outcome = { error };
    this.#pieces.length = 0;
    this.#wake();
  }
}

function damaged(detail: string): Failure {
  return new Failure(`the server's input was damaged: ${detail}`, {
    hint: "try again; if it repeats, the server's dd, cat or tail loses bytes",
  });
}

/** A piece of any size costs this much more, so that a flood of tiny ones is bounded too. */
const OVERHEAD = 200;

/** One call's share of the memory that a server may occupy here. */
export class Budget {
  #held = 0;

  constructor(private readonly pool: { free: number }) {}

  take(bytes: number): boolean {
    if (bytes + OVERHEAD > this.pool.free) return false;
    this.#add(bytes + OVERHEAD);
    return true;
  }

  release(bytes: number): void {
    this.#add(-Math.min(bytes + OVERHEAD, this.#held));
  }

  releaseAll(): void {
    this.#add(-this.#held);
  }

  exhausted(): Failure {
    return new Failure("the calls in this session hold too much input at once", { hint: "run fewer at a time" });
  }

  #add(bytes: number): void {
    this.#held += bytes;
    this.pool.free -= bytes;
  }
}
