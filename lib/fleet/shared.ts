// What the user gives once for all the hosts.
import { type Caller, Overflow, type StdinOptions } from "../base/caller.ts";
import { swallow } from "../base/debug.ts";
import { Failure } from "../base/failure.ts";

const MOST_BYTES = 64 * 1024 * 1024;

/** A `readStdin` that gives every host the same input, which is read once and only if someone asks. */
export function shareStdin(caller: Caller): Caller["readStdin"] {
  const chunks: Uint8Array[] = [];
  let size = 0;
  let reading: Promise<void> | undefined;

  function keep(chunk: Uint8Array): void {
    chunks.push(new Uint8Array(chunk));
    size += chunk.length;
  }

  return async ({ onData, limit, through }: StdinOptions) => {
    await (reading ??= caller.readStdin({ onData: keep, limit: MOST_BYTES, through })).catch((error) => {
      if (!(error instanceof Overflow)) throw error;
      throw limit <= MOST_BYTES ? new Overflow(limit) : new Failure("several hosts can share at most 64 MB of stdin");
    });
    if (size > limit) throw new Overflow(limit);
    for (const chunk of chunks) await onData(chunk);
  };
}

/** The other hosts wait until one has accepted a password: a typing mistake, tried on all, would lock a shared account. */
export function sharePassword(): NonNullable<Caller["shareSudoPassword"]> {
  let accepted: string | undefined;
  let learning: Promise<unknown> | undefined;
  return async (learn) => {
    while (learning) await learning;
    if (accepted !== undefined) return learn(accepted);
    const password = learn();
    learning = password.then((typed) => accepted = typed, swallow).finally(() => learning = undefined);
    return password;
  };
}
