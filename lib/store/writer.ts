// Writes wait a moment, so that no answer waits for the disk and a burst of calls shares one transaction.
import { messageOf } from "../base/failure.ts";
import { notice } from "../terminal/report.ts";
import { isBusy, isDamage, sql, takeDamageNotice, transaction } from "./database.ts";

/** May run again if its transaction fails. What it returns is called once that has succeeded. */
export type Write = () => void | (() => void);

const DELAY = 20;
const RETRY_DELAY = 200;
const MOST_PENDING = 10_000;

const pending = new Map<unknown, Write>();
let timer: ReturnType<typeof setTimeout> | undefined;
let trouble: string | undefined;

addEventListener("unload", () => {
  flush();
  const damage = takeDamageNotice();
  if (damage) console.error(notice(damage).trimEnd());
});

/** Queues a write, in place of any that is still waiting under the same key. It is made before the process ends. */
export function later(key: unknown, write: Write): void {
  pending.delete(key);
  pending.set(key, write);
  if (pending.size > MOST_PENDING) pending.delete(pending.keys().next().value);
  timer ??= setTimeout(() => flush(0), DELAY);
}

/** Makes the queued writes now. Never throws: those that fail stay queued, and `storeTrouble` says why. */
export function flush(patience = 10_000): void {
  clearTimeout(timer);
  timer = undefined;
  if (pending.size === 0) return;
  try {
    let results: ReturnType<Write>[] = [];
    const writeAll = () => transaction(patience, () => results = [...pending.values()].map((write) => write()));
    try {
      writeAll();
    } catch (error) {
      // The store is a new one now, and this may be the last flush.
      if (!isDamage(error)) throw error;
      writeAll();
    }
    for (const committed of results) committed?.();
    pending.clear();
    trouble = undefined;
  } catch (error) {
    if (isBusy(error) && patience === 0) timer = setTimeout(() => flush(0), RETRY_DELAY);
    else trouble = messageOf(error);
  }
}

/** Why nothing can be stored, if that is so. Opens the store. */
export function storeTrouble(): string | undefined {
  try {
    sql("SELECT 1");
    return trouble;
  } catch (error) {
    return messageOf(error);
  }
}
