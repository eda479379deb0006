// The agent's prompt in a login's shell: history and Tab where the server has bash 5, and else the terminal driver's editing.
import editScript from "../../shell/tools/edit_line.sh" with { type: "text" };
import type { Caller } from "../base/caller.ts";
import { pack } from "../base/pack.ts";
import { quote } from "../base/sh.ts";
import { capture, type Host } from "../host/host.ts";
import { type AskLine, plainTerminal, type Terminal } from "./terminal.ts";

const [CTRL_D, CTRL_C] = [1, 130];
const LONGEST_MESSAGE = 8_388_608;
const MOST_OFFERED = 100;
const LONGEST_OFFERED = 1000;

export function serverTerminal(caller: Caller, host: Host): Terminal {
  let canEdit = caller.terminal.stdin;
  const askLine: AskLine = async (prompt, { history = [], completions = [], signal }, interrupt) => {
    // Without a prompt, this is the rest of a pasted line, which the user could not see in an editor.
    if (canEdit && prompt) {
      const lines = [`p${prompt}`, ...offered("h", history).reverse(), ...offered("c", completions)];
      const script = `unset BASH_ENV; printf '%s\\n' ${quote(...lines)} | bash -c ${quote(pack(editScript))}`;
      const { status, output } = await capture(host, script, { limit: LONGEST_MESSAGE, signal });
      if (status === 0) return output.toString().replaceAll("\r", "\n");
      if (status === CTRL_C) interrupt();
      if (status === CTRL_C || status === CTRL_D) return undefined;
      canEdit = false;
    }
    return await caller.ask(prompt, { message: true, signal });
  };
  return plainTerminal(caller, askLine);
}

function offered(letter: string, lines: readonly string[]): string[] {
  return lines.filter((line) => line.length <= LONGEST_OFFERED && !line.includes("\n") && !line.includes("\0"))
    .slice(0, MOST_OFFERED).map((line) => letter + line);
}
