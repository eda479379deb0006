// One tool call from a client, from its arguments to its masked result.
import { Failure } from "../base/failure.ts";
import type { Masker } from "../privacy/masker.ts";
import { oneLine, stripControls } from "../terminal/controls.ts";
import { type ActionOptions, explain, onlyReads, perform } from "../tools/action.ts";
import type { Approver } from "../tools/approval/approval.ts";
import { describeChange } from "../tools/approval/wording.ts";
import { performCopy } from "../tools/copy.ts";
import { TOOLS } from "../tools/definitions.ts";
import { copyEnds, restoreRequest, takeHost } from "../tools/routing.ts";
import { ruleFor, saveRule } from "../tools/saved_rules.ts";
import type { Workspace } from "../tools/workspace.ts";
import { approvalForm, type Form, type FormAnswer, verdictOf, withoutSecrets } from "./forms.ts";
import { describeStatus, type Hosts } from "./hosts.ts";
import { CallQueue, type Ticket } from "./queue.ts";

export interface ToolReply {
  text: string;
  image?: { mimeType: string; data: string };
  failed?: boolean;
  /** For a client of our own, and never for its model. */
  details?: Record<string, unknown>;
}

export interface CallContext {
  signal: AbortSignal;
  /** Undefined where the client cannot ask. */
  elicit?(form: Form): Promise<FormAnswer>;
  /** A command's output as it comes, with the masker that it must pass through. */
  onOutput(text: string, masker: Masker): void;
  /** A command's output so far, masked as a whole, just before an abort is thrown. */
  onStopped?(text: string): void;
}

export interface ClientOptions {
  /** The client is our own extension, so an answer in its dialog may save a rule, and it shows a change's diff. */
  ownClient?: boolean;
}

const UNATTENDED = "the MCP client has no elicitation, or dismissed the question. The user can start " +
  "`promptssh mcp HOST --mode auto` and rely on the client's own approvals, or add an `allow` rule";
const UNATTENDED_IN_PI = 'the user can run pi at a terminal, add an `allow` rule, or set `agent = "auto"`';

/** Each host has a queue of its own. A call that waits for the user's answer holds up no other. */
export class Calls {
  readonly #queues = new Map<string, { queue: CallQueue; failedConnects: number }>();

  constructor(private readonly hosts: Hosts, private readonly options: ClientOptions = {}) {}

  /** It takes its place in the queue before it first waits. Only an abort is thrown. */
  async call(tool: string, given: Record<string, unknown>, context: CallContext): Promise<ToolReply> {
    const { hosts } = this;
    let name: string | undefined;
    try {
      const { host, args } = takeHost(given);
      if (tool === "ssh_hosts") return { text: `${heading(hosts, this.#onlyHost())}${hosts.list()}` };
      if (tool === "ssh_status") return this.#status(host);
      if (tool === "ssh_connect" && (!host || (args.path != null && typeof args.path !== "string"))) {
        throw new Failure("ssh_connect takes a host, and optionally a path, as strings");
      }
      if (tool === "copy") return await this.#copy(args, context);
      name = hosts.nameFor(host);
      using _expected = hosts.expect(name);
      return await (tool === "ssh_connect"
        ? this.#connect(name, (args.path ?? "") as string, context.signal)
        : this.#act(name, tool, args, context));
    } catch (error) {
      context.signal.throwIfAborted();
      return { ...reply(hosts, name, explain(error)), failed: true };
    }
  }

  #lineOf(name: string): { queue: CallQueue; failedConnects: number } {
    if (!this.#queues.has(name)) this.#queues.set(name, { queue: new CallQueue(), failedConnects: 0 });
    return this.#queues.get(name)!;
  }

  #onlyHost(): string | undefined {
    const [first, second] = this.hosts.workspaces.all;
    return second ? undefined : first?.scope.hostName;
  }

  #status(host: string | undefined): ToolReply {
    const { hosts } = this;
    const places = hosts.workspaces.all.filter(({ scope }) => (host ?? scope.hostName) === scope.hostName);
    if (places.length === 0) return reply(hosts, undefined, "Not connected. Call ssh_hosts, then ssh_connect.");
    return { text: places.map((place) => reply(hosts, place.scope.hostName, describeStatus(place)).text).join("\n\n") };
  }

  async #connect(name: string, path: string, signal: AbortSignal): Promise<ToolReply> {
    const line = this.#lineOf(name);
    // As a write: whatever was sent after it must wait, however long the login takes.
    const ticket = line.queue.enter("write", undefined);
    try {
      if (path || !this.hosts.opened(name)) await ticket.wait(false, signal);
      const place = await this.hosts.connect(name, path, signal);
      const several = this.#onlyHost() ? "" : "\nSeveral hosts are connected: every call must now pass host.";
      return reply(this.hosts, name, describeStatus(place) + several);
    } catch (error) {
      line.failedConnects++;
      throw error;
    } finally {
      ticket.leave();
    }
  }

  /** It takes a turn on both hosts, so that it follows the build which makes its file. */
  async #copy(args: Record<string, unknown>, context: CallContext): Promise<ToolReply> {
    const { hosts } = this;
    const [from, to] = copyEnds(args);
    const [source, target] = [hosts.nameFor(from.host), hosts.nameFor(to.host)];
    using _source = hosts.expect(source);
    using _target = hosts.expect(target);
    const ticket = source === target ? undefined : this.#lineOf(source).queue.enter("copy", from.path);
    try {
      return await this.#act(target, "copy", { path: to.path }, context, async (place, options) => {
        await ticket?.wait(false, context.signal).finally(ticket.leave);
        const end = (place: Workspace, path: string) => ({ place, path: place.masker.restore(path) });
        return await performCopy(
          end(await hosts.open(source, context.signal), from.path),
          end(place, to.path),
          options,
        );
      });
    } finally {
      ticket?.leave();
    }
  }

  async #act(
    name: string,
    tool: string,
    args: Record<string, unknown>,
    context: CallContext,
    run = (place: Workspace, options: ActionOptions) =>
      perform(place, restoreRequest(place.masker, tool, args), options),
  ): Promise<ToolReply> {
    const { signal } = context;
    const line = this.#lineOf(name);
    const failedBefore = line.failedConnects;
    let ticket: Ticket = line.queue.enter(tool, args.path);
    try {
      const known = this.hosts.opened(name);
      const reads = known
        ? onlyReads(known, { name: tool, arguments: args })
        : TOOLS.some(({ name, access }) => name === tool && access === "read");
      await ticket.wait(reads, signal);
      if (line.failedConnects > failedBefore) {
        throw new Failure("not run: it was sent together with an ssh_connect that failed");
      }
      const place = await this.hosts.open(name, signal);
      ticket.start();
      const elicit = context.elicit && (async (form: Form) => {
        ticket.leave();
        const answer = await context.elicit!(form);
        ticket = line.queue.enter(tool, args.path);
        await ticket.wait(reads, signal);
        ticket.start();
        return answer;
      });

      let diff: string | undefined;
      const onStart: ActionOptions["onStart"] = ({ call, change }) => {
        if (!change || !this.options.ownClient) return;
        diff = describeChange(withoutSecrets(place.masker, { call, change, cautions: [] }, args).change!, false);
      };
      const { text, image, failed } = await run(place, {
        kind: "mcp",
        mask: true,
        signal,
        onStart,
        onOutput: (text) => context.onOutput(text, place.masker),
        onStopped: context.onStopped,
        approver: this.#approver(place, args, elicit),
      });
      const defaults = place.masker.noteOnDefaults(text);
      const whole = heading(this.hosts, name) + text + (defaults ? `\n[${defaults}]` : "");
      return { text: whole, image, failed, details: diff && !failed ? { diff } : undefined };
    } finally {
      ticket.leave();
    }
  }

  #approver(place: Workspace, written: Record<string, unknown>, elicit: CallContext["elicit"]): Approver {
    const { ownClient } = this.options;
    return {
      unattended: ownClient ? UNATTENDED_IN_PI : UNATTENDED,
      async ask(question) {
        const rule = ownClient ? ruleFor(place.scope, question) : undefined;
        const answer = await elicit?.(approvalForm(place, question, written, rule));
        if (!rule || answer !== "save") return verdictOf(answer);
        saveRule(place.scope, rule);
        return { answer: "yes" };
      },
    };
  }
}

/** Our own words about a host, which may quote it. */
export function reply(hosts: Hosts, name: string | undefined, text: string): ToolReply {
  const masker = name === undefined ? undefined : hosts.policyOf(name)?.masker;
  return { text: heading(hosts, name) + (masker?.mask(stripControls(text)) ?? stripControls(text)) };
}

function heading(hosts: Hosts, name: string | undefined): string {
  const place = name === undefined ? undefined : hosts.opened(name);
  if (place) return `[${name}:${oneLine(place.masker.mask(place.toolbox.directory))}]\n`;
  return `[${hosts.fixed?.policy.scope.hostName ?? "no host"}]\n`;
}
