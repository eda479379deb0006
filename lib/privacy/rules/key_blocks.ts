import { endOf, type Found, matchAt, type Span } from "../span.ts";

const BEGIN = /----[- ]BEGIN ([A-Za-z0-9 ]{1,40}?)[- ]----/g;
const PRIVATE = /PRIVATE|SECRET|Static key|tls-crypt/;
const PUBLIC = /CERTIFICATE|PUBLIC|SIGNATURE|PARAMETERS|CRL/;
const LONGEST_BLOCK = 20_000;

const MATERIAL = /[A-Za-z0-9+/]{16}/;
/** A diff leaves its mark on an empty line. */
const BREAK = /(?:\s|\\{1,2}[rn]|^[+-]$){0,80}/my;
/** Headers and lines of base64. A short line counts only if the block ends there. */
const BODY =
  /(?:(?:[A-Za-z-]{4,20}: [^\r\n\\]{1,80}|[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]+(?=(?:\s|\\{1,2}[rn]|=\S{4}){0,80}$))(?:\s|\\{1,2}[rn]){0,80}){1,400}/y;

/** Finds the bodies of private keys. One that has lost its first line is left to the rule for random text. */
export function findKeyBlocks(text: string, found: Found): void {
  for (const [start, end] of bodiesOf(text, PRIVATE)) found(start, end);
}

/** The bodies of certificates and public keys, which look as random as private ones. */
export function publicBlocks(text: string): Span[] {
  return bodiesOf(text, PUBLIC);
}

function bodiesOf(text: string, kind: RegExp): Span[] {
  const bodies: Span[] = [];
  for (let marker, at = 0; (marker = matchAt(BEGIN, text, at));) {
    at = endOf(BREAK, text, BEGIN.lastIndex);
    if (!kind.test(marker[1]!)) continue;
    const rule = text.indexOf("----", at);
    const body = matchAt(BODY, text.slice(at, Math.min(rule < 0 ? Infinity : rule, at + LONGEST_BLOCK)), 0)?.[0] ?? "";
    if (MATERIAL.test(body)) bodies.push([at, at + lengthWithoutBreak(body)]);
  }
  return bodies;
}

function lengthWithoutBreak(body: string): number {
  const trimmed = body.trimEnd();
  return trimmed.length - (/(?:\\{1,2}[rn]){1,2}$/.exec(trimmed.slice(-6))?.[0].length ?? 0);
}
