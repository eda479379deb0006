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

const refusals = new Map<string, RefusedLogin>();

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
  const count = (refusals.get(target.account)?.count ?? 0) + 1;
  const until = Date.now() + (WAIT_SECONDS[count - 1] ?? WAIT_SECONDS.at(-1)!) * 1000;
  refusals.set(target.account, { failure, count, until, keys: await describeKeys(target) });
}

export function noteLogin({ account }: Target): void {
  refusals.delete(account);
}

/** Changes with `ssh-add`, and with another key in ssh's config. */
async function describeKeys({ ssh }: Target): Promise<string> {
  const options = { stdin: "null", signal: AbortSignal.timeout(2000) } as const;
  const listed = await Promise.try(() => new Deno.Command("ssh-add", { ...options, args: ["-l"] }).output()).catch(
    swallow,
  );
  return [new TextDecoder().decode(listed?.stdout), ssh.get("identityfile"), ssh.get("certificatefile")].join("\n");
}
