import type { Caller } from "../caller/caller.ts";
import type { ReadLine } from "./line_editor.ts";

/** Where a conversation is typed and shown. */
export interface Terminal {
  readLine: ReadLine;
  print(text: string): Promise<void>;
}

const MOST_SCRIPT_BYTES = 8 << 20;

/** Lines from the caller's terminal with its driver's own editing, or from stdin where that is no terminal. */
export function callerLines(caller: Caller): ReadLine {
  if (!caller.terminal.stdin) return stdinLines(caller);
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

function stdinLines(caller: Caller): ReadLine {
  const decoder = new TextDecoder();
  let pending = "";
  let reading: Promise<void> | undefined;
  let ended = false;
  let wake = () => {};

  function onData(chunk: Uint8Array): void {
    pending += decoder.decode(chunk, { stream: true });
    wake();
  }
  return async () => {
    reading ??= caller.readStdin({ onData, limit: MOST_SCRIPT_BYTES, flow: "live" }).then(() => void (ended = true));
    while (!ended && !pending.includes("\n")) {
      await Promise.race([
        reading,
        new Promise<void>((resolve) => wake = resolve),
      ]);
    }
    if (!pending) return undefined;
    const [line] = /^[^\n]*\n?/.exec(pending)!;
    pending = pending.slice(line.length);
    return line.replace(/\r?\n$/, "");
  };
}
