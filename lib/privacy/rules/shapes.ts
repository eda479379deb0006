// Secrets that nothing around them gives away: tokens that a machine drew, and passwords of the kinds that people make up.
import { anyOf, endOf, type Found, matchAt, type Span } from "../span.ts";

/** Each letter, and then those that often follow it in the names in source code and configuration. */
const FOLLOWERS = "abcdgilmnprstuvy baeijlorsuy caehiklortu dadeilorsu eacdeflmnpqrstvxy faefilortuy gaeghilnorsu " +
  "haeiortu iabcdefglmnoprstvz jaeosu kaeinsu ladeilostuy mabeimopsu nacdefginostu obcdfgklmnoprstuvw paehiloprstu " +
  "qlu racdeimnorstuvy sacehiklopstuy tacehilorstuy uabcdefilmnprst vaeio waehinors xceipt yelmnoprst zaeio";

const [OTHER, SIGN, DIGIT, LOWER, UPPER] = [0, 1, 2, 3, 4];
const KINDS = Uint8Array.from({ length: 128 }, (_, code) => {
  return 1 + [/[+/_!#$*^~-]/, /\d/, /[a-z]/, /[A-Z]/].findIndex((kind) => kind.test(String.fromCharCode(code)));
});

/** For each pair of characters: ten times the logarithm of how much likelier it is in random text than in a name. */
const ODDS = new Int8Array(128 * 128).map((_, pair) => oddsOf(pair >> 7, pair & 127));

function oddsOf(first: number, second: number): number {
  const [from, to] = [KINDS[first], KINDS[second]];
  if (from === SIGN || to === SIGN) return -4;
  // An alphabet.
  if (second === first + 1 && to !== DIGIT) return -6;
  if (to === DIGIT) return from === DIGIT ? -4 : from === LOWER ? 16 : 10;
  if (from === DIGIT) return to === LOWER ? 10 : 4;
  if (from === LOWER && to === UPPER) return 11;
  const isUsual = FOLLOWERS.split(" ")[(first & 31) - 1]?.includes(String.fromCharCode(second | 32), 1);
  return to === UPPER ? (isUsual || first === second ? -3 : 7) : isUsual ? -12 : 12;
}

const SHORTEST = 12;
/** The odds from which a token counts as random. Nine in ten random ones of the shortest length reach them. */
const RANDOM = 26;

/** A name or a scheme that says of what follows that it is no secret. */
const LABEL = new RegExp(
  "(?<=" + anyOf([
    /(?:[Pp]ub(?:lic)?|PUB(?:LIC)?|[Hh]ost|[Ss]ite|SITE|page|Page|continuation|idempotency)[ _-]?(?:[Kk]ey|KEY|[Tt]oken)s?[^\w\n]{1,12}/,
    /(?:[Ff]ingerprint|[Dd]igest(?:Value)?|[Cc]hecksum|[Ee][Tt]ag|[Ss]erial|[Cc]ursor|nonce|boundary|peer|authority-data|[Ss]ha\d{1,3}|SHA\d{1,3}|\bh1|(?:\b|_|UU|uu)(?:id|ID)|[a-z]I[dD]|queued as|verification)[^\w\n]{1,20}/,
    // A hashed name in known_hosts, and the keys and signatures in DNS.
    /v=DKIM1;[\w =;-]{0,40}p=|\|1\|(?:\S{28}\|)?|(?:DNSKEY|RRSIG)[ \t]\d?[\w .\t]{1,100} /,
  ]) + ")",
  "y",
);

const HARMLESS = new RegExp(
  anyOf([
    // Public keys of SSH, certificates and public keys as DER, and a certificate in base64 once more.
    /(?<= )AAAA(?:[BC]3NzaC1|E2VjZHNh|[GI]nNr|[HI]HNz)|MII...CC|MI[IG][\w+/]{2,4}(?:ANB|A0G)|MFkwEw|LS0tLS1CRUdJTiBDRVJU/,
    // Paths with a temporary name in them, and digests as web pages and package managers write them.
    /~?\/(?:tmp|var|run|proc|sys|dev|nix|usr|home|root|opt|srv|mnt|snap|etc)\/|(?<=\/tmp\.)|sha\d{1,3}-|systemd-private-|well-known\/acme-/,
    // LVM's UUIDs; the queue ids of Exim, Postfix and Sendmail; a mail's id; the name of a file.
    /[\w/-]{0,20}\w{6}(?:-\w{4}){5}-\w{6}\b|1\w{5}-\w{6,11}-\w{2,4}\b|\d\w{11,16}: |(?<=<[\w.=+-]{0,60})[\w.=+-]{1,80}@/,
    // "Password:" and "Username:", which Postfix logs in base64; Redis's banner; the newest key exchanges.
    /UGFzc3dvcmQ6|VXNlcm5hbWU6|oO0OoO0O|\w{1,20}MLKEM/,
    /[\w/-]{1,200}\.(?:js|css|map|woff2?|png|jpe?g|svg|webp|tmp)\b/,
  ]),
  "y",
);

/** The words of a URL's path, before the token in it and after. */
const LEADING_WORDS = /^(?:\/?(?:[a-z][a-z_-]{1,30}|v?\d{1,5})(?=\/))+\/(?=.{12})/;
const TRAILING_WORDS = /(?:\/[a-z]{3,30})+\/?$/;
/** The next line of a block of base64, be it only the last few characters. */
const NEXT_LINE = /[ \t]?\r?\n[ \t]{0,40}(?=\S{0,200}(?:=$|[a-z\d][A-Z](?![a-z]{3})))[A-Za-z0-9+/]{1,200}={0,2}$/my;
/** The base64 with which a line ends, looked for from its end. */
const ENDING = /(?<=(?<![\w+/])([A-Za-z0-9+/]{19,200}={0,2})(\r?))/y;
const LINE_END = /\r?\n|$/y;
/** Not a digest, a path or words in camel case. */
const MIXED = /[a-z\d][A-Z](?![a-z]{3})|\+|^(?=.*[A-Z])(?=.*[a-z]).*\d/;

/** Finds them outside the stretches that are `settled`. */
export function findByShape(text: string, settled: Span[], found: Found): void {
  let from = 0;
  for (const [start, end] of [...settled.sort((a, b) => a[0] - b[0]), [text.length, text.length] as Span]) {
    findRandom(text, from, start, found);
    from = Math.max(from, end);
  }
  findMadeUp(text, found);
}

function findRandom(text: string, from: number, to: number, found: Found): void {
  for (let start = from, end, done = from; start <= to - SHORTEST; start = end + 1) {
    // The letter of an escape such as `\n` is no part of what follows it.
    if (text.charCodeAt(start - 1) === 92) start++;
    let capitals = 0;
    for (end = start; end < to; end++) {
      const code = text.charCodeAt(end);
      const kind = code < 128 ? KINDS[code] : OTHER;
      if (kind === OTHER) break;
      if (kind === UPPER) capitals++;
    }
    if (end - start < SHORTEST || capitals < 2 || !isRandom(text, start, end)) continue;
    if (endOf(HARMLESS, text, start) >= 0 || endOf(LABEL, text, start) >= 0) continue;
    for (let padding = 0; padding < 2 && text[end] === "="; padding++) end++;
    const isLast = end - start >= 19 && endOf(LINE_END, text, end) >= 0;
    const column = isLast ? start - text.lastIndexOf("\n", start) : 0;
    if (column) findLinesAbove(text, { at: start - column, column, limit: done }, found);
    if (end - start < 1000 && text[end - 1] !== "=") {
      const token = text.slice(start, end);
      end -= TRAILING_WORDS.exec(token.slice(-64))?.[0].length ?? 0;
      start += LEADING_WORDS.exec(token)?.[0].length ?? 0;
    }
    // A long token that ends its line may have been wrapped.
    for (let width = end - start, next; width >= 16 && text[end - 1] !== "="; width = next - end, end = next) {
      if ((next = endOf(NEXT_LINE, text, end)) < 0) break;
    }
    found(start, end);
    if (end > done) done = column ? findLinesBelow(text, { at: end, column, limit: to }, found) : end;
  }
}

/** Some lines of a key look like words by chance. They are known by a neighbour that does not, in the same column. */
interface Neighbour {
  readonly at: number;
  readonly column: number;
  readonly limit: number;
}

function findLinesAbove(text: string, { at, column, limit }: Neighbour, found: Found): void {
  for (let span; at > limit && (span = blockLineBefore(text, at, column)); at = text.lastIndexOf("\n", span[0])) {
    found(...span);
  }
}

/** Gives the end of the last one. */
function findLinesBelow(text: string, { at, column, limit }: Neighbour, found: Found): number {
  for (let start; (start = text.indexOf("\n", at) + 1);) {
    const end = Math.min(text.indexOf("\n", start) >>> 0, text.length);
    const span = end <= limit && blockLineBefore(text, end, column);
    if (!span) break;
    found(span[0], at = span[1]);
  }
  return at;
}

function blockLineBefore(text: string, lineEnd: number, column: number): Span | undefined {
  const [, base64, carriageReturn] = matchAt(ENDING, text, lineEnd) ?? [];
  if (!base64 || !MIXED.test(base64)) return;
  const end = lineEnd - carriageReturn!.length;
  const start = end - base64.length;
  // A `+` at the start of a line may have been taken for a diff's.
  if (Math.abs(start - text.lastIndexOf("\n", start) - column) > 1) return;
  return endOf(HARMLESS, text, start) < 0 && endOf(LABEL, text, start) < 0 ? [start, end] : undefined;
}

/** Whether some of its parts in a row are random: the others may be a vendor's prefix or a path. */
function isRandom(text: string, start: number, end: number): boolean {
  let [odds, lower, upper, first] = [0, 0, 0, start];
  for (let at = start; at <= end; at++) {
    const code = text.charCodeAt(at);
    const kind = at < end ? KINDS[code] : SIGN;
    if (kind === SIGN) {
      if (odds >= RANDOM && at - first >= SHORTEST && lower >= 2 && upper >= 2) return true;
      if (odds <= 0 || !upper || !lower && at - first > 8) {
        [odds, lower, upper, first] = [0, 0, 0, at + 1];
        continue;
      }
    } else if (kind === LOWER) lower++;
    else if (kind === UPPER) upper++;
    if (at > first) odds += ODDS[text.charCodeAt(at - 1) << 7 | code]!;
  }
  return end - start >= 16 && end - start <= 128 && isBase32(text.slice(start, end));
}

/** As the seeds of one-time passwords and Erlang's cookies are. Words in capitals have mostly usual pairs. */
function isBase32(token: string): boolean {
  if (!/^[A-Z2-7]+$/.test(token) || /^(?:A[GINR][DOP]A|[A-F2-7]+$)/.test(token) || new Set(token).size < 9) {
    return false;
  }
  let unusual = 0;
  for (let at = 1; at < token.length; at++) {
    if (ODDS[token.charCodeAt(at - 1) << 7 | token.charCodeAt(at)]! > 0) unusual++;
  }
  return unusual >= 0.4 * token.length;
}

const MADE_UP = new RegExp(
  anyOf([
    // A word, a number and a sign, in either order. A shell's prompt looks the same, but starts its line.
    /[A-Za-z]{3,30}[._#@-]?\d{1,6}!{1,3}|(?<=[^\n@])[A-Z][A-Za-z]{1,30}[a-z][._-]?\d{1,6}[$#*]|[A-Z][a-z]{3,30}(?:[#@$*]\d|!)\d{1,5}!?/,
    /[A-Z][a-z]{4,30}[._]?(?:19|20)\d\d|[A-Za-z]{5,30}123(?:4|45|456)?/,
    // What the lists of the commonest passwords are made of.
    /[A-Za-z]{0,12}(?:[Ww]elcome|[Ll]etmein|[Qq]wert[yz]|[Mm]onkey|[Dd]ragon|[Cc]hangeme|[Ii]love[a-z]{1,12}|[Ss]unshine)\d{1,6}/,
    /[Pp](?:[@4]ss?w[o0]|assw0)rd[\d!]{0,6}/,
  ]),
  "y",
);
/** Things that are numbered. */
const NUMBERED =
  /^(?:windows|win|office|server|host|node|client|user|order|issue|ticket|build|thread|worker|backup|report|release|version|project|customer|invoice|product|example|ethernet|vlan|python|error|line|port|unicode|copyright|studio)/i;
/** The digits of a word. Starting from them spares a look at all the words that have none. */
const NUMBER = /\d(?<=[A-Za-z]{3}[._#!@$*-]?\d)/g;
const WORD_BEFORE = /(?<=(?:^|[\s"'`=:,;|(%>])([A-Za-z@]{3,32}[._#!@$*-]?))/y;
const ENDS_WORD = /$|[\s"'`,;|)<@\\]|:(?!\d)|\.(?!\w)/y;

function findMadeUp(text: string, found: Found): void {
  for (let at = 0; (at = endOf(NUMBER, text, at)) >= 0;) {
    const before = matchAt(WORD_BEFORE, text, at - 1)?.[1];
    if (!before) continue;
    const start = at - 1 - before.length;
    const end = endOf(MADE_UP, text, start);
    if (end - start >= 8 && endOf(ENDS_WORD, text, end) >= 0 && !NUMBERED.test(before)) found(start, at = end);
  }
}
