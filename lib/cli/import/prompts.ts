import { Failure } from "../../base/failure.ts";
import { parseConfig, readConfigText } from "../../config/config.ts";
import { variable } from "../../config/environment.ts";
import { configFile, homeDirectory } from "../../config/paths.ts";
import type { HelperUse } from "../../prompt/file/inspect.ts";
import { loadPrompt, parsePartial } from "../../prompt/file/library.ts";
import { promptFiles } from "../../prompt/file/names.ts";
import { findPartial, isBuiltIn, type Source, sourceOf } from "../../prompt/file/source.ts";
import { commandLine } from "../../prompt/helpers/host_helpers.ts";
import { allUses, isPartial } from "../prompts/lint.ts";
import { enable } from "../prompts/local_commands.ts";
import { ownPath } from "../prompts/own_prompts.ts";
import type { Importer } from "./importer.ts";

const VERBS: Readonly<Record<string, string>> = {
  exec: "runs",
  cat: "reads",
  head: "reads",
  tail: "reads",
  digest: "reads",
  files: "reads",
  config: "reads, with all that it includes",
  media: "reads",
  env: "reads the variable",
  prompt: "calls the prompt",
};

/** Shows what each would do on a host before it is written. The partials beside a prompt come with it. */
export async function importPrompts(importer: Importer, loaders: (() => Source)[], enables: boolean): Promise<void> {
  const existing = promptFiles();
  const done = new Set<string>();
  for (const load of loaders) {
    await importer.attempt(async () => {
      const source = load();
      if (done.has(source.name)) return;
      done.add(source.name);
      const path = ownPath(source.name, existing);
      const template = isPartial(source) ? parsePartial(source) : loadPrompt(source).template;
      const uses = [...allUses(template, source.beside)];
      await importer.say(`${source.name}${isBuiltIn(source.name) ? " (in place of the built-in prompt)" : ""}`);
      for (const line of effectsOf(uses)) await importer.say(`  ${line}`);
      await importer.say(`  ${await importer.put(path, source.text)}`);
      for (const { helper, target } of uses) {
        const partial = helper === ">" && target !== undefined ? findPartial(target, source.beside) : undefined;
        if (partial && partial.path !== existing.get(partial.name)) loaders.push(() => partial);
      }
      if (enables && !isPartial(source) && !importer.options.dry) await importer.say(`  ${enable(source.name)}`);
    });
  }
}

function effectsOf(uses: readonly HelperUse[]): string[] {
  const lines = uses.flatMap(({ helper, words, target }) => {
    if (helper === ">" && target === undefined) return "includes a partial that is chosen when it runs";
    if (helper === "screen") return "reads the screen";
    if (!Object.hasOwn(VERBS, helper) || !words.length) return [];
    // Nothing in a stranger's command may be hidden from view, or pass for a line of ours.
    const shown = commandLine(words).replace(/[^\P{C}\n\t]/gu, (each) => `\\u{${each.codePointAt(0)!.toString(16)}}`);
    return `${VERBS[helper]}: ${shown.replaceAll("\n", "\n    | ")}`;
  });
  return [...new Set(lines), ...uses.some(({ helper }) => helper === "exec") ? [] : ["runs no command of its own"]];
}

export function isDirectory(path: string): boolean {
  try {
    return Deno.statSync(path).isDirectory;
  } catch {
    return false;
  }
}

export function findPromptcmd(): string {
  const home = homeDirectory();
  const places = [variable("XDG_CONFIG_HOME") ?? `${home}/.config`, `${home}/Library/Application Support`]
    .map((base) => `${base}/promptcmd`);
  const found = places.find(isDirectory);
  if (found) return found;
  throw new Failure(`there is no promptcmd setup in ${places[0]}`, { hint: "give the file or directory to import" });
}

/** A directory of prompts, or a promptcmd setup: config.toml and prompts/. */
export async function importDirectory(importer: Importer, directory: string, enables: boolean): Promise<void> {
  const paths = [directory, `${directory}/prompts`].flatMap((each) => [...promptFiles(each).values()].sort());
  const file = `${directory}/config.toml`;
  const text = readConfigText(file);
  if (text === undefined && !paths.length) throw new Failure(`${directory} holds no .prompt file and no config.toml`);
  await importPrompts(importer, paths.map((path) => () => sourceOf(path)), enables);
  if (text !== undefined) await importer.attempt(() => importConfig(importer, file, text));
}

export async function importConfig(importer: Importer, file: string, text: string): Promise<void> {
  const { providers, ssh } = parseConfig(text, file);
  const tables = [...providers.values()].flatMap(({ settings, variants }) => [settings, ...variants.values()]);
  await importer.say("config.toml");
  for (const { api_key_command, endpoint } of tables) {
    if (endpoint) await importer.say(`  sends to: ${endpoint}`);
    if (api_key_command) await importer.say(`  runs: ${api_key_command}`);
  }
  for (const option of ssh.flatMap((entry) => entry.ssh_options ?? [])) await importer.say(`  gives ssh: ${option}`);
  await importer.say(`  ${await importer.put(configFile(), text)}`);
}
