// The helpers that tell the model where the user is: the screen, the operating system and the host's notes.
import systemScript from "../../../shell/prompt/system.sh" with { type: "text" };
import { swallow } from "../../base/debug.ts";
import { Failure } from "../../base/failure.ts";
import { pack } from "../../base/pack.ts";
import { capture } from "../../host/host.ts";
import type { Scope } from "../../policy/scope.ts";
import { stripControls } from "../../terminal/controls.ts";
import type { PromptContext } from "../context.ts";

const SCREEN_LINES = 200;
const MOST_SCREEN_LINES = 100_000;

const screens = new WeakMap<PromptContext["run"], Map<number, Promise<string>>>();

/** In a condition, a screen that is not to be had is false. */
export async function screen(job: PromptContext, lines: number = SCREEN_LINES, condition = false): Promise<string> {
  const { caller, run, intake } = job;
  const isKept = run.scope.settings.screen && caller.readScreen !== undefined;
  if (!isKept && condition) return "";
  if (!run.scope.settings.screen) {
    throw new Failure(`the screen of ${run.scope.hostName} is not kept`, {
      hint: "screen = false under [[ssh]] in config.toml turns it off; pipe the text into explain",
    });
  }
  if (!isKept) {
    throw new Failure("there is no screen to read here", {
      hint: "it is kept in a promptssh session that has a terminal; elsewhere, pipe the text: COMMAND 2>&1 | explain",
    });
  }
  async function read(): Promise<string> {
    const text = lines ? (await caller.readScreen!(Math.min(lines, MOST_SCREEN_LINES))).trimEnd() : "";
    run.read("screen", undefined, intake.spendText(text));
    return text;
  }
  // A condition and the branch that it guards see the same screen, which is counted once.
  const taken = screens.get(run) ?? screens.set(run, new Map()).get(run)!;
  const text = await (taken.get(lines) ?? taken.set(lines, read()).get(lines)!);
  if (text || condition) return text;
  throw new Failure("the screen is empty");
}

/** Asked once in a session. */
const systems = new WeakMap<Scope, string>();

/** The operating system and the notes, or as much of them as is known. */
export async function machine(job: PromptContext): Promise<string> {
  const { scope } = job.run;
  const system = systems.get(scope) ?? await askSystem(job).catch(swallow);
  if (system) systems.set(scope, system);
  const lines = [system && `The user is working on: ${system}`, notes(job)].filter(Boolean);
  return lines.length ? `<machine>\n${lines.join("\n")}\n</machine>` : "";
}

async function askSystem({ plainHost, signal }: PromptContext): Promise<string> {
  const { output } = await capture(plainHost, pack(systemScript), { limit: 1000, signal });
  const facts = stripControls(output.toString()).replace(/["'<>]/g, "").split("\n").map((line) => line.trim());
  return facts.filter(Boolean).join(", ").slice(0, 300);
}

export function notes({ run }: PromptContext): string {
  const text = run.scope.settings.notes?.trim();
  return text ? `The user's notes on this machine: ${text}` : "";
}
