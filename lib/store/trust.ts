// The directories whose AGENTS.md the user has said yes or never to.
import { swallow } from "../base/debug.ts";
import { sql } from "./database.ts";
import { flush, later } from "./writer.ts";

/** Undefined if the user has not said, or the store cannot be read. */
export function isTrusted(host: string, directory: string): boolean | undefined {
  try {
    const row = sql("SELECT trusted FROM trusted_directories WHERE host = ? AND directory = ?").get(host, directory);
    return row && row.trusted === 1;
  } catch (error) {
    return swallow(error);
  }
}

export function saveTrust(host: string, directory: string, trusted: boolean): void {
  later(`trust ${host} ${directory}`, () => {
    sql("REPLACE INTO trusted_directories VALUES (?, ?, ?)").run(host, directory, Number(trusted));
  });
  flush();
}
