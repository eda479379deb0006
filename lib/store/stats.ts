import type { CallRecord, RunRecord } from "./runs.ts";

export interface Figures {
  name: string;
  runs: number;
  failed: number;
  cached: number;
  inputTokens: number;
  /** Those of the input that the provider had cached. */
  cachedTokens: number;
  outputTokens: number;
  /** Medians over the answers that a model gave whole. Null without any. */
  firstTokenMilliseconds: number | null;
  milliseconds: number | null;
  /** Output tokens over the whole time of those answers. */
  tokensPerSecond: number | null;
}

export interface Stats {
  total: Figures;
  models: Figures[];
  prompts: Figures[];
  hosts: Figures[];
}

interface Sample {
  failed: boolean;
  calls: readonly CallRecord[];
}

/** Of the runs that asked a model or the cache. Under a model, each request counts as a run. */
export function statsOf(records: Iterable<RunRecord>): Stats {
  const runs = [...records].filter(({ calls }) => calls.length)
    .map((run) => ({ ...run, failed: run.outcome === "failed" || run.outcome === "refused" }));
  const calls = runs.flatMap((run) => run.calls).map((call) => ({ failed: !!call.failed, calls: [call] }));
  return {
    total: figures("total", runs),
    models: by(calls, ({ calls }) => calls[0]!.model),
    prompts: by(runs, ({ name }) => name),
    hosts: by(runs, ({ host }) => host),
  };
}

function by<T extends Sample>(entries: T[], nameOf: (entry: T) => string): Figures[] {
  return [...Map.groupBy(entries, nameOf)].map(([name, group]) => figures(name, group)).sort((a, b) => b.runs - a.runs);
}

function figures(name: string, entries: readonly Sample[]): Figures {
  const calls = entries.flatMap((entry) => entry.calls);
  const timed = calls.filter(({ cached, failed, milliseconds }) => !cached && !failed && milliseconds > 0);
  const sum = (some: CallRecord[], key: "inputTokens" | "cachedTokens" | "outputTokens" | "milliseconds") =>
    some.reduce((total, call) => total + (call[key] ?? 0), 0);
  return {
    name,
    runs: entries.length,
    failed: entries.filter(({ failed }) => failed).length,
    cached: entries.filter(({ calls }) => calls.every(({ cached }) => cached)).length,
    inputTokens: sum(calls, "inputTokens"),
    cachedTokens: sum(calls, "cachedTokens"),
    outputTokens: sum(calls, "outputTokens"),
    firstTokenMilliseconds: median(timed.flatMap((call) => call.firstTokenMilliseconds ?? [])),
    milliseconds: median(timed.map((call) => call.milliseconds)),
    tokensPerSecond: timed.length
      ? Math.round(10_000 * sum(timed, "outputTokens") / sum(timed, "milliseconds")) / 10
      : null,
  };
}

function median(values: number[]): number | null {
  return values.sort((a, b) => a - b)[values.length >> 1] ?? null;
}
