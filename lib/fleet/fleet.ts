// --ssh-dest: one command line, run on one host or on many.
import type { Caller } from "../base/caller.ts";
import { swallow } from "../base/debug.ts";
import { statusOf, usageFailure } from "../base/failure.ts";
import type { Config } from "../config/config.ts";
import type { FleetFlags, Invocation } from "../prompt/invocation.ts";
import type { Turns } from "../prompt/messages.ts";
import { type InvocationHooks, runInvocation } from "../prompt/run.ts";
import type { Prompter } from "../ssh/askpass.ts";
import { connect } from "../ssh/connection.ts";
import { resolveTarget, targetScope } from "../ssh/target.ts";
import { Board, type HostPanel } from "./board.ts";
import { withDeadline } from "./deadline.ts";
import { expandDestinations } from "./destinations.ts";
import { sharePassword, shareStdin } from "./shared.ts";
import { checkAllowance, chooseSender, combineTurns, type Contribution, shareCost } from "./together.ts";

/** sshd starts to drop connections at ten that have not yet logged in, and a jump host sees them all. */
const DEFAULT_JOBS = 8;
const DEFAULT_TIMEOUT_SECONDS = 60;
const BROKEN_PIPE = 141;

interface Fleet {
  readonly config: Config;
  readonly invocation: Invocation;
  readonly timeout?: number;
}

/** Gives the exit status: 1 if any host failed. One host named alone streams, and throws, as a local run does. */
export async function runOnHosts(caller: Caller, config: Config, invocation: Invocation): Promise<number> {
  const flags = invocation.fleet!;
  const { jobs = DEFAULT_JOBS, json, together } = flags;
  checkFlags(invocation, flags);
  const names = expandDestinations(config, flags.destinations);
  if (!json && names.length === 1 && !flags.destinations.some((word) => word.startsWith("@"))) {
    await runOnHost({ config, invocation, timeout: flags.timeout }, names[0]!, caller, caller);
    return 0;
  }

  const fleet = { config, invocation, timeout: flags.timeout ?? DEFAULT_TIMEOUT_SECONDS };
  const wrongUsage = new AbortController();
  const signal = AbortSignal.any([caller.signal, wrongUsage.signal]);
  const shareSudoPassword = flags.reusePassword ? sharePassword() : undefined;
  const board = new Board({ ...caller, signal, readStdin: shareStdin(caller), shareSudoPassword }, names, json);
  const waiting = new Map<string, Waiting>();

  async function visit(name: string): Promise<void> {
    const panel = board.start(name);
    try {
      if (together) waiting.set(name, await gather(fleet, name, panel));
      else await runOnHost(fleet, name, panel.caller, panel.prompter);
      panel.finish(together ? "gathered" : "answered");
    } catch (error) {
      // It would be the same on every host.
      if (statusOf(error) === 2) wrongUsage.abort(error);
      if (!signal.aborted) panel.fail(error);
    }
  }

  const queue = names.values();
  try {
    await Promise.all(Array.from({ length: Math.min(jobs, names.length) }, async () => {
      for (const name of queue) if (!signal.aborted) await visit(name);
    }));
    if (waiting.size) await askTogether(names.flatMap((name) => waiting.get(name) ?? []), board, signal);
  } finally {
    await board.close(caller.signal.aborted && statusOf(caller.signal.reason) !== BROKEN_PIPE);
  }
  signal.throwIfAborted();
  return board.failed.length ? 1 : 0;
}

function checkFlags({ prompt, continues, sudo }: Invocation, { jobs = 1, together, reusePassword }: FleetFlags): void {
  if (!Number.isInteger(jobs) || jobs < 1) throw usageFailure("--jobs needs a whole number, 1 or more");
  if (reusePassword && !sudo) throw usageFailure("--reuse-password is for sudo's password", "add --sudo");
  if (together && continues) throw usageFailure("--together cannot continue a conversation: each host has its own");
  if (together && prompt.replaces) {
    throw usageFailure(`--together gives one answer, and ${prompt.source.name} gives a file for each host`);
  }
}

async function runOnHost(
  { config, invocation, timeout }: Fleet,
  name: string,
  caller: Caller,
  prompter: Prompter,
  combine?: InvocationHooks["combine"],
): Promise<void> {
  const late = new AbortController();
  const signal = AbortSignal.any([caller.signal, late.signal]);
  // One host alone has the terminal to itself, and its `Match exec` helpers may have it too.
  const target = await resolveTarget(config, name, { signal, caller: prompter === caller ? undefined : prompter });
  await using connection = await connect(target, { caller: prompter, signal });
  const host = timeout ? withDeadline(connection, timeout, (failure) => late.abort(failure)) : connection;
  await runInvocation(invocation, { ...caller, signal }, host, targetScope(config, target), {
    combine: combine && ((turns, run) => connection.close().then(() => combine(turns, run))),
  });
}

/** A host whose prompt is rendered, and whose run waits to be told what to send. */
interface Waiting extends Contribution {
  readonly panel: HostPanel;
  readonly send: PromiseWithResolvers<Turns | undefined>;
  readonly ended: Promise<void>;
}

function gather(fleet: Fleet, name: string, panel: HostPanel): Promise<Waiting> {
  return new Promise((resolve, reject) => {
    const send = Promise.withResolvers<Turns | undefined>();
    const ended = runOnHost(fleet, name, panel.caller, panel.prompter, (turns, run) => {
      const host = { ...turns, name, run, panel, send, ended };
      if (fleet.invocation.mode === "answer") checkAllowance(host);
      resolve(host);
      return send.promise;
    });
    ended.catch(reject);
  });
}

async function askTogether(hosts: readonly Waiting[], board: Board, signal: AbortSignal): Promise<void> {
  try {
    signal.throwIfAborted();
    const sender = chooseSender(hosts) as Waiting;
    const turns = combineTurns(hosts, board.failed, sender.run.masker);
    const earlier = sender.run.calls.length;
    sender.send.resolve(turns);
    await board.answerFor(sender.panel, hosts.map(({ name }) => name), sender.ended)
      .finally(() => shareCost(sender, hosts, sender.run.calls.slice(earlier)));
    for (const { send } of hosts) send.resolve(undefined);
  } catch (error) {
    for (const { send } of hosts) send.reject(error);
    throw error;
  } finally {
    await Promise.all(hosts.map(({ ended }) => ended.catch(swallow)));
  }
}
