import { existsSync, rmSync, statSync } from "node:fs";
import { DatabaseSync, type StatementSync } from "node:sqlite";
import { Failure, messageOf } from "../base/failure.ts";
import { makePrivateDirectory, stateDirectory } from "../config/paths.ts";

/** Step N takes a store from format N to N + 1. Steps are only ever appended. */
const MIGRATIONS = [
  `CREATE TABLE runs (
     id INTEGER PRIMARY KEY AUTOINCREMENT, writer INTEGER NOT NULL, at INTEGER NOT NULL, host TEXT NOT NULL,
     kind TEXT NOT NULL, name TEXT NOT NULL, detail TEXT, decision TEXT, reads TEXT NOT NULL, calls TEXT NOT NULL,
     masked INTEGER NOT NULL, tokens INTEGER NOT NULL, admitted INTEGER NOT NULL, milliseconds INTEGER NOT NULL,
     outcome TEXT NOT NULL, error TEXT);
   CREATE INDEX runs_by_host ON runs (host, at);
   CREATE INDEX runs_by_time ON runs (at);
   CREATE TABLE answers (id TEXT PRIMARY KEY, at INTEGER NOT NULL, expires INTEGER NOT NULL, size INTEGER NOT NULL,
     sealed BLOB NOT NULL);
   CREATE TABLE conversations (host TEXT PRIMARY KEY, at INTEGER NOT NULL, model TEXT NOT NULL, messages TEXT NOT NULL);
   CREATE INDEX conversations_by_time ON conversations (at);
   CREATE TABLE shares (grouping TEXT NOT NULL, member TEXT NOT NULL, tokens INTEGER NOT NULL,
     PRIMARY KEY (grouping, member));`,
  `CREATE TABLE agent_conversations (id TEXT PRIMARY KEY, at INTEGER NOT NULL, hosts TEXT NOT NULL, title TEXT NOT NULL,
     size INTEGER NOT NULL, state TEXT NOT NULL);
   CREATE INDEX agent_conversations_by_time ON agent_conversations (at);
   CREATE TABLE trusted_directories (host TEXT NOT NULL, directory TEXT NOT NULL, trusted INTEGER NOT NULL,
     PRIMARY KEY (host, directory));`,
];

export const FORMAT = MIGRATIONS.length;

let directory: string | undefined;
let isInTransaction = false;
let damageNotice: string | undefined;
/** The file that was last opened. Another process may since have put a new one in its place. */
let inode: number | undefined;
let open: { database: DatabaseSync; statements: Map<string, StatementSync> } | undefined;

export function storeFile(): string {
  return `${directory ??= stateDirectory()}/store.db`;
}

/** Keeps the store somewhere else from now on. */
export function useStoreIn(path: string): void {
  closeStore();
  directory = path;
}

/** There is no `iterate`: Deno's ends without an error at a damaged page, so that a part of the rows passes for all. */
type SqlStatement = Pick<StatementSync, "get" | "all" | "run">;

/** A statement. The store is opened, created or brought up to date on first use. */
export function sql(text: string): SqlStatement {
  prepared(text);
  const method = (name: keyof SqlStatement) => (...values: never[]): never => {
    try {
      return prepared(text)[name](...values) as never;
    } catch (error) {
      if (!isDamage(error) || isInTransaction) throw error;
      setAside();
      return prepared(text)[name](...values) as never;
    }
  };
  return { get: method("get"), all: method("all"), run: method("run") } as SqlStatement;
}

function prepared(text: string): StatementSync {
  const { database, statements } = connection();
  let statement = statements.get(text);
  if (!statement) statements.set(text, statement = database.prepare(text));
  return statement;
}

/** All of `work` or none of it. Waits up to `patience` milliseconds for another process, blocking this one. */
export function transaction(patience: number, work: () => void): void {
  const { database } = connection();
  database.exec(`PRAGMA busy_timeout = ${patience}`);
  isInTransaction = true;
  try {
    atomically(database, work);
  } catch (error) {
    if (isDamage(error)) setAside();
    throw error;
  } finally {
    isInTransaction = false;
  }
}

// Errors from `exec` carry no code.
export function isBusy(error: unknown): boolean {
  return /database is locked/.test(messageOf(error));
}

export function closeStore(): void {
  open?.database.close();
  open = undefined;
}

function connection(): NonNullable<typeof open> {
  if (open) return open;
  const path = storeFile();
  try {
    let database: DatabaseSync;
    try {
      database = connect(path);
    } catch (error) {
      if (!isDamage(error)) throw error;
      setAside();
      database = connect(path);
    }
    return open = { database, statements: new Map() };
  } catch (error) {
    throw error instanceof Failure ? error : new Failure(`cannot open ${path}: ${messageOf(error)}`);
  }
}

function connect(path: string): DatabaseSync {
  makePrivateDirectory(directory!);
  createPrivately(path);
  inode = statSync(path).ino;
  const database = new DatabaseSync(path);
  try {
    database.exec("PRAGMA busy_timeout = 5000; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON");
    database.exec("PRAGMA cache_size = -512; PRAGMA journal_size_limit = 4194304");
    if (formatOf(database, path) < FORMAT) migrate(database, path);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

// SQLite gives its journal the mode of this file. Closing an existing one would drop this process's locks on it.
function createPrivately(path: string): void {
  try {
    Deno.openSync(path, { createNew: true, write: true, mode: 0o600 }).close();
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  }
}

function formatOf(database: DatabaseSync, path: string): number {
  const format = Number(database.prepare("PRAGMA user_version").get()!.user_version);
  if (format <= FORMAT) return format;
  throw new Failure(`${path} has format ${format}, and this promptssh knows only up to ${FORMAT}`, {
    hint: "upgrade promptssh",
  });
}

function migrate(database: DatabaseSync, path: string): void {
  // When processes race to change the journal mode, SQLite fails the losers at once instead of making them wait.
  for (const deadline = Date.now() + 5000;;) {
    try {
      database.exec("PRAGMA journal_mode = WAL");
      break;
    } catch (error) {
      if (!isBusy(error) || Date.now() > deadline) throw error;
    }
  }
  atomically(database, () => {
    for (const step of MIGRATIONS.slice(formatOf(database, path))) database.exec(step);
    database.exec(`PRAGMA user_version = ${FORMAT}`);
  });
}

function atomically(database: DatabaseSync, work: () => void): void {
  database.exec("BEGIN IMMEDIATE");
  try {
    work();
    database.exec("COMMIT");
  } catch (error) {
    if (database.isTransaction) database.exec("ROLLBACK");
    throw error;
  }
}

/** Keeps a damaged store for whoever wants to recover it, and makes room for a new one. */
function setAside(): void {
  closeStore();
  if (statSync(storeFile(), { throwIfNoEntry: false })?.ino !== inode) return;
  const kept = `${storeFile()}.damaged-${Date.now()}`;
  Deno.renameSync(storeFile(), kept);
  if (existsSync(`${storeFile()}-wal`)) Deno.renameSync(`${storeFile()}-wal`, `${kept}-wal`);
  // A session that still has the old file open would share this index with the new one.
  rmSync(`${storeFile()}-shm`, { force: true });
  damageNotice = `${storeFile()} was damaged, so the log, the limits and saved conversations start afresh; ` +
    `the old file is kept as ${kept}`;
}

/** Gives, once, what the user must be told about a store that was set aside. If nobody takes it, it is printed at exit. */
export function takeDamageNotice(): string | undefined {
  const taken = damageNotice;
  damageNotice = undefined;
  return taken;
}

export function isDamage(error: unknown): boolean {
  return /file is not a database|disk image is malformed|malformed database schema/.test(messageOf(error));
}
