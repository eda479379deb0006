// The flags by which `log` and `stats` choose among the runs.
import type { Field } from "../args/field.ts";
import { usageFailure } from "../base/failure.ts";
import { matchesGlob } from "../base/glob.ts";
import { hostIdentity, withOtherNames } from "../policy/identity.ts";
import { loggedHosts, readRuns, type RunFilter, type RunRecord } from "../store/runs.ts";

export const FILTER_FLAGS: readonly Field[] = [
  { name: "host", type: "string", value: "HOST", description: "Only this host; * and ? match; local is this machine" },
  { name: "since", type: "string", value: "TIME", description: "Only the last 30m, 12h or 7d" },
];

const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

export function runFilter({ host, since }: { host?: string; since?: string }): RunFilter {
  const [, count, unit] = /^(\d+)([smhd])$/i.exec(since ?? "") ?? [];
  if (since !== undefined && !unit) throw usageFailure(`--since takes a time such as 30m, 12h or 7d, not '${since}'`);
  return {
    since: unit ? Date.now() - Number(count) * SECONDS[unit.toLowerCase()]! * 1000 : 0,
    hosts: host === undefined ? undefined : recordedNames(host),
  };
}

/** The runs, each under its host's identity. */
export function readHostRuns(filter: RunFilter): IteratorObject<RunRecord> {
  return readRuns(filter).map((run) => ({ ...run, host: hostIdentity(run.host) }));
}

function recordedNames(pattern: string): string[] {
  const [wanted, recorded] = [hostIdentity(pattern), loggedHosts()];
  const names = withOtherNames([wanted, ...recorded.map(hostIdentity).filter((name) => matchesGlob(wanted, name))]);
  return recorded.filter((name) => names.has(hostIdentity(name)));
}
