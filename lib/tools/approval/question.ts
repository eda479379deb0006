// What the user is asked, and what is remembered of the answers. The agent and the MCP server share it.
import { Refusal } from "../../policy/scope.ts";
import type { Change, Plan, ToolCall } from "../types.ts";
import type { ToolPolicy } from "../workspace.ts";

export interface Question {
  readonly call: ToolCall;
  readonly change?: Change;
  /** Why this call deserves a closer look, such as `runs as root`. */
  readonly cautions: readonly string[];
  /** What `a` would allow from now on, where it may be answered. */
  readonly always?: "this command in this directory" | "this file" | "these files";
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

export interface Decision {
  /** For the log. */
  readonly decision: string;
  /** Whether the user has seen the call, and its change. */
  readonly asked: boolean;
}

export interface Authorization extends Decision {
  readonly plan: Plan;
  readonly withhold?: readonly string[];
  /** Decides anew, if the plan's run throws `NotPlain`. */
  reconsider?(objection: string | undefined): Promise<Authorization>;
}

export interface AuthorizeOptions {
  holdsSecret: boolean;
  approver: Approver;
  signal: AbortSignal;
}

export const AS_ROOT = "runs as root, through sudo";

/** Throws `NotAllowed` unless the user agrees. An `a` is remembered under `keys`; without any, they are asked every time. */
export async function ask(
  { always }: ToolPolicy,
  question: Question,
  { approver, signal }: Pick<AuthorizeOptions, "approver" | "signal">,
  keys: readonly string[] = [],
): Promise<Decision> {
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
