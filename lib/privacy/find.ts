import { findInCollections } from "./rules/collections.ts";
import { findInCommands } from "./rules/commands.ts";
import { findByContext } from "./rules/contexts.ts";
import { findKeyBlocks, publicBlocks } from "./rules/key_blocks.ts";
import { findSettings } from "./rules/settings.ts";
import { findByShape } from "./rules/shapes.ts";
import { findInTables } from "./rules/tables.ts";
import { findTokens } from "./rules/tokens.ts";
import { type SecretFinder, type Span, spansOf } from "./span.ts";
import { findUtf16 } from "./utf16.ts";
import { findAroundStrings, findBehindPrefixes } from "./wrappers.ts";

const RULES: readonly SecretFinder[] = [
  findKeyBlocks,
  findTokens,
  findByContext,
  findInCommands,
  findSettings,
  findInTables,
];
/** As in a request's body, inside an application's log line, inside Docker's. */
const DEEPEST_STRING = 3;

export interface FindOptions {
  /** The user's own, with the flags `d` and `g`. */
  patterns?: readonly RegExp[];
  /** One more rule, which sees the text as the others do. */
  rule?: SecretFinder;
}

/** Where the secrets in a text are, in order. */
export function findSecrets(whole: string, { patterns = [], rule }: FindOptions = {}): Span[] {
  const findInPlain: SecretFinder = (text, found) => {
    const named = spansOf((report) => [...RULES, rule].forEach((find) => find?.(text, report)));
    for (const span of named) found(...span);
    // Only in what is left: a rule that knows the syntax knows better where a secret starts.
    findByShape(text, [...named, ...publicBlocks(text)], found);
  };
  const findInWrapped = (depth: number): SecretFinder => (wrapped, report) =>
    findBehindPrefixes(asLines(wrapped), report, (text, found) => {
      findInCollections(text, found);
      if (depth === DEEPEST_STRING) findInPlain(text, found);
      else findAroundStrings(text, found, { outside: findInPlain, inside: findInWrapped(depth + 1) });
    });

  return spansOf((found) => {
    findInWrapped(0)(whole, found);
    findUtf16(whole, found);
    for (const pattern of patterns) {
      for (const { indices } of whole.matchAll(pattern)) found(...indices!.slice(1).find(Boolean) ?? indices![0]!);
    }
  });
}

/**
 * A byte order mark starts a file, and NUL separates the settings in /proc/PID/environ. In a template's
 * `{{stdin}}</config>`, the tag is no part of the input's last value. A digest has the lines of a drawn table as their
 * bytes. Every offset stays as it is.
 */
export function asLines(text: string): string {
  return text.replace(/[\0\ufeff]/g, "\n").replace(/<\/\w(?=[\w-]{0,40}>$)/gm, "\n</")
    .replace(/\xe2(?:\x94[\x82\x83]|\x95\x91)/g, "  │").replace(/\xe2[\x94\x95][\x80-\xbf]/g, "───");
}
