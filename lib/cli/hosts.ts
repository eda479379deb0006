import type { Caller } from "../caller/caller.ts";
import { loadConfig } from "../config/config.ts";
import { membersOf } from "../fleet/destinations.ts";
import { type ListedHost, listHosts } from "../ssh/host_list.ts";
import { stripControls } from "../ui/controls.ts";
import { usageFailure } from "../ui/failure.ts";
import { notice } from "../ui/report.ts";

const USAGE = `usage: promptssh hosts [@GROUP] [--json | --names]

Lists the hosts that [[ssh]] in config.toml names, then those of ssh's config.

  --json    one line of JSON for each host
  --names   the names alone
`;

export async function main(caller: Caller): Promise<void> {
  const { args } = caller;
  if (args.includes("-h") || args.includes("--help")) return caller.print(USAGE);
  const unknown = args.find((arg) => !/^(@|--json$|--names$)/.test(arg));
  if (unknown !== undefined) throw usageFailure(`hosts does not take ${unknown}`, "see promptssh hosts --help");

  const config = loadConfig();
  const members = args.filter((arg) => arg.startsWith("@")).flatMap((arg) => membersOf(config, arg.slice(1)));
  const hosts = listHosts(config).filter(({ name }) => members.length === 0 || members.includes(name));
  if (hosts.length === 0) return caller.printError(notice("neither config.toml nor ~/.ssh/config names a host"));
  const lines = args.includes("--json")
    ? hosts.map((host) => JSON.stringify(host))
    : args.includes("--names")
    ? hosts.map(({ name }) => name)
    : table(hosts);
  await caller.print(stripControls(`${lines.join("\n")}\n`));
}

function table(hosts: readonly ListedHost[]): string[] {
  const rows = [
    ["HOST", "TARGET", "PATH", "GROUPS", "FROM"],
    ...hosts.map(({ name, target = "-", path = "-", groups, source }) => [
      name,
      target,
      path,
      groups.map((group) => `@${group}`).join(" ") || "-",
      source === "config" ? "config.toml" : "ssh config",
    ]),
  ];
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  return rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column]!)).join("  ").trimEnd());
}
