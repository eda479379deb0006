import type { Config, SshEntry } from "./config.ts";
import { isGlob, matchesGlob } from "./glob.ts";
import { DEFAULT_HOST_SETTINGS, type HostSettings } from "./host_settings.ts";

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
