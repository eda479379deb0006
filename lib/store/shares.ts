// How many tokens each member of a group has been given, across processes.
import { swallow } from "../base/debug.ts";
import { sql } from "./database.ts";
import { later } from "./writer.ts";

/** Tokens that are not on disk yet, by group and member. */
const unwritten = new Map<string, number>();

export function shareOf(group: string, member: string): number {
  const recent = unwritten.get(JSON.stringify([group, member])) ?? 0;
  try {
    const row = sql("SELECT tokens FROM shares WHERE grouping = ? AND member = ?").get(group, member);
    return recent + Number(row?.tokens ?? 0);
  } catch (error) {
    swallow(error);
    return recent;
  }
}

export function addShare(group: string, member: string, tokens: number): void {
  const key = JSON.stringify([group, member]);
  unwritten.set(key, (unwritten.get(key) ?? 0) + tokens);
  later(`share ${key}`, () => {
    sql("INSERT INTO shares VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET tokens = tokens + excluded.tokens")
      .run(group, member, Math.round(unwritten.get(key)!));
    return () => void unwritten.delete(key);
  });
}
