// Programs whose arguments are a language: the part of each that can only look.
import { literal, type ShellWord, unknown } from "./arguments.ts";

/** Versions of sed disagree on whether a delimiter ends the pattern inside brackets, so none may stand there. */
function sedPattern(delimiter: string): string {
  return String
    .raw`(?:\\[^\n]|\[\^?(?:\[:\w+:\]|[^\][\\\n${delimiter}^])(?:\[:\w+:\]|[^\][\\\n${delimiter}])*\]|[^[\\\n${delimiter}])*`;
}

const SED_ADDRESS = String.raw`(?:[+~]?\d+(?:~\d+)?|\$|/${sedPattern("/")}/I?)`;
const SED_SUBSTITUTIONS = [..."/|#,@"].map((mark) =>
  String.raw`s[${mark}]${sedPattern(mark)}[${mark}](?:\\[^\n]|[^\\\n${mark}])*[${mark}][gpIi\d]*`
);
const SED_COMMAND = new RegExp(
  ` *(?:${SED_ADDRESS}(?:,${SED_ADDRESS})? *(?:! *)?)?(?:\\{|(?:(?:[pdq=]|${
    SED_SUBSTITUTIONS.join("|")
  }) *)?(?:[;}]|$))`,
  "y",
);

/** Printing, deleting and substituting. Not `w`, `r` or `e`, as commands or as flags. */
export function isLookingSed(script: string): boolean {
  for (SED_COMMAND.lastIndex = 0; SED_COMMAND.lastIndex < script.length;) if (!SED_COMMAND.test(script)) return false;
  return true;
}

/** Judged by its text, strings included, since awks disagree on where a regular expression ends. */
export function isLookingAwk(program: string): boolean {
  if (/system|getline|extension|ARG[CV]|ENVIRON|SYMTAB|PROCINFO|@|\\\r?\n/.test(program)) return false;
  return !/print[^]*[>|]/.test(program);
}

export function isLookingJq(filter: string): boolean {
  return !/\b(import|include|modulemeta|env|ENV)\b/.test(filter);
}

const FIND_TESTS =
  /^(-(print0?|ls|prune|quit|empty|depth|xdev|mount|daystart|(read|writ|execut)able|no(user|group)|not|a|o|and|or|true|false)|[!()])$/;
const FIND_TESTS_WITH_VALUE =
  /^-(i?(name|path|wholename|regex|lname)|x?type|size|[acm](time|min)|(max|min)depth|user|group|[ug]id|perm|links|inum|newer|newer[acm]t|samefile|fstype|printf)$/;

/** The programs that find may start. They only list or measure what it has found. */
const FIND_LISTING = /^-exec\0(ls(\0-[adhilnrsSt]+)*|du(\0-[chkmsx]+)*)\0\{\}\0[;+](?=\0|$)/;

export function findArguments(words: readonly ShellWord[]): readonly ShellWord[] {
  let at = /^-[HLP]$/.test(words[0]?.value ?? "") ? 1 : 0;
  while (at < words.length && !/^[-!(),]/.test(words[at]!.value)) at++;
  for (; at < words.length; at++) {
    const test = literal(words[at]!);
    if (FIND_TESTS_WITH_VALUE.test(test) && at + 1 < words.length) literal(words[++at]!);
    else if (test === "-exec") {
      const [action = ""] = words.slice(at).map(literal).join("\0").match(FIND_LISTING) ?? [];
      if (!action) throw unknown("find -exec");
      at += action.split("\0").length - 1;
    } else if (!FIND_TESTS.test(test)) throw unknown(`find ${test}`);
  }
  return words;
}

/**
 * Keeps ps from printing environments. `e` asks for them in the BSD syntax, which procps falls back to for the whole
 * line when anything in it is wrong. So `-e` becomes `-A`, and a name that could be read as flags follows `-U`, not `-u`.
 */
export function psArguments(words: readonly ShellWord[]): readonly ShellWord[] {
  const rest = words.map(literal);
  const kept: string[] = [];
  for (let word; (word = rest.shift()) !== undefined;) {
    const [, flags, option, joined] = word.match(/^(-[AaefFHLlMTwxcjZ]*)([opuUC]?)(.*)$/) ??
      word.match(/^([auxwfhlcjr]*)([opUk]?)()$/) ?? [];
    const long = word.match(/^(--(?:sort|pid|ppid|user|format))(?:=(.+))?$/);
    if (/^(-aux[wf]*|--forest|--no-headers?|\d+)$/.test(word)) kept.push(word.replace(/^-(?=a)/, ""));
    else if (long) kept.push(`${long[1]}=${psValue(long[2] ?? rest.shift())}`);
    else if (flags === undefined || !/\w/.test(word) || (joined && !option)) throw unknown(`ps ${word}`);
    else if (!option) kept.push(flags.replaceAll("e", "A"));
    else {
      const value = psValue(joined || rest.shift());
      const letter = option === "u" && /^[a-z]*e[a-z]*$/i.test(value) ? "U" : option;
      if (value.startsWith("-") && letter !== "k") throw unknown(`ps ${value}`);
      kept.push(flags.replaceAll("e", "A") + letter, value);
    }
  }
  return kept.map((value) => ({ value }));
}

function psValue(value = ""): string {
  if (!/^[\w%,:=.+-]+$/.test(value) || /env/i.test(value)) throw unknown(`ps ${value}`);
  return value;
}

/** Only a question about a file. bash's `-v` evaluates its operand. */
export function testArguments(words: readonly ShellWord[]): readonly ShellWord[] {
  const texts = words.map(literal);
  if (!/^(!\0)?-[edfrswxLS]\0[^\0]*(\0\])?$/.test(texts.join("\0"))) throw unknown(`test ${texts.join(" ")}`);
  return words;
}
