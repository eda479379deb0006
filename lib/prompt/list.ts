import type { Terminals } from "../base/caller.ts";
import { allowsPrompt, type Scope } from "../policy/scope.ts";
import { stripControls } from "../terminal/controls.ts";
import { definitions, table } from "../terminal/table.ts";
import { tryPrompt } from "./file/library.ts";
import { promptNames } from "./file/names.ts";

/** Each prompt that the scope may use, and what it does: wrapped on a terminal, and in one line for a script. */
export function listPrompts(scope: Scope, { stdout, columns }: Terminals): string {
  const rows = promptNames().filter((name) => allowsPrompt(scope, name)).map((name) =>
    [name, summaryOf(name)] as const
  );
  return stdout ? definitions(rows, columns) : table(rows);
}

function summaryOf(name: string): string {
  const prompt = tryPrompt(name);
  return prompt ? stripControls(prompt.description.split("\n")[0]!) : "(broken: promptssh check says why)";
}
