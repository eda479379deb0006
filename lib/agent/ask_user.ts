import type { Caller } from "../base/caller.ts";
import { messageOf } from "../base/failure.ts";
import type { Scope } from "../policy/scope.ts";
import { notice } from "../terminal/report.ts";
import type { Approver, Verdict } from "../tools/approval/approval.ts";
import { describeQuestion } from "../tools/approval/wording.ts";
import { ruleFor, savedRulesFile, saveRule } from "../tools/saved_rules.ts";

const TRIES = 5;
/** A question reaches the terminal in one variable of a process's environment, which has a limit. */
const PAGE = /[^]{1,20000}(?:\n|$)|[^]{1,20000}/gu;

/** One typed line: `y`, `a`, or `n` and a reason. */
export function parseVerdict(line: string): Verdict | undefined {
  const typed = line.trim();
  if (/^y(es)?$/i.test(typed)) return { answer: "yes" };
  if (/^a(lways)?$/i.test(typed)) return { answer: "always" };
  const no = /^no?(?:[\s,:;.]+(.*))?$/is.exec(typed);
  return no ? { answer: "no", reason: no[1] || undefined } : undefined;
}

/** Asks on the caller's terminal, whatever its stdin and stderr are. */
export function terminalApprover(caller: Caller, scope: Scope): Approver {
  const { stderr, color } = caller.terminal;
  return {
    unattended: "the user can run this at a terminal, add an `allow` rule, or pass --mode auto",
    async ask(question, signal) {
      const text = describeQuestion(scope.hostName, question, color);
      // Where stderr is redirected, the user would be asked about something that they cannot see.
      const pages: string[] = stderr ? [] : text.match(PAGE)!;
      if (stderr) await caller.printError(text);
      while (pages.length > 1) {
        if (await caller.ask(`${pages.shift()}(Enter shows more) `, { signal }) === undefined) return undefined;
      }
      const rule = ruleFor(scope, question);
      const answers = [
        "[y]es",
        question.always && `[a]lways for ${question.always}`,
        rule && "[s]ave as a rule for any directory",
      ];
      const prompt = `Allow? ${answers.filter(Boolean).join(", ")}, [n]o [reason]: `;
      for (let tries = 0; tries < TRIES; tries++) {
        const line = await caller.ask((pages.pop() ?? "") + prompt, { signal });
        if (line === undefined) return undefined;
        if (rule && /^s(ave)?$/i.test(line.trim())) {
          await caller.printError(notice(trySaving(scope, rule)));
          return { answer: "yes" };
        }
        const verdict = parseVerdict(line);
        if (verdict) return verdict;
      }
      return { answer: "no" };
    },
  };
}

function trySaving(scope: Scope, rule: string): string {
  try {
    saveRule(scope, rule);
    return `from now on this runs unasked on ${scope.hostName}, in any directory; see ${savedRulesFile()}`;
  } catch (error) {
    return `the command runs this once, since the rule cannot be saved: ${messageOf(error)}`;
  }
}

/** Anything but a clear yes leaves the directory untrusted. */
export async function askTrust(
  caller: Caller,
  question: string,
  signal: AbortSignal,
): Promise<"yes" | "no" | "never" | undefined> {
  // A script that runs unattended today must not stop at a question because a project has gained this file.
  if (!caller.terminal.stdin || !caller.terminal.stdout) return undefined;
  const typed = (await caller.ask(`${question}\n[y]es, [n]ot now, ne[v]er: `, { signal }))?.trim();
  if (typed === undefined) return undefined;
  return /^y(es)?$/i.test(typed) ? "yes" : /^(v|never)$/i.test(typed) ? "never" : "no";
}

export async function confirm(caller: Caller, question: string, signal: AbortSignal): Promise<boolean> {
  return parseVerdict(await caller.ask(`${question} [y/N] `, { signal }) ?? "")?.answer === "yes";
}
