// An approval as an elicitation form.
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
    properties: { answer: { type: "string"; title: string; description?: string; enum: string[]; default: string } };
  };
}

/**
 * The one field is the answer itself. Given full access, Codex accepts a form without fields and never shows it. It
 * shows a lone tick box as True or False, where False would be taken for a no.
 */
export function formFor({ scope, masker }: ToolPolicy, question: Question, written: Record<string, unknown>): Form {
  const { call, change, cautions } = withoutSecrets(masker, question, written);
  // Claude Code shows only the first three lines, so the cautions lead and the diff's own heading goes.
  const warning = cautions.length > 0 ? `${oneLine(cautions.join("; "))}: ` : "";
  const text = describeCall(scope.hostName, call, change, false).replace(/^--- .*\n\+\+\+ .*\n/m, "");
  const message = text.replace("● ", () => warning).trimEnd();
  const answer = {
    type: "string" as const,
    title: "Allow?",
    description: question.always && `always: do not ask again for ${question.always}`,
    enum: question.always ? ["yes", "always", "no"] : ["yes", "no"],
    default: "no",
  };
  return { message, requestedSchema: { type: "object", properties: { answer } } };
}

/** Only an explicit yes approves. A client that has nobody to show the form to cancels it. */
export function verdictOf(action: string, content: Record<string, unknown> | undefined): Verdict | undefined {
  if (action === "cancel") return undefined;
  const answer = action === "accept" ? content?.answer : "no";
  return { answer: answer === "yes" || answer === "always" ? answer : "no" };
}

/**
 * The form passes through the client, so the host's secrets stay placeholders in it. What the model wrote is not masked:
 * it could otherwise hide a part of a command or a file from the user by making it look like a password.
 */
function withoutSecrets(masker: Masker, question: Question, written: Record<string, unknown>): Question {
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
