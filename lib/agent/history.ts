import { swallow } from "../base/debug.ts";
import type { Config } from "../config/config.ts";
import { makePrivateDirectory, stateDirectory } from "../config/paths.ts";

/** The lines that were typed at the agent's prompt, newest first. */
export interface History {
  readonly lines: readonly string[];
  add(line: string): void;
}

const MOST_LINES = 500;
const LONGEST_SAVED = 4000;

/** A line that holds a secret, or starts with a space, is remembered only until the agent ends. */
export function savedHistory(config: Config, holdsSecret: (line: string) => boolean): History {
  const file = `${stateDirectory()}/agent_history.v1.json`;
  let lines = load(file);
  return {
    get lines() {
      return lines;
    },
    add(line) {
      lines = withLine(lines, line);
      if (!config.privacy.history || line.startsWith(" ") || line.length > LONGEST_SAVED) return;
      if (!holdsSecret(line)) save(file, withLine(load(file), line));
    },
  };
}

/** For a server, which must neither read nor add to what was typed on the user's machine. */
export function unsavedHistory(): History {
  const history = {
    lines: [] as string[],
    add: (line: string) => void (history.lines = withLine(history.lines, line)),
  };
  return history;
}

function withLine(lines: readonly string[], line: string): string[] {
  return [line, ...lines.filter((other) => other !== line)].slice(0, MOST_LINES);
}

// A history that cannot be read or written must not keep anyone from working.
function load(file: string): string[] {
  try {
    return JSON.parse(Deno.readTextFileSync(file)).filter((line: unknown) => typeof line === "string");
  } catch (error) {
    swallow(error);
    return [];
  }
}

function save(file: string, lines: readonly string[]): void {
  try {
    makePrivateDirectory(stateDirectory());
    Deno.writeTextFileSync(`${file}.${Deno.pid}`, JSON.stringify(lines), { mode: 0o600 });
    Deno.renameSync(`${file}.${Deno.pid}`, file);
  } catch (error) {
    swallow(error);
  }
}
