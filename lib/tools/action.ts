// The one way from a model's request to a tool: the host's settings, approval, the tool, and the log.
import { Failure, messageOf } from "../base/failure.ts";
import { withRun } from "../policy/run.ts";
import { Refusal } from "../policy/scope.ts";
import { showHidden } from "../terminal/controls.ts";
import { type Approver, authorize, NotAllowed } from "./approval/approval.ts";
import { TOOLS } from "./definitions.ts";
import { mapPath } from "./path_map.ts";
import type { Change, RunToolOptions, ToolCall, ToolResult } from "./types.ts";
import { ruledOut, type Workspace } from "./workspace.ts";

export interface ActionRequest {
  readonly name: string;
  /** With this host's secrets restored. */
  readonly arguments: Record<string, unknown>;
  readonly holdsSecret?: boolean;
  /** Why it cannot run, such as a placeholder from another host. */
  readonly problem?: string;
}

export interface ActionOptions {
  kind: "tool" | "mcp";
  approver: Approver;
  signal: AbortSignal;
  /** The call is about to run. `asked` tells whether the user has seen it already. */
  onStart?(start: { call: ToolCall; change?: Change; asked: boolean }): void | Promise<void>;
  onOutput?: RunToolOptions["onOutput"];
  /** Applied to whatever text comes back, errors too. The agent leaves this to the gateway. */
  mask?: boolean;
}

export interface ActionResult extends ToolResult {
  /** As in the log. There is none for a call that failed before it came to one. */
  readonly decision?: string;
  readonly refused?: boolean;
  /** The text is an error, and not what the tool gave. */
  readonly thrown?: boolean;
}

/** Whatever goes wrong is a result for the model to read. Only an abort is thrown. */
export async function perform(place: Workspace, request: ActionRequest, options: ActionOptions): Promise<ActionResult> {
  const { scope, masker } = place;
  const { kind, approver, signal } = options;
  const { path } = request.arguments;
  const args = typeof path === "string"
    ? { ...request.arguments, path: mapPath(path, place.pathMap) }
    : request.arguments;
  const safe = (text: string) => options.mask ? masker.mask(text) : text;
  const detail = detailOf(args, place.toolbox.directory);
  let decision: string | undefined;
  try {
    return await withRun(scope, { kind, name: request.name, detail, masker, signal }, async (run) => {
      try {
        const call = admit(place, { ...request, arguments: args });
        const cleared = await authorize(place, call, { holdsSecret: request.holdsSecret ?? false, approver, signal });
        run.decision = decision = cleared.decision;
        run.save();
        await options.onStart?.({ call, change: cleared.plan.change, asked: cleared.asked });
        const result = await cleared.plan.run({ signal, onOutput: options.onOutput, withhold: cleared.withhold });
        if (result.failed) run.outcome = "failed";
        if (result.status) run.error = `exit status ${result.status}`;
        const known = masker.count;
        const text = safe(result.text);
        run.masked = masker.count - known;
        return { ...result, text, decision };
      } catch (error) {
        if (error instanceof NotAllowed) run.decision = decision = error.decision;
        throw error;
      }
    });
  } catch (error) {
    signal.throwIfAborted();
    return { text: safe(explain(error)), failed: true, thrown: true, decision, refused: error instanceof Refusal };
  }
}

function admit(place: Workspace, request: ActionRequest): ToolCall {
  const tool = TOOLS.find(({ name }) => name === request.name);
  const reason = tool && ruledOut(place, tool);
  if (reason) {
    const why = reason === "read-only" ? "which is read-only" : "by the user's `tools` setting";
    throw new NotAllowed(reason, `refused: ${request.name} cannot be used on ${place.scope.hostName}, ${why}`);
  }
  if (request.problem) throw new Failure(`not run: ${request.problem}`);
  return place.toolbox.parse(request.name, request.arguments);
}

/** An error and its hint, for a model. */
export function explain(error: unknown): string {
  return messageOf(error) + (error instanceof Failure && error.hint ? `\nhint: ${error.hint}` : "");
}

/** What a call was about, from arguments that have not been checked. Never the content of a file. */
export function detailOf(args: Record<string, unknown>, directory: string): string {
  const { command, pattern, path = typeof command === "string" ? undefined : ".", sudo } = args;
  const relative = typeof path === "string" && !/^[/~]/.test(path);
  const place = relative ? `${directory.replace(/\/$/, "")}/${path}`.replace(/\/\.$/, "") : path;
  const words = [sudo ? "[sudo]" : undefined, command, pattern, place];
  return showHidden(words.filter((word) => typeof word === "string").join(" "));
}
