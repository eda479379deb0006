import { CredentialValues } from "./credential_values.ts";
import { findSecrets } from "./find.ts";
import { KnownSecrets } from "./known.ts";
import { LOOKALIKE, PLACEHOLDER, Sequence } from "./placeholder.ts";
import { createRestorer, type Restorer } from "./restorer.ts";
import { endOf, oneOf, type Span, spansOf } from "./span.ts";

export type { Restorer };

export interface MaskerOptions {
  /** When false, all text passes through as it is. */
  enabled?: boolean;
  /** More secrets, as regular expressions. The first group that takes part is masked, or else the whole match. */
  patterns?: readonly (string | RegExp)[];
  /** The same seed and text give the same placeholders, which a cache needs. Random by default. */
  seed?: string;
}

/** For the system message of a request that holds placeholders. */
export const MASKING_NOTE = "Secret values in this conversation are replaced by placeholders that begin with PSSH_. " +
  "Each stands for a real value that is set, and is swapped back in whatever you write. Wherever that value belongs, " +
  "copy its placeholder exactly and keep the quoting around it. Never shorten, change or invent a placeholder.";

/** What programs and devices ship with, or their manuals show. */
const FACTORY_DEFAULT = oneOf(
  `public private foobared changeme changeit change_me admin admin123 administrator password passw0rd secret guest root toor
  postgres mysql redis rabbitmq raspberry vagrant minioadmin zabbix testing123 1234 12345 123456 12345678 calvin cisco ubnt
  tiger manager elastic neo4j cassandra tomcat s3cret example test Harbor12345 5iveL!fe prom-operator SW2YcwTIb9zpOOhoPsMm`,
  "i",
);

const PLAIN_WORDS =
  /(?<!\S)(?:[(`"]?(?:[A-Z]?[a-z]+(?:['-][a-z]+)?|[A-Z]{1,2}|\d{1,9}(?:\.\d\d)?)[)`",.:;]*(?:\s+|$))+/g;
/** The results of one step are masked together, and each only once. */
const MOST_OWN_TEXTS = 200;
const REST_OF_WORD = /[A-Za-z0-9]*/y;
const REST_OF_LOOKALIKE = /\w{0,9}/y;

/** The secrets of one conversation with one host. They live in this object and nowhere else. */
export class Masker {
  readonly #enabled: boolean;
  /** The user's own. */
  readonly patterns: readonly RegExp[];
  readonly #sequence: Sequence;
  readonly #values: string[] = [];
  readonly #indexes = new Map<string, number>();
  readonly #known = new KnownSecrets((text) => this.#indexes.has(text));
  readonly #files = new CredentialValues();
  readonly #defaults: string[] = [];
  /** What the model wrote, by its restored form, so that an answer goes back to the model as it came. */
  readonly #answers = new Map<string, string>();
  /** For a text that holds a message of ours, where that message's plain words are. */
  readonly #ownWords = new Map<string, Span[]>();
  #count = 0;

  constructor({ enabled = true, patterns = [], seed = crypto.randomUUID() }: MaskerOptions = {}) {
    this.#enabled = enabled;
    this.patterns = patterns.map(compilePattern);
    this.#sequence = new Sequence(seed);
  }

  /** How many different secrets have been masked so far. */
  get count(): number {
    return this.#count;
  }

  /** Says that `text` was read from `path`. If that names a file of credentials, its values are masked wherever it is quoted. */
  expectFile(path: string, text: string): void {
    if (this.#enabled) this.#files.add(path, text);
  }

  /** Says that we worded `message`, a part of `text`. Its plain words are never masked; a path in it may be. */
  expectOwn(text: string, message: string): void {
    const at = text.lastIndexOf(message);
    if (!this.#enabled || at < 0) return;
    if (this.#ownWords.size >= MOST_OWN_TEXTS) this.#ownWords.delete(this.#ownWords.keys().next().value!);
    this.#ownWords.set(
      text,
      [...message.matchAll(PLAIN_WORDS)].map(({ 0: run, index }) => [at + index, at + index + run.length]),
    );
  }

  /** Tells the model which placeholders in a masked text stand for factory defaults, since a review must know. */
  noteOnDefaults(masked: string): string | undefined {
    const present = this.#defaults.filter((placeholder) => masked.includes(placeholder));
    if (present.length) return `These placeholders stand for well-known default values: ${present.join(", ")}.`;
  }

  /** Mask a text once: whatever already looks like a placeholder is itself replaced, so that it comes back unchanged. */
  mask(text: string): string {
    return this.maskValue(text);
  }

  /** Masks every string in JSON-like data. A secret that is recognised in one of them is masked in all. */
  maskValue<T>(value: T): T {
    if (!this.#enabled) return value;
    const spans = new Map<string, Span[]>();
    mapStrings(value, (text) => {
      if (!this.#answers.has(text) && !spans.has(text)) spans.set(text, this.#learn(text));
      return text;
    });
    return mapStrings(value, (text) => this.#answers.get(text) ?? this.#replace(text, spans.get(text)!));
  }

  /** Throws a Failure at a mangled or invented placeholder. */
  restore(text: string): string {
    const restorer = this.restorer();
    return restorer.push(text) + restorer.end();
  }

  /** Restores every string in JSON-like data, such as a tool call's parsed arguments. */
  restoreValue<T>(value: T): T {
    return mapStrings(value, (text) => this.restore(text));
  }

  /**
   * With `json`, the answer is JSON text, and secrets are escaped to suit its strings. An unknown placeholder that
   * `mayQuote` accepts stays as it is.
   */
  restorer({ json = false, mayQuote }: { json?: boolean; mayQuote?(placeholder: string): boolean } = {}): Restorer {
    if (!this.#enabled) return { push: (chunk) => chunk, end: () => "" };
    const restorer = createRestorer((placeholder) => {
      const secret = this.#secretOf(placeholder) ?? (mayQuote?.(placeholder) ? placeholder : undefined);
      return json && secret !== undefined ? inJsonString(secret) : secret;
    });
    let written = "";
    let restored = "";
    return {
      push: (chunk) => {
        const text = restorer.push(chunk);
        written += chunk;
        restored += text;
        return text;
      },
      end: () => {
        const text = restorer.end();
        if (written !== restored + text) this.#answers.set(restored + text, written);
        return text;
      },
    };
  }

  /** Whether text from the model holds one of this conversation's secrets, before or after it was restored. */
  holdsSecret(text: string): boolean {
    return this.#answers.has(text) ||
      (text.match(PLACEHOLDER) ?? []).some((placeholder) => this.#secretOf(placeholder) !== undefined);
  }

  #secretOf(placeholder: string): string | undefined {
    return this.#values[this.#sequence.indexOf(placeholder)];
  }

  #learn(text: string): Span[] {
    const found = findSecrets(text, { patterns: this.patterns, rule: this.#files.find });
    const spans = wholeWords(text, this.#exceptOwn(text, found));
    for (const [start, end] of spans) {
      const secret = text.slice(start, end);
      if (this.#indexes.has(secret)) continue;
      const index = this.#add(secret);
      if (secret.search(LOOKALIKE) === 0) continue;
      if (FACTORY_DEFAULT.test(secret)) this.#defaults.push(this.#sequence.placeholder(index));
      if (!this.#files.isGuess(secret)) this.#known.add(secret);
      this.#count++;
    }
    return spans;
  }

  #exceptOwn(text: string, spans: readonly Span[]): readonly Span[] {
    const own = this.#ownWords.get(text);
    return own ? spans.filter(([start, end]) => !own.some(([from, to]) => from <= start && end <= to)) : spans;
  }

  #add(value: string): number {
    this.#indexes.set(value, this.#values.length);
    return this.#values.push(value) - 1;
  }

  #replace(text: string, recognised: readonly Span[]): string {
    const spans = spansOf((found) => {
      let from = 0;
      for (const [start, end] of recognised) {
        this.#known.find(text, from, start, found);
        found(start, from = end);
      }
      this.#known.find(text, from, text.length, found);
      for (const { 0: word, index } of text.matchAll(LOOKALIKE)) {
        found(index, endOf(REST_OF_LOOKALIKE, text, index + word.length));
      }
    });

    const parts: string[] = [];
    let from = 0;
    for (const [start, end] of wholeWords(text, this.#exceptOwn(text, spans))) {
      const value = text.slice(start, end);
      parts.push(text.slice(from, start), this.#sequence.placeholder(this.#indexes.get(value) ?? this.#add(value)));
      from = end;
    }
    return parts.join("") + text.slice(from);
  }
}

/** Throws a SyntaxError for a pattern that is no regular expression. A leading `(?i)` ignores case. */
function compilePattern(pattern: string | RegExp): RegExp {
  if (typeof pattern !== "string") return new RegExp(pattern, [...new Set(`${pattern.flags}dg`)].join(""));
  return pattern.startsWith("(?i)") ? new RegExp(pattern.slice(4), "dgim") : new RegExp(pattern, "dgm");
}

/** No letter or digit ever follows a placeholder, so one that a model adds can be noticed. */
function wholeWords(text: string, spans: readonly Span[]): Span[] {
  const whole: Span[] = [];
  for (const [start, end] of spans) {
    let last = whole.at(-1);
    if (last && end <= last[1]) continue;
    if (!last || start > last[1]) whole.push(last = [start, end]);
    last[1] = endOf(REST_OF_WORD, text, end);
  }
  return whole;
}

/** A secret that was taken from JSON is escaped already. */
function inJsonString(secret: string): string {
  try {
    JSON.parse(`"${secret}"`);
    return secret;
  } catch {
    return JSON.stringify(secret).slice(1, -1);
  }
}

function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === "string") return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T;
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)])) as T;
}
