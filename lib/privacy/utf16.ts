// Read as UTF-8, UTF-16 has a NUL beside each letter. A model can read that, and no rule for secrets can.
import { Failure } from "../base/failure.ts";
import type { Found } from "./span.ts";

const WIDE = /[^\0]\0(?:[^\0]\0){5,2000}/g;

/** Any such stretch may hold a secret, so all of it counts as one. */
export function findUtf16(text: string, found: Found): void {
  if (!text.includes("\0")) return;
  for (const { 0: stretch, index } of text.matchAll(WIDE)) found(index, index + stretch.length);
}

/** Given the start of an input, which would otherwise reach the model as nothing but placeholders. */
export function refuseUtf16([first, second]: Uint8Array, what: string): void {
  if ((first === 0xff && second === 0xfe) || (first === 0xfe && second === 0xff)) {
    throw new Failure(`${what} is UTF-16`, { hint: "pipe it through iconv -f utf-16 -t utf-8" });
  }
}
