// Deno has no exec, so promptssh stays as ssh's parent and must be as invisible there as it can.
import { pause } from "../base/async.ts";
import { Failure } from "../base/failure.ts";
import { isLossy } from "./grammar.ts";
import { Guard } from "./guard.ts";

const PASSED_ON: readonly Deno.Signal[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

export function spawnSsh(program: string, options: Deno.CommandOptions): Deno.ChildProcess {
  try {
    return new Deno.Command(program, options).spawn();
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    throw new Failure("ssh is not in PATH", { hint: "install the OpenSSH client", status: 127 });
  }
}

/** ssh with these arguments and nothing else. */
export async function runPlain(args: readonly string[]): Promise<Deno.CommandStatus> {
  const child = args.some(isLossy)
    ? spawnSsh("/bin/sh", { args: ["-c", (await import("./raw_arguments.ts")).rawSshScript(args)] })
    : spawnSsh("ssh", { args: [...args] });
  const guard = new Guard();
  const status = await supervise(child, guard);
  await guard.dismiss(status.signal === "SIGKILL");
  return status;
}

/** Passes signals on, and stops when ssh stops, until it has ended. */
export async function supervise(child: Deno.ChildProcess, guard: Guard): Promise<Deno.CommandStatus> {
  const listeners = new Map(PASSED_ON.map((signal) => [signal, () => child.kill(signal)]));
  listeners.set("SIGCHLD", () => void followStop(child.pid).catch(() => {}));
  for (const [signal, listener] of listeners) Deno.addSignalListener(signal, listener);
  guard.watch(child.pid);
  try {
    return await child.status;
  } finally {
    for (const [signal, listener] of listeners) Deno.removeSignalListener(signal, listener);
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
async function followStop(pid: number): Promise<void> {
  if (!await isStopped(pid)) return;
  // A moment for ssh's last words to pass through. Had the whole job been stopped, ssh would be running again by then.
  await pause(100);
  if (await isStopped(pid)) Deno.kill(0, "SIGTSTP");
}

let asking = false;

async function isStopped(pid: number): Promise<boolean> {
  if (Deno.build.os === "linux") return /\) T /.test(Deno.readTextFileSync(`/proc/${pid}/stat`));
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
