// A model that retries a tool would fail to log in several times a second, and fail2ban bans after five in ten minutes.
import { swallow } from "../../base/debug.ts";
import { Failure } from "../../base/failure.ts";
import type { Target } from "../target.ts";
import { NoPassword } from "./sign_in.ts";

const WAIT_SECONDS: readonly number[] = [15, 60, 240, 600];

interface RefusedLogin {
  readonly failure: Failure;
  readonly count: number;
  readonly until: number;
  readonly keys: string;
}

/** The jump host's ssh is a quiet one, so a refused key looks like a host that is down. */
export class SilentJump extends Failure {}

const refusals = new Map<string, RefusedLogin>();
/** For each account behind a jump host, the keys that were at hand when it was last reached. */
const admitted = new Map<string, string>();

export function hasJumpHost({ ssh }: Target): boolean {
  return ssh.has("proxyjump") || /(^|[\s/])ssh\s/.test(ssh.get("proxycommand") ?? "");
}

/** Throws while the account's last refusal is too recent, unless the user has changed their keys since. */
export async function checkBackOff(target: Target, canAsk: boolean): Promise<void> {
  const last = refusals.get(target.account);
  if (canAsk && last?.failure instanceof NoPassword) return;
  if (!last || Date.now() >= last.until || await describeKeys(target) !== last.keys) return;
  const seconds = Math.ceil((last.until - Date.now()) / 1000);
  throw new Failure(`${last.failure.message}; not tried again for ${seconds} s, lest the server ban this machine`, {
    hint: last.failure.hint,
  });
}

export async function noteRefusal(target: Target, failure: Failure): Promise<void> {
  const keys = await describeKeys(target);
  // More likely a reboot, whose end the user is waiting for.
  if (failure instanceof SilentJump && admitted.get(target.account) === keys) return;
  const count = (refusals.get(target.account)?.count ?? 0) + 1;
  const until = Date.now() + (WAIT_SECONDS[count - 1] ?? WAIT_SECONDS.at(-1)!) * 1000;
  refusals.set(target.account, { failure, count, until, keys });
}

export async function noteLogin(target: Target): Promise<void> {
  refusals.delete(target.account);
  if (hasJumpHost(target)) admitted.set(target.account, await describeKeys(target));
}

/** Changes with `ssh-add`, and with another key in ssh's config. */
async function describeKeys({ ssh }: Target): Promise<string> {
  const options = { stdin: "null", signal: AbortSignal.timeout(2000) } as const;
  const listed = await Promise.try(() => new Deno.Command("ssh-add", { ...options, args: ["-l"] }).output()).catch(
    swallow,
  );
  return [new TextDecoder().decode(listed?.stdout), ssh.get("identityfile"), ssh.get("certificatefile")].join("\n");
}
