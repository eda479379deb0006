import manifest from "../../deno.json" with { type: "json" };
import { COMMANDS } from "./commands.ts";

export const VERSION: string = manifest.version;

const HELP = `promptssh is ssh, with your prompts as commands on the server.

Usage:
  promptssh [ssh options] HOST [COMMAND…]  log in, or run a command
  promptssh ssh …                          the same, whatever the host's name
  promptssh --plain …                      ssh and nothing else
  promptssh SUBCOMMAND [--help]

Subcommands:
${Object.entries(COMMANDS).map(([name, { summary }]) => `  ${name.padEnd(13)}${summary}`).join("\n")}

On the server there is one command per prompt, and
promptssh list | run NAME | agent [TASK…] | sudo | status.`;

/** Answers `--version`, `--help`, or no arguments at all. */
export function about(word: string | undefined): number {
  if (word === undefined) {
    console.error(HELP);
    return 2;
  }
  console.log(word === "--version" ? `promptssh ${VERSION}` : HELP);
  return 0;
}
