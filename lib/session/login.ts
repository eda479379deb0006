import { opensNoShell, parseCommandLine } from "../ssh/grammar.ts";
import { resolveSsh } from "../ssh/resolve.ts";
import { endLike, runPlain } from "../ssh/supervise.ts";
import { Failure, messageOf, statusOf } from "../ui/failure.ts";
import { notice, report } from "../ui/report.ts";
import type { Plan } from "./plan.ts";
import { isProtocol } from "./wants_prompts.ts";

/** `promptssh [ssh options] HOST [COMMAND…]`. Whatever fails before ssh starts, the user gets plain ssh. */
export async function login(args: readonly string[]): Promise<number> {
  // ssh would be orphaned, and the user's shell lost, over a fault in one call.
  for (const type of ["error", "unhandledrejection"]) addEventListener(type, (event) => event.preventDefault());
  try {
    const plan = await choosePlan(args);
    if ("plain" in plan) return await endLike(await runPlain(plan.plain));
    const { prepareSession, runSession } = await import("./session.ts");
    const guard = await prepareSession().catch(warnPlain);
    return await endLike(await (guard ? runSession(plan, guard) : runPlain(args)));
  } catch (error) {
    Deno.stderr.writeSync(new TextEncoder().encode(report(error)));
    return error instanceof Failure ? statusOf(error) : 255;
  }
}

async function choosePlan(args: readonly string[]): Promise<Plan> {
  if (args[0] === "--plain") return { plain: args.slice(1) };
  const line = parseCommandLine(args);
  if (!line || opensNoShell(line) || isProtocol(line.command.join(" "))) return { plain: args };

  // ssh reads its config while we read ours.
  const guess = [...line.before, line.destination, ...line.after];
  const early = line.command.length ? undefined : resolveSsh(guess);
  early?.catch(() => {});
  const resolve = (sshArgs: readonly string[]) =>
    early && sshArgs.join("\0") === guess.join("\0") ? early : resolveSsh(sshArgs);
  try {
    const [{ loadConfig }, { planLogin }] = await Promise.all([import("../config/config.ts"), import("./plan.ts")]);
    return await planLogin(line, loadConfig(), resolve);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) warnPlain(error);
    return { plain: args };
  }
}

function warnPlain(error: unknown): void {
  const hint = error instanceof Failure && error.hint ? ` (${error.hint})` : "";
  Deno.stderr.writeSync(new TextEncoder().encode(notice(`${messageOf(error)}${hint}; going on without prompts`)));
}
