import { readUsage, type Usage } from "../args/usage.ts";
import type { Caller } from "../base/caller.ts";
import { formatCount } from "../base/units.ts";
import { type Figures, statsOf } from "../store/stats.ts";
import { oneLine } from "../terminal/controls.ts";
import { notice } from "../terminal/report.ts";
import { table, widthsOf } from "../terminal/table.ts";
import { widthOf } from "../terminal/width.ts";
import { USUAL_COLUMNS } from "../terminal/wrap.ts";
import { FILTER_FLAGS, readHostRuns, runFilter } from "./run_filter.ts";

export const USAGE: Usage = {
  line: "stats [--last] [--host HOST] [--since TIME] [--json]",
  about: "Shows runs, tokens and speed by model, prompt and host. Times are medians. " +
    "REUSED counts the runs that cache_ttl answered, and CACHED IN the input tokens that the provider had cached.",
  flags: [
    { name: "last", type: "boolean", description: "Only the last run that asked a model" },
    ...FILTER_FLAGS,
    { name: "json", type: "boolean", description: "As one JSON object" },
  ],
  words: [0, 0],
};

type StatsColumns = Record<string, (figures: Figures) => string>;

const COUNTS: StatsColumns = {
  "RUNS": ({ runs }) => formatCount(runs),
  "FAILED": ({ failed }) => formatCount(failed),
  "REUSED": ({ cached }) => formatCount(cached),
  "TOKENS IN": ({ inputTokens }) => formatCount(inputTokens),
  "OUT": ({ outputTokens }) => formatCount(outputTokens),
  "CACHED IN": ({ cachedTokens }) => formatCount(cachedTokens),
};
const SPEEDS: StatsColumns = {
  "FIRST TOKEN": ({ firstTokenMilliseconds }) => seconds(firstTokenMilliseconds),
  "TIME": ({ milliseconds }) => seconds(milliseconds),
  "TOKENS/S": ({ tokensPerSecond }) => tokensPerSecond?.toFixed(1) ?? "-",
};

export async function main(caller: Caller): Promise<void> {
  const flags = (await readUsage(caller, USAGE))?.flags;
  if (!flags) return;
  const stats = statsOf(readHostRuns({ ...runFilter(flags), withCalls: true, limit: flags.last ? 1 : -1 }));
  if (flags.json) return await caller.print(`${JSON.stringify(stats)}\n`);
  if (stats.total.runs === 0) return await caller.printError(notice("no runs are on record"));
  const width = caller.terminal.columns ?? USUAL_COLUMNS;
  const sections = { MODEL: stats.models, PROMPT: stats.prompts, HOST: stats.hosts };
  const rowsOf = (columns: StatsColumns) => [
    ...Object.entries(sections).flatMap(([title, figures]) => [
      [title, ...Object.keys(columns)],
      ...figures.map((each) => row(each, columns)),
      [],
    ]),
    row(stats.total, columns),
  ];
  const whole = table(rowsOf({ ...COUNTS, ...SPEEDS }), 1);
  if (whole.split("\n").every((line) => widthOf(line) <= width)) return await caller.print(whole);
  await caller.print([COUNTS, SPEEDS].map((columns) => fitted(rowsOf(columns), width)).join("\n"));
}

function row(figures: Figures, columns: StatsColumns): string[] {
  return [oneLine(figures.name), ...Object.values(columns).map((show) => show(figures))];
}

/** A name that would push the figures off the screen gets a line of its own. */
function fitted(rows: readonly string[][], width: number): string {
  const room = width - widthsOf(rows).slice(1).reduce((sum, each) => sum + each + 2, 0);
  const isLong = (name = "") => widthOf(name) > room;
  const lines = table(rows.map((row) => isLong(row[0]) ? row.with(0, "") : row), 1).split("\n");
  return lines.map((line, index) => isLong(rows[index]?.[0]) ? `${rows[index]![0]}\n${line}` : line).join("\n");
}

function seconds(milliseconds: number | null): string {
  return milliseconds === null ? "-" : `${(milliseconds / 1000).toFixed(2)} s`;
}
