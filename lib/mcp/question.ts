// An approval as an elicitation form.
import type { Question, Verdict } from "../agent/approval.ts";
import { describeQuestion } from "../agent/wording.ts";
import type { Terms } from "../agent/workplace.ts";
import type { Masker } from "../privacy/masker.ts";
import { PLACEHOLDER } from "../privacy/placeholder.ts";

export interface Form {
  message: string;
  requestedSchema: {
    type: "object";
    properties: Record<
      string,
      { type: "boolean"; title: string; default: boolean } | { type: "string"; title: string }
    >;
  };
}

/** Accepting the form approves the call. It has no required field, since not every client can show one. */
export function formFor({ scope, masker }: Terms, question: Question, written: Record<string, unknown>): Form {
  const message = describeQuestion(scope.hostName, withoutSecrets(masker, question, written), false);
  const always = { type: "boolean", title: `Do not ask again for ${question.always}`, default: false } as const;
  return {
    message: `Allow this on ${scope.hostName}?\n\n${message}`,
    requestedSchema: { type: "object", properties: question.always ? { always } : {} },
  };
}

export function verdictOf(action: string, content: Record<string, unknown> | undefined): Verdict {
  if (action !== "accept") {
    return { answer: "no", reason: action === "cancel" ? "the question was dismissed" : undefined };
  }
  return { answer: content?.always === true ? "always" : "yes" };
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
