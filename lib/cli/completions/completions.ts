import { readUsage, type Usage } from "../../args/usage.ts";
import type { Caller } from "../../base/caller.ts";
import { usageFailure } from "../../base/failure.ts";
import { loadConfig } from "../../config/config.ts";
import { configuredNames } from "../../model/choose/reference.ts";
import { promptNames } from "../../prompt/file/names.ts";
import { listHosts } from "../../ssh/host_list.ts";
import { COMMANDS } from "../commands.ts";
import { isEnabled } from "../prompts/local_commands.ts";
import bash from "./completions.bash" with { type: "text" };
import fish from "./completions.fish" with { type: "text" };
import zsh from "./completions.zsh" with { type: "text" };

const USAGE: Usage = {
  line: "completions SHELL",
  about: `Prints completions for promptssh and for the prompts that are enabled.

  bash  in ~/.bashrc:                   eval "$(promptssh completions bash)"
  zsh   in ~/.zshrc, after compinit:    eval "$(promptssh completions zsh)"
  fish  in ~/.config/fish/config.fish:  promptssh completions fish | source`,
  words: [1, 1],
};

const SCRIPTS = new Map([["bash", bash], ["zsh", zsh], ["fish", fish]]);

export async function main(caller: Caller): Promise<void> {
  // The scripts call back with the command line up to the cursor.
  if (caller.args[0] === "--for") {
    const [command = "", ...words] = caller.args.slice(2);
    const name = command.split("/").at(-1)!;
    const candidates = await candidatesFor(caller, promptNames().includes(name) ? ["run", name, ...words] : words);
    return await caller.print(
      candidates.filter((each) => each.startsWith(words.at(-1) ?? "")).map((each) => `${each}\n`).join(""),
    );
  }
  const given = await readUsage(caller, USAGE);
  if (!given) return;
  const script = SCRIPTS.get(given.words[0]!);
  if (!script) throw usageFailure("completions needs a shell: bash, zsh or fish");
  await caller.print(script.replaceAll("COMMANDS", ["promptssh", ...promptNames().filter(isEnabled)].join(" ")));
}

async function candidatesFor(caller: Caller, words: readonly string[]): Promise<string[]> {
  const [command = "", ...rest] = words;
  const [typed = "", previous] = [words.at(-1), words.at(-2)];
  if (!rest.length) {
    return [...Object.keys(COMMANDS), ...hosts(typed), ...typed ? ["--help", "--plain", "--version"] : []];
  }
  if (!Object.hasOwn(COMMANDS, command)) return /^-[EFIiS]$/.test(previous!) ? [] : hosts(typed);
  if (previous === "--ssh-dest") return [...hosts(typed), ...groups()];
  if (previous === "--host") return hosts(typed);
  if (/^(-m|--model|--config-model)$/.test(previous!)) return configuredNames(loadConfig());
  if (command === "run" && rest.length > 1) {
    return (await import("../../prompt/flags.ts")).completeWords(rest[0]!, rest.slice(1), true);
  }
  if (typed.startsWith("-")) return await flagsOf(caller, command);
  if (/^(run|edit|cat|enable|check)$/.test(command) || previous === "--from") return promptNames();
  if (command === "disable") return promptNames().filter(isEnabled);
  if (rest.length > 1) return [];
  if (/^(agent|mcp|doctor)$/.test(command)) return hosts(typed);
  if (command === "pi") return ["install", "uninstall"];
  if (command === "hosts") return groups();
  if (command === "resolve") return configuredNames(loadConfig());
  return command === "config"
    ? ["show", "edit", "model", "path"]
    : command === "completions"
    ? [...SCRIPTS.keys()]
    : [];
}

function hosts(typed: string): string[] {
  const user = /^[^@]+@/.exec(typed)?.[0] ?? "";
  return listHosts(loadConfig()).map(({ name }) => user + name).filter(isPlain);
}

function groups(): string[] {
  return [...new Set(listHosts(loadConfig()).flatMap(({ groups }) => groups))].map((name) => `@${name}`).filter(
    isPlain,
  );
}

/** bash puts a candidate on the line as it is. */
function isPlain(word: string): boolean {
  return /^[\p{L}\p{N}_.@:-]+$/u.test(word);
}

/** From the subcommand's own help, so that the two cannot drift apart. */
async function flagsOf(caller: Caller, command: string): Promise<string[]> {
  let help = "--help\n";
  const { main } = await COMMANDS[command]!.load();
  await main({ ...caller, args: ["--help"], print: (text) => Promise.resolve(void (help += text)) });
  return [...new Set(help.match(/--[a-z][a-z-]*[a-z]/g))];
}
