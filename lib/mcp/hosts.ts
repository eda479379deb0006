// The hosts that an MCP client works on. This machine is one only if the server was started for it.
import { unlessAborted } from "../base/async.ts";
import { Failure } from "../base/failure.ts";
import { DEFAULT_HOST_SETTINGS, namedHosts } from "../config/hosts.ts";
import { withRun } from "../policy/run.ts";
import { LOCAL } from "../policy/identity.ts";
import { createScope, Refusal } from "../policy/scope.ts";
import { describeSystem, offeredTools, type ToolPolicy, type Workspace } from "../tools/workspace.ts";
import type { Destination, Workspaces } from "../tools/workspaces.ts";

export class Hosts {
  /** The host on the command line. The client can then name no other. */
  fixed?: Destination;
  readonly #closing = new AbortController();
  /** How many calls are on their way to each host. Such a host counts as connected. */
  readonly #expected = new Map<string, number>();

  constructor(readonly workspaces: Workspaces) {}

  /** It is connected to when first needed. */
  async fix(typed: string): Promise<void> {
    this.fixed = await this.resolve(typed);
  }

  /** Any host, so `typed` must come from the user. */
  async resolve(typed: string): Promise<Destination> {
    const destination = await this.workspaces.resolve(typed);
    const { hostName, settings: { model } } = destination.policy.scope;
    if (!model) return destination;
    throw new Refusal(
      `${hostName} is pinned to ${model}, and an MCP client would send its data to a model of its own`,
      {
        hint: `the user can work there with promptssh agent ${hostName}`,
      },
    );
  }

  /**
   * The host that a call is for. One server may serve several conversations, so there is no current host: once there
   * are two, a call that names neither could go to the wrong one.
   */
  nameFor(named: string | undefined): string {
    const only = this.fixed?.policy.scope.hostName;
    if (only !== undefined && (named ?? only) !== only) throw new Refusal(`this server works only on ${only}`);
    const names = new Set([...this.workspaces.all.map(({ scope }) => scope.hostName), ...this.#expected.keys()]);
    const name = only ?? named ?? (names.size === 1 ? [...names][0] : undefined);
    if (name !== undefined) return name;
    if (names.size === 0) throw new Failure("not connected to a host", { hint: "call ssh_hosts, then ssh_connect" });
    throw new Failure(`not run: host is required, since ${[...names].join(" and ")} have been connected`, {
      hint: "pass host with every call",
    });
  }

  /** Until the result is disposed of. */
  expect(name: string): Disposable {
    const count = (change: number) => {
      const calls = (this.#expected.get(name) ?? 0) + change;
      if (calls > 0 && this.#isListed(name)) this.#expected.set(name, calls);
      else this.#expected.delete(name);
    };
    count(1);
    return { [Symbol.dispose]: () => count(-1) };
  }

  opened(name: string): Workspace | undefined {
    return this.workspaces.all.find(({ scope }) => scope.hostName === name);
  }

  /** Whose masker a reply about that host passes through. */
  policyOf(name: string): ToolPolicy | undefined {
    return this.opened(name) ?? this.fixed?.policy;
  }

  /** For a name from `nameFor`. */
  async open(name: string, signal: AbortSignal): Promise<Workspace> {
    return this.opened(name) ?? await (this.fixed ? this.login(this.fixed, signal) : this.connect(name, "", signal));
  }

  /** A host that the model names. If it fails, nothing has changed. */
  connect(name: string, path: string, signal: AbortSignal): Promise<Workspace> {
    const { config } = this.workspaces;
    const listed = this.#isListed(name);
    const settings = DEFAULT_HOST_SETTINGS;
    const scope = createScope({ config, hostName: listed ? name : "(unlisted)", settings, trusted: true });
    return withRun(scope, { kind: "mcp", name: "ssh_connect", detail: `${name}:${path}`, signal }, async () => {
      if (listed) return await this.login({ ...await this.resolve(name), path: path || undefined }, signal);
      throw new Refusal("that is no host that the user's config.toml names", { hint: "ssh_hosts lists them" });
    });
  }

  /** Other calls may be waiting for the same login, so a cancelled one leaves it going. */
  login(destination: Destination, signal: AbortSignal): Promise<Workspace> {
    return unlessAborted(this.workspaces.open(destination, this.#closing.signal), signal);
  }

  list(): string {
    const lines = namedHosts(this.workspaces.config).map(({ name, settings: { path, groups, model, agent } }) => {
      const barred = model ? "unavailable: pinned to a model" : agent === "off" ? "unavailable: the agent is off" : "";
      const facts = [path && `path ${path}`, groups.length > 0 && `groups ${groups.join(" ")}`, barred];
      return [name, ...facts, this.opened(name) && "connected"].filter(Boolean).join(", ");
    });
    return lines.join("\n") ||
      'There are none. The user can name a host with [[ssh]] and host = "NAME" in config.toml.';
  }

  async close(): Promise<void> {
    this.#closing.abort(new Failure("the client has gone"));
    await this.workspaces.close();
  }

  #isListed(name: string): boolean {
    return name !== LOCAL && namedHosts(this.workspaces.config).some((host) => host.name === name);
  }
}

/** Not masked. */
export function describeStatus(place: Workspace): string {
  const { link, mode, scope: { settings: { notes } } } = place;
  return [
    describeSystem(place),
    `Connection: ${link?.isUp() ?? true ? "connected" : "lost; the next call reconnects"}`,
    `Mode: ${mode}`,
    `Tools: ${offeredTools(place).map(({ name }) => name).join(", ") || "none"}`,
    ...notes ? [`The user's notes: ${notes}`] : [],
  ].join("\n");
}
