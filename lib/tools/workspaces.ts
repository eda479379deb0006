// The hosts of one conversation. Only commands typed on the user's own machine get this far.
import { dirname, join } from "node:path/posix";
import type { Config } from "../config/config.ts";
import type { Host } from "../host/host.ts";
import { localHost } from "../host/local.ts";
import { LOCAL } from "../policy/identity.ts";
import { localScope } from "../policy/scope.ts";
import type { Prompter } from "../ssh/askpass.ts";
import { connect } from "../ssh/connection.ts";
import { resolveTarget, splitDestination, type Target, targetScope } from "../ssh/target.ts";
import type { Mode } from "./approval/mode.ts";
import { applySavedRules } from "./saved_rules.ts";
import { openToolbox } from "./toolbox.ts";
import { type ToolPolicy, toolPolicy, type Workspace } from "./workspace.ts";

/** A host that the user's settings let the agent work on. It need not be connected. */
export interface Destination {
  readonly policy: ToolPolicy;
  /** Undefined for this machine. */
  readonly target?: Target;
  /** The directory that was typed after the host. */
  readonly path?: string;
}

export interface WorkspaceOptions {
  mode?: Mode;
  /** Who is asked for passwords. */
  caller?: Prompter;
  /** Whether to use the connection of an open login. */
  useLogin?: boolean;
}

/** Each host stays open until `close`, with its directory, its secrets and what can be undone there. */
export class Workspaces {
  readonly #policies = new Map<string, ToolPolicy>();
  readonly #opening = new Map<ToolPolicy, Promise<Workspace>>();
  readonly #open = new Map<ToolPolicy, Workspace>();

  constructor(readonly config: Config, private readonly options: WorkspaceOptions = {}) {}

  /** In the order in which they were opened. This machine is among them once it has been worked on. */
  get all(): Workspace[] {
    return [...this.#open.values()];
  }

  /** Reads `HOST[:PATH]`, where the host may be `local`. Throws if the agent may not work there. */
  async resolve(typed: string): Promise<Destination> {
    const { name, path } = splitDestination(typed);
    const target = name === LOCAL ? undefined : await resolveTarget(this.config, name);
    if (!this.#policies.has(name)) {
      const scope = target ? targetScope(this.config, target) : localScope(this.config);
      if (target) applySavedRules(scope);
      this.#policies.set(name, toolPolicy(scope, this.options.mode));
    }
    return { policy: this.#policies.get(name)!, target, path };
  }

  opened({ policy }: Destination): Workspace | undefined {
    return this.#open.get(policy);
  }

  /** Connects, or goes to the destination's directory on a host that is open. If it fails, nothing has changed. */
  async open(destination: Destination, signal: AbortSignal): Promise<Workspace> {
    const { policy, target, path } = destination;
    const earlier = this.#opening.get(policy);
    if (!earlier) {
      const opening = this.#connect(destination, signal);
      this.#opening.set(policy, opening);
      opening.then((place) => this.#open.set(policy, place), () => this.#opening.delete(policy));
      return await opening;
    }
    const place = await earlier;
    // As when connecting, a relative path starts from the home directory.
    if (path !== undefined) await changeDirectory(place, target && !/^[/~]/.test(path) ? `~/${path}` : path, signal);
    return place;
  }

  /** Closes one host. Opening it again starts afresh, but with the same secrets. */
  async disconnect(place: Workspace): Promise<void> {
    const policy = this.#policies.get(place.scope.hostName)!;
    this.#opening.delete(policy);
    this.#open.delete(policy);
    await place.link?.close();
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#opening.values().map(async (opening) => await (await opening).link?.close()));
  }

  async #connect({ policy, target, path = target?.path }: Destination, signal: AbortSignal): Promise<Workspace> {
    const { caller, useLogin } = this.options;
    const openTools = async (host: Host) => {
      const toolbox = await openToolbox(host, { caller, signal });
      if (path !== undefined) await toolbox.changeDirectory(path, signal);
      return toolbox;
    };
    if (!target) return { ...policy, toolbox: await openTools(localHost()) };
    // The toolbox keeps the directory, so that the connection outlives its removal.
    const connection = await connect({ ...target, path: undefined }, { caller, signal, useLogin });
    try {
      const address = `${target.user}@${target.hostname}`;
      const link = { address, isUp: () => connection.connected, close: () => connection.close() };
      return { ...policy, toolbox: await openTools(connection), link };
    } catch (error) {
      await connection.close();
      throw error;
    }
  }
}

/** A move that the user asked for. The local project's paths follow it. */
export async function changeDirectory(place: Workspace, path: string, signal: AbortSignal): Promise<void> {
  await place.toolbox.changeDirectory(path, signal);
  if (place.pathMap) place.pathMap = { ...place.pathMap, remote: place.toolbox.directory };
}

/** Lets the user walk the directories. `choose` gives one of the names, where `.` ends the walk, or cancels it. */
export async function browse(
  { toolbox }: Workspace,
  choose: (path: string, names: readonly string[]) => Promise<string | undefined>,
  signal: AbortSignal,
): Promise<string | undefined> {
  for (let path = toolbox.directory;;) {
    const name = await choose(path, [
      ".",
      ...path === "/" ? [] : [".."],
      ...await toolbox.subdirectories(path, signal),
    ]);
    if (name === undefined || name === ".") return name && path;
    path = name === ".." ? dirname(path) : join(path, name);
  }
}
