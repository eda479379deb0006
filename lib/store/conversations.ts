import { sql } from "./database.ts";
import { flush, later } from "./writer.ts";

export interface StoredConversation {
  model: string;
  messages: { role: "system" | "user" | "assistant"; content: string }[];
}

const LIFETIME = 24 * 3_600_000;
const MOST_HOSTS = 100;
export const MOST_CONVERSATION_BYTES = 1_048_576;

/** Replaces the host's last conversation. Without messages, it records that there is nothing to continue. */
export function saveConversation(host: string, { model, messages }: StoredConversation): void {
  const at = Date.now();
  later(`conversation ${host}`, () => {
    sql("REPLACE INTO conversations VALUES (?, ?, ?, ?)").run(host, at, model, JSON.stringify(messages));
    sql("DELETE FROM conversations WHERE host NOT IN (SELECT host FROM conversations ORDER BY at DESC LIMIT ?)")
      .run(MOST_HOSTS);
  });
}

export function dropExpiredConversations(): void {
  sql("DELETE FROM conversations WHERE at < ?").run(Date.now() - LIFETIME);
}

export function loadConversation(host: string): StoredConversation | undefined {
  flush();
  const row = sql("SELECT model, messages FROM conversations WHERE host = ? AND at > ?").get(
    host,
    Date.now() - LIFETIME,
  );
  return row && { model: row.model as string, messages: JSON.parse(row.messages as string) };
}
