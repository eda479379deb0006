import { nearest } from "../base/nearest.ts";
import type { Config, GroupMember, Provider, SshEntry } from "./config.ts";
import { variable, variableName } from "./environment.ts";
import { AGENT_MODES, type ChannelName, CHANNELS } from "./hosts.ts";
import { homeDirectory } from "./paths.ts";
import { CALL_RULES, KNOWN_PROVIDERS, PROVIDER_RULES } from "./providers.ts";
import {
  anyTable,
  flag,
  integer,
  list,
  mapOf,
  Mistake,
  nameOf,
  oneOf,
  type Rule,
  rule,
  table,
  tableWith,
  text,
  word,
} from "./rules.ts";

const words = list(word);

const provider: Rule<Provider> = (value, path) => {
  const [settings, variants] = tableWith(PROVIDER_RULES, table(PROVIDER_RULES))(value, path);
  const name = String(path.at(-1));
  if (!KNOWN_PROVIDERS.has(name) && !settings.endpoint && !variable(variableName(name, "endpoint"))) {
    const known = nearest(name, [...KNOWN_PROVIDERS.keys()]);
    const message = `unknown provider "${name}"; the nearest is "${known}"`;
    throw new Mistake(path, message, "a provider of your own needs an endpoint");
  }
  return { settings, variants };
};

const member: Rule<GroupMember> = (value, path) => {
  if (typeof value === "string") return { name: word(value, path), weight: 1 };
  const { name, weight = 1 } = table({ name: word, weight: integer(0) })(value, path);
  if (name === undefined) throw new Mistake(path, `a member of ${nameOf(path)} has no name`);
  return { name, weight };
};

const group: Rule<GroupMember[]> = (value, path) => {
  const { providers = [], models = [] } = table({ providers: list(member), models: list(member) })(value, path);
  if (providers.length + models.length === 0) throw new Mistake(path, `${nameOf(path)} lists no providers`);
  return [...providers, ...models];
};

const channel: Rule<ChannelName> = (value, path) => oneOf(CHANNELS)(value === "fifosingle" ? "fifo" : value, path);

// Ctrl-H, I, J, M and [ are Backspace, Tab, Enter and Esc. Ctrl-C must stay the way to stop things.
const key: Rule<string | false> = (value, path) => {
  if (value === false) return false;
  const character = /^(?:(?:ctrl|control|c)[-+ ]|\^)([abd-gkln-z\\\]^_])$/i.exec(String(value).trim())?.[1];
  if (character) return `ctrl-${character.toLowerCase()}`;
  throw new Mistake(
    path,
    `${nameOf(path)} must be a control key such as "ctrl-]" or "ctrl-g", or false without quotes`,
    "Ctrl with C, H, I, J, M or [ cannot be used",
  );
};

const directory = rule<string>(
  "a path that starts with / or ~/",
  (value) => typeof value === "string" && /^~?\//.test(value),
);

const sshKeys = table({
  host: word,
  user: word,
  enabled: flag,
  channel,
  shell: word,
  motd: flag,
  key,
  screen: flag,
  commands: flag,
  notes: text,
  prompts: words,
  model: word,
  max_calls_per_minute: integer(0),
  max_tokens_per_hour: integer(0),
  max_input_bytes: integer(0),
  agent: oneOf(AGENT_MODES),
  tools: words,
  allow: words,
  allow_looking: flag,
  tool_forwards: flag,
  target: word,
  path: word,
  groups: words,
  ssh_options: words,
  // promptcmd's, for things that are chosen automatically here.
  bash_method: text,
  remote_socket: anyTable,
  remote_ports: anyTable,
  local_ports: anyTable,
});

const sshEntry: Rule<SshEntry> = (value, path) => {
  const { bash_method: _a, remote_socket: _b, remote_ports: _c, local_ports: _d, ...entry } = sshKeys(value, path);
  // Such an entry would match nothing, and its pin or limits would silently not apply.
  if (/[\s,@]|^!/.test(entry.host ?? "")) {
    const hint = `give each host an entry of its own, and the user as user = "NAME"`;
    throw new Mistake([...path, "host"], "ssh.host must be one host name or glob", hint);
  }
  return entry;
};

const pattern: Rule<string> = (value, path) => {
  const source = word(value, path);
  try {
    new RegExp(source.replace(/^\(\?i\)/, ""));
  } catch (error) {
    const reason = (error as Error).message.split(": ").at(-1)!.toLowerCase();
    throw new Mistake(
      path,
      `pattern ${Number(path.at(-1)) + 1} of ${nameOf(path)} is no regular expression: ${reason}`,
    );
  }
  return source;
};

const ofOneProvider: Rule<never> = (_, path) => {
  throw new Mistake(path, `${nameOf(path)} cannot be shared by all providers`, "put it under [providers.NAME]");
};

const document = table({
  prompt_dirs: list(directory),
  providers: tableWith(
    { default: word, model: word, ...CALL_RULES, api_key: ofOneProvider, endpoint: ofOneProvider },
    provider,
  ),
  groups: mapOf(group),
  ssh: list(sshEntry, "written [[ssh]], with two pairs of brackets"),
  privacy: table({ mask: flag, history: flag, patterns: list(pattern) }),
  create: table({ no_enable: flag, force: flag }),
  import: table({ enable: flag, force: flag }),
});

/** Checks a parsed config.toml and gives it the shape that the program uses. Throws a Mistake. */
export function toConfig(parsed: unknown): Config {
  const found = document(parsed, []);
  const [{ default: defaultModel, ...defaults }, providers] = found.providers ?? [{}, new Map()];
  return {
    promptDirectories: (found.prompt_dirs ?? []).map((path) => path.replace(/^~/, homeDirectory)),
    defaultModel,
    defaults,
    providers,
    groups: found.groups ?? new Map(),
    ssh: found.ssh ?? [],
    privacy: { mask: true, history: true, patterns: [], ...found.privacy },
    create: found.create ?? {},
    import: found.import ?? {},
  };
}
