import { readsStdin } from "./file/inspect.ts";
import { tryPrompt } from "./file/library.ts";
import { isStdin } from "./helpers/helpers.ts";

/** Whether every run but `--help` reads all of a stdin that is no terminal, so that it can be sent unasked. */
export function alwaysReadsStdin(name: string): boolean {
  // A session asks this of every prompt as it starts, and most need not be parsed to tell.
  const prompt = tryPrompt(name, (text) => /stdin/i.test(text));
  if (!prompt) return false;
  const hidden = [...prompt.fields.map((field) => field.name), ...Object.keys(prompt.defaults)].some(isStdin);
  return !hidden && readsStdin(prompt.template.program);
}
