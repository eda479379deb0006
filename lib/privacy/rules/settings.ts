import { type Joint, jointAt } from "./joint.ts";
import { type Secrecy, secrecyOf, STEM } from "./names.ts";
import { valueInPhrase } from "./phrase.ts";
import { endsStatement, type Setting, valueOf } from "./setting_value.ts";
import { endOf, type Found } from "../span.ts";
import { isHarmless, isOrdinaryWord, isTestName, looksChosen, looksGenerated, quotedAt } from "./values.ts";

const LONGEST_NAME = 100;
const NAME = new RegExp(`(?:${STEM.source})[\\w.-]*`, "gi");
/** `${NAME:-default}` in sh and `${name:default}` in Spring. */
const DEFAULTED = /^\$\{[\w.]+(?::?[-=]|:(?![?+]))(?=[^{}]+\}$)/;

/** Between the old value and the new in a plan or a report of changes. */
const CHANGED_TO = /" (?:[-=]>|to) (?=")/y;

/** A vague name counts only with a long value. */
const TOO_SHORT = /[\w.-]{0,7}(?:[&;,][A-Za-z_]{2,30}=|="|[\r\n](?![ \t\r\n]))/y;

/** Finds the values of secret-named settings, flags and parameters, whatever the syntax. */
export function findSettings(text: string, found: Found): void {
  const judged = new Map<string, Secrecy>();
  // A harmless value may hold settings of its own. Reading it again is rationed, which keeps the time linear.
  let rereadable = text.length + 65_536;
  let [name, secrecy]: [string, Secrecy] = ["", "no"];
  for (let at = 0; (at = endOf(NAME, text, at)) >= 0;) {
    const end = at;
    const joint = jointAt(text, end);
    if (!joint) continue;
    const start = startOfName(text, end);
    // A log repeats its names, and comparing one is cheaper than hashing it.
    if (name.length !== end - start || !text.startsWith(name, start)) {
      const known = judged.get(name = text.slice(start, end));
      secrecy = known ?? secrecyOf(name);
      if (!known) judged.set(name, secrecy);
    }
    if (
      secrecy === "no" || secrecy === "maybe" && endOf(TOO_SHORT, text, joint.end) >= 0 ||
      isMention(text, start, name, joint)
    ) continue;

    const setting: Setting = { text, name, start, end, joint, secrecy, read: end };
    const span = joint.kind === "space" ? valueInPhrase(setting) : valueOf(setting);
    if (span && span[1] > span[0]) {
      let [from, to] = span;
      const lead = text[from] === "$" && DEFAULTED.exec(text.slice(from, to));
      if (lead) [from, to] = [from + lead[0].length, to - 1];
      const value = text.slice(from, to);
      if (isSecret(value, setting.secrecy) || isWordForKey(setting, value, to)) {
        found(from, at = to);
        setting.read -= to - end;
        const changed = text[to] === '"' && quotedAt(text, endOf(CHANGED_TO, text, to));
        if (changed && isSecret(text.slice(...changed), setting.secrecy)) found(changed[0], at = changed[1]);
      }
    }
    if ((rereadable -= setting.read - end) < 0) {
      at = Math.max(at, setting.read);
      rereadable = 0;
    }
  }
}

/** Whether the name stands there as something other than a setting's. */
function isMention(text: string, start: number, name: string, { kind, end }: Joint): boolean {
  const before = text[start - 1];
  // A file's name, as in `/etc/passwd: …`, or a closing tag; but npm writes `//registry/:_password=…`.
  if (before === "/") {
    return kind === "colon" ? text[start - 2] !== "/" : kind !== "equals" && !text.startsWith("password ", end);
  }
  if (before === "$" && (kind === "space" || name === "PWD")) return true;
  if (before === "{") return text[start - 2] === "$";
  if (before === " " && /^key$/i.test(name) && /public $/i.test(text.slice(Math.max(0, start - 7), start))) return true;
  if (name === "PASS" && kind !== "equals" && isTestName(text.slice(end, end + 200))) return true;
  // The working directory, in the environment and in sudo's log.
  if (kind === "equals") return text[end] === "/" && (name === "PWD" || name === "OLDPWD");
  // PAM's `pam_unix(passwd:chauthtok)`, and a list of ciphers.
  return kind === "colon" && (before === "(" && name === "passwd" || name.endsWith("PSK") && text[end - 1] === ":");
}

/** Routers and Wi-Fi call their password `key`. In YAML and in logs, that is the name of an entry. */
function isWordForKey({ text, name, start, joint }: Setting, value: string, end: number): boolean {
  if (value.length < 8 || !/(?:^|\.)key$/.test(name) || !/^[a-z]{8,40}$/.test(value) || isOrdinaryWord(value)) {
    return false;
  }
  const isQuoted = `"'`.includes(text[end] ?? " ");
  const isAssigned = joint.kind === "equals" && (isQuoted || text[joint.end - 1] === " ") && text[start - 1] !== "(";
  return (isAssigned || joint.kind === "space") &&
    (endsStatement(text, end + +isQuoted) || text.startsWith(" address ", end));
}

function isSecret(value: string, secrecy: Secrecy): boolean {
  return (secrecy === "sure" || (secrecy === "likely" && looksChosen(value)) || looksGenerated(value)) &&
    !isHarmless(value);
}

function startOfName(text: string, end: number): number {
  let start = end;
  while (start > 0 && end - start < LONGEST_NAME && isNamePart(text.charCodeAt(start - 1))) start--;
  // The `n` of an escaped line break.
  return text[start - 1] === "\\" && text[start] === "n" ? start + 1 : start;
}

function isNamePart(code: number): boolean {
  return (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || (code >= 48 && code <= 57) ||
    code === 95 || code === 45 || code === 46;
}
