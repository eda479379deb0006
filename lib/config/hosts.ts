import { isGlob, matchesGlob } from "../base/glob.ts";
import type { Config, SshEntry } from "./config.ts";

export const CHANNELS = ["auto", "fifo", "nc", "bashtcp", "socat"] as const;
export const AGENT_MODES = ["off", "read-only", "ask", "auto"] as const;

export type ChannelName = (typeof CHANNELS)[number];
export type AgentMode = (typeof AGENT_MODES)[number];

/** What the `[[ssh]]` entries say about one host and user, under the names that config.toml uses. */
export interface HostSettings {
  enabled: boolean;
  channel: ChannelName;
  shell: string;
  motd: boolean;
  /** The control character that opens the dialog, as `ctrl-]`. */
  key: string | false;
  screen: boolean;
  /** False: ssh's own login, with the key, and nothing on the server. */
  commands: boolean;
  /** What the model is told about the host. */
  notes?: string;
  prompts: readonly string[];
  model?: string;
  max_calls_per_minute: number;
  max_tokens_per_hour: number;
  max_input_bytes: number;
  /** Unset means `ask`, which a flag may then raise. */
  agent?: AgentMode;
  tools: readonly string[];
  allow: readonly string[];
  /** Whether commands that are known only to look run unasked. */
  allow_looking: boolean;
  /** Whether the tools' connection makes the forwards in ssh's config. */
  tool_forwards: boolean;
  target?: string;
  path?: string;
  groups: readonly string[];
  ssh_options: readonly string[];
}

export const DEFAULT_HOST_SETTINGS: HostSettings = {
  enabled: true,
  channel: "auto",
  shell: "auto",
  motd: true,
  key: "ctrl-]",
  screen: true,
  commands: true,
  prompts: ["*"],
  max_calls_per_minute: 600,
  max_tokens_per_hour: 5_000_000,
  max_input_bytes: 8_388_608,
  tools: ["*"],
  allow: [],
  allow_looking: true,
  tool_forwards: false,
  groups: [],
  ssh_options: [],
};

export interface HostIdentity {
  /** The name that was typed, and the host name that ssh resolves it to. */
  names: readonly string[];
  user?: string;
}

export interface NamedHost {
  name: string;
  settings: HostSettings;
}

/** The settings for one host and user: key by key, from the best matching entry that sets it. */
export function hostSettings(config: Config, identity: HostIdentity): HostSettings {
  const matching = config.ssh.filter((entry) => matches(entry, identity)).sort((a, b) => rank(a) - rank(b));
  const { host: _host, user: _user, ...settings } = Object.assign({}, DEFAULT_HOST_SETTINGS, ...matching);
  return settings;
}

/** The hosts that `[[ssh]]` names without a glob, each once, in the file's order. */
export function namedHosts(config: Config): NamedHost[] {
  const names = new Set(config.ssh.flatMap(({ host }) => host === undefined || isGlob(host) ? [] : [host]));
  return [...names].map((name) => ({ name, settings: hostSettings(config, { names: [name] }) }));
}

function matches({ host, user }: SshEntry, identity: HostIdentity): boolean {
  if (user !== undefined && (identity.user === undefined || !matchesGlob(user, identity.user))) return false;
  return host === undefined || identity.names.some((name) => matchesGlob(canonical(host), canonical(name)));
}

// `WEB1` and `web1.` reach the same machine as `web1`, so they must not escape its pin.
function canonical(name: string): string {
  return name.toLowerCase().replace(/\.$/, "");
}

function rank({ host, user }: SshEntry): number {
  return (host === undefined ? 0 : isGlob(host) ? 2 : 4) + (user === undefined ? 0 : 1);
}
