import { unlessAborted } from "../base/async.ts";
import { Failure, usageFailure } from "../base/failure.ts";
import type { Config } from "../config/config.ts";
import type { HostSettings } from "../config/hosts.ts";
import { stopTree } from "../host/local.ts";
import { createScope, type Scope } from "../policy/scope.ts";
import type { Prompter } from "./askpass.ts";
import { spawnOnTerminal } from "./link/helper_terminal.ts";
import { listingArguments, parseListing, resolveHost, resolveSsh } from "./resolve.ts";
import { SignIn, UNSEEN_SECONDS } from "./link/sign_in.ts";

/** A host as the user's two configs describe it. Nothing has been connected to yet. */
export interface Target {
  /** As typed, without the path. */
  readonly name: string;
  /** The directory to work in: as typed, or else the host's `path`. */
  readonly path: string | undefined;
  readonly settings: HostSettings;
  readonly user: string;
  readonly hostname: string;
  /** As in `ResolvedHost`. */
  readonly address: string;
  readonly account: string;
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

export interface TargetOptions {
  signal?: AbortSignal;
  /** Shows and asks for `Match exec` helpers, which then have a deadline. Without one, they get our own terminal. */
  caller?: Prompter;
}

export async function resolveTarget(
  config: Config,
  destination: string,
  { signal, caller }: TargetOptions = {},
): Promise<Target> {
  const { name, path } = splitDestination(destination);
  // ssh itself takes brackets only in a URI.
  const unbracketed = (address: string) => address.replace(/^(?!ssh:)(.*)\[(.*)\]$/, "$1$2");
  const { settings, sshArgs, ssh, address, account } = await resolveHost(config, name, {
    arrange: (address, options) => [...options, "--", unbracketed(address)],
    resolve: (args) => caller ? resolveThrough(new SignIn(name, caller, signal), args) : resolveSsh(args, signal),
  });
  signal?.throwIfAborted();
  if (!ssh) throw new Failure(`ssh rejects its settings for ${name}`, { hint: `ssh -G ${sshArgs.join(" ")} says why` });
  const [hostname, user] = [ssh.get("hostname")!, ssh.get("user")!];
  return { name, path: path ?? settings.path, settings, user, hostname, address, account, sshArgs, ssh };
}

async function resolveThrough(signIn: SignIn, args: readonly string[]): Promise<Map<string, string> | undefined> {
  // A helper may leave a tunnel running, which ssh's end would hang up.
  const terminal = spawnOnTerminal(
    listingArguments(args),
    { prelude: 'trap "" HUP' },
    (text) => signIn.hear(text, "errors"),
  );
  const { child, echoes, type } = terminal;
  signIn.start({ authenticated: false, echoes, type }, UNSEEN_SECONDS);
  try {
    const finished = Promise.all([child.status, new Response(child.stdout).text(), child.stdin.close()]);
    const [{ success }, stdout] = await unlessAborted(finished, signIn.signal);
    await terminal.flush();
    return success ? parseListing(stdout) : undefined;
  } catch (error) {
    await stopTree(child.pid);
    throw error;
  } finally {
    signIn.end();
    terminal.close();
  }
}

/** For a host that the user named on their own machine. */
export function targetScope(config: Config, { name, address, settings }: Target): Scope {
  return createScope({ config, hostName: name, address, settings, trusted: true });
}
