import { readUsage, type Usage } from "../args/usage.ts";
import type { Caller } from "../base/caller.ts";
import { usageFailure } from "../base/failure.ts";
import { loadConfig, parseConfig, readConfigText, withoutCredentials } from "../config/config.ts";
import { configDirectory, configFile, makePrivateDirectory } from "../config/paths.ts";
import starter from "../config/starter.toml" with { type: "text" };
import { notice } from "../terminal/report.ts";
import { editFile } from "./editor.ts";
import { unknownModels } from "./lint_config.ts";

export const USAGE: Usage = {
  line: "config [show | edit | model | path]",
  about: "Prints the settings with keys and headers hidden, opens config.toml in your editor, " +
    "lets you choose the default model, or prints where it is.",
  words: [0, 1],
};

export async function main(caller: Caller): Promise<number | void> {
  const usage = await readUsage(caller, USAGE);
  if (!usage) return;
  const [action = "show"] = usage.words;
  const file = configFile();
  if (action === "path" || action === "ls") return await caller.print(`${file}\n`);
  if (action === "show") return await show(caller, file);
  if (action === "model") {
    if (!caller.terminal.stderr) throw usageFailure("config model needs a terminal", "set default under [providers]");
    return await (await import("./choose_model.ts")).chooseModel(caller) ? 0 : 1;
  }
  if (action !== "edit") throw usageFailure(`config has no action "${action}"`, "use show, edit, model or path");
  makePrivateDirectory(configDirectory());
  await Deno.writeTextFile(file, starter, { createNew: true, mode: 0o600 }).catch((error) => {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  });
  return await editFile(caller, file, () => {
    const [error] = unknownModels(loadConfig(file));
    if (error) throw error;
  });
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
