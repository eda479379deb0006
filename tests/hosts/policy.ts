// Calls that go through approval, on a toolbox of the test's.
import { parseConfig } from "../../lib/config/config.ts";
import { DEFAULT_HOST_SETTINGS } from "../../lib/config/hosts.ts";
import { createScope } from "../../lib/policy/scope.ts";
import { perform } from "../../lib/tools/action.ts";
import { describeQuestion } from "../../lib/tools/approval/wording.ts";
import { toolPolicy } from "../../lib/tools/workspace.ts";

export function workspaceOf(toolbox, mode, settings = {}, hostName = "web1") {
  const all = { ...DEFAULT_HOST_SETTINGS, ...settings };
  return {
    ...toolPolicy(createScope({ config: parseConfig(""), hostName, settings: all, trusted: true }), mode),
    toolbox,
  };
}

/** The options of a call whose questions get these answers. With none left, nobody is there. */
export function answering(...answers) {
  const questions = [];
  function ask(question) {
    questions.push(describeQuestion("here", question, false));
    const answer = answers.shift();
    return Promise.resolve(answer && { answer, reason: "not now" });
  }
  return { kind: "tool", approver: { ask, unattended: "ADVICE" }, signal: new AbortController().signal, questions };
}

/** Gives the result, and the questions that were put. */
export async function request(place, name, { holdsSecret, ...args }, ...answers) {
  const options = answering(...answers);
  return { ...await perform(place, { name, arguments: args, holdsSecret }, options), questions: options.questions };
}
