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
  ">/dev/null", "promptssh", "SSH_ORIGINAL_COMMAND", "export ", "() {\n", ";;esac", "\" ]&&", " \"$", " in ",
  "profile", "\ndone\n", "unset ", "read -r ", "case ", "_PS_LOCALE", "||return\n", "echo ", "/bin/sh ", "_PS_",
  "/motd.d", ";do ", "LC_ALL", "[ -", "'\\''", "printf ", "for ", " session", "eval ", "exit", "PATH", "command",
  "_PS_OLD", "start", "requests", "##*/}", "!", " 2>/dev/null", " 1<>life", " /etc/profile", " ]&&", "bash", "\" ]||",
  "PATH=$PATH${_PS_BIN:+:$_PS_BIN}", ";;*) ", "/proc/$PPID/", "/bin/sh -c \"eval \\\"\\$_PS_CALL\\\"\"",
  "PATH=$PATH:/usr/bin:/bin", "trap ", "[ \"$_P", "functions", "ZDOTDIR", "name", "_PS_START", "_PS_CALL", "tmux",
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
