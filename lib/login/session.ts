import type { Master } from "../../channels/channel.ts";
import { within } from "../base/async.ts";
import { Guard } from "../ssh/guard.ts";
import { makeLocalDirectory } from "../ssh/local_directory.ts";
import { notice } from "../terminal/report.ts";
import { offerLoginWithout } from "./no_start_up.ts";
import { type RunningLogin, runWithKey, startLogin } from "./output.ts";
import type { SessionPlan } from "./plan.ts";

/** What the part of a session that serves prompts may use. */
export interface Session {
  readonly plan: SessionPlan;
  readonly route: Master;
  readonly ssh: RunningLogin;
}

/** Makes this machine's side ready. If this fails, ssh has not been started. */
export function prepareSession(): Guard {
  return new Guard(makeLocalDirectory());
}

/** Runs the user's ssh as the master, and serves prompts over it from the greeting until it ends. */
export async function runSession(plan: SessionPlan, guard: Guard): Promise<Deno.CommandStatus> {
  const over = new AbortController();
  const { args, controlPath } = masterArgs(plan, guard.directory);
  const greeting = Promise.withResolvers<string>();
  let greeted = false;
  function onMessage(text: string): void {
    greeted = true;
    greeting.resolve(text);
  }
  const ssh = startLogin(args, { host: plan, terminal: plan.terminal, guard, nonce: plan.nonce, onMessage });
  const { say, quietly } = ssh;
  const served = greeting.promise.then((directory) => {
    if (!directory) {
      return plan.expectsPrompts ? say(notice(`no prompts: no directory on ${plan.hostName} is writable`)) : undefined;
    }
    const route = {
      controlPath,
      directory,
      localDirectory: guard.directory,
      nonce: plan.nonce,
      signal: over.signal,
      quietly,
    };
    return import("./serve.ts").then(({ serve }) => serve({ plan, route, ssh }));
  }).catch((error) => say(notice(`no prompts: ${error.message}`)));

  const status = await ssh.ended.finally(() => over.abort());
  // Calls that were cut off get a moment to go on record.
  await Promise.all([guard.dismiss(status.signal === "SIGKILL"), greeted && within(200, served)]);
  if (!plan.login || greeted) return status;
  return await offerLoginWithout(plan, status, ssh.tail()) ? runWithKey(plan.ownArgs, plan) : status;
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
