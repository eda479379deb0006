// Dropbear takes no command over 9,000 bytes, and the smallest servers have no gzip. They do have sed, so the commonest
// idioms of our scripts travel as abbreviations, which takes a quarter off.
import { escape, quote } from "../base/sh.ts";

/** Letters that our scripts seldom hold, and what each stands for. */
const LETTERS: Readonly<Record<string, string>> = {
  J: "\n",
  Q: '"$_P',
  G: "_P1",
  F: "$_P",
  Y: "_P",
  Z: "&&",
  K: "||",
  X: "\\",
  W: "exec ",
  V: "'",
};

/** Each becomes a backtick and a letter or digit, if that pays. A phrase may hold earlier ones. */
// deno-fmt-ignore
const PHRASES = [
  "/motd.d", "${PWD##*/}", ";;esac", "exit", ">/dev/null", "SSH_ORIGINAL_COMMAND", "() {\n", "read -r ", "!",
  "\ndone", "[ -", "start", " requests ", " in ", "PATH", "profile", "name", "PATH=$PATH:/usr/bin:/bin", "_PS_",
  ";do ", " session", "promptssh", "case ", " 1<>life", "_PS_OLD", "LC_ALL", "ZDOTDIR", "bash", "printf ", "eval ",
  " /etc/profile", "||return\n", "unset ", " ]&&", "echo ", "for ", "'\\''", "export ", " 2>/dev/null", "\" ]&&",
  "command", "/bin/sh ", " \"$", "_PS_LOCALE", " \"$@\"", "set -", "rm -rf \"$", " second session", "trap ",
];
const CODES = "abcdefghijklmnopqrstuvwxyzABCDEHILMNOPRSTU0123456789@#%+=:~<>";

/** sh that prints `script`, once `text` has been through `printf %b` into its stdin. */
export function abbreviate(script: string): { text: string; expander: string } {
  const rules: [code: string, phrase: string][] = [];
  const shorten = (text: string) => rules.reduce((short, [code, phrase]) => short.replaceAll(phrase, code), text);
  // What stands for something else first gets a code of its own.
  for (const character of ["`", ...Object.keys(LETTERS)]) {
    if (script.includes(character)) rules.push([`\`${CODES[rules.length]}`, character]);
  }
  rules.push(...Object.entries(LETTERS));
  let text = shorten(script);
  for (const phrase of PHRASES) {
    const [code, short] = [CODES[rules.length], shorten(phrase)];
    const [pieces, size] = [text.split(short), escape(short).length];
    if (!code || (pieces.length - 1) * (size - 2) <= size + 8) continue;
    rules.push([`\`${code}`, short]);
    text = pieces.join(`\`${code}`);
  }
  const commands = rules.toReversed().map(([code, phrase]) => `s,${code},${phrase.replaceAll(/[\\&,\n]/g, "\\$&")},g`);
  return { text, expander: `LC_ALL=C sed ${quote(commands.join(";"))}` };
}
