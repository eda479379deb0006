import type { Caller } from "../base/caller.ts";
import { swallow } from "../base/debug.ts";
import { Failure, messageOf, usageFailure } from "../base/failure.ts";
import { loadConfig } from "../config/config.ts";
import { hostSettings } from "../config/hosts.ts";
import { partsOf } from "../policy/identity.ts";
import { createScope, type Scope } from "../policy/scope.ts";
import { KeyedTerminal } from "../screen/keyed_terminal.ts";
import { Guard } from "../ssh/guard.ts";
import { supervise, surviveErrors } from "../ssh/supervise.ts";
import { notice } from "../terminal/report.ts";

const HELP = `Usage: promptssh wrap COMMAND…

Runs a program with the key, Ctrl-], which asks about what is on its screen.

  promptssh wrap kubectl exec -it web-0 -- sh
  promptssh wrap docker exec -it db psql
  promptssh wrap mosh web1

An [[ssh]] entry applies if its host matches a word of the command.
`;

export async function main(caller: Caller): Promise<number | void> {
  const [first] = caller.args;
  if (first === "--help" || first === "-h") return await caller.print(HELP);
  const [program, ...args] = caller.args.slice(first === "--" ? 1 : 0);
  if (!program || (first !== "--" && program.startsWith("-"))) {
    throw usageFailure(program ? `wrap has no option ${program}` : "wrap needs a command", "promptssh wrap COMMAND…");
  }
  if (!isProgram(program)) throw new Failure(`${program}: command not found`, { status: 127 });

  surviveErrors();
  // Ctrl-C is the program's affair, however often it is pressed.
  caller.catchInterrupts(() => {});
  const keyed = await openTerminal(caller, program, args);
  const guard = new Guard();
  const child = keyed ? startOn(keyed, [program, ...args]) : new Deno.Command(program, { args }).spawn();
  let status: Deno.CommandStatus | undefined;
  try {
    status = await supervise(child, guard, keyed);
    await keyed?.finish();
  } finally {
    await guard.dismiss(status?.signal === "SIGKILL");
  }
  return status.code;
}

function isProgram(name: string): boolean {
  const args = ["-c", 'command -v -- "$0"', name];
  return new Deno.Command("/bin/sh", { args, stdin: "null", stdout: "null", stderr: "null" }).outputSync().success;
}

/** Undefined where the key cannot be had, or is not wanted. The program runs all the same. */
async function openTerminal(
  caller: Caller,
  program: string,
  args: readonly string[],
): Promise<KeyedTerminal | undefined> {
  // In a pipeline, a pager may need the keyboard.
  if (!caller.terminal.stdin || !caller.terminal.stdout) return undefined;
  try {
    const scope = scopeOf(program, args);
    const { enabled, key } = scope.settings;
    return enabled && key ? new KeyedTerminal({ scope, terminal: 1, keyboard: "always" }) : undefined;
  } catch (error) {
    swallow(error);
    await caller.printError(notice(`${messageOf(error)}; going on without the key`));
  }
}

/** The host is the first word that has settings of its own, as `db1` has in `mosh db1`. Failing that, it is the program. */
function scopeOf(program: string, args: readonly string[]): Scope {
  const config = loadConfig();
  const name = program.slice(program.lastIndexOf("/") + 1);
  const general = hostSettings(config, { names: [name] });
  for (const word of args) {
    const { host, user } = partsOf(word.replace(/^-[\w-]+=/, ""));
    const settings = hostSettings(config, { names: [name, host], user });
    if (JSON.stringify(settings) === JSON.stringify(general)) continue;
    return createScope({ config, hostName: host, settings, trusted: false });
  }
  return createScope({ config, hostName: name, settings: general, trusted: false });
}

function startOn({ relay }: KeyedTerminal, command: readonly string[]): Deno.ChildProcess {
  const [shell, ...words] = relay.leader;
  const child = new Deno.Command(shell, { ...relay.streams, args: [...words, ...command], detached: true }).spawn();
  relay.start();
  return child;
}
