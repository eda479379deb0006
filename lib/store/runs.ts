import { dropExpiredAgentConversations } from "./agent_conversations.ts";
import { dropExpiredConversations } from "./conversations.ts";
import { sql } from "./database.ts";
import { later } from "./writer.ts";

/** A prompt's run, one step of the agent's model, or a tool that the agent or an MCP client called. */
export type RunKind = "prompt" | "agent" | "tool" | "mcp";
/** `unfinished` is a run that is still going, or whose process was killed. */
export type Outcome = "ok" | "failed" | "refused" | "cancelled" | "unfinished";

export interface Read {
  kind: "stdin" | "screen" | "file" | "command" | "env" | "ask" | "prompt";
  /** The path, command line, variable or nested prompt. Never what it held. */
  name?: string;
  bytes?: number;
}

/** One request to one model. */
export interface CallRecord {
  model: string;
  sentBytes: number;
  receivedBytes: number;
  inputTokens: number;
  outputTokens: number;
  /** Those of the input that the provider had cached. */
  cachedTokens?: number;
  milliseconds: number;
  firstTokenMilliseconds?: number;
  cached?: boolean;
  /** The provider gave no figures, so the tokens were reckoned from the bytes. */
  estimated?: boolean;
  failed?: boolean;
}

export interface RunRecord {
  /** Milliseconds since 1970. */
  at: number;
  host: string;
  kind: RunKind;
  name: string;
  detail?: string;
  decision?: string;
  reads: Read[];
  calls: CallRecord[];
  masked: number;
  /** How many calls it counted against the host's limit. */
  admitted: number;
  milliseconds: number;
  outcome: Outcome;
  error?: string;
}

export const MOST_RUNS = 50_000;
const PRUNE_EVERY = 500;

/** Tells this process's rows from those of others. */
export const WRITER = crypto.getRandomValues(new Uint32Array(1))[0]!;

/** Returns the function that saves one run: first as it starts, and then again whenever it has changed. */
export function runSaver(): (record: RunRecord) => void {
  let id: number | null = null;
  return function save(record) {
    later(save, () => {
      const saved = write(id, record);
      if (id === null) {
        dropExpiredConversations();
        dropExpiredAgentConversations();
      }
      if (id === null && saved % PRUNE_EVERY === 0) prune(MOST_RUNS - PRUNE_EVERY);
      return () => void (id = saved);
    });
  };
}

function write(id: number | null, record: RunRecord): number {
  const { reads, calls, detail = null, decision = null, error = null } = record;
  const tokens = calls.reduce((sum, call) => sum + call.inputTokens + call.outputTokens, 0);
  const row = { ...record, id, writer: WRITER, detail, decision, error, tokens };
  const { lastInsertRowid } = sql(
    `REPLACE INTO runs VALUES (:id, :writer, :at, :host, :kind, :name, :detail, :decision, :reads, :calls, :masked,
       :tokens, :admitted, :milliseconds, :outcome, :error)`,
  ).run({ ...row, reads: JSON.stringify(reads), calls: JSON.stringify(calls) });
  return Number(lastInsertRowid);
}

/** Drops the oldest runs of whichever host has the most, so that a noisy server cannot erase the record of another. */
export function prune(most: number): void {
  let excess = Number(sql("SELECT count(*) AS runs FROM runs").get()!.runs) - most;
  while (excess > 0) {
    const { host } = sql("SELECT host FROM runs GROUP BY host ORDER BY count(*) DESC, min(at) LIMIT 1").get()!;
    const oldest = sql("DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE host = ? ORDER BY at LIMIT ?)");
    excess -= Number(oldest.run(host!, excess).changes);
  }
}

export interface RunFilter {
  /** Only this many of the latest. */
  limit?: number;
  since?: number;
  hosts?: readonly string[];
  /** Only those that asked a model or the cache. */
  withCalls?: boolean;
}

/** Oldest first. */
export function* readRuns({ limit = -1, since = 0, hosts, withCalls }: RunFilter = {}): Generator<RunRecord> {
  const rows = sql(
    `SELECT * FROM runs WHERE id IN (
       SELECT id FROM runs WHERE at >= :since AND (:hosts IS NULL OR host IN (SELECT value FROM json_each(:hosts)))
         AND length(calls) > :shortest
       ORDER BY at DESC, id DESC LIMIT :limit) ORDER BY at, id`,
  ).all({ since, limit, shortest: withCalls ? 2 : 0, hosts: hosts ? JSON.stringify(hosts) : null });
  for (const { id: _id, writer: _writer, tokens: _tokens, reads, calls, ...row } of rows) {
    const present = Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null));
    yield { ...present, reads: JSON.parse(reads as string), calls: JSON.parse(calls as string) } as RunRecord;
  }
}

export function loggedHosts(): string[] {
  return sql("SELECT DISTINCT host FROM runs").all().map(({ host }) => host as string);
}
