// Dropbear takes no command over 9,000 bytes, and the smallest servers have no gzip. They do have sed, so the commonest
// idioms of our scripts travel as abbreviations, which takes a third off.
import { escape } from "../base/sh.ts";

/** Characters that our scripts seldom hold. They stand for the first phrases. */
const LETTERS = "JQYKXZFGV@jq";
/**
 * After a backtick, these stand for the letters themselves, and for the other phrases. No phrase of a letter may start with
 * one of the first thirteen, so that no backtick stands before a letter when that is restored.
 */
const CODES = '0123456789ABCDEHILMNOPRSTUabcdefghi%klmnopWrstuvwxyz#+=:~<>_-/?()|{}]"; &';

/** Each is looked for in what the earlier ones have left, so a phrase comes after those that it holds. */
// deno-fmt-ignore
const PHRASES = [
  "_P", ' "', "\n", "$_P", ' "$_P', "&&", "\\", " _P", "in", "'", " ]&&", " -",
  "profile", "\ndone", "PATH", " 1<>life", "eval", "export", "or a forwarded socket", ' "$@"', ";;*)", "S_CALL",
  "command", "start", "S_BIN", "() {\n", "\nfor _P", " in ", ">/dev/null", "/bin/sh", "bash", '="this server allows n',
  "S_START", ";;esac", "unset", "read -r _P", "PATH=$PATH:/usr/bin:/bin", "requests", "!", ";do ", "\n}\n_P", "return",
  "set +Ceuf;unset -f cat cd grep ls mkdir mv rm", "'\\''", "S_DIR", "LC_ALL", "exit", "S_LOCALE", "/proc/$PPID/",
  "${_P", " ]||", " session", "${PWD##*/}", "S_NAMES", "/motd.d", "S_OLD", "promptssh", "SSH_ORIGINAL_COMMAND",
  "set --", "echo", "case $_P", " /etc/profile", "ENV", "exec ", " 2>/dev/null", "script", "printf", "screen",
  '" ]&&{ export LC_ALL="$_PS_LOCALE";} 2>/dev/null', 'export _PS_OLD="$', " ];then", "environ",
];

/** A filter that restores what `printf %b` makes of abbreviated text. Its $1 is `rules`, as a marked word. */
export const EXPANDER = 'LC_ALL=C sed "$(IFS=^;set -f;printf "s,\\`%b,g;" ${1#*:})"';

/** Abbreviates and escapes texts that hold no NUL. The results can be put together in any order. */
export function abbreviate(texts: readonly string[]): { texts: string[]; rules: string } {
  const literals = ["`", ...LETTERS];
  const rules: string[] = [];
  // The phrases that are still to come stand before the texts, and are abbreviated with them.
  let all = [...PHRASES, ...texts].join("\0");
  let codes = 0;
  function replace(phrase: string, code: string): void {
    if (!all.includes(phrase)) return;
    all = all.replaceAll(phrase, code);
    // Every pattern starts with a backtick, which a star makes optional.
    rules.unshift(`${code[1] ?? `*${code}`},${phrase.replaceAll(/[\\&,\n]/g, "\\$&")}`);
  }
  for (const literal of literals) replace(literal, `\`${CODES[codes++]}`);
  for (let index = 0; index < PHRASES.length; index++) {
    const phrase = all.slice(0, all.indexOf("\0"));
    all = all.slice(phrase.length + 1);
    replace(phrase, LETTERS[index] ?? `\`${CODES[codes++]}`);
  }
  return { texts: all.split("\0").map(escape), rules: escape(rules.join("^")) };
}
