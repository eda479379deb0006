import { readUsage, type Usage } from "../args/usage.ts";
import type { Caller } from "../base/caller.ts";
import { formatCount } from "../base/units.ts";
import { type Figures, statsOf } from "../store/stats.ts";
import { notice } from "../terminal/report.ts";
import { table } from "../terminal/table.ts";
import { FILTER_FLAGS, readHostRuns, runFilter } from "./run_filter.ts";

export const USAGE: Usage = {
  line: "stats [--last] [--host HOST] [--since TIME] [--json]",
  about: "Shows runs, tokens and speed by model, prompt and host. Times are medians.",
  flags: [
    { name: "last", type: "boolean", description: "Only the last run that asked a model" },
    ...FILTER_FLAGS,
    { name: "json", type: "boolean", description: "As one JSON object" },
  ],
  words: [0, 0],
};

const COLUMNS = ["RUNS", "FAILED", "CACHED", "TOKENS IN", "TOKENS OUT", "FIRST TOKEN", "TIME", "TOKENS/S"];

export async function main(caller: Caller): Promise<void> {
  const flags = (await readUsage(caller, USAGE))?.flags;
  if (!flags) return;
  const stats = statsOf(readHostRuns({ ...runFilter(flags), withCalls: true, limit: flags.last ? 1 : -1 }));
  if (flags.json) return await caller.print(`${JSON.stringify(stats)}\n`);
  if (stats.total.runs === 0) return await caller.printError(notice("no runs are on record"));
  const sections = { MODEL: stats.models, PROMPT: stats.prompts, HOST: stats.hosts };
  const rows = Object.entries(sections).flatMap(([title, figures]) => [[title, ...COLUMNS], ...figures.map(row), []]);
  await caller.print(table([...rows, row(stats.total)], 1));
}

function row(figures: Figures): string[] {
  const { name, runs, failed, cached, inputTokens, outputTokens } = figures;
  const seconds = (milliseconds: number | null) =>
    milliseconds === null ? "-" : `${(milliseconds / 1000).toFixed(2)} s`;
  return [
    name,
    ...[runs, failed, cached, inputTokens, outputTokens].map(formatCount),
    seconds(figures.firstTokenMilliseconds),
    seconds(figures.milliseconds),
    figures.tokensPerSecond?.toFixed(1) ?? "-",
  ];
}
