// Which calls run unasked, and what the user is asked about the rest.
import { isCredentialFile } from "../../privacy/credentials.ts";
import { holdsCredentials } from "../looking/inspect.ts";
import type { Plan, PlanOptions, ToolCall } from "../types.ts";
import type { Workspace } from "../workspace.ts";
import { authorizeCommand, authorizeJobs } from "./commands.ts";
import { AS_ROOT, ask, type Authorization, type AuthorizeOptions, NotAllowed } from "./question.ts";

export type { Approver, Question, Verdict } from "./question.ts";

const DIFF_FOLLOWS = "the change will be shown, and asked about, once the file has been read";

/** Gives the plan once it may run, or throws `NotAllowed`. Until then nothing has changed and nothing has run as root. */
export async function authorize(place: Workspace, call: ToolCall, options: AuthorizeOptions): Promise<Authorization> {
  if (call.tool === "bash") return await authorizeCommand(place, call, options);
  if (call.tool === "jobs") return await authorizeJobs(place, call, options);
  const authorization = await (call.sudo ? authorizeAsRoot : authorizeFileCall)(place, call, options);
  if (call.tool === "read") { for (const file of authorization.plan.files) place.always.add(`seen ${file}`); }
  return authorization;
}

async function authorizeFileCall(place: Workspace, call: ToolCall, options: AuthorizeOptions): Promise<Authorization> {
  const plan = await call.plan(options.signal, guardAgainstGuessing(place, call, options));
  if (place.mode === "auto") return { plan, decision: "auto", asked: false };
  if (call.access === "read") return await authorizeRead(place, call, plan, options);
  const question = { call, change: plan.change, cautions: [], always: "this file" } as const;
  return { plan, ...await ask(place, question, options, plan.files.map((file) => `write ${file}`)) };
}

/** Whether an edit matches tells the model what a file holds, so it is a way of reading. A link counts by both its names. */
function guardAgainstGuessing(place: Workspace, call: ToolCall, options: AuthorizeOptions): PlanOptions {
  let allowed: string | undefined;
  return {
    async beforeMatching(file) {
      if (place.mode === "auto" || file === allowed || place.always.has(`seen ${file}`)) return;
      if (!isCredentialFile(file) && !isCredentialFile(call.path)) return;
      await ask(place, { call, cautions: [holdsCredentials(file), DIFF_FOLLOWS] }, options, [`read ${file}`]);
      allowed = file;
    },
  };
}

async function authorizeRead(
  place: Workspace,
  call: ToolCall,
  plan: Plan,
  options: AuthorizeOptions,
): Promise<Authorization> {
  const guarded = credentialsIn(call, plan);
  if (guarded.length === 0) return { plan, decision: "reading", asked: false, withhold: unmatched(plan, guarded) };
  const always = guarded.length > 1 ? "these files" : "this file";
  const question = { call, cautions: guarded.map(holdsCredentials), always } as const;
  try {
    const decision = await ask(place, question, options, guarded.map((file) => `read ${file}`));
    return { plan, ...decision, withhold: unmatched(plan, guarded) };
  } catch (error) {
    // A search of a whole directory is still of use without them.
    if (!(error instanceof NotAllowed) || !plan.credentialFiles || isCredentialFile(call.path)) throw error;
    const withhold = [...guarded, ...unmatched(plan, guarded)];
    return { plan, decision: `credential files left out (${error.decision})`, asked: true, withhold };
  }
}

/** These are named as left out too, or the name alone would tell the model that its guess had matched. */
function unmatched(plan: Plan, matched: readonly string[]): string[] {
  return plan.credentialFiles?.filter((file) => !matched.includes(file)) ?? [];
}

/** A link counts by its own name as well as by its target's. */
function credentialsIn(call: ToolCall, { files, credentialFiles }: Plan): readonly string[] {
  if (!isCredentialFile(call.path)) {
    return files.filter((file) => isCredentialFile(file) || credentialFiles?.includes(file));
  }
  // That a search of it finds nothing says something too.
  return call.tool === "grep" && files.length === 0 ? [call.path] : files;
}

/** Asks first, on what the login user can see, and again if root then sees something that the user was not shown. */
async function authorizeAsRoot(place: Workspace, call: ToolCall, options: AuthorizeOptions): Promise<Authorization> {
  const guard = guardAgainstGuessing(place, call, options);
  const shown = await call.preview(options.signal, guard);
  const named = isCredentialFile(call.path);
  const cautions = [AS_ROOT, ...named ? [holdsCredentials(call.path)] : []];
  const unseen = call.access === "write" && !shown ? [DIFF_FOLLOWS] : [];
  const outcome = await ask(place, { call, change: shown, cautions: [...cautions, ...unseen] }, options);
  const plan = await call.plan(options.signal, named ? {} : guard);

  const { change } = plan;
  if (change && (change.path !== shown?.path || change.before !== shown.before || change.after !== shown.after)) {
    await ask(place, { call, change, cautions }, options);
  }
  const found = named || change ? [] : credentialsIn(call, plan);
  if (found.length > 0) await ask(place, { call, cautions: [AS_ROOT, ...found.map(holdsCredentials)] }, options);
  return { plan, ...outcome };
}
