import { decode, INTACT_BYTES, type LogEntry } from "../entry.ts";
import {
  CRITICAL,
  ERROR,
  isHttpStatus,
  LEVEL,
  mayMatter,
  MEASURE,
  METHOD,
  OPENS_PHRASE,
  PLAIN,
  PRIORITY,
  roleOfWord,
  ROUTINE,
  severityOfNumber,
  severityOfPhrase,
  severityOfWord,
  STATUS,
  WARNING,
} from "./severity.ts";

/** The token of a timestamp, a path, a word that holds a digit, and the name of a month or a day. */
export const VARIABLE = 1;
const MOST_TOKENS = 256;
const LONGEST_WORD = 120;

const SEPARATOR = 0, DIGIT = 1, DOT = 2, SIGN = 4, HEX = 8, LETTER = 16, WIDE = 32, COLON = 64, SLASH = 128;
/** Characters that end a word or not, depending on what it holds so far. */
const UNDECIDED = -1;
const KINDS = Int16Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (byte <= 32 || '",;=[](){}<>|\\'.includes(character)) return SEPARATOR;
  if (":/?#".includes(character) || byte >= 0xe0) return UNDECIDED;
  if (character === ".") return DOT;
  return /\d/.test(character) ? DIGIT : /[+-]/.test(character) ? SIGN : /[a-f]/i.test(character) ? HEX : LETTER;
});
const PRIME = 0x01000193;
const HTTP = hashOf(new TextEncoder().encode("HTTP"), 0, 4);

const CALENDAR = /^(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun)$/;
/** A field that reports no error, a count of none, and an option such as the kernel's `panic=1`. */
const NOTHING =
  /(?:":|=|: ) ?(?:null|false|""|<?nil|0(?![\w.:])|\[\])|=(?:\s|$|remount)|(?<=panic|oops)=|(?<=\b(?:0|[Nn]o|without) \w+)/y;
const UNIT = / ?(?:m?s|[kKM]i?B|bytes?|rows?)\b/y;
const IPV6 = /[\da-f]{1,4}(?:(?::[\da-f]{1,4}){7}|[\da-f:]*::)/y;
const USER_AGENT = /Mozilla\/[^"\n]*(?=")/y;
const THOUSANDS = /(?<=[ (])\d+(?:,\d{3})+(?=[ )]|$)/y;
const QUERY = /[^\s"]*/y;

const CACHE_SIZE = 1 << 12;
const IS_CALENDAR = 32;
/** What is known of recent words, by their hash: severity, role and `IS_CALENDAR`. */
const knownHashes = new Int32Array(CACHE_SIZE);
const knownFacts = new Uint8Array(CACHE_SIZE);

// All shapes share these, since V8 is much quicker with arrays that are constants. A shape is used up before the next.
const tokens = new Int32Array(MOST_TOKENS);
const hashes = new Int32Array(MOST_TOKENS);
const starts = new Uint16Array(MOST_TOKENS);
const ends = new Uint16Array(MOST_TOKENS);
const integers = new Int32Array(MOST_TOKENS);

/** One entry of a log as numbers. It is reused for every entry, and works on bytes, since strings would take most of the time. */
export class Shape {
  /** For each word: what patterns are compared by, a hash of its text, and where it is. */
  readonly tokens = tokens;
  readonly hashes = hashes;
  readonly starts = starts;
  readonly ends = ends;
  /** Its value if it is a few digits and nothing else, or -1. */
  readonly integers = integers;
  length = 0;
  /** Whether there are words past the last token. */
  isPartial = false;
  /** The places of the tokens that are IP addresses. */
  readonly addresses = new Uint8Array(MOST_TOKENS);
  addressCount = 0;
  /** A hash of what entries must share to be of one pattern: alarming words and statuses. */
  anchors = 0;
  severity: number = ROUTINE;

  /** `bytes` has the entry's text at `base`, and a line's end after it. */
  read({ text, stampStart, stampEnd }: LogEntry, bytes: Uint8Array, base: number): void {
    this.length = this.anchors = this.addressCount = 0;
    this.severity = ROUTINE;
    this.isPartial = false;
    const limit = base + text.length;
    let role: number = PLAIN, previousStart = 0, previousEnd = 0;
    let isRequest = false, isWarning = false, status = 0, likelyStatus = 0;
    for (let at = base, stop = stampStart < 0 ? limit : base + stampStart;;) {
      if (at >= stop) {
        if (stop === limit) break;
        if (at === stop) this.#addTimestamp(text, stampStart, stampEnd);
        at = Math.max(at, base + stampEnd);
        stop = limit;
        continue;
      }
      let byte = bytes[at]!;
      let kind = KINDS[byte]!;
      if (kind === SEPARATOR || byte === 58) {
        at++;
        continue;
      }

      const start = at - base;
      let hash = 0, kinds = 0;
      while (true) {
        while (kind > 0) {
          hash = Math.imul(hash ^ byte, PRIME);
          kinds |= kind;
          kind = KINDS[byte = bytes[++at]!]!;
        }
        if (kind === SEPARATOR || (kind = decide(bytes, at, kinds, hash)) === SEPARATOR) break;
        if (kind !== WIDE) continue;
        // A run of Chinese or Japanese is a word, whatever follows it.
        do hash = Math.imul(hash ^ byte, PRIME); while ((byte = bytes[++at]!) >= 128 && !isWidePunctuation(bytes, at));
        kinds |= WIDE;
        if (!(kinds & SLASH)) break;
        kind = KINDS[byte]!;
      }
      let end = at - base;
      if (kind === SEPARATOR && KINDS[byte] === UNDECIDED && (byte < 128 || end === start)) {
        at = byte === 63 && matchesAt(QUERY, text, end) ? base + QUERY.lastIndex : at + (byte < 128 ? 1 : 3);
        if (end === start) continue;
      }

      const initial = bytes[base + start]!;
      let token = VARIABLE, facts = 0, integer = -1;
      if (kinds === DIGIT) {
        if (byte === 44 && end - start <= 3 && matchesAt(THOUSANDS, text, start)) {
          at = base + (end = THOUSANDS.lastIndex);
          hash = hashOf(bytes, base + start, at);
        } else if (end - start <= 9) integer = integerAt(bytes, base + start, base + end);
        if (role >= STATUS && role <= PRIORITY && end - start <= 3) {
          this.#anchor(hash, severityOfNumber(role, integer));
          if (role !== LEVEL) status = integer;
        } else if (!likelyStatus && role !== MEASURE && isHttpStatus(integer) && standsAlone(text, start, end)) {
          likelyStatus = integer;
        }
      } else if (kinds & SLASH) {
        if (initial === 72 && text.startsWith("HTTP/", start)) facts = STATUS << 2;
        else if (initial === 77 && matchesAt(USER_AGENT, text, start)) {
          at = base + (end = USER_AGENT.lastIndex);
          hash = hashOf(bytes, base + start, at);
          byte = 0;
        } else if (!(kinds & (DIGIT | COLON)) && initial !== 47) token = hash | 2;
      } else if (!(kinds & DIGIT) || kinds & LETTER && endsLikeException(bytes, base + end)) {
        const slot = Math.imul(hash, 0x9e3779b1) >>> 20;
        facts = knownHashes[slot] === hash ? knownFacts[slot]! : learnWord(slot, hash, text, start, end, bytes, base);
        if (!(kinds & DIGIT) && facts < IS_CALENDAR) token = hash | 2;
        if (facts & 3 && !matchesAt(NOTHING, text, end)) {
          isWarning ||= this.severity === ROUTINE && (initial | 32) === 119;
          this.#anchor(hash, facts & 3);
        }
        const phrase = role === OPENS_PHRASE &&
          severityOfPhrase(text.slice(previousStart, previousEnd), text.slice(start, end));
        if (phrase) this.#anchor(hash, phrase);
      } else if (
        (kinds === (DIGIT | DOT)
          ? isIpv4(bytes, base + start, base + end)
          : kinds & COLON && matchesAt(IPV6, text, start)) &&
        this.length < MOST_TOKENS && end <= INTACT_BYTES
      ) this.addresses[this.addressCount++] = this.length;
      role = facts >> 2 & 7;
      if (role === METHOD) isRequest = true;
      previousStart = start;
      previousEnd = end;
      // As `#addToken`, which V8 does not inline into a function as long as this one.
      const place = this.length;
      if (place === MOST_TOKENS || end > INTACT_BYTES) this.isPartial = true;
      else {
        tokens[place] = token;
        hashes[place] = hash >> 1;
        starts[place] = start;
        ends[place] = end;
        integers[place] = integer;
        this.length = place + 1;
      }
      // Every path has a place for its query, which would otherwise make each one unique or each line another length.
      if (kinds & SLASH && (initial === 47 || kinds & COLON || byte === 63)) {
        const queryEnd = byte === 63 ? at - base : end;
        this.#addToken(VARIABLE, hashOf(bytes, base + end, base + queryEnd), end, queryEnd, -1);
      }
    }
    // A line that calls itself a warning is one, though it says that something failed.
    if (isWarning && this.severity === ERROR && !status) this.severity = WARNING;
    if (isRequest && !status && likelyStatus) this.#anchor(likelyStatus, severityOfNumber(STATUS, likelyStatus));
  }

  #addToken(token: number, hash: number, start: number, end: number, integer: number): void {
    const place = this.length;
    if (place === MOST_TOKENS || end > INTACT_BYTES) return void (this.isPartial = true);
    tokens[place] = token;
    // V8 has a quicker way with keys of 31 bits.
    hashes[place] = hash >> 1;
    starts[place] = start;
    ends[place] = end;
    integers[place] = integer;
    this.length++;
  }

  /** Every timestamp has one hash, so its place never counts as varying. glog's starts with the level. */
  #addTimestamp(text: string, start: number, end: number): void {
    this.#addToken(VARIABLE, 0, start, end, -1);
    if (text.charCodeAt(start + 1) > 57 || text.charCodeAt(start) <= 57) return;
    const severity = { W: WARNING, E: ERROR, F: CRITICAL }[text[start]!];
    if (severity) this.#anchor(severity, severity);
  }

  #anchor(hash: number, severity: number): void {
    this.anchors = (Math.imul(this.anchors, PRIME) + hash) | 0;
    if (severity > this.severity) this.severity = severity;
  }
}

function learnWord(
  slot: number,
  hash: number,
  text: string,
  start: number,
  end: number,
  bytes: Uint8Array,
  base: number,
): number {
  let facts = 0;
  if (end - start <= LONGEST_WORD && mayMatter(bytes, base + start, base + end)) {
    const word = decode(text.slice(start, end));
    facts = severityOfWord(word) | roleOfWord(word) << 2 | (CALENDAR.test(word) ? IS_CALENDAR : 0);
  } // A stream of names must not push out the words that take long to learn.
  else if (knownFacts[slot]) return 0;
  knownHashes[slot] = hash;
  return knownFacts[slot] = facts;
}

/** The kind of the undecided character at `at`, in a word that has had `kinds` and `hash`. */
function decide(bytes: Uint8Array, at: number, kinds: number, hash: number): number {
  const byte = bytes[at]!;
  // A colon stays in a time, a MAC or IPv6 address and a URL, but parts an address from its port and a name from its value.
  if (byte === 58) {
    const next = bytes[at + 1]!;
    const isUrl = next === 47 && kinds & LETTER || kinds & COLON && kinds & SLASH && KINDS[next] !== SEPARATOR;
    const isIsoTime = bytes[at - 3] === 84 && bytes[at + 3] === 58 || bytes[at - 6] === 84 && bytes[at - 3] === 58;
    if (isUrl || isIsoTime) return COLON;
    return kinds & (LETTER | DOT | WIDE) || KINDS[next] === SEPARATOR ? SEPARATOR : COLON;
  }
  // A slash parts HAProxy's timers, and Squid's result from its status.
  if (byte === 47) {
    const isResult = bytes[at - 1]! <= 90 && !(kinds & ~(LETTER | HEX)) && kinds && hash !== HTTP &&
      KINDS[bytes[at + 1]!] === DIGIT && bytes[at + 4] === 32;
    return isResult || kinds && !(kinds & ~(DIGIT | SIGN)) ? SEPARATOR : SLASH;
  }
  // BIND and dnsmasq put it between an address and its port.
  if (byte === 35) return kinds === (DIGIT | DOT) ? SEPARATOR : LETTER;
  if (byte === 63) return kinds & SLASH ? SEPARATOR : LETTER;
  return isWidePunctuation(bytes, at) || kinds && !(kinds & SLASH) ? SEPARATOR : WIDE;
}

/** The commas, stops and brackets of Chinese and Japanese, in UTF-8. */
function isWidePunctuation(bytes: Uint8Array, at: number): boolean {
  const pair = bytes[at]! << 8 | bytes[at + 1]!;
  return pair === 0xe380 || pair === 0xefbc && (bytes[at + 2]! & 0xf0) <= 0x90;
}

/** `S3Exception` and `Http2Error`, told by their last letters. */
function endsLikeException(bytes: Uint8Array, end: number): boolean {
  return bytes[end - 2] === 111 && (bytes[end - 1] === 110 || bytes[end - 1] === 114);
}

/** For a word of digits and dots. */
function isIpv4(bytes: Uint8Array, start: number, end: number): boolean {
  if (end - start < 7 || end - start > 15 || bytes[end - 1] === 46) return false;
  let dots = 0;
  while (start < end) if (bytes[start++] === 46) dots++;
  return dots === 3;
}

/** Not a field's value, a process id, a port, one of several timers or an amount. */
function standsAlone(text: string, start: number, end: number): boolean {
  return !"=:/[".includes(text[start - 1] ?? " ") && text[start - 2] !== ":" && text[end] !== "/" &&
    !matchesAt(UNIT, text, end);
}

function hashOf(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0;
  while (start < end) hash = Math.imul(hash ^ bytes[start++]!, PRIME);
  return hash;
}

function integerAt(bytes: Uint8Array, start: number, end: number): number {
  let value = 0;
  while (start < end) value = value * 10 + bytes[start++]! - 48 | 0;
  return value;
}

function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}
