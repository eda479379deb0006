import { readUsage, type Usage } from "../args/usage.ts";
import type { Caller } from "../base/caller.ts";
import { usageFailure } from "../base/failure.ts";
import { runAsJson, runAsText } from "../store/report.ts";
import { notice } from "../terminal/report.ts";
import { FILTER_FLAGS, readHostRuns, runFilter } from "./run_filter.ts";

const ON_A_TERMINAL = 50;

export const USAGE: Usage = {
  line: "log [--host HOST] [--since TIME] [-n COUNT] [--json]",
  about: "Shows what each host asked for, what was read there, which model got how much, and how it ended.",
  flags: [
    ...FILTER_FLAGS,
    {
      name: "count",
      short: "n",
      type: "integer",
      value: "COUNT",
      description: `Only the latest (${ON_A_TERMINAL} on a terminal, else all)`,
    },
    { name: "json", type: "boolean", description: "One JSON object a line" },
  ],
  words: [0, 0],
};

export async function main(caller: Caller): Promise<void> {
  const flags = (await readUsage(caller, USAGE))?.flags;
  if (!flags) return;
  if (Number(flags.count) < 1) throw usageFailure("-n must be 1 or more");
  const isCapped = caller.terminal.stdout && !flags.count && !flags.since && !flags.json;
  const limit = isCapped ? ON_A_TERMINAL : Number(flags.count ?? -1);
  // All is read before any is printed: a pager would otherwise hold the store's journal open.
  const entries = readHostRuns({ ...runFilter(flags), limit })
    .map((run) => flags.json ? `${JSON.stringify(runAsJson(run))}\n` : runAsText(run)).toArray();
  await caller.print(entries.join(""));
  if (entries.length === 0 && !flags.json) await caller.printError(notice("no runs are on record"));
  if (isCapped && entries.length === limit) {
    await caller.printError(notice(`these are the last ${limit}; -n shows more`));
  }
}
