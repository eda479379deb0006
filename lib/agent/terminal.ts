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
    const line = await caller.ask(prompt, { signal: AbortSignal.any([signal, cancel.signal]) })
      .catch((error) => interrupted ? undefined : Promise.reject(error)).finally(release);
    if (line === undefined) await caller.printError("\n");
    return interrupted ? "" : line;
  };
}
