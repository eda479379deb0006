// In a file that exists to hold credentials, no rule need recognise a secret: all is one that is not plainly harmless.
import { isCredentialFile } from "./credentials.ts";
import { asLines } from "./find.ts";
import { isDescriptive } from "./rules/names.ts";
import { isAddress, isHarmless, looksGenerated, looksMadeUp, quotedAt } from "./rules/values.ts";
import { matchAt, oneOf, type SecretFinder, type Span, spansOf } from "./span.ts";

/** A setting's name, up to its value. */
const ASSIGNMENT =
  /(?:^[ \t#;-]*(?:export )?|(?<=["']))([A-Za-z_][\w.-]{0,100})(?:["']?\]?[ \t]*(?:=>?(?![=\s]*$)|:(?=[ \t"]))|["'],(?=[ \t]*["']))[ \t]*/g;
const FIELD = /"[^"]*"|[^\s:,;]+/g;
const SYNTAX = oneOf(
  String.raw`machine login password account default host user from port psk rsa eap xauth l2tpd pptpd
  md5 sha\d* aes\d* production staging development local localhost debug info warn(?:ing)? error utf-?8 \d{1,5} [|>{[][+-]?`,
  "i",
);
/** Files of credentials that are mostly something else: commands, or PEM blocks, which have their own rule. */
const MIXED = /_history$|\.(?:pem|tfstate)$/;

/** The values of the credential files that were read for one conversation, to be found again in whatever quotes them. */
export class CredentialValues {
  readonly #lines = new Map<string, Span[]>();
  /** A file's first and last lines, to which a template may have joined its own words. */
  readonly #edges = new Set<string>();
  readonly #guesses = new Set<string>();

  add(path: string, text: string): void {
    if (!isCredentialFile(path) || MIXED.test(path)) return;
    const lines = asLines(text).replace(/-----BEGIN [^]*?(?:-----END .*|$)/g, "").split("\n").map((line) => line.trim())
      .filter(Boolean);
    const hasSettings = lines.some((line) => line[0] !== "#" && matchAt(ASSIGNMENT, line, 0));
    for (const [index, line] of lines.entries()) {
      const spans = spansOf((found) => {
        for (const span of hasSettings && /[\s=:;()[\]{}<>]/.test(line) ? settingsOf(line) : fieldsOf(line)) {
          const value = line.slice(...span);
          if (isHarmless(value) || isAddress(value) || SYNTAX.test(value)) continue;
          found(...span);
          if (!looksGenerated(value) && !looksMadeUp(value)) this.#guesses.add(value);
        }
      });
      if (!spans.length) continue;
      this.#lines.set(line, spans);
      if (index === 0 || index === lines.length - 1) this.#edges.add(line);
    }
  }

  /** Whether a value is masked only for the file that it stands in, and may be an ordinary name elsewhere. */
  isGuess(value: string): boolean {
    return this.#guesses.has(value);
  }

  readonly find: SecretFinder = (text, found) => {
    if (!this.#lines.size) return;
    const report = (line: string, at: number): void =>
      this.#lines.get(line)?.forEach(([start, end]) => found(at + start, at + end));
    for (const { 0: line, index } of text.matchAll(/\S.*/g)) {
      report(line.trimEnd(), index);
      const number = /^\d+[\t:|→ ]\s*/.exec(line)?.[0].length;
      if (number) report(line.slice(number).trimEnd(), index + number);
    }
    for (const line of this.#edges) {
      for (let at = 0; (at = text.indexOf(line, at)) >= 0; at += line.length) report(line, at);
    }
  };
}

function* settingsOf(line: string): Generator<Span> {
  for (let setting, at = 0; (setting = matchAt(ASSIGNMENT, line, at));) {
    const start = setting.index + setting[0].length;
    const quoted = quotedAt(line, start);
    // Without quotes, a value in JSON is a number or holds settings of its own.
    if (!quoted && /^[{[]/.test(line.slice(start, start + 1)) || !quoted && setting[0].includes('":')) at = start;
    else {
      const span = quoted ?? [start, start + line.slice(start).search(/[ \t]+#|$/)];
      at = span[1] + 1;
      if (!isDescriptive(setting[1]!)) yield span;
    }
  }
}

/** The first of several fields says whose the others are. */
function fieldsOf(line: string): Span[] {
  if (/^#(?:\s|$)/.test(line)) return [];
  const fields = [...line.matchAll(FIELD)].map(({ 0: field, index }): Span =>
    /^".*"$/.test(field) ? [index + 1, index + field.length - 1] : [index, index + field.length]
  );
  return fields.length > 1 ? fields.slice(1) : fields;
}
