import { unlessAborted } from "../lib/base/async.ts";
import { swallow } from "../lib/base/debug.ts";
import { Failure } from "../lib/base/failure.ts";
import type { Link, Master } from "./channel.ts";
import { addForward, cancelForward, linkOver } from "./mux.ts";

export interface Rendezvous {
  /** Where the server listens. */
  remote: string;
  /** Has the server connect, given what ssh said of the forward. */
  invite(allocated: string): Promise<void>;
  /** Whether a connection is the one that we wait for. */
  admit(link: Link): Promise<boolean>;
  /** Settles when no connection is to be expected any more. */
  hopeless(over: AbortSignal): Promise<unknown>;
  /** The reason, if none comes. */
  silence: string;
}

/** Strangers may connect to a port and say nothing. The oldest of them makes room. */
const MAX_WAITING = 64;

/** Forwards `remote` to this machine until one connection has been admitted. After that nothing listens on either side. */
export async function meet(master: Master, { remote, invite, admit, hopeless, silence }: Rendezvous): Promise<Link> {
  const path = `${master.localDirectory}/${crypto.randomUUID().slice(0, 6)}`;
  const listener = Deno.listen({ transport: "unix", path });
  const waiting = new Set<Link>();
  const met = Promise.withResolvers<Link>();
  met.promise.catch(swallow);

  async function consider(connection: Deno.Conn): Promise<void> {
    const link = linkOver(connection.readable, connection.writable, () => connection.close());
    const [oldest] = waiting;
    if (waiting.size >= MAX_WAITING && waiting.delete(oldest!)) oldest!.close();
    waiting.add(link);
    const admitted = await admit(link).catch(swallow);
    if (waiting.delete(link) && admitted) met.resolve(link);
    else link.close();
  }
  (async () => {
    for await (const connection of listener) consider(connection);
  })().catch(met.reject);

  const over = new AbortController();
  try {
    const allocated = await addForward(master, remote, path);
    try {
      await invite(allocated);
      hopeless(over.signal).then(() => met.reject(new Failure(silence)));
      return await unlessAborted(met.promise, master.signal);
    } finally {
      cancelForward(master, remote, path).catch(swallow);
    }
  } finally {
    over.abort();
    listener.close();
    for (const link of waiting) link.close();
    waiting.clear();
  }
}
