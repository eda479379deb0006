// The cache. Each answer is encrypted under a hash of its request, so only whoever has that input can read it.
import { swallow } from "../base/debug.ts";
import { sql } from "./database.ts";
import { later } from "./writer.ts";

export const MOST_ANSWERS = 2000;
export const MOST_ANSWER_BYTES = 32 * 1_048_576;

export interface Slot {
  id: string;
  key: CryptoKey;
}

const encoder = new TextEncoder();
const NONCE = 12;

/** Answers that are not on disk yet. */
const unwritten = new Map<string, { at: number; sealed: Uint8Array<ArrayBuffer> }>();

export async function slotFor(request: string): Promise<Slot> {
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-512", encoder.encode(request)));
  const key = await crypto.subtle.importKey("raw", hash.slice(32), "AES-GCM", false, ["encrypt", "decrypt"]);
  return { id: hash.slice(0, 32).toHex(), key };
}

/** The answer, if it is at most `seconds` old. A store that cannot be read is a miss. */
export async function loadAnswer({ id, key }: Slot, seconds: number): Promise<string | undefined> {
  try {
    const row = unwritten.get(id) ??
      sql("SELECT at, sealed FROM answers WHERE id = ? AND expires > ?").get(id, Date.now());
    if (!row || Number(row.at) <= Date.now() - seconds * 1000) return undefined;
    const sealed = row.sealed as Uint8Array<ArrayBuffer>;
    const algorithm = { name: "AES-GCM", iv: sealed.subarray(0, NONCE) };
    return new TextDecoder("utf-8", { ignoreBOM: true })
      .decode(await crypto.subtle.decrypt(algorithm, key, sealed.subarray(NONCE)));
  } catch (error) {
    swallow(error);
    return undefined;
  }
}

export async function saveAnswer({ id, key }: Slot, seconds: number, answer: string): Promise<void> {
  const iv = crypto.getRandomValues(new Uint8Array(NONCE));
  const body = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, encoder.encode(answer));
  const sealed = await new Blob([iv, body]).bytes();
  if (sealed.length > MOST_ANSWER_BYTES / 8) return;
  const at = Date.now();
  unwritten.set(id, { at, sealed });
  if (unwritten.size > 256) unwritten.delete(unwritten.keys().next().value!);
  later(`answer ${id}`, () => {
    sql("REPLACE INTO answers VALUES (?, ?, ?, ?, ?)").run(id, at, at + seconds * 1000, sealed.length, sealed);
    return () => void unwritten.delete(id);
  });
  later(evict, evict);
}

function evict(): void {
  sql(`DELETE FROM answers WHERE expires <= ? OR rowid IN (
         SELECT rowid FROM (SELECT rowid, row_number() OVER newest AS place, sum(size) OVER newest AS total
           FROM answers WINDOW newest AS (ORDER BY rowid DESC)) WHERE place > ? OR total > ?)`)
    .run(Date.now(), MOST_ANSWERS, MOST_ANSWER_BYTES);
}
