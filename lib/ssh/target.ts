import type { Config } from "../config/config.ts";
import type { HostSettings } from "../config/host_settings.ts";
import { hostSettings } from "../config/hosts.ts";
import { Failure, usageFailure } from "../ui/failure.ts";
import { resolveSsh } from "./resolve.ts";

/** A host as the user's two configs describe it. Nothing has been connected to yet. */
export interface Target {
  /** As typed, without the path. */
  readonly name: string;
  /** The directory to work in: as typed, or else the host's `path`. */
  readonly path: string | undefined;
  readonly settings: HostSettings;
  readonly user: string;
  readonly hostname: string;
  /** ssh's options, then the destination. */
  readonly sshArgs: readonly string[];
  /** What `ssh -G` says of them. */
  readonly ssh: ReadonlyMap<string, string>;
}

const DESTINATION = /^(ssh:\/\/[^/]+|(?:[^:/]*@)?(?:\[[^\]]+\]|[^:/]+))(?::(.*)|(\/.*))?$/s;

/** Splits `[USER@]HOST[:PATH]`. An IPv6 address stands in brackets, and a port needs `ssh://HOST:PORT[/PATH]`. */
export function splitDestination(destination: string): { name: string; path: string | undefined } {
  const [, name, path, uriPath] = destination.match(DESTINATION) ?? [];
  if (!name || /^-|@-|@$|[\s\p{C}'"`$\\;&<>|(){}]/u.test(name) || (uriPath && !name.startsWith("ssh://"))) {
    throw usageFailure(`${JSON.stringify(destination)} is no host`, "write [USER@]HOST[:PATH]");
  }
  return { name, path: path || uriPath };
}

export async function resolveTarget(config: Config, destination: string): Promise<Target> {
  const { name, path } = splitDestination(destination);
  const typed = partsOf(name);
  const names = [typed.host];
  const { target } = hostSettings(config, { names, user: typed.user });
  if (target) names.push(partsOf(target).host);
  const address = (target ?? name).replace(/^(?!ssh:)(.*)\[(.*)\]$/, "$1$2");
  const login = target && typed.user ? ["-l", typed.user] : [];

  async function resolve(options: readonly string[]) {
    const sshArgs = [...login, ...options.flatMap((option) => ["-o", option]), "--", address];
    const ssh = await resolveSsh(sshArgs);
    if (!ssh) {
      throw new Failure(`ssh rejects its settings for ${name}`, { hint: `ssh -G ${sshArgs.join(" ")} says why` });
    }
    const [hostname, user] = [ssh.get("hostname")!, ssh.get("user")!];
    return { sshArgs, ssh, hostname, user, settings: hostSettings(config, { names: [...names, hostname], user }) };
  }

  // An entry may match only the resolved name or user, and bring options of its own.
  const guess = hostSettings(config, { names, user: typed.user }).ssh_options;
  let resolved = await resolve(guess);
  const { ssh_options } = resolved.settings;
  if (ssh_options.join("\n") !== guess.join("\n")) resolved = await resolve(ssh_options);
  return { name, path: path ?? resolved.settings.path, ...resolved };
}

function partsOf(address: string): { user: string | undefined; host: string } {
  const [, user, host] = address.match(/^(?:ssh:\/\/)?(?:(.*)@)?(.*?)(?::\d+)?$/s)!;
  return { user, host: host!.replace(/^\[(.*)\]$/, "$1") };
}
