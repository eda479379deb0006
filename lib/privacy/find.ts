import { findInCollections } from "./collections.ts";
import { findInCommands } from "./commands.ts";
import { findByContext } from "./contexts.ts";
import { findKeyBlocks } from "./key_blocks.ts";
import { findSettings } from "./settings.ts";
import { collectInto, mergeSpans, type Span } from "./span.ts";
import { findTokens } from "./tokens.ts";
import { findUtf16 } from "./utf16.ts";

const FINDERS = [findKeyBlocks, findTokens, findByContext, findInCommands, findSettings, findInCollections];

/** Where the secrets in a text are, in order. `patterns` are the user's own, with the flags `d` and `g`. */
export function findSecrets(text: string, patterns: readonly RegExp[] = []): Span[] {
  const spans: Span[] = [];
  const found = collectInto(spans);
  // A byte order mark starts a file, and NUL separates the settings in /proc/PID/environ.
  // In a template's `{{stdin}}</config>`, the tag is no part of the input's last value. Every offset stays as it is.
  const lines = text.replace(/[\0\ufeff]/g, "\n").replace(/<\/\w(?=[\w-]{0,40}>$)/gm, "\n</");
  for (const find of FINDERS) find(lines, found);
  findUtf16(text, found);
  for (const pattern of patterns) {
    for (const { indices } of text.matchAll(pattern)) found(...indices!.slice(1).find(Boolean) ?? indices![0]!);
  }
  return mergeSpans(spans);
}
