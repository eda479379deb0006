// Which host a name stands for, so that no way of typing it gets a budget or a log of its own.
import { swallow } from "../base/debug.ts";
import { readStateTable, writeStateEntry } from "../config/state_table.ts";

/** The name of the user's own machine. */
export const LOCAL = "local";

/** For each identity, the machine that it last led to. */
const ADDRESSES = "addresses.json";

/** The user and the host in `[USER@]HOST` or `ssh://[USER@]HOST[:PORT]`. */
export function partsOf(destination: string): { user: string | undefined; host: string } {
  const [, user, host] = destination.match(/^(?:ssh:\/\/)?(?:(.*)@)?(.*?)\/?$/s)!;
  const bare = destination.startsWith("ssh://") ? host!.replace(/:\d+$/, "") : host!;
  return { user, host: bare.replace(/^\[(.*)\]$/, "$1") };
}

/** `box` for `root@box`, `BOX.` and `ssh://box:22`. Records of earlier versions hold any of those. */
export function hostIdentity(destination: string): string {
  if (destination === LOCAL) return LOCAL;
  return serverIdentity(destination);
}

/** The same for what is known to be a server: one that is called `local` must not pass for this machine. */
export function serverIdentity(destination: string): string {
  const name = partsOf(destination).host.toLowerCase().replace(/\.$/, "");
  return name === LOCAL ? `${LOCAL}.` : name;
}

export function rememberAddress(identity: string, address: string): void {
  try {
    writeStateEntry(ADDRESSES, identity, address);
  } catch (error) {
    // The host is then known by this name alone.
    swallow(error);
  }
}

/** These identities, and those that led to the same machines: an alias and its `HostName`, or two aliases. */
export function withOtherNames(identities: readonly string[]): Set<string> {
  const table = readStateTable(ADDRESSES);
  const addresses = new Set(identities.map((identity) => table.get(identity)));
  return new Set([...identities, ...table.keys().filter((identity) => addresses.has(table.get(identity)))]);
}
