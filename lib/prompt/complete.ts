import type { Field } from "../args/field.ts";
import { isFlag, matchFlag } from "../args/words.ts";
import { tryPrompt } from "./file/library.ts";
import { visibleFlags } from "./flags.ts";

/**
 * Candidates for the last of the words after a prompt's name. None means that file names are the best guess.
 * `local` adds the flags that work only on the user's machine.
 */
export function completeWords(name: string, words: readonly string[], local = false): string[] {
  const prompt = tryPrompt(name);
  if (!prompt) return [];
  return completeFlags(visibleFlags(prompt, local), words, prompt.fields.filter(({ positional }) => positional));
}

export function completeFlags(flags: readonly Field[], words: readonly string[], positional: readonly Field[] = []) {
  const typed = words.at(-1) ?? "";
  const choices = (field: Field | undefined, before = "") =>
    (field?.choices ?? []).map((choice) => `${before}${choice}`).filter((each) => each.startsWith(typed));

  let awaiting: Field | undefined;
  let [position, ended] = [0, false];
  for (const word of words.slice(0, -1)) {
    // bash makes a word of the `=` in `--flag=value`.
    if (awaiting) awaiting = word === "=" ? awaiting : undefined;
    else if (word === "--") ended = true;
    else if (ended || !isFlag(word)) position++;
    else {
      const match = matchFlag(word, flags);
      if (match && match.field.type !== "boolean" && match.value === undefined) awaiting = match.field;
    }
  }
  if (awaiting) return typed === "=" ? (awaiting.choices ?? []).map(String) : choices(awaiting);
  if (ended || !typed.startsWith("-")) return choices(positional[position]);
  if (typed.includes("=")) return choices(matchFlag(typed, flags)?.field, typed.slice(0, typed.indexOf("=") + 1));
  const names = flags.map(({ name, type, default: on }) => type === "boolean" && on ? `--no-${name}` : `--${name}`);
  return names.filter((each) => each.startsWith(typed));
}
