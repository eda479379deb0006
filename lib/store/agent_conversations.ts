// What `promptssh agent -c` and `--resume` continue. Nothing here may hold a secret.
import { Buffer } from "node:buffer";
import { sql } from "./database.ts";
import { flush, later } from "./writer.ts";

/** A secret's place is kept by a placeholder that no masker knows. */
export interface SavedMessage {
  role: "user" | "assistant" | "tool";
  content: string;
  /** Ours, although it has the user's role. */
  note?: boolean;
  toolCalls?: { id: string; name: string; arguments: Record<string, unknown> }[];
  toolCallId?: string;
}

export interface SavedConversation {
  id: string;
  title: string;
  /** Each host that was worked on, the last one first. `name` is as the user typed it. */
  places: { identity: string; name: string; directory: string }[];
  /** The model that the user chose, and the one that a host pinned. */
  model?: string;
  pin?: { model: string; host: string };
  messages: SavedMessage[];
}

export interface ConversationSummary {
  id: string;
  at: number;
  title: string;
  /** Identities, the last one first. */
  hosts: string[];
}

export const MOST_CONVERSATIONS = 100;
export const MOST_SAVED_BYTES = 32 * 1_048_576;
const LIFETIME = 30 * 24 * 3_600_000;

export function saveAgentConversation(conversation: SavedConversation): void {
  const { id, title, places } = conversation;
  const [at, state] = [Date.now(), JSON.stringify(conversation)];
  const hosts = JSON.stringify(places.map(({ identity }) => identity));
  later(`agent conversation ${id}`, () => {
    sql("REPLACE INTO agent_conversations VALUES (?, ?, ?, ?, ?, ?)")
      .run(id, at, hosts, title, Buffer.byteLength(state), state);
    sql(`DELETE FROM agent_conversations WHERE rowid IN (
           SELECT rowid FROM (SELECT rowid, row_number() OVER newest AS place, sum(size) OVER newest AS total
             FROM agent_conversations WINDOW newest AS (ORDER BY rowid DESC)) WHERE place > ? OR total > ?)`)
      .run(MOST_CONVERSATIONS, MOST_SAVED_BYTES);
  });
}

export function dropExpiredAgentConversations(): void {
  sql("DELETE FROM agent_conversations WHERE at < ?").run(Date.now() - LIFETIME);
}

/** The latest first. */
export function listAgentConversations(): ConversationSummary[] {
  flush();
  return sql("SELECT id, at, title, hosts FROM agent_conversations WHERE at >= ? ORDER BY rowid DESC")
    .all(Date.now() - LIFETIME)
    .map((row) => ({ ...row, hosts: JSON.parse(row.hosts as string) }) as ConversationSummary);
}

export function loadAgentConversation(id: string): SavedConversation | undefined {
  const row = sql("SELECT state FROM agent_conversations WHERE id = ?").get(id);
  return row && JSON.parse(row.state as string);
}
