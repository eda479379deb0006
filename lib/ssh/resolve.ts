import type { Config } from "../config/config.ts";
import { type HostSettings, hostSettings } from "../config/hosts.ts";
import { captureSsh } from "./spawn.ts";

/** ssh's own settings for `args` (options and a destination), by lower-case name. Undefined if ssh rejects them. */
export async function resolveSsh(args: readonly string[]): Promise<Map<string, string> | undefined> {
  const { success, stdout } = await captureSsh(["-G", ...args], { stderr: "null" });
  if (!success) return undefined;
  // Only `remotecommand` can span lines, and a later line must not replace what an earlier one said.
  const settings = new Map<string, string>();
  for (const [, name, value] of stdout.matchAll(/^(\w+) (.*)$/gm)) {
    if (!settings.has(name!)) settings.set(name!, value!);
  }
  return settings;
}

/** A destination, after config.toml and ssh's config have both had their say. */
export interface ResolvedHost {
  readonly settings: HostSettings;
  /** ssh's options and the destination. */
  readonly sshArgs: readonly string[];
  /** What `ssh -G` says of them. Undefined if it rejects them. */
  readonly ssh: ReadonlyMap<string, string> | undefined;
}

export interface ResolveOptions {
  /** Places the address and the options from config.toml among ssh's arguments. */
  arrange(address: string, options: readonly string[]): string[];
  resolve?: typeof resolveSsh;
}

export async function resolveHost(
  config: Config,
  destination: string,
  { arrange, resolve = resolveSsh }: ResolveOptions,
): Promise<ResolvedHost> {
  const typed = partsOf(destination);
  const names = [typed.host];
  const { target } = hostSettings(config, { names, user: typed.user });
  const aim = partsOf(target ?? destination);
  names.push(aim.host);
  // A user that was typed replaces the target's.
  const address = target && typed.user
    ? target.replace(/^(ssh:\/\/)?(?:.*@)?/s, (_, uri = "") => `${uri}${typed.user}@`)
    : target;

  async function attempt(options: readonly string[]): Promise<ResolvedHost> {
    const sshArgs = arrange(address ?? destination, options.flatMap((option) => ["-o", option]));
    const ssh = await resolve(sshArgs);
    const identity = { names: [...names, ssh?.get("hostname") ?? aim.host], user: ssh?.get("user") };
    return { sshArgs, ssh, settings: hostSettings(config, identity) };
  }

  // An entry may match only the resolved name or user, and bring options of its own.
  const guess = hostSettings(config, { names, user: typed.user }).ssh_options;
  const first = await attempt(guess);
  const { ssh_options } = first.settings;
  return !first.ssh || ssh_options.join("\n") === guess.join("\n") ? first : attempt(ssh_options);
}

export function partsOf(address: string): { user: string | undefined; host: string } {
  const [, user, host] = address.match(/^(?:ssh:\/\/)?(?:(.*)@)?(.*?)\/?$/s)!;
  const bare = address.startsWith("ssh://") ? host!.replace(/:\d+$/, "") : host!;
  return { user, host: bare.replace(/^\[(.*)\]$/, "$1") };
}
