import { endOf, type Found, matchAt } from "./span.ts";

const MARKER = /----[- ](BEGIN|END) ([A-Za-z0-9 ]{1,40}?)[- ]----/g;
const PRIVATE = /PRIVATE|SECRET|Static key|tls-crypt/;
const LONGEST_KEY = 20_000;

const MATERIAL = /[A-Za-z0-9+/]{32}/;
const BREAK = /(?:\s|\\{1,2}[rn]){0,80}/y;
/** Headers and lines of base64. A short line counts only if the block ends there. */
const BODY =
  /(?:(?:[A-Za-z-]{4,20}: [^\r\n\\]{1,80}|[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]+(?=(?:\s|\\{1,2}[rn]|=\S{4}){0,80}$))(?:\s|\\{1,2}[rn]){0,80}){1,400}/y;
const RUN = /[A-Za-z0-9+/]{12,}={0,2}/g;
/** Lines as wide as OpenSSL and OpenSSH write them, and the shorter one that ends them. */
const BARE_LINES =
  /^(?:(?:[A-Za-z0-9+/]{70}|[A-Za-z0-9+/]{64})(?:\r?\n|$)){1,400}(?:[A-Za-z0-9+/]{2,69}={0,2}(?=\r?\n----|\s*$(?![^])))?/gm;
const PUTTY = /^Private-Lines: \d+\r?\n((?:[A-Za-z0-9+/=]+\r?\n){1,400})/gm;

/** Finds the bodies of private keys, also those that `head`, `tail` or `grep` took a marker from. */
export function findKeyBlocks(text: string, found: Found): void {
  const markers = [...text.matchAll(MARKER)];
  let outside = 0;
  for (const [number, { 0: marker, 1: side, 2: label, index }] of markers.entries()) {
    const next = markers[number + 1];
    const isPrivate = PRIVATE.test(label!);
    if (side === "BEGIN" || isPrivate) findBareLines(text, outside, index, found);
    if (side === "END" && isPrivate) findRuns(text, Math.max(outside, index - LONGEST_KEY), index, found);
    const start = index + marker.length;
    const end = next?.index ?? text.length;
    outside = side === "BEGIN" ? end : start;
    if (side === "END" || !isPrivate) continue;

    const from = endOf(BREAK, text, start);
    const body = matchAt(BODY, text.slice(from, Math.min(end, from + LONGEST_KEY)), 0)?.[0] ?? "";
    if (MATERIAL.test(body)) found(from, from + lengthWithoutBreak(body));
    findRuns(text, from + body.length, Math.min(end, from + LONGEST_KEY), found);
    if (next?.[1] !== "END") outside = from + body.length;
  }
  findBareLines(text, outside, text.length, found);
  if (!text.includes("Private-Lines: ")) return;
  for (const { 0: all, 1: body, index } of text.matchAll(PUTTY)) {
    found(index + all.length - body!.length, index + all.trimEnd().length);
  }
}

function lengthWithoutBreak(body: string): number {
  const trimmed = body.trimEnd();
  return trimmed.length - (/(?:\\{1,2}[rn]){1,2}$/.exec(trimmed.slice(-6))?.[0].length ?? 0);
}

function findBareLines(text: string, from: number, to: number, found: Found): void {
  if (to - from < 64) return;
  for (const { 0: lines, index } of text.slice(from, to).matchAll(BARE_LINES)) {
    // Checksums and container ids are as wide, but hexadecimal.
    if (/[g-z]/.test(lines) && /[G-Z]/.test(lines)) found(from + index, from + index + lines.trimEnd().length);
  }
}

/** The lines of a key among other text: behind syslog's prefix, or as the strings of a program. */
function findRuns(text: string, from: number, to: number, found: Found): void {
  if (to - from < 16) return;
  let previous = 0;
  for (const { 0: run, index } of text.slice(from, to).matchAll(RUN)) {
    const isKey = (run.length >= 60 || previous >= 60) && /[G-Z]/.test(run);
    if (isKey) found(from + index, from + index + run.length);
    previous = isKey ? run.length : 0;
  }
}
