// Where a conversation is typed and shown.
import { Buffer } from "node:buffer";
import type { Caller } from "../base/caller.ts";
import { oneLine } from "../terminal/controls.ts";
import { notice } from "../terminal/report.ts";

/** Linux's terminal driver drops the rest of a longer line. */
const LONGEST_LINE = 4095;

export interface LineOptions {
  /** Earlier lines, newest first, for the arrow keys. */
  history?: readonly string[];
  /** Whole lines that Tab may complete. */
  completions?: readonly string[];
  signal: AbortSignal;
}

export interface Terminal {
  /** Ctrl-C gives an empty line, and Ctrl-D undefined. A text that starts with a newline is never a command. */
  readLine(prompt: string, options: LineOptions): Promise<string | undefined>;
  print(text: string): Promise<void>;
  /** Calls `interrupt` at Esc while `work` runs. Absent where keys cannot be read one by one. */
  watching?<T>(interrupt: () => void, work: () => Promise<T>): Promise<T>;
}

/** Gives what `Caller.ask` gives for a message. It calls `interrupt` if it reads Ctrl-C as a key. */
export type AskLine = (prompt: string, options: LineOptions, interrupt: () => void) => Promise<string | undefined>;

/** The caller's terminal, by default with its driver's own editing. */
export function plainTerminal(
  caller: Caller,
  askLine: AskLine = (prompt, { signal }) => caller.ask(prompt, { message: true, signal }),
): Terminal {
  async function readLine(prompt: string, options: LineOptions): Promise<string | undefined> {
    let interrupted = false;
    const cancel = new AbortController();
    function interrupt(): void {
      interrupted = true;
      cancel.abort();
    }
    const release = caller.catchInterrupts(interrupt);
    const signal = AbortSignal.any([options.signal, cancel.signal]);
    const line = await askMessage(caller, prompt, (prompt) => askLine(prompt, { ...options, signal }, interrupt))
      .catch((error) => interrupted ? undefined : Promise.reject(error)).finally(release);
    if (line === undefined) await caller.printError("\n");
    return interrupted ? "" : line;
  }
  return { readLine, print: caller.print };
}

/** A paste is one message, and a line that ends in a backslash goes on in the next. */
async function askMessage(
  caller: Caller,
  prompt: string,
  ask: (prompt: string) => Promise<string | undefined>,
): Promise<string | undefined> {
  for (let text = "";;) {
    const typed = await ask(text === "" ? prompt : text.endsWith("\n") ? "... " : "");
    if (typed === undefined) return undefined;
    if (Buffer.byteLength(typed.split("\n", 1)[0]!) === LONGEST_LINE) {
      await caller.printError(
        notice(`not sent: the terminal cut a line at ${LONGEST_LINE} bytes; pipe it to a task instead`),
      );
      return "";
    }
    if (text === "" && /\n./.test(typed)) text = "\n";
    text += typed.replace(/\\\n$/, "\n");
    if (/(?<!\\)\n$/.test(typed)) return text.slice(0, -1);
  }
}

export interface Choice {
  name: string;
  detail?: string;
  /** Choices of one group stand together, under its name. */
  group?: string;
}

const SHOWN = 40;

/** Lets the user choose by number or name. Other text narrows the list, and an empty line cancels. */
export async function pick<T extends Choice>(
  terminal: Terminal,
  what: string,
  choices: readonly T[],
  signal: AbortSignal,
): Promise<T | undefined> {
  for (let shown = choices;;) {
    await terminal.print(listChoices(shown, SHOWN));
    // The line editor prints these as they are, and a server may have chosen them.
    const names = shown.map(({ name }) => name).filter((name) => name === oneLine(name));
    const prompt = `${what} (number or name; Enter cancels): `;
    const typed = (await terminal.readLine(prompt, { history: names, completions: names, signal }))?.trim();
    if (!typed) return undefined;

    const numbered = /^\d+$/.test(typed) && Number(typed) <= SHOWN ? shown[Number(typed) - 1] : undefined;
    const matching = choices.filter(({ name, detail = "", group = "" }) =>
      `${name} ${detail} @${group}`.toLowerCase().includes(typed.toLowerCase())
    );
    const chosen = numbered ?? choices.find(({ name }) => name === typed);
    if (chosen) return chosen;
    if (matching.length > 0) shown = matching;
    else await terminal.print(`nothing matches ${oneLine(typed)}\n`);
  }
}

export function listChoices(choices: readonly Choice[], most: number = Infinity): string {
  const shown = choices.slice(0, most);
  const width = Math.max(...shown.map(({ name }) => name.length));
  const lines = shown.flatMap(({ name, detail = "", group }, index) => [
    ...(group && group !== shown[index - 1]?.group ? [group] : []),
    `${String(index + 1).padStart(4)}  ${name.padEnd(width)}  ${detail}`.trimEnd(),
  ]);
  if (choices.length > most) lines.push(`      and ${choices.length - most} more: type part of a name`);
  return lines.map((line) => `${oneLine(line)}\n`).join("");
}
