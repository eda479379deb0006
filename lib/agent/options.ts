import { Buffer } from "node:buffer";
import { type Caller, Overflow } from "../caller/caller.ts";
import { parseOptions } from "../cli/options.ts";
import { Failure, usageFailure } from "../ui/failure.ts";
import { type Mode, parseMode } from "./mode.ts";

export interface AgentOptions {
  readonly help: boolean;
  readonly mode?: Mode;
  readonly model?: string;
  readonly maxSteps: number;
  readonly json: boolean;
  /** The words that are no flags. */
  readonly words: readonly string[];
}

const MAX_STEPS = 50;
const FLAGS = {
  "mode": { type: "string" },
  "model": { type: "string", short: "m" },
  "max-steps": { type: "string" },
  "json": { type: "boolean" },
} as const;

export const FLAGS_HELP =
  `  --mode MODE        read-only, ask (the default) or auto; never above the host's \`agent\` setting
  -m, --model NAME   a provider, provider/model, variant or group
  --max-steps N      how often the model is asked for one task (${MAX_STEPS})
  --json             with a task: print events, one JSON object a line

A lone - in the task stands for stdin.
Exit status of a task: 0 done, 1 an error, 2 wrong usage, 3 the step limit, 4 a call was denied or refused.`;

export function agentOptions(args: readonly string[]): AgentOptions {
  const { values, positionals } = parseOptions("agent", args, FLAGS, Infinity);
  const steps = values["max-steps"] ?? String(MAX_STEPS);
  if (!/^[1-9]\d{0,5}$/.test(steps)) throw usageFailure(`--max-steps takes a number from 1 to 999999, not '${steps}'`);
  const { help = false, json = false, model } = values;
  return { help, json, model, mode: parseMode(values.mode), maxSteps: Number(steps), words: positionals };
}

/** The task that the words give, or undefined for a conversation. */
export async function readTask(caller: Caller, words: readonly string[], json: boolean, limit: number) {
  if (words.length === 0) {
    if (json) throw usageFailure("--json needs a task");
    return undefined;
  }
  const typed = words.filter((word) => word !== "-").join(" ").trim();
  const piped = words.includes("-") ? await readPiped(caller, limit) : "";
  if (!typed && !piped) throw usageFailure("the task is empty");
  return [typed, piped].filter(Boolean).join("\n\n");
}

async function readPiped(caller: Caller, limit: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  await caller.readStdin({ limit, onData: (chunk) => void chunks.push(chunk.slice()) }).catch((error) => {
    throw error instanceof Overflow
      ? new Failure(`stdin is over the limit of ${limit} bytes (max_input_bytes)`)
      : error;
  });
  const text = new TextDecoder().decode(Buffer.concat(chunks));
  if (!text.trim()) throw new Failure("stdin is empty", { hint: "the command before this one may have failed" });
  return text;
}
