// What a server may ask for: a prompt, or `promptssh list | run | agent | status`.
import type { Call } from "../../channels/call.ts";
import { type Caller, withArgs } from "../base/caller.ts";
import { statusOf, usageFailure } from "../base/failure.ts";
import type { Host } from "../host/host.ts";
import { allowsPrompt, type Scope } from "../policy/scope.ts";
import { completeWords } from "../prompt/complete.ts";
import { isPromptName, promptNames } from "../prompt/file/names.ts";
import { takeName } from "../prompt/flags.ts";
import { listPrompts } from "../prompt/list.ts";
import { runPrompt } from "../prompt/run.ts";
import { report } from "../terminal/report.ts";
import { remoteCaller, remoteHost } from "./remote.ts";
import { describeSession, type SessionFacts } from "./status.ts";

const SUBCOMMANDS = ["list", "run", "agent", "status"];
const HELP = `Usage: promptssh list | run NAME [ARGS…] | agent [TASK…] | status

  list     the prompts that this host may use
  run      a prompt by name, also one that a command of the server's hides
  agent    an agent that works in this directory, under your approval
  status   the channel, the model, and how to get the prompts in another shell

Everything else that promptssh does is done on your own machine.
`;

/** Serves one call and gives its exit status. */
export async function answer(call: Call, facts: SessionFacts): Promise<number> {
  const host = remoteHost(call, facts.scope.hostName);
  const readScreen = facts.scope.settings.screen ? facts.screen?.read : undefined;
  const caller = { ...remoteCaller(call, host), readScreen, onAnswer: facts.screen?.onAnswer };
  try {
    const name = call.argv[0]!;
    if (name === "promptssh") return await runSubcommand(caller, host, facts) ?? 0;
    await runPrompt(name, caller, host, facts.scope);
    return 0;
  } catch (error) {
    if (statusOf(error) < 128) await caller.printError(report(error));
    return statusOf(error);
  }
}

async function runSubcommand(caller: Caller, host: Host, facts: SessionFacts): Promise<number | void> {
  const { scope } = facts;
  const [word, ...rest] = caller.args;
  switch (word) {
    case "list":
      return await caller.print(listPrompts(scope, caller.terminal));
    case "status":
      return await caller.print(await describeSession(facts, host));
    case "agent":
      return await (await import("../agent/in_shell.ts")).runShellAgent(withArgs(caller, rest), host, scope);
    case "run": {
      const { name, args } = takeName(rest);
      if (name === undefined) throw usageFailure("run needs the name of a prompt", "promptssh list shows them");
      return await runPrompt(name, withArgs(caller, args), host, scope);
    }
    case "+complete":
      return await caller.print(complete(rest, scope).map((candidate) => `${candidate}\n`).join(""));
    case "-h":
    case "--help":
      return await caller.print(HELP);
    default:
      throw usageFailure(
        word === undefined ? "a subcommand is missing" : `${word} is not available on a server`,
        "use promptssh list, run NAME, agent or status",
      );
  }
}

/** Candidates for the last of a command line's words. */
function complete([name = "", ...words]: readonly string[], scope: Scope): string[] {
  const starting = (candidates: string[]) => candidates.filter((candidate) => candidate.startsWith(words.at(-1) ?? ""));
  if (name !== "promptssh") return isPromptName(name) && allowsPrompt(scope, name) ? completeWords(name, words) : [];
  if (words.length <= 1) return starting(SUBCOMMANDS);
  if (words[0] !== "run") return [];
  if (words.length === 2) return starting(promptNames().filter((each) => allowsPrompt(scope, each)));
  return words[1] === "promptssh" ? [] : complete(words.slice(1), scope);
}
