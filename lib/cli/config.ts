import type { Caller } from "../caller/caller.ts";
import { loadConfig, parseConfig, readConfigText, withoutCredentials } from "../config/config.ts";
import { configDirectory, configFile, makePrivateDirectory } from "../config/paths.ts";
import starter from "../config/starter.toml" with { type: "text" };
import { usageFailure } from "../ui/failure.ts";
import { notice } from "../ui/report.ts";
import { editFile } from "./editor.ts";
import { parseOptions } from "./options.ts";

const HELP = `Usage: promptssh config [show | edit | path]

  show   print the settings, with keys and headers hidden (the default)
  edit   open config.toml in $VISUAL or $EDITOR, and check it afterwards
  path   print where config.toml is
`;

export async function main(caller: Caller): Promise<number | void> {
  const { values, positionals: [action = "show"] } = parseOptions("config", caller.args, {}, 1);
  const file = configFile();
  if (values.help) return await caller.print(HELP);
  if (action === "path" || action === "ls") return await caller.print(`${file}\n`);
  if (action === "show") return await show(caller, file);
  if (action !== "edit") throw usageFailure(`config has no action "${action}"`, "use show, edit or path");
  makePrivateDirectory(configDirectory());
  await Deno.writeTextFile(file, starter, { createNew: true, mode: 0o600 }).catch((error) => {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  });
  return await editFile(caller, file, () => loadConfig(file));
}

async function show(caller: Caller, file: string): Promise<void> {
  const text = readConfigText(file);
  if (text === undefined) return await caller.print(`# ${file} does not exist; promptssh config edit creates it\n`);
  const { providers } = parseConfig(text, file);
  await caller.print(`# ${file}\n${withoutCredentials(text).trim()}\n`);
  const tables = [...providers.values()].flatMap(({ settings, variants }) => [settings, ...variants.values()]);
  if (tables.some(({ api_key }) => api_key) && Deno.statSync(file).mode! & 0o044) {
    await caller.printError(notice(`this file holds a key and is not private: chmod 600 ${file}`));
  }
}
