// Opens the hosts of one conversation. Only commands typed on the user's own machine get this far.
import type { Caller } from "../base/caller.ts";
import type { Config } from "../config/config.ts";
import type { Host } from "../host/host.ts";
import { localHost } from "../host/local.ts";
import { createScope, localScope, type Scope } from "../policy/scope.ts";
import { connect } from "../ssh/connection.ts";
import type { Target } from "../ssh/target.ts";
import type { Mode } from "./approval/mode.ts";
import { openToolbox } from "./toolbox.ts";
import type { Toolbox } from "./types.ts";
import { type ToolPolicy, toolPolicy, type Workspace } from "./workspace.ts";

export class Workspaces {
  readonly #terms = new Map<string, ToolPolicy>();

  /** Without a caller, nobody can be asked for a password. */
  constructor(readonly config: Config, private readonly mode: Mode | undefined, private readonly caller?: Caller) {}

  /** Throws if the agent may not work there. Without a target, they are this machine's. */
  terms(target?: Target): ToolPolicy {
    const key = target ? `ssh ${target.name}` : "";
    if (!this.#terms.has(key)) this.#terms.set(key, toolPolicy(this.#scope(target), this.mode));
    return this.#terms.get(key)!;
  }

  async openLocal(directory: string | undefined, signal: AbortSignal): Promise<Workspace> {
    return { ...this.terms(), toolbox: await this.#toolbox(localHost(), directory, signal) };
  }

  async open(target: Target, signal: AbortSignal): Promise<Workspace> {
    const terms = this.terms(target);
    // The toolbox keeps the directory, so that the connection outlives its removal.
    const connection = await connect({ ...target, path: undefined }, { caller: this.caller, signal });
    try {
      const toolbox = await this.#toolbox(connection, target.path, signal);
      const address = `${target.user}@${target.hostname}`;
      return {
        ...terms,
        toolbox,
        link: { address, isUp: () => connection.connected, close: () => connection.close() },
      };
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  async #toolbox(host: Host, directory: string | undefined, signal: AbortSignal): Promise<Toolbox> {
    const toolbox = await openToolbox(host, { caller: this.caller, signal });
    if (directory !== undefined) await toolbox.changeDirectory(directory, signal);
    return toolbox;
  }

  #scope(target: Target | undefined): Scope {
    if (!target) return localScope(this.config);
    return createScope({ config: this.config, hostName: target.name, settings: target.settings, trusted: true });
  }
}
