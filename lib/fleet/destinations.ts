import { usageFailure } from "../base/failure.ts";
import type { Config } from "../config/config.ts";
import { type ListedHost, listHosts } from "../ssh/host_list.ts";
import { splitDestination } from "../ssh/target.ts";

/** Each `HOST[:PATH]` once, with every `@GROUP[:PATH]` replaced by its members. */
export function expandDestinations(config: Config, words: readonly string[]): string[] {
  const destinations = words.flatMap((word) => {
    const [, group, path = ""] = word.match(/^@([^:]*)(:.*)?$/s) ?? [];
    return group === undefined ? [word] : membersOf(config, group).map(({ name }) => name + path);
  });
  for (const destination of destinations) splitDestination(destination);
  return [...new Set(destinations)];
}

export function membersOf(config: Config, group: string): ListedHost[] {
  const hosts = listHosts(config);
  const members = hosts.filter(({ groups }) => groups.includes(group));
  if (members.length > 0) return members;
  const known = [...new Set(hosts.flatMap(({ groups }) => groups))].map((name) => `@${name}`);
  const hint = known.length ? `the groups are ${known.join(", ")}` : `set groups = ["${group}"] under [[ssh]]`;
  throw usageFailure(`no host is in the group @${group}`, hint);
}
