import type { Caller } from "../base/caller.ts";
import type { ReadLine } from "./line_editor.ts";

/** Where a conversation is typed and shown. */
export interface Terminal {
  readLine: ReadLine;
  print(text: string): Promise<void>;
}

/** Lines from the caller's terminal with its driver's own editing. */
export function callerLines(caller: Caller): ReadLine {
  return async (prompt, { signal }) => {
    let interrupted = false;
    const cancel = new AbortController();
    const release = caller.catchInterrupts(() => {
      interrupted = true;
      cancel.abort();
    });
    const line = await askMessage(caller, prompt, AbortSignal.any([signal, cancel.signal]))
      .catch((error) => interrupted ? undefined : Promise.reject(error)).finally(release);
    if (line === undefined) await caller.printError("\n");
    return interrupted ? "" : line;
  };
}

/** A paste is one message, and a line that ends in a backslash goes on in the next. */
async function askMessage(caller: Caller, prompt: string, signal: AbortSignal): Promise<string | undefined> {
  for (let text = "";;) {
    const typed = await caller.ask(text === "" ? prompt : text.endsWith("\n") ? "... " : "", { message: true, signal });
    if (typed === undefined) return undefined;
    text += typed.replace(/\\\n$/, "\n");
    if (/(?<!\\)\n$/.test(typed)) return text.slice(0, -1);
  }
}
