import { globSync } from "node:fs";
import { swallow } from "../base/debug.ts";
import type { Config } from "../config/config.ts";
import { hostSettings, namedHosts } from "../config/hosts.ts";
import { homeDirectory } from "../config/paths.ts";

export interface ListedHost {
  readonly name: string;
  /** Where the name leads, if that is not the name itself. */
  readonly target?: string;
  readonly path?: string;
  readonly groups: readonly string[];
  /** config.toml, or ssh's config. */
  readonly source: "config" | "ssh";
}

/** ssh's own limit. */
const INCLUDE_DEPTH = 16;

/** The hosts that `[[ssh]]` names, then those of ssh's config, without patterns. */
export function listHosts(config: Config, home: string = homeDirectory()): ListedHost[] {
  const aliases = new Map<string, Alias>();
  readSshConfig(`${home}/.ssh/config`, { home, base: `${home}/.ssh`, aliases, open: [] }, []);
  readSshConfig("/etc/ssh/ssh_config", { home, base: "/etc/ssh", aliases, open: [] }, []);

  const hosts = new Map<string, ListedHost>();
  for (const { name, settings: { target, path, groups } } of namedHosts(config)) {
    hosts.set(name, { name, target: target ?? addressOf(aliases.get(name)), path, groups, source: "config" });
  }
  for (const [name, alias] of aliases) {
    if (hosts.has(name)) continue;
    const { path, groups } = hostSettings(config, { names: [name] });
    hosts.set(name, { name, target: addressOf(alias), path, groups, source: "ssh" });
  }
  return [...hosts.values()];
}

interface Alias {
  name: string;
  hostname?: string;
  user?: string;
}

interface Reading {
  home: string;
  /** What a relative `Include` starts from. */
  base: string;
  aliases: Map<string, Alias>;
  /** The files that include this one. */
  open: readonly string[];
}

// `ssh -G` answers for one name, and cannot list them. What is read here is only shown, never connected to.
function readSshConfig(file: string, reading: Reading, block: readonly Alias[]): void {
  const { home, base, aliases, open } = reading;
  if (open.includes(file) || open.length > INCLUDE_DEPTH) return;
  for (const line of readOrEmpty(file).split("\n")) {
    const [, word = "", rest = ""] = line.trim().match(/^(\w+)\s*=?\s*(.*)$/) ?? [];
    const [keyword, values] = [word.toLowerCase(), wordsOf(rest)];
    if (keyword === "match") block = [];
    if (keyword === "host") {
      const names = values.filter((name) => name && !/[*?]|^!/.test(name));
      block = names.map((name) => aliases.get(name) ?? aliases.set(name, { name }).get(name)!);
    }
    if (keyword === "hostname" || keyword === "user") { for (const alias of block) alias[keyword] ??= values[0]; }
    if (keyword !== "include") continue;
    for (const value of values) {
      const pattern = value.startsWith("/")
        ? value
        : value.startsWith("~/")
        ? home + value.slice(1)
        : `${base}/${value}`;
      for (const included of globSync(pattern).sort()) {
        readSshConfig(included, { ...reading, open: [...open, file] }, block);
      }
    }
  }
}

function wordsOf(text: string): string[] {
  const words: string[] = text.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? [];
  const comment = words.findIndex((word) => word.startsWith("#"));
  return words.slice(0, comment < 0 ? undefined : comment).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

function addressOf(alias: Alias | undefined): string | undefined {
  if (!alias?.hostname && !alias?.user) return undefined;
  const host = alias.hostname?.replaceAll("%h", alias.name) ?? alias.name;
  return alias.user ? `${alias.user}@${host}` : host;
}

function readOrEmpty(file: string): string {
  try {
    return Deno.readTextFileSync(file);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) swallow(error);
    return "";
  }
}
