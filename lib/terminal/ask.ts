import type { AskOptions } from "../base/caller.ts";
import { quote } from "../base/sh.ts";

/** sh that asks on the terminal and prints the line typed. It fails where there is no terminal, and at Ctrl-D. */
export function askScript(question: string, { secret }: AskOptions): string {
  const hide = `trap 'stty echo; echo >&2' EXIT; stty -echo || exit`;
  return [
    "exec </dev/tty 2>/dev/tty",
    "trap 'exit 130' INT TERM",
    secret ? hide : ":",
    `printf %s ${quote(question)} >&2`,
    'IFS= read -r _ps_answer && printf %s "$_ps_answer"',
  ].join("\n");
}
