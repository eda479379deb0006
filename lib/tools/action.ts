// The one way from a model's request to a tool: the host's settings, approval, the tool, and the log.
import { swallow } from "../base/debug.ts";
import { Failure, isBug, messageOf } from "../base/failure.ts";
import { withRun } from "../policy/run.ts";
import { Refusal } from "../policy/scope.ts";
import { showHidden, stripControls } from "../terminal/controls.ts";
import { authorize } from "./approval/approval.ts";
import { lookingCommandOf } from "./approval/commands.ts";
import { type Approver, type Authorization, NotAllowed } from "./approval/question.ts";
import { credentialFileShownBy } from "./commands/credentials.ts";
import { MayDoMore } from "./looking/arguments.ts";
import { NotPlain } from "./looking/inspect.ts";
import { TOOLS } from "./definitions.ts";
import { mapPath } from "./path_map.ts";
import { withNewline } from "./text.ts";
import type { Change, CredentialFile, Plan, RunToolOptions, ToolCall, ToolResult } from "./types.ts";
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
  /** A command's output so far, just before an abort is thrown. It is masked as a result would be. */
  onStopped?: RunToolOptions["onStopped"];
  /** Masks whatever text comes back, errors too, and strips its terminal escapes. The agent leaves this to the gateway. */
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
export function perform(place: Workspace, request: ActionRequest, options: ActionOptions): Promise<ActionResult> {
  const { path } = request.arguments;
  const args = typeof path === "string"
    ? { ...request.arguments, path: mapPath(path, place.pathMap) }
    : request.arguments;
  const { name, holdsSecret = false } = request;
  return performAuthorized(
    place,
    { name, holdsSecret, detail: detailOf(args, place.toolbox.directory) },
    options,
    async () => {
      const call = telling(place, admit(place, { ...request, arguments: args }));
      return { call, ...await authorize(place, call, { ...options, holdsSecret }) };
    },
  );
}

/** Runs the plan that `authorized` gives, on the record, and readies the result for the model. */
export async function performAuthorized(
  place: Workspace,
  { name, detail, holdsSecret }: { name: string; detail: string; holdsSecret: boolean },
  options: ActionOptions,
  authorized: () => Promise<Authorization & { call: ToolCall }>,
): Promise<ActionResult> {
  const { scope, masker } = place;
  const { kind, signal, onOutput } = options;
  function safe(raw: string, own?: string): string {
    // Before masking, since an escape in the middle of a secret would hide it.
    const text = options.mask ? withoutEscapes(raw, name) : raw;
    // A message may quote the call's arguments.
    if (own && !holdsSecret) masker.expectOwn(text, own);
    return options.mask ? masker.mask(text) : text;
  }

  let decision: string | undefined;
  try {
    return await withRun(scope, { kind, name, detail, masker, signal }, async (run) => {
      async function record<T extends Authorization>(pending: Promise<T>): Promise<T> {
        const authorization = await pending.catch((error) => {
          if (error instanceof NotAllowed) run.decision = decision = error.decision;
          throw error;
        });
        run.decision = decision = authorization.decision;
        run.save();
        return authorization;
      }
      const { call, plan, asked, withhold, reconsider } = await record(authorized());
      await options.onStart?.({ call, change: plan.change, asked });
      const running = { signal, onOutput, withhold, onStopped: (text: string) => options.onStopped?.(safe(text)) };
      const result = await runPlan(place, call, plan, running).catch(async (error) => {
        if (!(error instanceof NotPlain) || !reconsider) throw error;
        return await runPlan(place, call, (await record(reconsider(error.objection))).plan, running);
      });
      if (result.failed) run.outcome = "failed";
      if (result.status) run.error = `exit status ${result.status}`;
      const known = masker.count;
      const text = safe(result.text, result.own);
      run.masked = masker.count - known;
      return { ...result, text, decision };
    });
  } catch (error) {
    signal.throwIfAborted();
    const text = explain(error);
    // The reason for a denial is in the user's words.
    const own = decision === "denied" ? undefined : text;
    return { text: safe(text, own), failed: true, thrown: true, decision, refused: error instanceof Refusal };
  }
}

/** The masker learns the values of the credential files that a command prints, before any of its output goes on. */
export async function runPlan(
  place: Workspace,
  call: ToolCall,
  plan: Plan,
  options: RunToolOptions,
): Promise<ToolResult> {
  if (call.command === undefined) return await plan.run(options);
  // All the output is taken for this file's, since a filter may have cut a value out of its line.
  let shown = call.background ? undefined : credentialFileShownBy(call.command, place.toolbox.environment.variables);
  let searched: readonly CredentialFile[] = [];
  const isHeld = () => !call.background && (shown !== undefined || searched.length > 0);

  function onCredentialFiles(files: readonly CredentialFile[], alone: boolean): void {
    if (alone) shown ??= files[0]?.path;
    searched = call.background ? [] : files.filter(({ inTree }) => inTree);
    for (const file of files) if (!searched.includes(file)) learnFile(place, file);
  }
  function learnFrom(output: string): void {
    if (shown) expectFile(place, shown, output);
    for (const file of searched) {
      if (file.text.split("\n").some((line) => line.trim() && output.includes(`${line}\n`))) learnFile(place, file);
    }
  }
  const result = await plan.run({
    ...options,
    onCredentialFiles,
    onOutput: (text) => isHeld() ? undefined : options.onOutput?.(text),
    onStopped: (text) => (learnFrom(text), options.onStopped?.(text)),
  });
  if (!isHeld()) return result;
  const output = result.text.slice(0, result.text.lastIndexOf(`[${result.own}]`));
  learnFrom(output);
  if (output) await options.onOutput?.(output);
  return result;
}

/** Masking it once makes its values known where they stand alone too, as after `source .env`. */
function learnFile(place: Workspace, { path, text }: { path: string; text: string }): void {
  expectFile(place, path, text);
  place.masker.mask(text);
}

function expectFile({ masker, onFile }: Workspace, path: string, text: string): void {
  masker.expectFile(path, text);
  onFile?.(path, text);
}

/** A model that wrote such a file back would otherwise drop them unawares. */
function withoutEscapes(text: string, tool: string): string {
  const plain = text.split("\r\n").map(stripControls).join("\r\n");
  return plain === text || tool !== "read"
    ? plain
    : `${withNewline(plain)}[control characters in the file are left out here]`;
}

/** Whether the call, if it runs, changes nothing: neither the host nor the working directory. Touches nothing. */
export function onlyReads(place: Workspace, { name, arguments: args }: ActionRequest): boolean {
  if (name === "jobs") return args.action !== "stop";
  if (name !== "bash") return TOOLS.some((tool) => tool.name === name && tool.access === "read");
  if (typeof args.command !== "string") return false;
  const looking = lookingCommandOf(place, { command: args.command, background: args.background === true });
  return !(looking instanceof MayDoMore) && looking.reads.directory === undefined;
}

/** The same call, whose masker learns of each text that is read before a question or a result can show it. */
function telling(place: Workspace, call: ToolCall): ToolCall {
  return {
    ...call,
    async plan(...args) {
      const plan = await call.plan(...args);
      for (const { path, text } of plan.texts ?? []) expectFile(place, path, text);
      return plan;
    },
    async preview(...args) {
      const change = await call.preview(...args);
      if (change?.before) expectFile(place, change.path, change.before);
      return change;
    },
  };
}

/** Throws `NotAllowed` if the host's settings rule the tool out. */
export function requireTool(place: Workspace, name: string): void {
  const tool = TOOLS.find((each) => each.name === name);
  const reason = tool && ruledOut(place, tool);
  if (!reason) return;
  const why = reason === "read-only" ? "which is read-only" : "by the user's `tools` setting";
  throw new NotAllowed(reason, `refused: ${name} cannot be used on ${place.scope.hostName}, ${why}`);
}

function admit(place: Workspace, request: ActionRequest): ToolCall {
  requireTool(place, request.name);
  if (request.problem) throw new Failure(`not run: ${request.problem}`);
  return place.toolbox.parse(request.name, request.arguments);
}

/** An error and its hint, for a model. */
export function explain(error: unknown): string {
  if (isBug(error)) {
    swallow(error);
    return `this is a bug in promptssh: ${messageOf(error)}\nhint: the user can record it with PROMPTSSH_DEBUG=FILE`;
  }
  return messageOf(error) + (error instanceof Failure && error.hint ? `\nhint: ${error.hint}` : "");
}

/** What a call was about, from arguments that have not been checked. Never the content of a file. */
export function detailOf(args: Record<string, unknown>, directory: string): string {
  const { command, pattern, action, id, path = (command ?? action ?? id) ? undefined : ".", sudo } = args;
  const relative = typeof path === "string" && !/^[/~]/.test(path);
  const place = relative ? `${directory.replace(/\/$/, "")}/${path}`.replace(/\/\.$/, "") : path;
  const words = [sudo ? "[sudo]" : undefined, command, action, id, pattern, place];
  return showHidden(words.filter((word) => typeof word === "string").join(" "));
}
