// Deno has no exec, so promptssh stays as ssh's parent and must be as invisible there as it can.
import { pause } from "../base/async.ts";
import { swallow } from "../base/debug.ts";
import { Guard } from "./guard.ts";
import { spawnSsh } from "./spawn.ts";

const PASSED_ON: readonly Deno.Signal[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

/** A terminal of ours, on which the supervised program runs. */
export interface SupervisedTerminal {
  /** Rejects if it stops working. The program is of no use after that. */
  readonly failed: Promise<never>;
  /** The program's process id, where the child is only the leader of its session. */
  readonly foreground: number | undefined;
  /** We have been stopped, and go on. */
  reclaim(): void;
  /** The window may have a new size. */
  resize(): void;
  /** The program has stopped. Resolves once the user's terminal is fit for their shell. */
  release(): Promise<unknown>;
}

export interface SupervisedStatus extends Deno.CommandStatus {
  /** Whether we passed on a signal. ssh catches them, and exits with 255 as after any failure. */
  readonly toldToEnd: boolean;
}

/** The program would be orphaned, and the user's shell lost, over a fault in one call. */
export function surviveErrors(): void {
  addEventListener("error", (event) => (event.preventDefault(), swallow(event.error)));
  addEventListener("unhandledrejection", (event) => (event.preventDefault(), swallow(event.reason)));
}

/** ssh with these arguments and nothing else. */
export async function runPlain(args: readonly string[]): Promise<Deno.CommandStatus> {
  const child = spawnSsh(args);
  const guard = new Guard();
  const status = await supervise(child, guard);
  await guard.dismiss(status.signal === "SIGKILL");
  return status;
}

/** Passes signals on, and stops when ssh stops, until it has ended. */
export async function supervise(
  child: Deno.ChildProcess,
  guard: Guard,
  terminal?: SupervisedTerminal,
): Promise<SupervisedStatus> {
  let [interrupted, toldToEnd] = [false, false];
  function passOn(signal: Deno.Signal): void {
    const job = terminal?.foreground;
    toldToEnd = true;
    interrupted ||= signal === "SIGINT";
    // What the keyboard raises goes to the whole job, as it would have.
    send(job === undefined ? child.pid : signal === "SIGINT" || signal === "SIGQUIT" ? -job : job, signal);
  }
  const listeners = new Map(PASSED_ON.map((signal) => [signal, () => passOn(signal)]));
  listeners.set("SIGCHLD", () => void followStop(child.pid, terminal).catch(swallow));
  if (terminal) {
    listeners.set("SIGWINCH", () => {
      terminal.resize();
      // The kernel tells only a program whose controlling terminal this is.
      if (terminal.foreground === undefined) send(child.pid, "SIGWINCH");
    });
    listeners.set("SIGCONT", () => (terminal.reclaim(), send(child.pid, "SIGCONT")));
  }
  for (const [signal, listener] of listeners) Deno.addSignalListener(signal, listener);
  guard.watch(child.pid, terminal !== undefined);
  terminal?.resize();
  try {
    const status = { ...await Promise.race([child.status, terminal?.failed ?? child.status]), toldToEnd };
    // A leader gives its job's death by a signal as a number. The user's shell must see this one, or a loop would go on.
    return terminal && interrupted && status.code === 130 ? { ...status, signal: "SIGINT" } : status;
  } catch (error) {
    passOn("SIGTERM");
    throw error;
  } finally {
    for (const [signal, listener] of listeners) Deno.removeSignalListener(signal, listener);
  }
}

function send(pid: number, signal: Deno.Signal): void {
  try {
    Deno.kill(pid, signal);
  } catch (error) {
    swallow(error);
  }
}

/** The status to exit with. If a signal ended ssh, this process dies of the same one. */
export async function endLike({ code, signal }: Deno.CommandStatus): Promise<number> {
  if (signal && signal !== "SIGQUIT") {
    dispatchEvent(new Event("unload"));
    Deno.kill(Deno.pid, signal);
    await pause(100);
  }
  return code;
}

// After `~^Z` only ssh is stopped, and the user's shell would go on waiting for us.
async function followStop(pid: number, terminal: SupervisedTerminal | undefined): Promise<void> {
  if (!await isStopped(pid)) return;
  // Had the whole job been stopped, ssh would be running again after this moment.
  await pause(100);
  if (!await isStopped(pid)) return;
  await terminal?.release();
  Deno.kill(0, "SIGTSTP");
  // Where no shell could wake us, the kernel discards that signal, as it would have discarded ssh's own.
  if (terminal) await pause(100).then(() => send(Deno.pid, "SIGCONT"));
}

let asking = false;

async function isStopped(pid: number): Promise<boolean> {
  if (Deno.build.os === "linux") return /\) T /.test(await Deno.readTextFile(`/proc/${pid}/stat`).catch(() => ""));
  // The end of ps is itself a SIGCHLD.
  if (asking) return false;
  asking = true;
  try {
    const { stdout } = await new Deno.Command("ps", { args: ["-o", "stat=", "-p", `${pid}`] }).output();
    await pause(20);
    return new TextDecoder().decode(stdout).includes("T");
  } finally {
    asking = false;
  }
}
