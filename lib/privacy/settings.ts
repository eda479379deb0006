import { jointAt } from "./joint.ts";
import { type Secrecy, secrecyOf, STEM } from "./names.ts";
import { type Setting, valueOf } from "./setting_value.ts";
import { endOf, type Found } from "./span.ts";
import { isHarmless, looksChosen, looksGenerated } from "./values.ts";

const LONGEST_NAME = 100;
const NAME = new RegExp(`(?:${STEM.source})[\\w.-]*`, "gi");
/** `${NAME:-default}` in sh and `${name:default}` in Spring. */
const DEFAULTED = /^\$\{[\w.]+(?::?[-=]|:(?![?+]))(?=[^{}]+\}$)/;

/** Finds the values of secret-named settings, flags and parameters, whatever the syntax. */
export function findSettings(text: string, found: Found): void {
  const judged = new Map<string, Secrecy>();
  // A harmless value may hold settings of its own. Reading it again is rationed, which keeps the time linear.
  let rereadable = text.length + 65_536;
  for (let at = 0; (at = endOf(NAME, text, at)) >= 0;) {
    const end = at;
    const joint = jointAt(text, end);
    if (!joint) continue;
    const start = startOfName(text, end);
    const name = text.slice(start, end);
    let secrecy = judged.get(name);
    if (secrecy === undefined) judged.set(name, secrecy = secrecyOf(name));
    if (secrecy === "no") continue;

    const setting: Setting = { text, name, start, end, joint, secrecy, read: end };
    const span = valueOf(setting);
    if (span && span[1] > span[0]) {
      let [from, to] = span;
      const lead = text[from] === "$" && DEFAULTED.exec(text.slice(from, to));
      if (lead) [from, to] = [from + lead[0].length, to - 1];
      const value = text.slice(from, to);
      if (isSecret(value, setting.secrecy)) {
        found(from, at = to);
        setting.read -= to - end;
      }
    }
    if ((rereadable -= setting.read - end) < 0) {
      at = Math.max(at, setting.read);
      rereadable = 0;
    }
  }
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
