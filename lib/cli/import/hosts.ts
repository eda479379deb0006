// pi-local2ssh's ssh-remote.json, as [[ssh]] entries.
import { Failure, messageOf } from "../../base/failure.ts";
import { parseConfig, readConfigText, type SshEntry } from "../../config/config.ts";
import { configFile } from "../../config/paths.ts";
import { isTable } from "../../config/rules.ts";
import { splitDestination } from "../../ssh/target.ts";
import { oneLine } from "../../terminal/controls.ts";
import { type Importer, writeWhole } from "./importer.ts";

type Item = Record<string, unknown>;

const READ_KEYS = ["name", "target", "path", "port", "forwardAgent", "forwardX11", "portForwards"];

interface ImportedHost {
  host: string;
  target?: string;
  path?: string;
  groups: string[];
  ssh_options: string[];
}

function parseHosts(file: string, text: string): ReturnType<typeof hostsOf> {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw new Failure(`${file} is not valid JSON: ${messageOf(error)}`);
  }
  return hostsOf(isTable(json) ? json : { hosts: json });
}

/** The file's hosts, for use in place. One that cannot be read costs only itself. */
export function listedHosts(file: string, text: string): { entries: SshEntry[]; problems: string[] } {
  const problems: string[] = [];
  const entries = [...parseHosts(file, text)].flatMap(([name, { items, groups }]) => {
    try {
      return parseConfig(tomlOf(entryOf(name, items, [...groups])), name).ssh;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      problems.push(`${file}: ${error.message}`);
      return [];
    }
  });
  return { entries, problems };
}

/** Appends to config.toml, whose own text and entries stay as they are. */
export async function importHosts(importer: Importer, file: string, text: string): Promise<void> {
  const hosts = parseHosts(file, text);
  if (!hosts.size) throw new Failure(`${file} lists no hosts`, { hint: `it needs "hosts" or "groups"` });

  const old = readConfigText() ?? "";
  const known = new Set(parseConfig(old, configFile()).ssh.map(({ host }) => host?.normalize().toLowerCase()));
  let added = "";
  let count = 0;
  for (const [name, { items, groups }] of hosts) {
    await importer.attempt(async () => {
      if (known.has(name.toLowerCase())) {
        return await importer.say(`# ${name} is in config.toml already, and stays as it is`);
      }
      const toml = tomlOf(entryOf(name, items, [...groups]));
      parseConfig(toml, `${file}, ${name}`);
      const unread = Object.keys(Object.assign({}, ...items)).filter((key) => !READ_KEYS.includes(key));
      await importer.say(toml + (unread.length ? `# not imported: ${oneLine(unread.join(", "))}\n` : ""));
      added += `\n${toml}`;
      count++;
    });
  }
  if (!count) return;
  const whole = (old.replace(/[^\n]$/, "$&\n") + added).replace(/^\n/, "");
  parseConfig(whole, configFile());
  if (!importer.options.dry) writeWhole(configFile(), whole);
  await importer.say(`# ${importer.options.dry ? "would add" : "added"} ${count} to ${configFile()}`);
}

/** A list, or an object whose keys are the names. */
function listOf(value: unknown, shorthand: string): unknown[] {
  if (!isTable(value)) return value === undefined || value === null ? [] : [value].flat();
  return Object.entries(value).map(([name, each]) => ({ name, ...isTable(each) ? each : { [shorthand]: each } }));
}

/** A host may stand at the top, in several groups, and in a group by its name alone. */
function hostsOf(root: Item): Map<string, { items: Item[]; groups: Set<string> }> {
  const hosts = new Map<string, { items: Item[]; groups: Set<string> }>();
  const spellings = new Map<string, string>();
  function visit(node: Item, groups: readonly string[]): void {
    for (const each of listOf(node.hosts, "target")) {
      const item = isTable(each) ? each : { name: each };
      const word = asWord(String(item.name ?? item.target ?? "").replace(/^\S+@/, "").replace(/:[/~].*/, ""));
      // Names that differ only in case are one host to ssh and to us.
      const name = spellings.get(word.toLowerCase()) ?? word;
      spellings.set(word.toLowerCase(), name);
      const host = hosts.get(name) ?? { items: [], groups: new Set() };
      hosts.set(name, host);
      host.items.push(typeof each === "string" && /[@:]/.test(each) ? { target: each } : item);
      for (const group of groups) host.groups.add(group);
    }
    for (const group of listOf(node.groups, "hosts")) {
      if (isTable(group)) visit(group, group.name ? [...groups, asWord(String(group.name))] : groups);
    }
  }
  visit(root, []);
  return hosts;
}

/** A name for display, such as "Web (EU)", becomes one that can be typed and is no glob. */
function asWord(name: string): string {
  return name.normalize().replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, "-").replace(/^-+|-+$/g, "");
}

function entryOf(host: string, items: readonly Item[], groups: string[]): ImportedHost {
  if (!host) throw new Failure("a host has neither a name nor a target");
  const targets = new Set(items.flatMap(({ target, path }) => target ? `${target}${path ? `:${path}` : ""}` : []));
  if (targets.size > 1) {
    throw new Failure(`two hosts are named ${host}: ${[...targets].join(" and ")}`, { hint: "rename one of them" });
  }
  const item: Item = Object.assign({}, ...items);
  const { name, path } = splitDestination(String(item.target ?? host).trim());
  const port = /^\d+$/.test(path ?? "") ? path : item.port;
  if (port && !(/^\d+$/.test(String(port).trim()) && Number(port) <= 65_535)) {
    throw new Failure(`${host}: ${JSON.stringify(port)} is no port`);
  }
  const isOn = (value: unknown) => value === true || /^(true|yes)$/i.test(String(value));
  const ssh_options = [
    ...port ? [`Port=${Number(port)}`] : [],
    ...isOn(item.forwardAgent) ? ["ForwardAgent=yes"] : [],
    ...isOn(item.forwardX11) ? ["ForwardX11=yes"] : [],
    ...[item.portForwards ?? []].flat().map((each) => forwardOf(each, host)),
  ];
  const directory = item.path ? String(item.path) : port === path ? undefined : path;
  return { host, target: name === host ? undefined : name, path: directory, groups, ssh_options };
}

const FORWARDS: Readonly<Record<string, string>> = { l: "LocalForward", r: "RemoteForward", d: "DynamicForward" };

/** ssh's own notation, with or without `-L`, `-R` or `-D`, where no flag means `-L`; or an object. */
function forwardOf(forward: unknown, host: string): string {
  const text = isTable(forward) ? notationOf(forward) : String(forward);
  const [, kind = "l", spec = ""] = /^\s*(?:-?(l|r|d)(?:ocal|emote|ynamic)?(?:forward)?(?:[\s:=]+|(?=\d)))?(.*)$/is
    .exec(text)!;
  const option = FORWARDS[kind.toLowerCase()]!;
  const parts = spec.match(/\[[^\]]*\]|[^:\s]+/g) ?? [];
  const isPort = (part = "") => /^\d{1,5}$/.test(part);
  if (/^[\w\s.:*[\]-]+$/.test(spec) && isPort(parts.at(-1))) {
    if (option === FORWARDS.d && parts.length <= 2) return `${option}=${parts.join(":")}`;
    if (parts.length <= 2 && isPort(parts[0])) return `${option}=${parts[0]} localhost:${parts.at(-1)}`;
    if (parts.length <= 4 && isPort(parts.at(-3))) {
      return `${option}=${parts.slice(0, -2).join(":")} ${parts.slice(-2).join(":")}`;
    }
  }
  throw new Failure(`${host}: cannot read the port forward ${JSON.stringify(forward)}`, {
    hint: `write it as ssh takes it, such as "-L 8080:localhost:80"`,
  });
}

function notationOf(forward: Item): string {
  // pi-local2ssh's own name no direction: the server listens on `remotePort`, and `localHost` is where that leads.
  const implied = forward.remotePort && (forward.localHost || !forward.remoteHost) ? "remote" : "local";
  const kind = String(forward.type ?? forward.direction ?? forward.kind ?? implied).replace(/^reverse$/i, "remote");
  const [near, far] = /^-?r/i.test(kind) ? ["remote", "local"] : ["local", "remote"];
  const bracketed = (address: unknown) => /^[^[]*:.*:/.test(String(address)) ? `[${address}]` : address;
  const bind = bracketed(forward.bindAddress ?? forward[`${near}Host`]);
  const listen = [bind, forward[`${near}Port`] ?? forward.listenPort ?? forward.port].filter(Boolean).join(":");
  const address = bracketed(forward[`${far}Host`] ?? forward.targetHost ?? forward.host ?? "localhost");
  const target = /^-?d/i.test(kind) ? "" : `:${address}:${forward[`${far}Port`] ?? forward.targetPort}`;
  return `${kind} ${forward.spec ?? listen + target}`;
}

function tomlOf(entry: ImportedHost): string {
  const lines = Object.entries(entry).filter(([, value]) => value?.length).map(([key, value]) =>
    `${key} = ${
      Array.isArray(value) ? `[${value.map((each) => JSON.stringify(each)).join(", ")}]` : JSON.stringify(value)
    }\n`
  );
  return `[[ssh]]\n${lines.join("")}`;
}
