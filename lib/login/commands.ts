// What a server may ask for: a prompt, or `promptssh list | run | agent | sudo | status`.
import type { Call } from "../../channels/call.ts";
import sudo from "../../shell/channel/sudo.sh" with { type: "text" };
import { type Caller, withArgs } from "../base/caller.ts";
import { statusOf, usageFailure } from "../base/failure.ts";
import { assign, invoke, pack } from "../base/pack.ts";
import { quote } from "../base/sh.ts";
import type { Host } from "../host/host.ts";
import { allowsPrompt, type Scope } from "../policy/scope.ts";
import { isPromptName, promptNames } from "../prompt/file/names.ts";
import { completeWords, takeName } from "../prompt/flags.ts";
import { listPrompts } from "../prompt/list.ts";
import { runPrompt } from "../prompt/run.ts";
import { report } from "../terminal/report.ts";
import { remoteCaller, remoteHost } from "./remote.ts";
import { describeSession, type SessionFacts } from "./status.ts";

/** Each subcommand's arguments, what it does in a line, and the rest of its help. The agent has a help of its own. */
const SUBCOMMANDS: Readonly<Record<string, readonly [string, string, string]>> = {
  list: ["", "the prompts that this host may use", "NAME --help shows the flags of one."],
  run: [
    "NAME [ARGS…]",
    "a prompt by name, also one that a command of the server's hides",
    "It also reaches a prompt that you have created since you logged in.",
  ],
  agent: ["[TASK…]", "an agent that works in this directory, under your approval", ""],
  sudo: [
    "[SUDO'S OPTIONS]",
    "a root shell, as from sudo -i, in which the prompts work",
    "Where there is no sudo it uses doas. For one prompt, --sudo is enough.",
  ],
  status: [
    "",
    "the channel, the model, and how to get the prompts in another shell",
    "It opens the channel if need be.",
  ],
};
const NAMES = Object.keys(SUBCOMMANDS);
const HELP = `Usage: promptssh ${NAMES.join(" | ")}

${NAMES.map((name) => `  ${name.padEnd(9)}${SUBCOMMANDS[name]![1]}`).join("\n")}

Each takes --help. Everything else is done on your own machine.
`;

/** Serves one call and gives its exit status. */
export async function answer(call: Call, facts: SessionFacts): Promise<number> {
  const host = remoteHost(call, facts.scope.hostName);
  const caller = remoteCaller(call, host, facts);
  try {
    const name = call.argv[0]!;
    if (name === "promptssh") return await runSubcommand(call, caller, host, facts) ?? 0;
    await runPrompt(name, caller, host, facts.scope);
    return 0;
  } catch (error) {
    if (statusOf(error) < 128) await caller.printError(report(error));
    return statusOf(error);
  }
}

async function runSubcommand(call: Call, caller: Caller, host: Host, facts: SessionFacts): Promise<number | void> {
  const { scope } = facts;
  const [word, ...rest] = caller.args;
  if (word !== "agent" && NAMES.includes(word!) && /^(-h|--help)$/.test(rest[0] ?? "")) {
    const [usage, summary, more] = SUBCOMMANDS[word!]!;
    const sentence = `${summary[0]!.toUpperCase()}${summary.slice(1)}.`;
    return await caller.print(`Usage: ${`promptssh ${word} ${usage}`.trim()}\n\n${sentence}\n${more}\n`);
  }
  if ((word === "list" || word === "status") && rest.length) throw usageFailure(`${word} takes no arguments`);
  switch (word) {
    case "sudo":
      return await call.become(sudoScript(rest, facts.directory, call.origin.pane));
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
    case "help":
    case "-h":
    case "--help":
      return await caller.print(HELP);
    default:
      throw usageFailure(
        word === undefined ? "a subcommand is missing" : `${word} is not available on a server`,
        "use promptssh list, run NAME, agent, sudo or status",
      );
  }
}

/** sudo's options that take the next word as their value. */
const TAKES_VALUE =
  /^(?:-[A-Za-z]*[CDRTUacgprtu]|--(?:user|group|prompt|role|type|chdir|chroot|close-from|command-timeout))$/;

function sudoScript(args: readonly string[], directory: string, pane: string): string {
  const options: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const word = args[at]!;
    if (!/^--?[A-Za-z]/.test(word)) {
      throw usageFailure(
        "promptssh sudo opens a shell, and takes no command",
        "give a prompt --sudo, or use sudo itself",
      );
    }
    const takesValue = /^-[^-CDRTUacgprtu]*.$|^--/.test(word) && TAKES_VALUE.test(word);
    if (takesValue && at + 1 === args.length) throw usageFailure(`${word} needs a value`);
    // It is a login shell anyway, and sudo would start another around ours.
    const kept = /^--(login|shell)$/.test(word)
      ? "-"
      : word.replace(/^-[^-CDRTUacgprtu]+/, (flags) => flags.replace(/[is]/g, ""));
    if (kept !== "-") options.push(kept, ...takesValue ? [args[++at]!] : []);
  }
  return `${assign({ _ps_session: directory, _ps_pane: pane })}${pack(sudo)}\n${invoke("_ps_sudo", quote(...options))}`;
}

/** Candidates for the last of a command line's words. */
function complete([name = "", ...words]: readonly string[], scope: Scope): string[] {
  const starting = (candidates: string[]) => candidates.filter((candidate) => candidate.startsWith(words.at(-1) ?? ""));
  if (name !== "promptssh") return isPromptName(name) && allowsPrompt(scope, name) ? completeWords(name, words) : [];
  if (words.length <= 1) return starting(NAMES);
  if (words[0] !== "run") return [];
  if (words.length === 2) return starting(promptNames().filter((each) => allowsPrompt(scope, each)));
  return words[1] === "promptssh" ? [] : complete(words.slice(1), scope);
}
