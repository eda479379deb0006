import type { Caller } from "../caller/caller.ts";
import { runAsJson, runAsText } from "../store/report.ts";
import { readRuns } from "../store/runs.ts";
import { usageFailure } from "../ui/failure.ts";
import { notice } from "../ui/report.ts";
import { parseOptions } from "./options.ts";
import { FILTER_HELP, FILTER_OPTIONS, runFilter } from "./run_filter.ts";

const ON_A_TERMINAL = 50;

const HELP = `Usage: promptssh log [--host HOST] [--since TIME] [-n COUNT] [--json]

Shows what each host asked for, what was read there, which model got how much, and how it ended. Oldest first.

${FILTER_HELP}
  -n COUNT       only the latest (${ON_A_TERMINAL} on a terminal, else all)
  --json         one JSON object a line
`;

export async function main(caller: Caller): Promise<void> {
  const { values } = parseOptions("log", caller.args, { ...FILTER_OPTIONS, count: { type: "string", short: "n" } });
  if (values.help) return await caller.print(HELP);
  if (!/^[1-9]\d{0,8}$/.test(values.count ?? "1")) throw usageFailure(`-n takes a number, not '${values.count}'`);
  const isCapped = caller.terminal.stdout && !values.count && !values.since;
  const limit = isCapped ? ON_A_TERMINAL : Number(values.count ?? -1);
  // All is read before any is printed: a pager would otherwise hold the store's journal open.
  const entries = readRuns({ ...runFilter(values), limit })
    .map((run) => values.json ? `${JSON.stringify(runAsJson(run))}\n` : runAsText(run)).toArray();
  await caller.print(entries.join(""));
  if (entries.length === 0 && !values.json) await caller.printError(notice("no runs are on record"));
  if (isCapped && entries.length === limit) {
    await caller.printError(notice(`these are the last ${limit}; -n shows more`));
  }
}
