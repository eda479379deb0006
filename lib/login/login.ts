import { Failure, messageOf, statusOf } from "../base/failure.ts";
import { loadConfig } from "../config/config.ts";
import { type CommandLine, opensNoShell, parseCommandLine } from "../ssh/grammar.ts";
import type { Guard } from "../ssh/guard.ts";
import { resolveSsh } from "../ssh/resolve.ts";
import { SshMissing } from "../ssh/spawn.ts";
import { endLike, runPlain } from "../ssh/supervise.ts";
import { notice, report } from "../terminal/report.ts";
import { type LoginPlan, planLogin } from "./plan.ts";
import { prepareSession, runSession } from "./session.ts";
import { isProtocol } from "./wants_prompts.ts";

/** `promptssh [ssh options] HOST [COMMAND…]`. Whatever fails before ssh starts, the user gets plain ssh. */
export async function login(args: readonly string[]): Promise<number> {
  // ssh would be orphaned, and the user's shell lost, over a fault in one call.
  for (const type of ["error", "unhandledrejection"]) addEventListener(type, (event) => event.preventDefault());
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

  let guard: Promise<Guard> | undefined;
  let plan: LoginPlan;
  try {
    const planning = choosePlan(line);
    // A login most likely becomes a session, so that is prepared meanwhile.
    if (line.command.length === 0) guard = prepareSession();
    plan = await planning;
    if (!("plain" in plan)) await (guard ??= prepareSession());
  } catch (error) {
    const hint = error instanceof Failure && error.hint ? ` (${error.hint})` : "";
    // A missing ssh is reported when it is run.
    if (!(error instanceof SshMissing)) say(notice(`${messageOf(error)}${hint}; going on without prompts`));
    plan = { plain: args };
  }
  if (!("plain" in plan)) return runSession(plan, await guard!);
  const [status] = await Promise.all([runPlain(plan.plain), guard?.then((unused) => unused.dismiss(), () => {})]);
  return status;
}

/** ssh reads its config while we read ours, which seldom changes the question. */
async function choosePlan(line: CommandLine): Promise<LoginPlan> {
  const guess = [...line.before, line.destination, ...line.after];
  const early = line.command.length ? undefined : resolveSsh(guess);
  const resolve = (sshArgs: readonly string[]) =>
    early && sshArgs.join("\0") === guess.join("\0") ? early : resolveSsh(sshArgs);
  return await planLogin(line, loadConfig(), resolve);
}

function say(text: string): void {
  Deno.stderr.writeSync(new TextEncoder().encode(text));
}
