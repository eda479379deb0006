// The tools that the model is offered, and the calls of one step, each on the host that it names.
import { Failure } from "../base/failure.ts";
import type { AssistantMessage, Content, Tool, ToolRequest } from "../model/types.ts";
import { Refusal } from "../policy/scope.ts";
import { type ActionOptions, type ActionResult, explain, perform } from "../tools/action.ts";
import { COPY_TOOL, type CopyEnd, performCopy } from "../tools/copy.ts";
import { TOOLS } from "../tools/definitions.ts";
import { copyEnds, restoreRequest, takeHost, withHostParameter } from "../tools/routing.ts";
import { offeredTools, type Workspace } from "../tools/workspace.ts";
import type { Agent } from "./agent.ts";
import { terminalApprover } from "./ask_user.ts";

const HOST = "Another host that the user has connected to. Leave it out for the current one";
const STOPPED = "The user stopped this call. It may have done part of its work.";
const SKIPPED = "Not run: the user stopped an earlier call.";
const AFTER_REFUSAL = "an earlier call in the same step was not allowed; call this again if it still applies";

/** Those that the model may name besides the current one. The user's own machine is never among them. */
export function otherHosts({ workspaces, conversation }: Agent): Workspace[] {
  return workspaces?.all.filter((place) => place.link && place !== conversation.place) ?? [];
}

export function toolsFor(agent: Agent): Tool[] {
  const offered = new Set(
    [agent.conversation.place, ...otherHosts(agent)].flatMap(offeredTools).map(({ name }) => name),
  );
  const tools = TOOLS.filter(({ name }) => offered.has(name));
  const routed = [...tools.map((tool) => withHostParameter(tool, HOST)), ...offered.has("write") ? [COPY_TOOL] : []];
  return (agent.workspaces ? routed : tools).map(({ name, description, parameters }) => (
    { name, description, parameters }
  ));
}

/** A call that is ready to run, or to fail. */
interface RoutedCall {
  /** Whose data its result holds. */
  place: Workspace;
  /** With its secrets, for the user. */
  shown: ToolRequest;
  run(options: ActionOptions): Promise<ActionResult>;
}

/** Gives the number refused. Every call gets a result, even after Ctrl-C: providers accept no conversation without. */
export async function runCalls(agent: Agent, step: AssistantMessage, signal: AbortSignal): Promise<number> {
  const { caller, conversation, view } = agent;
  // The gateway restored the current host's secrets, and a call may be for another.
  const written = conversation.asSent([step])[0]!.toolCalls!.map((call) => call.arguments);
  const waiting = [...step.toolCalls!];
  let [refused, place, soFar] = [0, conversation.place, ""];
  const settle = (content: Content) =>
    conversation.add({ role: "tool", toolCallId: waiting.shift()!.id, content }, place);
  try {
    for (const [index, call] of step.toolCalls!.entries()) {
      const routed = route(agent, call, written[index]!, refused > 0);
      place = routed.place;
      await view.called(place, routed.shown);
      const run = () =>
        routed.run({
          kind: "tool",
          approver: terminalApprover(caller, place.scope),
          signal,
          onStart: view.started,
          onOutput: view.output,
          onStopped: (text) => void (soFar = text),
        });
      // There sudo reads its password from the terminal itself.
      const lends = agent.lendTerminal && place.toolbox.host.ownsTerminal && routed.shown.arguments.sudo;
      const result = await (lends ? agent.lendTerminal!(run) : run());
      if (result.refused) refused++;
      settle(contentOf(result));
      await view.finished(result);
    }
  } finally {
    if (waiting.length > 0) settle(soFar ? `${STOPPED} Its output until then:\n${soFar}` : STOPPED);
    while (waiting.length > 0) settle(SKIPPED);
  }
  return refused;
}

function route(agent: Agent, call: ToolRequest, written: string, afterRefusal: boolean): RoutedCall {
  const { conversation } = agent;
  try {
    const { host, args } = takeHost(JSON.parse(written));
    const place = hostNamed(agent, host);
    const lost = conversation.lostPlaceholderIn(written);
    const problem = lost
      ? `${lost} stood for a secret that was not kept when this conversation was saved; read the file again`
      // A restart that was planned after an edit must not run once the edit is denied.
      : afterRefusal && call.name === "bash"
      ? AFTER_REFUSAL
      // Arguments that were no JSON stand as an empty object.
      : written === "{}"
      ? call.problem
      : undefined;
    if (call.name === "copy" && agent.workspaces) {
      if (problem) throw new Failure(problem);
      const [from, to] = copyEnds(args).map(({ host, path }) => {
        const place = hostNamed(agent, host);
        return { place, path: place.masker.restore(path) };
      }) as [CopyEnd, CopyEnd];
      return { place: to.place, shown: call, run: (options) => performCopy(from, to, options) };
    }
    const request = { ...restoreRequest(place.masker, call.name, args), ...problem && { problem } };
    return { place, shown: { id: call.id, ...request }, run: (options) => perform(place, request, options) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const result = {
      text: `not run: ${explain(error)}`,
      failed: true,
      thrown: true,
      refused: error instanceof Refusal,
    };
    return { place: conversation.place, shown: call, run: () => Promise.resolve(result) };
  }
}

/** Throws unless the user has connected to it, and the conversation's pin allows it. */
function hostNamed(agent: Agent, name: string | undefined): Workspace {
  const { conversation } = agent;
  const hosts = [conversation.place, ...otherHosts(agent)];
  const place = name === undefined ? conversation.place : hosts.find(({ scope }) => scope.hostName === name);
  if (!place) {
    throw new Refusal(`${name} is no host that the user has connected to`, {
      hint: `you may name ${hosts.map(({ scope }) => scope.hostName).join(", ")}; only the user can add one`,
    });
  }
  conversation.visit(place);
  return place;
}

function contentOf({ text, image }: ActionResult): Content {
  if (!image) return text;
  return [{ type: "text", text }, { type: "image", url: `data:${image.mimeType};base64,${image.data}` }];
}
