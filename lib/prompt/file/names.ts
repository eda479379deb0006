// This module is on the login path: it must load no parser.
import { swallow } from "../../base/debug.ts";
import { type Config, loadConfig } from "../../config/config.ts";
import { configFile, promptsDirectory } from "../../config/paths.ts";

export const BUILT_IN_NAMES = [
  "analyze-config",
  "analyze-logs",
  "ask",
  "explain",
  "fix-config",
  "howto",
  "triage",
  "why",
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
  } catch (error) {
    // A missing or unreadable directory must not stop a login. `promptssh check` reports the cause.
    if (!(error instanceof Deno.errors.NotFound)) swallow(error);
  }
  return files;
}

let team: { file: string; directories: readonly string[] } | undefined;

/** Where prompts are looked for, in order: the user's own directory, then each of `prompt_dirs`. `config` saves a reading. */
export function promptDirectories(config?: Config): string[] {
  const file = configFile();
  try {
    if (team?.file !== file) team = { file, directories: (config ?? loadConfig(file)).promptDirectories };
  } catch (error) {
    // Whoever needs the config reports its fault.
    swallow(error);
    team = { file, directories: [] };
  }
  return [promptsDirectory(), ...team.directories.map((directory) => directory.replace(/(?<=.)\/+$/, ""))];
}

/** The files of all those directories. Of two with one name, the one that is used. */
export function allPromptFiles(config?: Config): Map<string, string> {
  return new Map(promptDirectories(config).reverse().flatMap((directory) => [...promptFiles(directory)]));
}

/** The built-in prompts, the team's and the user's, sorted. */
export function promptNames(config?: Config): string[] {
  return [...new Set([...BUILT_IN_NAMES, ...allPromptFiles(config).keys()])].filter(isPromptName).sort();
}
