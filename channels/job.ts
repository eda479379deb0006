import { Overflow, type ReadOptions } from "../lib/base/caller.ts";
import { Failure } from "../lib/base/failure.ts";
import type { Exit } from "../lib/host/host.ts";
import type { Budget } from "./budget.ts";
import type { Payload } from "./messages.ts";

const ERRORS_LIMIT = 2000;

export interface JobOptions {
  flow: NonNullable<ReadOptions["flow"]>;
  limit: number;
  budget: Budget;
  /** Lets the server send another chunk. */
  more(): void;
}

/** What comes up from one job on the server, held until its reader takes it. The link never waits for that reader. */
export class Job {
  /** 0 stands for the end of a chunk. */
  readonly #pieces: (Uint8Array | 0)[] = [];
  #received = 0;
  #taken = 0;
  #outcome: { exit: Exit } | { error: unknown } | undefined;
  #wake = () => {};
  #chunks = 0;

  constructor(private readonly options: JobOptions) {}

  /** Hands the output to `onData`, and resolves when the job has ended. */
  async read({ onData, limit }: ReadOptions): Promise<Exit> {
    const { flow, budget, more } = this.options;
    try {
      while (true) {
        if (this.#outcome && "error" in this.#outcome) throw this.#outcome.error;
        const piece = this.#pieces.shift();
        if (piece === 0) {
          this.#chunks--;
          if (!this.#outcome) more();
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
    const { flow, limit, budget } = this.options;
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
        if (!whole) return this.spoil();
        if (flow === "whole" || this.#outcome) return;
        if (++this.#chunks > 3) return this.fail(new Failure("the server sent more than it was asked for"));
        this.#pieces.push(0);
        this.#wake();
      },
    };
  }

  end(status: number): Payload {
    const errors: number[] = [];
    return {
      push: (chunk) => void errors.push(...chunk.subarray(0, ERRORS_LIMIT - errors.length)),
      end: () => {
        this.#outcome ??= { exit: { status, errors: new TextDecoder().decode(new Uint8Array(errors)) } };
        this.#wake();
      },
    };
  }

  spoil(): void {
    this.fail(
      new Failure("cannot keep the input in the session's directory on the server", { hint: "is its disk full?" }),
    );
  }

  fail(error: unknown): void {
    if (!this.#outcome || !("error" in this.#outcome)) this.#outcome = { error };
    this.#pieces.length = 0;
    this.#wake();
  }
}
