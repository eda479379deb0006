import { addShare, shareOf } from "../../store/shares.ts";
import type { Route } from "./choose.ts";
import type { ModelTarget } from "./target.ts";

/** For this long, a member that failed is tried last, so that not every call waits for it. */
const REST = 30_000;

const failedAt = new Map<string, number>();

/** The order in which to try a route's members: the one that has had the fewest tokens for its weight goes first. */
export function inTurn(route: Route): ModelTarget[] {
  if (route.members.length === 1) return [route.members[0]!.target];
  return route.members
    .map(({ target, weight }) => ({
      target,
      weight,
      rank: (Date.now() - (failedAt.get(idOf(target)) ?? 0) < REST ? 2 : 0) + (weight === 0 ? 1 : 0),
      load: weight && shareOf(route.reference, idOf(target)) / weight,
    }))
    .sort((a, b) => a.rank - b.rank || a.load - b.load || b.weight - a.weight)
    .map(({ target }) => target);
}

/** Counts tokens to a member. Negative ones correct a guess. */
export function charge(route: Route, target: ModelTarget, tokens: number): void {
  if (route.members.length > 1) addShare(route.reference, idOf(target), tokens);
}

export function noteFailure(target: ModelTarget): void {
  failedAt.set(idOf(target), Date.now());
}

function idOf({ provider, variant, settings }: ModelTarget): string {
  return [provider, variant, settings.model].filter(Boolean).join("/");
}
