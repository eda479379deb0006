import { sql } from "./database.ts";
import { flush, later } from "./writer.ts";

export interface StoredConversation {
  model: string;
  messages: { role: "system" | "user" | "assistant"; content: string }[];
}

const LIFETIME = 24 * 3_600_000;
const MOST_KEPT = 100;
export const MOST_CONVERSATION_BYTES = 1_048_576;

/** The `host` column of a pane's conversation. No host's name holds a newline. */
function keyOf(host: string, pane: string | undefined): string {
  return pane === undefined ? host : `${host}\n${pane}`;
}

/** Replaces the pane's last conversation. Without messages, it records that there is nothing to continue. */
export function saveConversation(host: string, { model, messages }: StoredConversation, pane?: string): void {
  const [key, at] = [keyOf(host, pane), Date.now()];
  later(`conversation ${key}`, () => {
    sql("REPLACE INTO conversations VALUES (?, ?, ?, ?)").run(key, at, model, JSON.stringify(messages));
    sql("DELETE FROM conversations WHERE host NOT IN (SELECT host FROM conversations ORDER BY at DESC LIMIT ?)")
      .run(MOST_KEPT);
  });
}

export function dropExpiredConversations(): void {
  sql("DELETE FROM conversations WHERE at < ?").run(Date.now() - LIFETIME);
}

/** The pane's own, or else one that was held in no pane. */
export function loadConversation(host: string, pane?: string): StoredConversation | undefined {
  flush();
  const find = (key: string) =>
    sql("SELECT model, messages FROM conversations WHERE host = ? AND at > ?").get(key, Date.now() - LIFETIME);
  const row = find(keyOf(host, pane)) ?? find(host);
  return row && { model: row.model as string, messages: JSON.parse(row.messages as string) };
}
