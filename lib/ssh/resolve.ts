import type { Config } from "../config/config.ts";
import { type HostSettings, hostSettings } from "../config/hosts.ts";
import { partsOf } from "../policy/identity.ts";
import { parseCommandLine } from "./grammar.ts";
import { captureSsh } from "./spawn.ts";

/** ssh's own settings for `args` (options and a destination), by lower-case name. Undefined if ssh rejects them. */
export async function resolveSsh(
  args: readonly string[],
  signal?: AbortSignal,
): Promise<Map<string, string> | undefined> {
  const { before = [], after = [] } = parseCommandLine(args) ?? {};
  const options = [...before, ...after];
  // Without options nothing is awaited, so that ssh is running by the time the caller goes on.
  const stderr = options.length && await complainsOf(options) ? "null" : "inherit";
  const { success, stdout } = await captureSsh(listingArguments(args), { stderr, signal });
  return success ? parseListing(stdout) : undefined;
}

/** ssh does that before it heeds `-E`. At `-V` it stops, with one line. */
async function complainsOf(options: readonly string[]): Promise<boolean> {
  const { success, stderr } = await captureSsh([...options, "-V"]);
  return !success || stderr.trim().includes("\n");
}

/** A `Match exec` helper runs now, and may show a code to sign in with. ssh's own complaints will come again. */
export function listingArguments(args: readonly string[]): string[] {
  return ["-G", ...parseCommandLine(args)?.flags.has("y") ? [] : ["-E", "/dev/null"], ...args];
}

export function parseListing(stdout: string): Map<string, string> {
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
  /** The same for every name of one machine. */
  readonly address: string;
  /** The same for every name of one account on it. */
  readonly account: string;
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
    return { sshArgs, ssh, settings: hostSettings(config, identity), ...await locate(ssh, aim.host) };
  }

  // An entry may match only the resolved name or user, and bring options of its own.
  const guess = hostSettings(config, { names, user: typed.user }).ssh_options;
  const first = await attempt(guess);
  const { ssh_options } = first.settings;
  return !first.ssh || ssh_options.join("\n") === guess.join("\n") ? first : attempt(ssh_options);
}

/** What tells one machine, and one account on it, from another, whatever they are called. Neither is for display. */
async function locate(
  ssh: ReadonlyMap<string, string> | undefined,
  host: string,
): Promise<Pick<ResolvedHost, "address" | "account">> {
  const name = (ssh?.get("hostname") ?? host).toLowerCase().replace(/\.$/, "");
  const proxy = ssh?.get("proxycommand");
  // A ProxyCommand may hold a secret, and with %n it leads elsewhere for each alias.
  const route = proxy ? await hash(proxy.replaceAll("%n", host)) : ssh?.get("proxyjump");
  const address = `${name}:${ssh?.get("port") ?? 22}${route ? ` via ${route}` : ""}`;
  return { address, account: `${ssh?.get("user") ?? ""}@${address}` };
}

// Not by node:crypto, which takes 20 ms to load.
async function hash(text: string): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)), 0, 8).toHex();
}
