// This module is on the login path: it must load no parser.
import { promptsDirectory } from "../../config/paths.ts";

export const BUILT_IN_NAMES = [
  "analyze-config",
  "analyze-logs",
  "ask",
  "explain",
  "fix-config",
  "howto",
  "triage",
] as const;

export const EXTENSION = /\.(prompt|PROMPT|Prompt)$/;

/** Such a name is safe as a shell word and as a file name, and cannot be taken for a flag or a partial. */
export function isPromptName(name: string): boolean {
  return /^[A-Za-z0-9][\w.-]{0,99}$/.test(name);
}

/** The `.prompt` files in a directory, by name without the extension. Partials and unusable names are included. */
export function promptFiles(directory: string = promptsDirectory()): Map<string, string> {
  const files = new Map<string, string>();
  try {
    for (const { name, isDirectory } of Deno.readDirSync(directory)) {
      // Editors and macOS leave hidden files such as `.#name.prompt` and `._name.prompt`.
      if (isDirectory || name.startsWith(".") || !EXTENSION.test(name)) continue;
      files.set(name.replace(EXTENSION, ""), `${directory}/${name}`);
    }
  } catch {
    // A missing or unreadable directory must not stop a login. Running a prompt reports the cause.
  }
  return files;
}

/** The built-in prompts and the user's, sorted. */
export function promptNames(): string[] {
  return [...new Set([...BUILT_IN_NAMES, ...promptFiles().keys()])].filter(isPromptName).sort();
}
