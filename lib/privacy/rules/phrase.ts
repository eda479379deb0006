// A name that only white space joins to what follows: a directive, a flag, a router's command, or just a sentence.
import { endOf, type Span } from "../span.ts";
import { endsStatement, lengthOfValue, type Setting, startsLine, wholeString } from "./setting_value.ts";
import { isAddress, isHarmless, isOrdinaryWord, isProgram, looksMadeUp, quotedAt } from "./values.ts";

/** Words that say in what form the value is, as in `password 0 X` and `rootpw --plaintext X`. */
const QUALIFIERS =
  /(?:(?:\d|level \d\d?|(?:--)?(?:plain|clear|ascii|cipher)(?:-?text)?|(?:--is|un|en)(?:en)?crypted|simple|text|string|hex|md5|sha\d{0,3}|ENC|local|remote|read|write|password)[ \t]{1,8}){1,3}(?=[^\s#])/y;
/** As in "the password was changed to X". */
const VERBS = /(?:(?:for \S{1,60}|is|was|set|changed|reset|to|now):? ){1,4}/y;
/** As in "session opened for": by far the commonest thing after a vague name. */
const PROSE = new RegExp(`(?!${QUALIFIERS.source})[a-z]{1,40} (?!address )\\w`, "y");
const WORD = /\S*/y;
const GAP = /[ \t]{1,80}(?=[^\s#;-])/y;
/** A comment or a sentence may have these, but no name like `auth_pass`. */
const PLAIN_NAME =
  /^(?:pass(?:word|wd|phrase|code)?s?|secrets?|pwd?|psk|keys?|tokens?|community|[a-z]{0,9}(?:word|wort))\.?$/i;
/** These name a server in nginx, a command, and a file in OpenVPN. */
const OTHER_DIRECTIVE = /^(?:(?:proxy|fastcgi|uwsgi|scgi|grpc|memcached)_pass|sshpass|auth-user-pass)$/;
/** `passwd`, `htpasswd` and their like, before a flag. */
const COMMAND = /^[a-z]{0,4}passwd$/;
const SECOND_WORD = /(?<=^[ \t]{0,40}(?:[\w-]{1,40} ){0,2})/my;
const GOES_ON = /\\?["'](?: [a-z]|:)/y;
/** What makes a line a comment or a sentence. */
const SENTENCE =
  /^\s*(?:[#;*]|\/\/)|: |\b(?:the|an?|is|are|of|for|your?|this|not|no|and|or|in|to|new|bad|wrong|invalid|enter)\b/i;

/** Where the value is. The setting's secrecy is changed to what the surroundings make of it. */
export function valueInPhrase(setting: Setting): Span | undefined {
  const { text, name, start, end, joint } = setting;
  const isFlag = name[0] === "-";
  if (text[joint.end] === "-" && COMMAND.test(name)) return;
  if (setting.secrecy === "maybe" && name !== "community" && endOf(PROSE, text, joint.end) > 0) return;
  const isPlain = PLAIN_NAME.test(name);
  // That is a command too.
  if (name === "passwd") setting.secrecy = "maybe";
  else if (!isPlain && OTHER_DIRECTIVE.test(name)) return;
  else if (name === "community" && text.slice(Math.max(0, start - 20), start).includes("snmp")) {
    setting.secrecy = "sure";
  }
  // A column's or a field's type.
  if (!isFlag && "sSV".includes(text[joint.end] ?? " ") && isProgram(text.slice(joint.end, joint.end + 20))) return;

  const qualified = isFlag ? -1 : endOf(QUALIFIERS, text, joint.end);
  const told = isPlain && setting.secrecy === "sure" ? endOf(VERBS, text, joint.end) : -1;
  const at = Math.max(joint.end, qualified, told);
  if (told > 0) setting.secrecy = "maybe";
  else if (qualified > 0 && setting.secrecy === "maybe") setting.secrecy = "likely";

  const quoted = quotedAt(text, at);
  if (quoted) {
    const isMentioned = `"'`.includes(text[end]!) ||
      name === "secret" && (endOf(GOES_ON, text, quoted[1]) > 0 || isInSentence(setting));
    if (isMentioned) setting.secrecy = "maybe";
    return wholeString(setting, quoted);
  }
  const word = text.slice(at, setting.read = endOf(WORD, text, at));
  if (isFlag) return word[0] === "-" ? undefined : [at, at + lengthOfValue(word)];

  const isLast = endsStatement(text, setting.read) || name === "key" && text.startsWith(" address ", setting.read);
  if ((isLast || name.endsWith("community")) && startsLine(setting) && !(isPlain && isInSentence(setting))) {
    return [at, at + word.replace(/;$/, "").length];
  }
  const isVague = setting.secrecy === "maybe" && told < 0;
  if (word.length < 4 || isVague && isPlain && !isLast && !mayFollowInSentence(name, word)) return;
  if (isPlain && isOrdinaryWord(word) || word[0] === "-" || /=[^=]/.test(word.slice(0, 80))) return;
  const value: Span = [at, at + lengthOfValue(word)];
  // In the middle of a line, a word that merely ends like a name may be anything, a password too.
  const isSpecific = !isPlain && (/[_-]|^(?:require|master|root|bind)/.test(name) || startsLine(setting));
  if (setting.secrecy === "sure" && isSpecific && qualified < 0 && !looksMadeUp(word)) {
    const owned = afterOwner(setting);
    if (owned) return owned;
  }
  // After most words, `secret` goes before the name of one.
  const isDirective = name !== "secret" || text.endsWith("enable ", start);
  const isCommand = word.length >= 6 && (isSpecific || name === "community" || isPlain && isLast && isDirective) ||
    qualified > 0;
  if (isCommand && (!isOrdinaryWord(word) || isSpecific && qualified > 0) && !isInSentence(setting)) return value;
  if (isVague && !mayFollowInSentence(name, word)) return;
  if (setting.secrecy !== "sure" || !/[a-z]\d+[a-z]/i.test(word.slice(0, 80))) setting.secrecy = "maybe";
  return word.length < 8 ? undefined : value;
}

/** What follows `session`, `auth` or `key` in a sentence is far more often an id than a secret. */
function mayFollowInSentence(name: string, word: string): boolean {
  return /key$/i.test(name) ? looksMadeUp(word) : /community$/i.test(name) || word.length >= 20 && /token$/i.test(name);
}

/** In `sentinel auth-pass main X`, the first word says whose the secret is. */
function afterOwner(setting: Setting): Span | undefined {
  const { text, start, read } = setting;
  const at = endOf(GAP, text, read);
  if (at < 0 || endOf(SECOND_WORD, text, start) < 0) return;
  const word = text.slice(at, endOf(WORD, text, at));
  if (!endsStatement(text, at + word.length) || isHarmless(word) || isAddress(word) || isOrdinaryWord(word)) return;
  return quotedAt(text, at) ?? [at, setting.read = at + lengthOfValue(word)];
}

function isInSentence({ text, start }: Setting): boolean {
  const before = text.slice(Math.max(0, start - 60), start);
  return SENTENCE.test(before.slice(before.lastIndexOf("\n") + 1));
}
