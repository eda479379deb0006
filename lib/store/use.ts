import { sql } from "./database.ts";
import { WRITER } from "./runs.ts";

export interface Spending {
  at: number;
  tokens: number;
  admitted: number;
}

/**
 * Each call of the result gives what other processes have spent for a host since the call before, going back at most
 * `period` milliseconds. It reads only rows that are new or were unfinished, and may give corrections below zero.
 */
export function followUse(isOfHost: (name: string) => boolean, period: number): () => Spending[] {
  let seen: number | undefined;
  let unfinished = new Map<number, Spending>();
  return () => {
    const since = Date.now() - period;
    const newest = Number(sql("SELECT max(id) AS id FROM runs").get()!.id);
    const first = seen === undefined ? firstSince(since) ?? newest + 1 : seen + 1;
    // Finished runs are added up by the second. `+` keeps the planner to the row ids.
    const rows = sql(
      `SELECT id, host, outcome, max(at) AS at, sum(tokens) AS tokens, sum(admitted) AS admitted FROM (
         SELECT *, outcome = 'unfinished' AS single FROM runs WHERE id BETWEEN :first AND :newest
         UNION ALL SELECT *, 1 FROM runs WHERE id IN (SELECT value FROM json_each(:unfinished)))
       WHERE +at > :since AND writer != :writer GROUP BY +host, iif(single, -id, at / 1000)`,
    ).all({ first, newest, unfinished: JSON.stringify([...unfinished.keys()]), since, writer: WRITER });
    const uses = rows.filter(({ host }) =>
      isOfHost(host as string)
    ) as unknown as (Spending & { id: number; outcome: string })[];
    const before = unfinished;
    seen = newest;
    unfinished = new Map(uses.filter(({ outcome }) => outcome === "unfinished").map((use) => [use.id, use]));
    return uses.map(({ id, at, tokens, admitted }) => ({
      at,
      tokens: tokens - (before.get(id)?.tokens ?? 0),
      admitted: admitted - (before.get(id)?.admitted ?? 0),
    }));
  };
}

function firstSince(since: number): number | null {
  return sql("SELECT min(id) AS id FROM runs INDEXED BY runs_by_time WHERE at > ?").get(since)!.id as number | null;
}
