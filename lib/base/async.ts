import { Overflow, type ReadOptions } from "./caller.ts";

export async function writeAll(file: { write(data: Uint8Array): Promise<number> }, data: Uint8Array): Promise<void> {
  for (let offset = 0; offset < data.length;) {
    try {
      offset += await file.write(data.subarray(offset));
    } catch (error) {
      // ssh makes its stdout non-blocking, and under `2>&1` that is our stderr too.
      if (!(error instanceof Deno.errors.WouldBlock)) throw error;
      await pause(1);
    }
  }
}

/** Hands a stream to `onData`, up to the limit. */
export async function drain(stream: AsyncIterable<Uint8Array>, { onData, limit }: ReadOptions): Promise<void> {
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > limit) throw new Overflow(limit);
    await onData(chunk);
  }
}

/** Settles as `work` does, or rejects at once on an abort. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Waits for `work`, but no longer than this. */
export async function within(milliseconds: number, work: Promise<unknown>): Promise<void> {
  const late = Promise.withResolvers<void>();
  const timer = setTimeout(late.resolve, milliseconds);
  await Promise.race([work, late.promise]).finally(() => clearTimeout(timer));
}

/** An abort ends the wait early, and is not thrown. */
export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(done, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener("abort", done);
    function done(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve();
    }
  });
}
