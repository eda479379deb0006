import type { Caller } from "../base/caller.ts";
import { usageFailure } from "../base/failure.ts";
import type { Field } from "./field.ts";
import { describeFlags, describeUsage } from "./help.ts";
import { readWords } from "./words.ts";

export interface Usage {
  /** What follows `promptssh`. */
  readonly line: string;
  readonly about: string;
  readonly flags?: readonly Field[];
  /** The fewest and the most words. */
  readonly words: readonly [number, number];
}

const HELP_FLAG: Field = { name: "help", short: "h", type: "boolean", description: "Print this help" };

/** A subcommand's flags and words. Undefined once it has answered `--help`. */
export async function readUsage(
  caller: Caller,
  { line, about, flags = [], words: [least, most] }: Usage,
): Promise<{ flags: Record<string, unknown>; words: string[] } | undefined> {
  const fields = [...flags, HELP_FLAG];
  const read = readWords(caller.args, fields);
  if (read.flags.has(HELP_FLAG)) {
    await caller.print(`${describeUsage(about, `promptssh ${line}`)}\n\n${describeFlags(fields)}\n`);
    return undefined;
  }
  if (read.words.length < least) throw usageFailure("an argument is missing", `usage: promptssh ${line}`);
  if (read.words.length > most) {
    throw usageFailure(`unexpected argument "${read.words[most]}"`, `usage: promptssh ${line}`);
  }
  return { flags: Object.fromEntries([...read.flags].map(([{ name }, value]) => [name, value])), words: read.words };
}
