import { Failure } from "../lib/base/failure.ts";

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
