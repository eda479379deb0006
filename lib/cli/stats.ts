import type { Caller } from "../caller/caller.ts";
import { readRuns } from "../store/runs.ts";
import { type Figures, statsOf } from "../store/stats.ts";
import { notice } from "../ui/report.ts";
import { table } from "../ui/table.ts";
import { formatCount } from "../ui/units.ts";
import { parseOptions } from "./options.ts";
import { FILTER_HELP, FILTER_OPTIONS, runFilter } from "./run_filter.ts";

const HELP = `Usage: promptssh stats [--last] [--host HOST] [--since TIME] [--json]

Shows runs, tokens and speed by model, prompt and host. Times are medians.

  --last         only the last run that asked a model
${FILTER_HELP}
  --json         as one JSON object
`;

const COLUMNS = ["RUNS", "FAILED", "CACHED", "TOKENS IN", "TOKENS OUT", "FIRST TOKEN", "TIME", "TOKENS/S"];

export async function main(caller: Caller): Promise<void> {
  const { values } = parseOptions("stats", caller.args, { ...FILTER_OPTIONS, last: { type: "boolean" } });
  if (values.help) return await caller.print(HELP);
  const stats = statsOf(readRuns({ ...runFilter(values), withCalls: true, limit: values.last ? 1 : -1 }));
  if (values.json) return await caller.print(`${JSON.stringify(stats)}\n`);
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
