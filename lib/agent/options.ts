import { Buffer } from "node:buffer";
import type { Field } from "../args/field.ts";
import { readUsage } from "../args/usage.ts";
import { type Caller, Overflow } from "../base/caller.ts";
import { Failure, usageFailure } from "../base/failure.ts";
import { type Mode, MODE_FLAG } from "../tools/approval/mode.ts";

export interface AgentOptions {
  readonly mode?: Mode;
  readonly model?: string;
  readonly maxSteps: number;
  readonly json: boolean;
  /** `last` for `-c`, `pick` for `--resume`. */
  readonly resume?: "last" | "pick";
  /** The words that are no flags. */
  readonly words: readonly string[];
}

const MAX_STEPS = 50;

const FLAGS: readonly Field[] = [
  { name: "continue", short: "c", type: "boolean", description: "Continue the last conversation" },
  { name: "resume", type: "boolean", description: "Pick an earlier conversation, and continue it" },
  MODE_FLAG,
  { name: "model", short: "m", type: "string", description: "A provider, provider/model, variant or group" },
  { name: "max-steps", type: "integer", description: `The most requests to the model for one task (${MAX_STEPS})` },
  { name: "json", type: "boolean", description: "With a task, print events: one JSON object a line" },
];

const ABOUT_TASKS = `With a task it does that and exits; a lone - in the task stands for stdin.
Without one it holds a conversation, in which /help lists the commands.
Exit status of a task: 0 done, 1 an error, 2 wrong usage, 3 the step limit,
4 a call was denied or refused.`;

/** Undefined once it has answered `--help`. */
export async function readOptions(caller: Caller, line: string, about: string): Promise<AgentOptions | undefined> {
  const given = await readUsage(caller, {
    line,
    about: `${about}\n${ABOUT_TASKS}`,
    flags: FLAGS,
    words: [0, Infinity],
  });
  if (!given) return undefined;
  const { mode, model, json = false, "max-steps": maxSteps = MAX_STEPS } = given.flags;
  if (Number(maxSteps) < 1) throw usageFailure("--max-steps must be 1 or more");
  const resume = given.flags.resume ? "pick" : given.flags.continue ? "last" : undefined;
  return { mode, model, json, maxSteps, resume, words: given.words } as AgentOptions;
}

/** The task, or undefined for a conversation. Piped text is never a conversation: a line of it may start with `!`. */
export async function readTask(caller: Caller, words: readonly string[], json: boolean, limit: number) {
  if (words.length === 0 && caller.terminal.stdin) {
    if (json) throw usageFailure("--json needs a task");
    return undefined;
  }
  const typed = words.filter((word) => word !== "-").join(" ").trim();
  const piped = words.length === 0 || words.includes("-") ? await readPiped(caller, limit) : "";
  if (!typed && !piped.trim()) {
    throw usageFailure("the task is empty", "give one, or hold a conversation at a terminal");
  }
  if (words.includes("-") && !piped.trim()) {
    throw new Failure("stdin is empty", { hint: "the command before this one may have failed" });
  }
  return [typed, piped].filter(Boolean).join("\n\n");
}

async function readPiped(caller: Caller, limit: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  await caller.readStdin({ limit, onData: (chunk) => void chunks.push(chunk.slice()) }).catch((error) => {
    throw error instanceof Overflow
      ? new Failure(`stdin is over the limit of ${limit} bytes (max_input_bytes)`)
      : error;
  });
  return new TextDecoder().decode(Buffer.concat(chunks));
}
