import { readUsage, type Usage } from "../args/usage.ts";
import type { Caller } from "../base/caller.ts";
import { loadConfig } from "../config/config.ts";
import { membersOf } from "../fleet/destinations.ts";
import { type ListedHost, listHosts } from "../ssh/host_list.ts";
import { stripControls } from "../terminal/controls.ts";
import { notice } from "../terminal/report.ts";
import { table } from "../terminal/table.ts";

export const USAGE: Usage = {
  line: "hosts [@GROUP] [--json | --names]",
  about: "Lists the hosts that [[ssh]] in config.toml names, then those of ssh's config.",
  flags: [
    { name: "json", type: "boolean", description: "One line of JSON for each host" },
    { name: "names", type: "boolean", description: "The names alone" },
  ],
  words: [0, 1],
};

export async function main(caller: Caller): Promise<void> {
  const given = await readUsage(caller, USAGE);
  if (!given) return;
  const { flags, words: [group] } = given;
  const config = loadConfig();
  const hosts = group === undefined ? listHosts(config) : membersOf(config, group.replace(/^@/, ""));
  if (flags.json || flags.names) {
    const lines = hosts.map((host) => `${flags.json ? JSON.stringify(host) : host.name}\n`);
    return await caller.print(stripControls(lines.join("")));
  }
  if (hosts.length === 0) return await caller.printError(notice("neither config.toml nor ~/.ssh/config names a host"));
  await caller.print(stripControls(table([["HOST", "TARGET", "PATH", "GROUPS", "FROM"], ...hosts.map(row)])));
}

function row({ name, target = "-", path = "-", groups, source }: ListedHost): string[] {
  const from = source === "config" ? "config.toml" : "ssh config";
  return [name, target, path, groups.map((group) => `@${group}`).join(" ") || "-", from];
}
