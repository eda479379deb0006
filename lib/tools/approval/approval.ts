// Which calls run unasked, and what the user is asked about the rest. The agent and the MCP server share it.
import { followLinks } from "../../host/files.ts";
import { Refusal } from "../../policy/scope.ts";
import type { Change, Plan, ToolCall } from "../types.ts";
import type { Workspace } from "../workspace.ts";
import { allowsPipeline, plainPipeline } from "./allow.ts";
import { isCredentialFile, namesCredentials } from "../../privacy/credentials.ts";

export interface Question {
  readonly call: ToolCall;
  readonly change?: Change;
  /** Why this call deserves a closer look, such as `runs as root`. */
  readonly cautions: readonly string[];
  /** What `a` would allow from now on, where it may be answered. */
  readonly always?: "this command" | "this file" | "these files";
}

export interface Verdict {
  readonly answer: "yes" | "always" | "no";
  readonly reason?: string;
}

export interface Approver {
  /** Undefined when there is nobody to ask. */
  ask(question: Question, signal: AbortSignal): Promise<Verdict | undefined>;
  /** What the user can do about there being nobody. */
  readonly unattended: string;
}

/** A call that must not run. `decision` is for the log. */
export class NotAllowed extends Refusal {
  constructor(readonly decision: string, message: string) {
    super(message);
  }
}

export interface Authorization {
  readonly plan: Plan;
  /** For the log. */
  readonly decision: string;
  /** Whether the user has seen the call, and its change. */
  readonly asked: boolean;
  readonly withhold?: readonly string[];
}

export interface AuthorizeOptions {
  holdsSecret: boolean;
  approver: Approver;
  signal: AbortSignal;
}

const AS_ROOT = "runs as root, through sudo";
const DIFF_FOLLOWS = "the change will be shown, and asked about, once the file has been read";
const HOLDS_SECRET = "holds a secret that the model saw only as a placeholder";

/** Gives the plan once it may run, or throws `NotAllowed`. Until then nothing has changed and nothing has run as root. */
export async function authorize(place: Workspace, call: ToolCall, options: AuthorizeOptions): Promise<Authorization> {
  if (call.access === "run") return await clearCommand(place, call, options);
  const clearance = await clearFileCall(place, call, options);
  if (call.tool === "read") place.always.add(`seen ${call.path}`);
  return clearance;
}

async function clearFileCall(place: Workspace, call: ToolCall, options: AuthorizeOptions): Promise<Authorization> {
  if (place.mode !== "auto") await clearBlindEdit(place, call, options);
  if (call.sudo) return await clearAsRoot(place, call, options);
  const plan = await call.plan(options.signal);
  if (place.mode === "auto") return { plan, decision: "auto", asked: false };
  if (call.access === "read") return await clearRead(place, call, plan, options);
  const question = { call, change: plan.change, cautions: [], always: "this file" } as const;
  return { plan, ...await ask(place, question, options, plan.files.map((file) => `write ${file}`)) };
}

async function clearCommand(place: Workspace, call: ToolCall, options: AuthorizeOptions): Promise<Authorization> {
  const cautions = [...call.sudo ? [AS_ROOT] : [], ...options.holdsSecret ? [HOLDS_SECRET] : []];
  let outcome: Omit<Authorization, "plan">;
  if (cautions.length > 0) outcome = await ask(place, { call, cautions }, options);
  else if (place.mode === "auto") outcome = { decision: "auto", asked: false };
  else if (await isAllowed(place, call, options.signal)) outcome = { decision: "allow rule", asked: false };
  else outcome = await ask(place, { call, cautions, always: "this command" }, options, [`run ${call.command}`]);
  return { plan: await call.plan(options.signal), ...outcome };
}

async function isAllowed({ scope, toolbox }: Workspace, call: ToolCall, signal: AbortSignal): Promise<boolean> {
  const parts = plainPipeline(call.command!);
  if (!parts || !allowsPipeline(scope.settings.allow, parts)) return false;
  // A rule such as `cat *` must not open what the read tool would ask about.
  const files = parts.flatMap((words) => words.slice(1))
    .map((word) => word.replace(/^--?[\w-]+=/, ""))
    .map((word) => word.startsWith("/") ? word : `${call.path}/${word}`);
  if (files.some(namesCredentials)) return false;
  return files.length === 0 || !(await followLinks(toolbox.host, files, signal)).some(namesCredentials);
}

/** Whether an edit matches tells the model what a file holds, so it is a way of reading. */
async function clearBlindEdit(place: Workspace, call: ToolCall, options: AuthorizeOptions): Promise<void> {
  if (call.tool !== "edit" || !isCredentialFile(call.path) || place.always.has(`seen ${call.path}`)) return;
  await ask(place, { call, cautions: [holdsCredentials(call.path), DIFF_FOLLOWS] }, options, [`read ${call.path}`]);
}

async function clearRead(
  place: Workspace,
  call: ToolCall,
  plan: Plan,
  options: AuthorizeOptions,
): Promise<Authorization> {
  const guarded = credentialsIn(call, plan);
  if (guarded.length === 0) return { plan, decision: "reading", asked: false };
  const always = guarded.length > 1 ? "these files" : "this file";
  const question = { call, cautions: guarded.map(holdsCredentials), always } as const;
  try {
    return { plan, ...await ask(place, question, options, guarded.map((file) => `read ${file}`)) };
  } catch (error) {
    // A search of a whole directory is still of use without them.
    if (!(error instanceof NotAllowed) || call.tool !== "grep" || isCredentialFile(call.path)) throw error;
    return { plan, decision: `credential files left out (${error.decision})`, asked: true, withhold: guarded };
  }
}

/** A link counts by its own name as well as by its target's. */
function credentialsIn(call: ToolCall, plan: Plan): readonly string[] {
  if (!isCredentialFile(call.path)) return plan.files.filter(isCredentialFile);
  // That a search of it finds nothing says something too.
  return call.tool === "grep" && plan.files.length === 0 ? [call.path] : plan.files;
}

function holdsCredentials(file: string): string {
  return `${file} holds credentials`;
}

/** Asks first, on what the login user can see, and again if root then sees something that the user was not shown. */
async function clearAsRoot(place: Workspace, call: ToolCall, options: AuthorizeOptions): Promise<Authorization> {
  const shown = await call.preview(options.signal);
  const named = isCredentialFile(call.path);
  const cautions = [AS_ROOT, ...named ? [holdsCredentials(call.path)] : []];
  const unseen = call.access === "write" && !shown ? [DIFF_FOLLOWS] : [];
  const outcome = await ask(place, { call, change: shown, cautions: [...cautions, ...unseen] }, options);
  const plan = await call.plan(options.signal);

  const { change } = plan;
  if (change && (change.path !== shown?.path || change.before !== shown.before || change.after !== shown.after)) {
    await ask(place, { call, change, cautions }, options);
  }
  const found = named || change ? [] : credentialsIn(call, plan);
  if (found.length > 0) await ask(place, { call, cautions: [AS_ROOT, ...found.map(holdsCredentials)] }, options);
  return { plan, ...outcome };
}

/** An `a` is remembered under `keys`. Without any, the question is put every time. */
async function ask(
  { always }: Workspace,
  question: Question,
  { approver, signal }: AuthorizeOptions,
  keys: readonly string[] = [],
): Promise<Omit<Authorization, "plan">> {
  if (keys.length > 0 && keys.every((key) => always.has(key))) return { decision: "approved earlier", asked: false };
  const verdict = await approver.ask(question, signal);
  signal.throwIfAborted();
  if (!verdict) {
    const why = question.cautions.length > 0 ? ` (${question.cautions.join("; ")})` : "";
    const advice = keys.length > 0 ? approver.unattended : "it asks in every mode";
    throw new NotAllowed(
      "nobody to ask",
      `refused: this needs the user's approval${why}, and there is nobody to ask; ${advice}`,
    );
  }
  if (verdict.answer === "no") {
    throw new NotAllowed("denied", `the user denied this${verdict.reason ? `: ${verdict.reason}` : ""}`);
  }
  if (verdict.answer === "yes" || keys.length === 0) return { decision: "approved", asked: true };
  for (const key of keys) always.add(key);
  return { decision: "approved always", asked: true };
}
