import { allowsPrompt, type Scope } from "../policy/scope.ts";
import { stripControls } from "../terminal/controls.ts";
import { tryPrompt } from "./file/library.ts";
import { promptNames } from "./file/names.ts";

/** One line for each prompt that the scope may use: its name and what it does. */
export function listPrompts(scope: Scope): string {
  const names = promptNames().filter((name) => allowsPrompt(scope, name));
  const width = names.reduce((width, name) => Math.max(width, name.length), 0);
  return names.map((name) => `${`${name.padEnd(width)}  ${summaryOf(name)}`.trimEnd()}\n`).join("");
}

function summaryOf(name: string): string {
  const prompt = tryPrompt(name);
  return prompt ? stripControls(prompt.description.split("\n")[0]!) : "(broken: promptssh check says why)";
}
