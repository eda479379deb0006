// Questions for the user, as elicitation forms. Each has one field, `answer`.
import type { Masker } from "../privacy/masker.ts";
import { PLACEHOLDER } from "../privacy/placeholder.ts";
import { oneLine } from "../terminal/controls.ts";
import type { Question, Verdict } from "../tools/approval/approval.ts";
import { describeCall } from "../tools/approval/wording.ts";
import type { ToolPolicy } from "../tools/workspace.ts";

export interface Form {
  message: string;
  requestedSchema: {
    type: "object";
    properties: { answer: { type: "string"; title: string; description?: string; enum?: string[]; default?: string } };
  };
}

/** What was entered. It is empty if the user declined, and undefined if the client had nobody to show the form to. */
export type FormAnswer = string | undefined;

export function formOf(message: string, answer: Omit<Form["requestedSchema"]["properties"]["answer"], "type">): Form {
  return { message, requestedSchema: { type: "object", properties: { answer: { type: "string", ...answer } } } };
}

export function answerOf(action: string, content: Record<string, unknown> | undefined): FormAnswer {
  if (action === "cancel") return undefined;
  return action === "accept" && typeof content?.answer === "string" ? content.answer : "";
}

/**
 * The one field is the answer itself. Given full access, Codex accepts a form without fields and never shows it. It
 * shows a lone tick box as True or False, where False would be taken for a no.
 */
export function approvalForm(
  { scope, masker }: ToolPolicy,
  question: Question,
  written: Record<string, unknown>,
  rule?: string,
): Form {
  const { call, change, cautions, always } = withoutSecrets(masker, question, written);
  // Claude Code shows only the first three lines, so the cautions lead and the diff's own heading goes.
  const warning = cautions.length > 0 ? `${oneLine(cautions.join("; "))}: ` : "";
  const text = describeCall(scope.hostName, call, change, false).replace(/^--- .*\n\+\+\+ .*\n/m, "");
  const meanings = [
    always && `always: do not ask again for ${always}`,
    rule && "save: make it a rule for any directory of this host",
  ];
  return formOf(text.replace("● ", () => warning).trimEnd(), {
    title: "Allow?",
    description: meanings.filter(Boolean).join("; ") || undefined,
    enum: ["yes", ...always ? ["always"] : [], ...rule ? ["save"] : [], "no"],
    default: "no",
  });
}

/** Only an explicit yes approves. */
export function verdictOf(answer: FormAnswer): Verdict | undefined {
  return answer === undefined ? undefined : { answer: answer === "yes" || answer === "always" ? answer : "no" };
}

/**
 * The form passes through the client, so the host's secrets stay placeholders in it. What the model wrote is not masked:
 * it could otherwise hide a part of a command or a file from the user by making it look like a password.
 */
export function withoutSecrets(masker: Masker, question: Question, written: Record<string, unknown>): Question {
  const { call, change } = question;
  const placeholders = `${JSON.stringify(written)} ${masker.mask(change?.before ?? "")}`.match(PLACEHOLDER) ?? [];
  const secrets = new Map(
    [...new Set(placeholders)].filter((word) => masker.holdsSecret(word)).map((word) => [masker.restore(word), word]),
  );
  if (secrets.size === 0) return question;
  const pattern = new RegExp([...secrets.keys()].sort((a, b) => b.length - a.length).map(RegExp.escape).join("|"), "g");
  const hide = <T extends string | undefined>(text: T) => text?.replace(pattern, (secret) => secrets.get(secret)!) as T;
  return {
    ...question,
    call: {
      ...call,
      path: hide(call.path),
      pattern: hide(call.pattern),
      command: call.command && written.command as string,
    },
    change: change && { path: hide(change.path), before: hide(change.before), after: hide(change.after) },
    cautions: question.cautions.map(hide),
  };
}
