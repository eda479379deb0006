import askSource from "../../shell/ask.sh" with { type: "text" };
import type { AskOptions } from "../base/caller.ts";
import { invoke, pack } from "../base/pack.ts";
import { quote } from "../base/sh.ts";

/** sh that asks on the terminal and prints the answer. It fails where there is no terminal, and at Ctrl-D. */
export function askScript(question: string, { secret, message }: AskOptions): string {
  const name = secret ? "_ps_ask_secret" : message ? "_ps_ask_message" : "_ps_ask";
  return `${pack(askSource)}\n${invoke(name, quote(question))}`;
}

/**
 * The same as scripts to run in turn over a link. The first shows all but the question's last line, and its end proves
 * that this, and whatever was printed before, has reached the user. So a key that a stalled link held back is dropped too.
 */
export function askScripts(question: string, options: AskOptions): string[] {
  if (options.message) return [askScript(question, options)];
  const last = question.lastIndexOf("\n") + 1;
  const show = `${pack(askSource)}\n${invoke("_ps_show", quote(question.slice(0, last)))}`;
  return [show, askScript(question.slice(last), options)];
}
