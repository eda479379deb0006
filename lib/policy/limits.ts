import { swallow } from "../base/debug.ts";
import { formatCount } from "../base/units.ts";
import { followUse, type Spending } from "../store/use.ts";
import { hostIdentity, LOCAL, withOtherNames } from "./identity.ts";
import { type Meter, Refusal, type Scope } from "./scope.ts";

/** Counts one call against `max_calls_per_minute`, or throws. */
export function admitCall(scope: Scope): void {
  const limit = scope.settings.max_calls_per_minute;
  countOtherProcesses(scope);
  if (scope.calls.total() >= limit) {
    throw new Refusal(`${scope.hostName} has reached its limit of ${limit} calls a minute`, {
      hint: "wait, or raise max_calls_per_minute under [[ssh]] in config.toml",
    });
  }
  scope.calls.add(1);
}

/**
 * Sets tokens aside under `max_tokens_per_hour` before they are sent, so that calls made at once cannot pass it
 * together. Call the result with what was really used.
 */
export function reserveTokens(scope: Scope, tokens: number): (used: number) => void {
  const limit = scope.settings.max_tokens_per_hour;
  const spent = scope.tokens.total();
  if (spent + tokens > limit) {
    throw new Refusal(
      `${scope.hostName} has used ${formatCount(spent)} of its limit of ${formatCount(limit)} tokens an hour, ` +
        `and this call needs about ${formatCount(tokens)}`,
      { hint: "wait, send less, or raise max_tokens_per_hour under [[ssh]] in config.toml" },
    );
  }
  const at = Date.now();
  scope.tokens.add(tokens, at);
  return (used) => scope.tokens.add(used - tokens, at);
}

const followers = new WeakMap<Meter, () => Spending[]>();

/** The limits are the host's, so a second session or a loop of short ones gets no new allowance. */
export function countOtherProcesses(scope: Scope): void {
  const { identity, tokens: meter } = scope;
  if (identity === LOCAL) return;
  if (!followers.has(meter)) followers.set(meter, followUse(isNameOf(identity), meter.milliseconds));
  try {
    for (const { at, tokens, admitted } of followers.get(meter)!()) {
      scope.tokens.add(tokens, at);
      scope.calls.add(admitted, at);
    }
  } catch (error) {
    // Without a store, this process's own count still holds. The gateway tells the user.
    swallow(error);
  }
}

/** Looks for the host's other names only when a record has one that is new to this process. */
function isNameOf(identity: string): (recorded: string) => boolean {
  const known = new Map<string, boolean>();
  return (recorded) => {
    if (!known.has(recorded)) known.set(recorded, withOtherNames([identity]).has(hostIdentity(recorded)));
    return known.get(recorded)!;
  };
}
