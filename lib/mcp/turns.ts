import { unlessAborted } from "../base/async.ts";

/**
 * Lets calls work one at a time, in the order in which they came. Clients send a model's calls together, and a restart
 * must not overtake the edit before it. A call that is cancelled while it waits has done nothing.
 */
export class CallQueue {
  #last: Promise<void> = Promise.resolve();

  /** Gives the function that ends the turn. */
  async take(signal: AbortSignal): Promise<() => void> {
    const earlier = this.#last;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#last = earlier.then(() => promise);
    await unlessAborted(earlier, signal).catch((error) => {
      resolve();
      throw error;
    });
    return resolve;
  }
}
