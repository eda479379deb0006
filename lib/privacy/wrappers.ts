// Text often comes wrapped: behind the prefixes of grep or syslog, or as a JSON string. The rules see it unwrapped, and
// what they find is traced back.
import { secrecyOf } from "./rules/names.ts";
import { anyOf, type Found, matchAt, type SecretFinder, type Span, spansOf } from "./span.ts";

const FILE =
  /(?:[\w.@+~-]{0,80}\/[\w.@+~/-]{0,200}?[\w~]|[\w.-]{0,80}\.(?:conf|cfg|cnf|cf|ini|env|ya?ml|json|toml|xml|php|py|sh|log|txt|csv|sql|properties|service|secrets)|\.\w{1,40})/;
const TIME = /(?:[A-Z][a-z]{2} [ \d]\d |\d{4}-\d\d-\d\d[T ])\d\d:\d\d:\d\d[\d.,:+Z-]{0,16} /;

const SHORT_PREFIX = anyOf([
  // grep -n, cat -n, nl and bat; and diff without -u.
  /\d{1,9}:(?!\d\d:|[0-9a-f]{0,4}:)| {0,8}\d{1,9}(?:[\t→]| {3}(?: {2})?│ )|[<>] /,
  // vim, less -N and a shell's history; but not the id of a table's row or of an NTP key.
  /(?: {1,8}\d{1,9}|\d{3,5}) (?![|│] (?![^\r\n]{0,400}[|│]\r?$)|(?:M|MD5|SHA[\d-]{1,5}|AES\d{3})[ \t]) ?/,
]);
const LONG_PREFIX = anyOf([
  // grep, with the line's number or without; a line of context has dashes in place of the colons.
  new RegExp(
    `(?=[^\\s:./]{0,80}[./])${FILE.source}(?:[:-]\\d{1,9}[:-]|:(?!(?<=(?:pass|password|secrets?|token|key):) \\S))`,
  ),
  // Any name before a number, unless that is a port in .pgpass.
  /[A-Za-z][\w.-]{0,80}:\d{1,9}:(?![\w*.-]{1,64}:[\w*.@-]{1,64}:\S)/,
  // syslog, the journal, and Docker's and Kubernetes's logs.
  new RegExp(`${TIME.source}(?:[\\w.-]{1,80} [\\w./@()-]{1,80}(?:\\[\\d{1,9}\\])?: |std(?:out|err) [FP] )?`),
  /[\w.-]{1,80}[-_]\d{1,3} {1,40}\| /,
  // The prompts of a shell, a router and ftp. The first word is read only once.
  /(?=(?<word>[\w.-]{1,60}))\k<word>(?:@[\w.-]{1,60}: ?[~/][\w./~-]{0,200}[$#] |\(config[\w-]{0,30}\)# ?)/,
  /\[[\w.-]{1,40}@[\w.-]{1,60} [\w./~-]{1,80}\][$#] | ?[sl]?ftp> /,
  // The console, a CI job and kubectl logs --prefix; docker build; git blame.
  /\[(?:[\d .,:TZ+-]{8,40}|pod\/[\w./-]{1,200})\] (?:[\w.-]{1,80}\[\d{1,9}\]: )?|#\d{1,3} \d{1,5}\.\d{1,3} /,
  /\^?[0-9a-f]{7,12} (?:\S{1,100} {1,40})?\([^()\n]{1,100} \d{1,9}\) /,
]);
/** What programs put before each line, and the carriage return that cat -A shows after it. */
const PREFIX = new RegExp(
  `^(?:${SHORT_PREFIX}|(?=.{8})(?![a-z_]{1,40}:?$)[+-]?(?:${LONG_PREFIX})){1,3}|\\^M\\$?$`,
  "gm",
);
/** A diff's mark, but not a YAML list's, a flag's or a rule's, nor an argument that continues a command. */
const DIFF_MARK = /^(?:\+(?![\w+/]{39})|-(?! \S|-\S)(?<!\\\r?\n-))(?=.{4})/gm;

/** Has `find` search the lines without their prefixes. */
export function findBehindPrefixes(text: string, found: Found, find: SecretFinder): void {
  const spans = spansOf((report) => find(text.replace(PREFIX, "").replace(DIFF_MARK, " "), report));
  let at = 0;
  restoreCuts(text, spans, found, () => {
    const prefix = matchAt(PREFIX, text, at);
    return prefix ? [prefix.index, at = prefix.index + prefix[0].length] : undefined;
  });
}

/** Reports spans of a text from which stretches were cut, in the whole text. `nextCut` gives the stretches in order. */
function restoreCuts(text: string, spans: readonly Span[], found: Found, nextCut: () => Span | undefined): void {
  let cut = spans.length ? nextCut() : undefined;
  let shift = 0;
  for (const span of spans) {
    let start = span[0] + shift;
    for (; cut && cut[0] < span[1] + shift; cut = nextCut()) {
      if (cut[0] > start) found(start, start + text.slice(start, cut[0]).trimEnd().length);
      start = Math.max(start, cut[0]) + cut[1] - cut[0];
      shift += cut[1] - cut[0];
    }
    found(start, span[1] + shift);
  }
}

/** The quote that opens a member's value in JSON or logfmt, or a line. */
const OPENING = /(?:": ?|=|^[ \t]{0,80})"(?=[^"]{8}|[^"]{0,7}\\)/gm;
const NAME_BEFORE = /(?<=([\w.-]{0,60}))/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;
const LONGEST_VALUE = 200;

/** Has `inside` search what the text's JSON strings say, one after another, and `outside` the text around them. */
export function findAroundStrings(
  text: string,
  found: Found,
  finders: { outside: SecretFinder; inside: SecretFinder },
): void {
  const strings: Span[] = [];
  // Those that are surely no mere value, and that the rules for the text around them have no use for.
  const documents: Span[] = [];
  const isSecretName = new Map<string, boolean>();
  for (let opening, at = 0; (opening = matchAt(OPENING, text, at));) {
    const start = OPENING.lastIndex;
    const { end, holds } = readString(text, start);
    at = end + 1;
    const isDocument = holds === "escapes" || holds === "words" && end - start > LONGEST_VALUE;
    if (!isDocument && (holds !== "words" || !opening[0].startsWith('":'))) continue;
    const name = matchAt(NAME_BEFORE, text, opening.index)![1]!;
    if (!isSecretName.has(name)) isSecretName.set(name, secrecyOf(name) !== "no");
    if (isSecretName.get(name)) continue;
    strings.push([start, end]);
    // A value's name may stand beside it, as in Kubernetes's variables.
    if (isDocument && name !== "value") documents.push([start, end]);
  }
  if (!strings.length) return finders.outside(text, found);

  const around = [...documents, [text.length]].map(([start], index) => text.slice(documents[index - 1]?.[1], start));
  let next = 0;
  restoreCuts(text, spansOf((report) => finders.outside(around.join(""), report)), found, () => documents[next++]);
  findInStrings(text, strings, found, finders.inside);
}

/** Where a string ends, and whether it is valid JSON that holds more than one word. */
function readString(text: string, start: number): { end: number; holds?: "escapes" | "words" } {
  let holds: "escapes" | "words" | undefined;
  for (let end = start;; end++) {
    const code = text.charCodeAt(end);
    if (code === 34) return { end, holds };
    if (!(code >= 32)) return { end };
    if (code === 32 || code === 58 && text.charCodeAt(start) > 57) holds ??= "words";
    if (code !== 92) continue;
    ESCAPE.lastIndex = end++;
    if (!ESCAPE.test(text)) return { end };
    if ('nt"'.includes(text[end]!)) holds = "escapes";
  }
}

function findInStrings(text: string, strings: readonly Span[], found: Found, find: SecretFinder): void {
  const lines = strings.map(([start, end]) => {
    const written = text.slice(start, end);
    const said: string = written.includes("\\") ? JSON.parse(`"${written}"`) : written;
    return said.endsWith("\n") ? said : `${said}\n`;
  });
  // A place in the strings that only moves forward: which string, where its line starts, and how far into it.
  let [index, lineStart, passed, at] = [0, 0, 0, strings[0]![0]];
  const moveTo = (offset: number): number => {
    for (; lineStart + passed < offset; passed++) at += text[at] !== "\\" ? 1 : text[at + 1] === "u" ? 6 : 2;
    return Math.min(at, strings[index]![1]);
  };
  for (const [start, end] of spansOf((report) => find(lines.join(""), report))) {
    for (;; [passed, at] = [0, strings[index]![0]]) {
      const lineEnd = lineStart + lines[index]!.length;
      if (start < lineEnd) found(moveTo(start), moveTo(end > lineEnd ? lineEnd - 1 : end));
      if (end <= lineEnd) break;
      [index, lineStart] = [index + 1, lineEnd];
    }
  }
}
