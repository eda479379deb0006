// One tool call from a client, from its arguments to its masked result.
import { Failure, messageOf } from "../base/failure.ts";
import type { Masker } from "../privacy/masker.ts";
import { oneLine } from "../terminal/controls.ts";
import { type ActionRequest, explain, perform } from "../tools/action.ts";
import type { Verdict } from "../tools/approval/approval.ts";
import type { Chosen, Hosts } from "./hosts.ts";
import { type Form, formFor } from "./question.ts";
import { CallQueue } from "./turns.ts";

export interface ToolReply {
  text: string;
  image?: { mimeType: string; data: string };
  failed?: boolean;
}

export interface CallContext {
  signal: AbortSignal;
  /** Undefined where the client cannot ask. */
  elicit?(form: Form): Promise<Verdict | undefined>;
  onOutput(text: string): void;
}

const UNATTENDED = "the MCP client has no elicitation, or dismissed the question. The user can start " +
  "`promptssh mcp HOST --mode auto` and rely on the client's own approvals, or add an `allow` rule";

export type Calls = (name: string, args: Record<string, unknown>, context: CallContext) => Promise<ToolReply>;

/** A call that waits for the user's answer holds up no other. */
export function serveCalls(hosts: Hosts): Calls {
  const turns = new CallQueue();
  let failedMoves = 0;

  return async (name, args, context) => {
    const { signal, elicit } = context;
    const failedBefore = failedMoves;
    let endTurn: (() => void) | undefined;
    async function elicitAside(form: Form): Promise<Verdict | undefined> {
      endTurn?.();
      const verdict = await elicit?.(form);
      endTurn = await turns.take(signal);
      return verdict;
    }

    try {
      endTurn = await turns.take(signal);
      if (failedMoves > failedBefore && name !== "ssh_connect") {
        throw new Failure("not run: it was sent together with an ssh_connect that failed");
      }
      return await callTool(hosts, name, args, { ...context, elicit: elicit && elicitAside });
    } catch (error) {
      if (name === "ssh_connect") failedMoves++;
      signal.throwIfAborted();
      return { ...reply(hosts.current, explain(error)), failed: true };
    } finally {
      endTurn?.();
    }
  };
}

async function callTool(
  hosts: Hosts,
  name: string,
  args: Record<string, unknown>,
  context: CallContext,
): Promise<ToolReply> {
  if (name === "ssh_hosts") return reply(hosts.current, hosts.list());
  if (name === "ssh_connect") {
    const { host, path } = args;
    if (typeof host !== "string" || (path != null && typeof path !== "string")) {
      throw new Failure("ssh_connect takes a host, and optionally a path, as strings");
    }
    await hosts.connect(host, path || undefined, context.signal);
  }
  if (name === "ssh_connect" || name === "ssh_status") return reply(hosts.current, hosts.status());
  if (!hosts.current) throw new Failure("not connected to a host", { hint: "call ssh_hosts, then ssh_connect" });
  return await act(hosts.current, name, args, context);
}

async function act(
  chosen: Chosen,
  name: string,
  args: Record<string, unknown>,
  context: CallContext,
): Promise<ToolReply> {
  const { signal, elicit, onOutput } = context;
  const place = await chosen.open(signal);
  const { text, image, failed } = await perform(place, restored(place.masker, name, args), {
    kind: "mcp",
    mask: true,
    signal,
    onOutput,
    approver: { unattended: UNATTENDED, ask: async (question) => await elicit?.(formFor(place, question, args)) },
  });
  return { text: heading(chosen) + text, image, failed };
}

function restored(masker: Masker, name: string, args: Record<string, unknown>): ActionRequest {
  try {
    return { name, arguments: masker.restoreValue(args), holdsSecret: masker.holdsSecret(JSON.stringify(args)) };
  } catch (error) {
    return { name, arguments: {}, problem: messageOf(error) };
  }
}

function reply(chosen: Chosen | undefined, text: string): ToolReply {
  return { text: heading(chosen) + (chosen?.terms.masker.mask(text) ?? text) };
}

function heading(chosen: Chosen | undefined): string {
  if (!chosen) return "[no host]\n";
  const { scope, masker } = chosen.terms;
  return `[${scope.hostName}${chosen.place ? `:${oneLine(masker.mask(chosen.place.toolbox.directory))}` : ""}]\n`;
}
