import type { Caller } from "../../base/caller.ts";
import { swallow } from "../../base/debug.ts";
import { stripControls } from "../../terminal/controls.ts";
import { formatBytes, plural } from "../../base/units.ts";

const INTERVAL_MS = 250;

export interface Progress {
  update(path: string, bytes: number, lines: number, total: number | undefined): void;
  /** Takes the line off the terminal. */
  clear(): Promise<void>;
}

/** Shows nothing for a read that is over at once. `show` takes the text in place of the caller's terminal. */
export function startProgress(caller: Caller, show?: (text: string) => void): Progress {
  let last = Date.now();
  let drawn: Promise<void> | undefined;
  const draw = (text: string) => drawn = caller.printError(`\r${text}\x1b[K`).catch(swallow);
  return {
    update(path, bytes, lines, total) {
      if (Date.now() - last < INTERVAL_MS) return;
      last = Date.now();
      const name = stripControls(path.split("/").at(-1)!).replace(/\s/g, " ").slice(0, 30);
      const share = total ? ` (${Math.min(100, Math.floor(100 * bytes / total))}%)` : "";
      const text = `reading ${name}: ${formatBytes(bytes)}${share}, ${plural(lines, "line")}`;
      if (show) show(text);
      else if (caller.terminal.stderr) draw(text);
    },
    clear: async () => void (drawn && await draw("")),
  };
}
