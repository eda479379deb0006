import { swallow } from "../base/debug.ts";
import { Failure, isBug, messageOf, statusOf } from "../base/failure.ts";
import { loadConfig } from "../config/config.ts";
import { type CommandLine, opensNoShell, parseCommandLine } from "../ssh/grammar.ts";
import { makeLocalDirectory } from "../ssh/local_directory.ts";
import { resolveSsh } from "../ssh/resolve.ts";
import { SshMissing } from "../ssh/spawn.ts";
import { endLike, runPlain, surviveErrors } from "../ssh/supervise.ts";
import { libc } from "../terminal/libc.ts";
import { notice, report } from "../terminal/report.ts";
import { runWithKey } from "./output.ts";
import { type LoginPlan, planLogin } from "./plan.ts";
import { runSession } from "./session.ts";
import { isProtocol } from "./wants_prompts.ts";

/** `promptssh [ssh options] HOST [COMMAND…]`. Whatever fails before ssh starts, the user gets plain ssh. */
export async function login(args: readonly string[]): Promise<number> {
  surviveErrors();
  try {
    return await endLike(await runSsh(args));
  } catch (error) {
    say(report(error));
    return error instanceof Failure ? statusOf(error) : 255;
  }
}

async function runSsh(args: readonly string[]): Promise<Deno.CommandStatus> {
  if (args[0] === "--plain") return runPlain(args.slice(1));
  const line = parseCommandLine(args);
  if (!line || opensNoShell(line) || isProtocol(line.command.join(" "))) return runPlain(args);

  let plan: LoginPlan = { plain: args };
  let directory: string | undefined;
  try {
    const planning = choosePlan(line);
    if (line.command.length === 0) loadTerminalCalls();
    plan = await planning;
    if (!("plain" in plan)) directory = makeLocalDirectory();
  } catch (error) {
    swallow(error);
    const hint = error instanceof Failure && error.hint ? ` (${error.hint})` : "";
    const cause = isBug(error) ? `internal error, a bug in promptssh: ${messageOf(error)}` : messageOf(error);
    // A missing ssh is reported when it is run.
    if (!(error instanceof SshMissing)) say(notice(`${cause}${hint}; going on without prompts`));
    if (!("plain" in plan)) plan = { plain: plan.ownArgs, host: plan.terminal ? plan : undefined };
  }
  if (!("plain" in plan)) return runSession(plan, directory!);
  return plan.host?.settings.key ? runWithKey(plan.plain, plan.host) : runPlain(plan.plain);
}

/** For while ssh reads its config. If this fails, it is tried again where it is needed. */
function loadTerminalCalls(): void {
  try {
    if (Deno.stdin.isTerminal()) libc();
  } catch (error) {
    swallow(error);
  }
}

/** ssh reads its config while we read ours, which seldom changes the question. */
async function choosePlan(line: CommandLine): Promise<LoginPlan> {
  const guess = [...line.before, line.destination, ...line.after];
  const early = line.command.length ? undefined : resolveSsh(guess);
  const resolve = (sshArgs: readonly string[]) =>
    early && sshArgs.join("\0") === guess.join("\0") ? early : resolveSsh(sshArgs);
  return await planLogin(line, loadConfig(), { resolve });
}

/** Stderr may be full, or a terminal that has hung up. That must neither stop a login nor keep this process from ending. */
function say(text: string): void {
  try {
    Deno.stderr.writeSync(new TextEncoder().encode(text));
  } catch (error) {
    swallow(error);
  }
}
