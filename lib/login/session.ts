import type { Master } from "../../channels/channel.ts";
import { within } from "../base/async.ts";
import { Guard } from "../ssh/guard.ts";
import { spawnSsh, supervise } from "../ssh/supervise.ts";
import { notice } from "../terminal/report.ts";
import { makeLocalDirectory } from "./local_directory.ts";
import { Output } from "./output.ts";
import type { SessionPlan } from "./plan.ts";

const REJECTION =
  /invalid|unknown|unrecogni|not recogni|not found|not allowed|restricted|syntax|error|too long|bad command|request failed/i;

/** What the part of a session that serves prompts may use. */
export interface Session {
  readonly plan: SessionPlan;
  readonly route: Master;
  /** Shows our own text among ssh's. */
  say(text: string): void;
}

/** Makes this machine's side ready. If this fails, ssh has not been started. */
export async function prepareSession(): Promise<Guard> {
  const guard = new Guard(makeLocalDirectory());
  await guard.ready;
  return guard;
}

/** Runs the user's ssh as the master, and serves prompts over it from the greeting until it ends. */
export async function runSession(plan: SessionPlan, guard: Guard): Promise<Deno.CommandStatus> {
  const output = new Output(plan.nonce);
  const over = new AbortController();
  const pipe = `${guard.directory}/output`;
  const { args, controlPath } = masterArgs(plan, guard.directory);
  const child = plan.terminal
    ? spawnSsh("/bin/sh", { args: ["-c", 'exec ssh "$@" >"$0"', pipe, ...args], stderr: "piped" })
    : spawnSsh("ssh", { args, stderr: "piped" });
  const ended = supervise(child, guard);
  output.passStderr(child.stderr);
  // The master waits for our background session, which the server's start-up files may hold open.
  if (plan.terminal) output.passStdout(pipe).then(() => over.abort());

  function say(text: string): void {
    // ssh has the terminal in raw mode.
    output.printError(new TextEncoder().encode(plan.terminal ? text.replaceAll("\n", "\r\n") : text));
  }
  const served = output.greeted.then((directory) => {
    if (!directory) {
      return plan.expectsPrompts ? say(notice(`no prompts: no directory on ${plan.hostName} is writable`)) : undefined;
    }
    const quietly = output.quietly.bind(output);
    const route = {
      controlPath,
      directory,
      localDirectory: guard.directory,
      nonce: plan.nonce,
      signal: over.signal,
      quietly,
    };
    return import("./serve.ts").then(({ serve }) => serve({ plan, route, say }));
  }).catch((error) => say(notice(`no prompts: ${error.message}`)));

  const status = await ended;
  over.abort();
  await output.drain();
  // Calls that were cut off get a moment to go on record.
  await Promise.all([guard.dismiss(status.signal === "SIGKILL"), output.hasGreeted && within(200, served)]);
  if (plan.login && !output.hasGreeted && wasRejected(status, output.sample)) {
    const advice = "use promptssh --plain, or set enabled = false for it under [[ssh]] in config.toml";
    await output.printError(new TextEncoder().encode(notice(`${plan.hostName} did not run our start-up: ${advice}`)));
  }
  return status;
}

/** ssh's arguments, and the socket on which it will take our requests: the user's own, or one in `directory`. */
export function masterArgs(plan: SessionPlan, directory: string): { args: string[]; controlPath: string } {
  const { sharedPath, sshArgs, bootstrap } = plan;
  if (sharedPath !== undefined) return { args: [...sshArgs, bootstrap.command], controlPath: sharedPath };
  const controlPath = `${directory}/master`;
  // The first `-o` wins, and the last `-S`.
  const args = [
    "-o",
    "ControlMaster=auto",
    "-o",
    "ControlPersist=no",
    ...sshArgs,
    "-S",
    controlPath,
    bootstrap.command,
  ];
  return { args, controlPath };
}

function wasRejected({ code, signal }: Deno.CommandStatus, shown: string): boolean {
  if (code === 255 || signal) return /(exec|PTY allocation) request failed/.test(shown);
  return code === 126 || code === 127 || REJECTION.test(shown) || (code !== 0 && !shown.replace(/.*closed\.\s*$/, ""));
}
