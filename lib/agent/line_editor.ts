import process from "node:process";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";

export interface LineOptions {
  /** Earlier lines, newest first, for the arrow keys. */
  history?: readonly string[];
  /** Whole lines that Tab may complete. */
  completions?: readonly string[];
  signal: AbortSignal;
}

/** Reads one line. Ctrl-C gives an empty one, and Ctrl-D undefined. */
export type ReadLine = (prompt: string, options: LineOptions) => Promise<string | undefined>;

const BRACKET_PASTES = "\x1b[?2004h";
const PLAIN_PASTES = "\x1b[?2004l";
const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";
// deno-lint-ignore no-control-regex
const KEYS = /^(?:\x1b\[20[01]~|\r\n?|\x1b?[^\x00-\x1f]+|[^])/;

/** Edits lines on this process's terminal, and holds it only meanwhile, since ssh and approvals read it too. */
export function lineEditor(): ReadLine {
  const { stdin, stdout } = process;
  let typed = "";

  return async (prompt, { history = [], completions = [], signal }) => {
    signal.throwIfAborted();
    const input = new PassThrough();
    const editor = createInterface({
      input,
      output: stdout,
      terminal: true,
      prompt,
      history: history.map(toOneLine),
      historySize: history.length + 1,
      completer: (start: string) => [completions.filter((whole) => whole.startsWith(start)), start],
    });
    const { promise, resolve } = Promise.withResolvers<string | undefined>();
    let open = true;
    let pasting = false;

    function finish(line: string | undefined, echo = ""): void {
      if (open) stdout.write(echo);
      open = false;
      resolve(line);
    }
    // What follows the end of the line is kept for the next one. Deno's readline knows nothing of pastes.
    function feed(data: string): void {
      for (typed += data; open && typed;) {
        const keys = KEYS.exec(typed)![0];
        typed = typed.slice(keys.length);
        if (keys === PASTE_START || keys === PASTE_END) pasting = keys === PASTE_START;
        else input.emit("data", pasting ? toOneLine(keys) : keys);
      }
    }
    const end = () => finish(undefined, "\n");

    editor.on("line", (line) => finish(line.replaceAll("␤", "\n").replaceAll("␉", "\t")));
    editor.on("SIGINT", () => finish("", "^C\n"));
    editor.on("SIGTSTP", () => {
      stdin.setRawMode(false);
      Deno.kill(0, "SIGTSTP");
      stdin.setRawMode(true);
      editor.prompt(true);
    });
    editor.on("close", end);
    signal.addEventListener("abort", end);
    stdin.setRawMode(true).setEncoding("utf8").on("data", feed).on("end", end).resume();
    stdout.write(BRACKET_PASTES);
    editor.prompt();
    feed("");

    const line = await promise;
    editor.close();
    signal.removeEventListener("abort", end);
    stdin.off("data", feed).off("end", end).pause().setRawMode(false);
    stdout.write(PLAIN_PASTES);
    signal.throwIfAborted();
    return line;
  };
}

function toOneLine(text: string): string {
  return text.replace(/\r\n?|\n/g, "␤").replaceAll("\t", "␉");
}
