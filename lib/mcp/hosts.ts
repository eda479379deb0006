// The host that an MCP client is working on, and the others that it may move to. This machine is never one of those.
import { unlessAborted } from "../base/async.ts";
import { Failure } from "../base/failure.ts";
import { DEFAULT_HOST_SETTINGS, namedHosts } from "../config/hosts.ts";
import { withRun } from "../policy/run.ts";
import { createScope, LOCAL, Refusal } from "../policy/scope.ts";
import { resolveTarget, splitDestination, type Target } from "../ssh/target.ts";
import { describeSystem, offeredTools, type ToolPolicy, type Workspace } from "../tools/workspace.ts";
import type { Workspaces } from "../tools/workspaces.ts";

/** A host that passed the user's settings. It is connected to when first needed. */
export interface Chosen {
  readonly terms: ToolPolicy;
  open(signal: AbortSignal): Promise<Workspace>;
  readonly place?: Workspace;
}

export class Hosts {
  current?: Chosen;
  /** Whether the server was started for one host. */
  fixed = false;
  // Each stays open, since a call may be waiting for an answer there, and a second login may need a second password.
  readonly #chosen = new Map<string, Chosen>();
  readonly #closing = new AbortController();
  readonly #opened: Promise<Workspace>[] = [];

  constructor(private readonly places: Workspaces) {}

  /** For the host on the command line. */
  async fix(destination: string): Promise<void> {
    const { name, path } = splitDestination(destination);
    this.current = this.#choose(
      name === LOCAL ? undefined : await resolveTarget(this.places.config, destination),
      path,
    );
    this.fixed = true;
  }

  /** If it fails, nothing has changed. */
  async connect(name: string, path: string | undefined, signal: AbortSignal): Promise<void> {
    const { config } = this.places;
    const listed = namedHosts(config).some((host) => host.name === name);
    const settings = DEFAULT_HOST_SETTINGS;
    const scope = createScope({ config, hostName: listed ? name : "(unlisted)", settings, trusted: true });
    await withRun(
      scope,
      { kind: "mcp", name: "ssh_connect", detail: `${name}:${path ?? ""}`, signal },
      async () => {
        if (!listed) {
          throw new Refusal("that is no host that the user's config.toml names", {
            hint: "ssh_hosts lists them",
          });
        }
        const chosen = this.#chosen.get(name) ?? this.#choose(await resolveTarget(config, name));
        this.#chosen.set(name, chosen);
        const { toolbox } = await chosen.open(signal);
        if (path !== undefined) await toolbox.changeDirectory(/^[/~]/.test(path) ? path : `~/${path}`, signal);
        this.current = chosen;
      },
    );
  }

  list(): string {
    const lines = namedHosts(this.places.config).map(({ name, settings: { path, groups, model, agent } }) => {
      const barred = model ? "unavailable: pinned to a model" : agent === "off" ? "unavailable: the agent is off" : "";
      const here = name === this.current?.terms.scope.hostName ? "current" : "";
      return [name, path && `path ${path}`, groups.length > 0 && `groups ${groups.join(" ")}`, barred, here].filter(
        Boolean,
      ).join(", ");
    });
    return lines.join("\n") ||
      'There are none. The user can name a host with [[ssh]] and host = "NAME" in config.toml.';
  }

  status(): string {
    const place = this.current?.place;
    if (!place) return "Not connected. Call ssh_hosts, then ssh_connect.";
    return `${describeSystem(place)}\nConnection: ${
      place.link?.isUp() ? "connected" : "lost; the next call reconnects"
    }\n` +
      `Mode: ${place.mode}\nTools: ${offeredTools(place).map(({ name }) => name).join(", ") || "none"}`;
  }

  async close(): Promise<void> {
    this.#closing.abort(new Failure("the client has gone"));
    await Promise.allSettled(this.#opened.map(async (opening) => await (await opening).link?.close()));
  }

  #choose(target: Target | undefined, localPath?: string): Chosen {
    const terms = this.places.terms(target);
    const { hostName, settings: { model } } = terms.scope;
    if (model) {
      throw new Refusal(
        `${hostName} is pinned to ${model}, and an MCP client would send its data to a model of its own`,
        {
          hint: `the user can work there with promptssh agent ${hostName}`,
        },
      );
    }
    const { signal } = this.#closing;
    let opening: Promise<Workspace> | undefined;
    const chosen = {
      terms,
      place: undefined as Workspace | undefined,
      open: (call: AbortSignal) => {
        if (!opening) {
          this.#opened.push(
            opening = target ? this.places.open(target, signal) : this.places.openLocal(localPath, signal),
          );
          opening.then((place) => chosen.place = place, () => opening = undefined);
        }
        return unlessAborted(opening, call);
      },
    };
    return chosen;
  }
}
