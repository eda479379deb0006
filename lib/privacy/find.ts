import { mergeSpans, type Span } from "./span.ts";

const FIRST = /(?:password|secret|token|api_key)\w{0,20}=(\S+)/dgi;

/** Where the secrets in a text are, in order. `patterns` are the user's own, with the flags `d` and `g`. */
export function findSecrets(text: string, patterns: readonly RegExp[] = []): Span[] {
  const spans: Span[] = [];
  for (const pattern of [FIRST, ...patterns]) {
    for (const { indices } of text.matchAll(pattern)) spans.push(indices!.slice(1).find(Boolean) ?? indices![0]!);
  }
  return mergeSpans(spans);
}
