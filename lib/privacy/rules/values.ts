import { anyOf, endOf, oneOf, type Span } from "../span.ts";

const KEYWORD = new RegExp(
  "^(?:yes|no|on|off|true|false|null|nil|none|undefined|empty|unset|required|optional|enabled?|disabled?|auto|default|" +
    "all|any|ask|prompt|stdin|never|always|include|requisite|sufficient|substack|string|str|eof|ok|invalid|expired|" +
    "(?:chang|updat|accept|reject|rotat|creat|sav|load|mount|delet|remov|verifi)ed|reset|mismatch|" +
    "missing|failed|denied|incorrect|hidden|redacted|filtered|masked|bearer|basic|-?\\d{1,3}|\\d+/(?:tcp|udp)|[ -/:-@[-`{-~…]{0,3}|[*x.#]+|[a-z])$",
  "i",
);

/**
 * A variable, a template, a command's output or a redaction: it says where the secret is, and is not the secret.
 * Passwords start with `$`, `!` and brackets too, so the opening mark alone never decides.
 */
const REFERENCE = new RegExp(
  "^(?:" + anyOf([
    /\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+\d?|[a-z]+(?:[A-Z][a-z]+)+)(?:\/[a-z][\w./${}-]*(?:$|#\s)|::)/,
    /\$(?:\d|[A-Za-z]{1,3}|HOME|user|name|value|input|line)\*?$/,
    /\$(?=\w*(?:_|[pP](?:ass|w)|[sS]ecret|[tT]oken|[kK]ey|PASS|PW|SECRET|TOKEN|KEY))(?:[A-Z0-9_]+|[a-z_]+(?:[A-Z][a-z]+)*\d?)\*?$/,
    /[\\~$]{0,2}\$\{!?[\w.]+(?::?[-=]?\}|:?[?+]|:-\$|[#%[])|\$\{(?:env|file|vault)[:.]/,
    /(?:\$\(|\$?\{\{|\{%|<%|<\?|[#%]\{)[-=<]?(?:\s|$|[$.:/]{0,2}(?:[A-Z]?[a-z_]{2}|[A-Z_]{3})[\w./:-]*(?:[\s|([})]|%>|$))/,
    /%\(\w+\)s?$|%\w+%$|%[a-z]$|@\w+@$|\{\w*\}$|<[A-Za-z_ -]+>$|<[a-z]+ [^<>]+>|`(?:[a-z]+|.* .*)`$/,
    /\[(?:[A-Z ]+|redacted|hidden|filtered|success=.*)\]?$|\((?:null|nil|none|hidden|unset|empty|sensitive)\)?$/,
    /!(?:[A-Za-z_]+ |(?:vault|secret|env|Ref|Sub)$)|<<-?["']?[A-Z]+["']?$/,
    /(?:process\.env|os\.environ|var|local|self|this|config|settings|data|module)\.[A-Za-z_.]+\d?$/,
    // The type of a Kubernetes Secret, which kubectl lists after its name.
    /(?:Opaque|kubernetes\.io\/[a-z-]+)$/,
    // A form's rules.
    /(?:required|nullable|sometimes)\|/,
    /(?:env|file|vault|arn):[\w/:.-]+$/,
  ]) + ")",
);

/** A call or an index in a program, such as `getenv("DB_PASSWORD")`. */
const CODE = /^\$?[A-Za-z_][A-Za-z_.:>-]+(?:\((?:["'$)]|[A-Za-z_.]+[,)(])|\[["'])[\w .,:;>'"()[\]$|?/=+-]*$/;
/** Where letters give way to digits or to capitals that start no word. */
const CHANGE = /[a-zA-Z]\d|\d[a-zA-Z]|[a-z][A-Z](?![a-z]{2})/g;

const PATH = new RegExp(
  anyOf([
    /^(?:~|\.\.?|\$\w+|\$\{\w+\}|%[a-z])\/[\w./%@-]*$/,
    /^\/(?:etc|var|usr|run|home|root|opt|srv|tmp|mnt|dev|proc|bin|lib|Users)(?:\/|$)/,
    /^(?:(?:\/[a-z0-9_.-]+){2,}|\/[a-z_-]+\d?)\/?$/,
    /^[\w./-]+\.(?:pem|key|crt|pub|p12|pfx|jks|gpg|asc|json|ya?ml|txt|conf|cnf|so|db|keytab)$/,
    /^[A-Z]:\\[\w .\\()-]*$|^[a-z][a-z0-9+]*:\/\/|^unix:/,
  ]),
);

const ADDRESS = /^\d{1,3}(?:\.\d{1,3}){3}(?:[:/]\d+)?$|^(?:[a-z0-9-]+[.@])+[a-z]{2,}(?::\d+)?$|^[a-z_-]+:\d+$/;
const LONGEST_HARMLESS = 300;

/** Whether the value of a secret-named setting says something about the secret, in place of being one. */
export function isHarmless(value: string): boolean {
  const start = value.slice(0, LONGEST_HARMLESS);
  return KEYWORD.test(start) || REFERENCE.test(start) || PATH.test(start) ||
    (CODE.test(start) && (start.match(CHANGE)?.length ?? 0) < 2);
}

export function isAddress(value: string): boolean {
  return ADDRESS.test(value.slice(0, LONGEST_HARMLESS));
}

/** Whether text starts with what a test runner prints after `PASS`. */
export function isTestName(text: string): boolean {
  return /^(?:Test[A-Z][a-z]|tests?[_/][a-z]{2}|[\w./-]{1,200}\.(?:[jt]sx?|py|go|sh|test)(?!\S))/.test(text);
}

const TYPE_NAME = String
  .raw`(?:[sS]tr(?:ing)?|bytes?|u8|int(?:eger)?|number|bool(?:ean)?|any|unknown|None|null|undefined|text|TEXT|Text|(?:var)?char|(?:VAR)?CHAR|Buffer|Uint8Array|(?:[A-Z][a-z]+)+(?:Str|String|Bytes|Type|Field|Key|Token|Password|Secret))`;
const PROGRAM = new RegExp(
  anyOf([
    new RegExp(
      String.raw`^(?:&(?:'\w+ )?|\*|\[\]|\?)?${TYPE_NAME}(?:\[\]|[!?]|\(\d+\))?(?:[;,)]|$| ?[|={]| [\x60A-Z#/])`,
    ),
    /^(?:typing\.)?[A-Za-z]{3,20}[[<][A-Za-z&'][\w ,.|&'[\]<>]*[\]>](?:[;,)]|$| [|=])/,
    /^[(!]{0,2}[A-Za-z_][\w.]*(?:\(.*\))? (?:\?\??|\|\|?|&&|\+ ["']|if |or [a-z_.]+\() ?|^\([a-z_]+\.[a-z_.]+\(/,
    // A variable or a member: known by its name, or by the end of a statement after it.
    /^(?:(?:await|new|yield) [A-Za-z_]|[$@]?[A-Za-z_]+(?:(?:\??\.|->|::)[A-Za-z_]+)*\()/,
    /^[$@]?[A-Za-z_]+(?:(?:\??\.|->|::)[A-Za-z_]+)+(?:[;,)](?: |$)| (?:\?\?|\|\||or) |(?<=[pP]ass(?:word)?|[sS]ecret|[tT]oken|[kK]ey|PASSWORD|SECRET|TOKEN|KEY)$)/,
    /^(?:[A-Za-z_]*(?:[pP]ass(?:word|wd)?|pwd?|[sS]ecret|[tT]oken|[kK]ey)|[a-z]+(?:[A-Z][a-z]+|_[a-z]+)+|[A-Z]+(?:_[A-Z]+)+)[;,)]{1,2}(?: |$)/,
  ]),
);

/** Whether text without quotes is a type or an expression, as in `password: string;` and `api_key = config.key`. */
export function isProgram(value: string): boolean {
  const start = value.slice(0, LONGEST_HARMLESS);
  return PROGRAM.test(start) && (start.match(CHANGE)?.length ?? 0) < 3;
}

/** What follows "password" or "key" in messages and manuals. */
const ORDINARY = oneOf(
  String
    .raw`[a-z]{1,3} [a-z]{2,}(?:ed|ing|tions?|sions?|ment|ance|ence|ity|ully|able|ies|ness) with from must will that this
  when then file files hash hashes type types size name names list mode only auth sync pair data rule rules too than were does
  here used also into each such has have been cannot should could would again times attempts? reset change changes check
  policy prompt length expiry expires? failures? errors? mismatch match matches format manager history strength database
  store storage backend engine field fields entry input login logins value values update request requests refresh recovery
  support scheme method cache agent helper option options quality timeout unknown found given sent exists? exchange
  username hostname password secret token timestamp (?:in)?correct (?:in)?valid success(?:ful)? provider material generic`,
  "i",
);

export function isOrdinaryWord(word: string): boolean {
  return word.length < 24 && ORDINARY.test(word.replace(/[.,:;?)]$/, ""));
}

/** Whether a value could be a secret that someone made up from words. */
export function looksChosen(value: string): boolean {
  return /^\S{8}/.test(value) && !isAddress(value);
}

/** Names of algorithms and protocols have digits too. */
const ALGORITHM =
  /(?:^|[^a-z])(?:sha|aes|md|rsa|ed|curve|x|nistp|secp|prime|chacha|poly|argon|pbkdf|pkcs|ieee|wpa|tlsv?|group|base|utf|oauth|ipv|krb|[hre]s)-?\d/i;
const MADE_UP =
  /^(?:[A-Z][A-Za-z]{3,}[._]?\d{1,6}|[a-z]{6,}[1-9]\d{0,5}|(?:[a-z]{3,}-){2,}\d{1,4}|(?=[A-Z]|.*\d)[A-Za-z\d._-]{4,}[!#$@*]\d{0,6}!?)$/;

/** Whether a value is words with a number or a sign, as people make their passwords. */
export function looksMadeUp(value: string): boolean {
  return value.length >= 8 && value.length <= 40 && value.at(-1)! <= "@" && MADE_UP.test(value) &&
    !ALGORITHM.test(value) &&
    !/secret|token|key|^[a-z\d.-]+\*$/.test(value);
}

/** Whether a value looks made by a machine or made up as a password, and not like a word, a name or an address. */
export function looksGenerated(value: string): boolean {
  if (value.length < 8) return false;
  const start = value.slice(0, LONGEST_HARMLESS);
  const spaces = start.match(/\s/g)?.length;
  if (spaces) return start.length >= 32 && (start.match(/[a-z][A-Z]|[^\w\s,.'"-]/g)?.length ?? 0) >= 8 + spaces;
  if (ADDRESS.test(start) || /^(?:SHA256:|MD5:|sha256:|0x[0-9a-fA-F]{1,16}$|\d{4}-\d\d-\d\d)/.test(start)) return false;
  if (looksMadeUp(value)) return true;
  if (
    ALGORITHM.test(start) &&
    /^[A-Za-z]{0,12}[-+_]?[A-Za-z]{1,8}\d+[A-Za-z]?$|[a-z\d][-,:][a-z]{2,}-?\d*[-,:@]/.test(start)
  ) return false;
  // Words joined by punctuation, such as `scram-sha-256` and `user:42:cart`, change their kind of character rarely.
  const changes = start.match(CHANGE)?.length ?? 0;
  return changes >= 2 || (changes === 1 && /\d/.test(start) && !/[-_.:/,=]/.test(start));
}

const QUOTED = new Map(Object.entries({
  '"': /[^"\\\r\n]*(?:\\.[^"\\\r\n]*){0,2000}/y,
  // A quote is escaped by a backslash in PHP, by another quote in YAML and SQL, and by `'\''` or `'"'"'` in sh.
  "'":
    /[^'\\\r\n]*(?:(?:'\\''|'"'"'|''|\\'(?!\\''|'\S{0,200}')(?=\S{0,200}'|[^\s,;)])|\\|'(?=[^\s,;:)\]}>/|&"\\]\S{0,200}'))[^'\\\r\n]*){0,2000}/y,
  '\\"': /[^"\\\r\n]*(?:(?:\\\\\\"|\\[^"\r\n])[^"\\\r\n]*){0,2000}/y,
  "&quot;": /[^&\r\n]*(?:&(?!quot;)[^&\r\n]*){0,2000}/y,
  '"""': /[^"]*(?:"(?!"")[^"]*){0,2000}/y,
  "'''": /[^']*(?:'(?!'')[^']*){0,2000}/y,
}));
const OPENING = /[brN$]?(?:"""|'''|["'])|\\"|&quot;/y;

/** What is inside the string that opens at `at`. One that is never closed runs to the end of its line. */
export function quotedAt(text: string, at: number): Span | undefined {
  if (!`"'\\&brN$`.includes(text[at] ?? " ")) return undefined;
  const start = endOf(OPENING, text, at);
  if (start < 0) return undefined;
  const quote = text.slice("brN$".includes(text[at]!) ? at + 1 : at, start);
  return [start, endOf(QUOTED.get(quote)!, text, start)];
}
