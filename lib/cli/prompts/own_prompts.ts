import { usageFailure } from "../../base/failure.ts";
import { makePrivateDirectory, promptsDirectory } from "../../config/paths.ts";
import { EXTENSION, isPromptName, promptFiles } from "../../prompt/file/names.ts";
import { sourceOf } from "../../prompt/file/source.ts";
import { lint } from "./lint.ts";

export const NAME_RULE = "a name has only letters, digits, and after the first of them - _ and .";

/** The name of a prompt, or with `_` before it of a partial. */
export function isFileName(name: string): boolean {
  return isPromptName(name.replace(/^_/, ""));
}

/** Where the user's prompt or partial of this name is, or would be. */
export function ownPath(word: string, existing: ReadonlyMap<string, string> = promptFiles()): string {
  const name = word.replace(EXTENSION, "");
  if (!isFileName(name)) throw usageFailure(`a prompt cannot be named "${name}"`, NAME_RULE);
  return existing.get(name) ?? `${promptsDirectory()}/${name}.prompt`;
}

/** False if the file exists already. */
export function createPrompt(path: string, text: string): boolean {
  makePrivateDirectory(promptsDirectory());
  try {
    Deno.writeTextFileSync(path, text, { createNew: true, mode: 0o600 });
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.AlreadyExists) return false;
    throw error;
  }
}

/** Throws the file's first error. */
export async function checkFile(path: string): Promise<void> {
  const { errors: [error] } = await lint(sourceOf(path));
  if (error) throw error;
}
