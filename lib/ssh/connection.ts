import { unlessAborted, within } from "../base/async.ts";
import { swallow } from "../base/debug.ts";
import { Failure } from "../base/failure.ts";
import type { Exit, Host, RunOptions } from "../host/host.ts";
import { WorkerGone } from "../host/worker.ts";
import { type LinkOptions, openLink, type WorkerProcess } from "./link/link.ts";
import type { Target } from "./target.ts";

/** A host behind ssh. After a lost link the next script reconnects; the one that was cut off is never run again. */
export interface Connection extends Host, AsyncDisposable {
  readonly connected: boolean;
  /** Stops what is still running. It can be called twice. */
  close(): Promise<void>;
}

/** The link ended under a script, which may or may not have run. */
export class LinkLost extends Failure {}

const STOP_MS = 3000;

/** Logs in and starts the worker. Scripts run in the target's path. `signal` applies to this first login only. */
export async function connect(target: Target, options: LinkOptions = {}): Promise<Connection> {
  const closed = new AbortController();
  let link = await openLink(target, options);
  let reopening: Promise<void> | undefined;

  async function reopen(signal: AbortSignal): Promise<void> {
    await link.close();
    link = await openLink(target, { ...options, signal });
  }

  async function run(script: string, options: RunOptions): Promise<Exit> {
    const signal = AbortSignal.any([closed.signal, options.signal ?? closed.signal]);
    signal.throwIfAborted();
    if (!link.alive) await unlessAborted(reopening ??= reopen(signal).finally(() => reopening = undefined), signal);
    const used = link;
    try {
      return await used.worker.run(script, { ...options, signal });
    } catch (error) {
      throw error instanceof WorkerGone ? await lost(target, used) : error;
    }
  }

  async function close(): Promise<void> {
    closed.abort(new Failure(`the connection to ${target.name} is closed`));
    await reopening?.catch(swallow);
    await within(STOP_MS, link.worker.idle());
    await link.close();
  }

  return {
    name: target.name,
    ownsTerminal: false,
    get connected() {
      return link.alive;
    },
    run,
    close,
    [Symbol.asyncDispose]: close,
  };
}

async function lost({ name }: Target, link: WorkerProcess): Promise<LinkLost> {
  const said = (await link.lastWords()).split("\n").at(-1)!.replace(/\.$/, "");
  return new LinkLost(`the connection to ${name} was lost${said && ` (${said})`}, so the outcome is unknown`, {
    hint: "the next call reconnects; check what happened before trying again",
  });
}
