import { readUsage, type Usage } from "../../args/usage.ts";
import type { Caller } from "../../base/caller.ts";
import { Failure } from "../../base/failure.ts";
import { plural } from "../../base/units.ts";
import { type Config, loadConfig } from "../../config/config.ts";
import { allPromptFiles, promptFiles, promptNames } from "../../prompt/file/names.ts";
import { FileError } from "../../prompt/file/place.ts";
import { findPartial, type Source, sourceOf } from "../../prompt/file/source.ts";
import { notice, report } from "../../terminal/report.ts";
import { isDirectory } from "../import/prompts.ts";
import { unknownModels } from "../lint_config.ts";
import { lint } from "./lint.ts";
import { isFileName, NAME_RULE } from "./own_prompts.ts";

const USAGE: Usage = {
  line: "check [PROMPT | FILE | DIRECTORY]…",
  about: "Finds the errors in config.toml and in the prompts, all of them by default, and gives each as FILE:LINE.\n" +
    "It runs no command and calls no model. Warnings leave the exit status 0.",
  words: [0, Infinity],
};

export async function main(caller: Caller): Promise<number | void> {
  const given = await readUsage(caller, USAGE);
  if (!given) return;
  // A fault in a partial is met once for every prompt that includes it.
  const [errors, warnings] = [new Set<string>(), new Set<string>()];
  let config: Config | undefined;
  try {
    config = loadConfig();
    for (const error of unknownModels(config)) errors.add(report(error));
    for (const directory of config.promptDirectories.filter((each) => !isDirectory(each))) {
      warnings.add(notice(`warning: prompt_dirs: cannot read the directory ${directory}`));
    }
  } catch (error) {
    errors.add(report(error));
  }

  const words = given.words.length
    ? given.words.flatMap((word) => word.includes("/") && isDirectory(word) || word === "." ? pathsIn(word) : word)
    : [...new Set([...promptNames(), ...allPromptFiles().keys()])];
  for (const word of words) {
    try {
      const found = await lint(given.words.length ? sourceNamed(word) : ownSource(word), config);
      for (const error of found.errors) errors.add(report(error));
      for (const { message, hint } of found.warnings) {
        warnings.add(report(new Failure(`warning: ${message}`, { hint })));
      }
    } catch (error) {
      errors.add(report(error));
    }
  }
  await caller.printError([...warnings, ...errors].join(""));
  await caller.print(
    `${plural(words.length, "prompt")}: ${plural(errors.size, "error")}, ${plural(warnings.size, "warning")}\n`,
  );
  return errors.size ? 1 : 0;
}

function pathsIn(directory: string): string[] {
  return [...promptFiles(directory.replace(/\/$/, "")).values()].sort();
}

function sourceNamed(word: string): Source {
  return (word.startsWith("_") ? findPartial(word.slice(1)) : undefined) ?? sourceOf(word);
}

function ownSource(name: string): Source {
  if (isFileName(name)) return sourceNamed(name);
  throw new FileError({ file: `${name}.prompt`, line: 1 }, "this name cannot be a command", NAME_RULE);
}
