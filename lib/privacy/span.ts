import { Failure } from "../base/failure.ts";

/** Told of each stretch of text that holds a secret. */
export type Found = (start: number, end: number) => void;

export type SecretFinder = (text: string, found: Found) => void;

export type Span = [start: number, end: number];

/** No model takes this many placeholders, and the bound keeps time and memory small. */
const MOST_SECRETS = 100_000;

/** What `search` reports, in order. A text that has too many is refused. */
export function spansOf(search: (found: Found) => void): Span[] {
  const spans: Span[] = [];
  search((start, end) => {
    if (end > start && spans.push([start, end]) > MOST_SECRETS) {
      throw new Failure(`the input has more than ${MOST_SECRETS} secrets to mask, so nothing was sent`, {
        hint: "send a part of it; for a log, use analyze-logs",
      });
    }
  });
  return mergeSpans(spans);
}

/** Reports the last group of each match, with which the match must end, if it passes the test. */
export function findEndings(text: string, pattern: RegExp, isSecret: (value: string) => boolean, found: Found): void {
  for (let match = matchAt(pattern, text, 0); match; match = pattern.exec(text)) {
    const value = match.at(-1)!;
    if (isSecret(value)) found(pattern.lastIndex - value.length, pattern.lastIndex);
  }
}

/** In order, with those that overlap or touch joined. */
function mergeSpans(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const span of spans.sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && span[0] <= last[1]) last[1] = Math.max(last[1], span[1]);
    else merged.push(span);
  }
  return merged;
}

/** Matches a sticky pattern at one place. */
export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Where a pattern's match from `index` ends, or -1. Unlike `matchAt`, it allocates nothing. */
export function endOf(pattern: RegExp, text: string, index: number): number {
  pattern.lastIndex = index;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

/** The source of a pattern for any of these. `x{9,}` becomes `x{9}x*`, which V8 runs without a stack that could overflow. */
export function anyOf(patterns: readonly RegExp[]): string {
  return patterns.map(({ source }) => source.replace(/(\[[^\]]+\]|\\w)\{(\d+),\}/g, "$1{$2}$1*")).join("|");
}

/** A pattern for a whole word that is one of these, which white space separates. */
export function oneOf(words: string, flags = ""): RegExp {
  return new RegExp(`^(?:${words.trim().split(/\s+/).join("|")})$`, flags);
}
