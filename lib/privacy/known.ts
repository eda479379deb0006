import type { Found } from "./span.ts";

const SHORTEST = 6;
const RING = 4096;
const LENGTHS_PER_ENDING = 8;
const BASE = 0x01000193;
const FILTER_BITS = 22;

const POWERS = new Int32Array(RING).fill(1);
for (let n = 1; n < RING; n++) POWERS[n] = Math.imul(POWERS[n - 1]!, BASE);

/** Masking every `postgres` because it is also a password would hide too much, and give the password away. */
const ORDINARY = /^(?:[A-Za-z][a-z]{0,10}|[A-Z]{1,11}|[\d.]{1,7}|\/[a-z]+)[;,.:)]?$/;

/** Finds further copies of known secrets, in time that does not depend on how many there are (Rabin-Karp). */
export class KnownSecrets {
  /** The lengths of the secrets, by the hash of their last characters. */
  readonly #lengths = new Map<number, number[]>();
  /** A bit for the hash of each ending and of each whole secret. */
  #filter: Uint8Array | undefined;

  constructor(private readonly isSecret: (text: string) => boolean) {}

  add(secret: string): void {
    if (secret.length < SHORTEST || secret.length >= RING || ORDINARY.test(secret)) return;
    const filter = this.#filter ??= new Uint8Array(1 << (FILTER_BITS - 3));
    const ending = slot(hash(secret, secret.length - SHORTEST));
    for (const bit of [ending, slot(~hash(secret, 0))]) filter[bit >>> 3]! |= 1 << (bit & 7);
    const lengths = this.#lengths.get(ending);
    if (!lengths) this.#lengths.set(ending, [secret.length]);
    else if (lengths.length < LENGTHS_PER_ENDING && !lengths.includes(secret.length)) {
      lengths.push(secret.length);
      lengths.sort((a, b) => b - a);
    }
  }

  find(text: string, from: number, to: number, found: Found): void {
    const filter = this.#filter;
    if (!filter || to - from < SHORTEST) return;
    let running = prefixes[from % RING] = 0;
    for (let end = from + 1; end <= to; end++) {
      running = prefixes[end % RING] = (Math.imul(running, BASE) + text.charCodeAt(end - 1)) | 0;
      if (end - from < SHORTEST) continue;
      const ending = slot(hashBefore(end, SHORTEST));
      if (!has(filter, ending)) continue;
      for (const length of this.#lengths.get(ending) ?? []) {
        if (end - length < from || !has(filter, slot(~hashBefore(end, length)))) continue;
        if (!this.isSecret(text.slice(end - length, end))) continue;
        found(end - length, end);
        // A longer secret may start with this one, so only a repeat of it is barred from overlapping.
        if (length > 64) from = end;
        break;
      }
    }
  }
}

/** The hashes of the latest prefixes of the text that is being searched. */
const prefixes = new Int32Array(RING);

function hashBefore(end: number, length: number): number {
  return (prefixes[end % RING]! - Math.imul(prefixes[(end - length) % RING]!, POWERS[length]!)) | 0;
}

function hash(text: string, from: number): number {
  let value = 0;
  for (let at = from; at < text.length; at++) value = (Math.imul(value, BASE) + text.charCodeAt(at)) | 0;
  return value;
}

function slot(value: number): number {
  return Math.imul(value, 0x9e3779b1) >>> (32 - FILTER_BITS);
}

function has(filter: Uint8Array, bit: number): boolean {
  return (filter[bit >>> 3]! & (1 << (bit & 7))) !== 0;
}
