import { oneLine } from "../terminal/controls.ts";
import type { Terminal } from "./terminal.ts";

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
