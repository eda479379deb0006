import type { Caller } from "../caller/caller.ts";
import { variable } from "../config/environment.ts";
import skeleton from "../manage/skeleton.prompt" with { type: "text" };
import { checkFile, createPrompt, ownPath } from "../manage/own_prompts.ts";
import { EXTENSION } from "../prompt/names.ts";
import { isBuiltIn, sourceOf } from "../prompt/source.ts";
import { Failure, usageFailure } from "../ui/failure.ts";
import { editFile } from "./editor.ts";
import { parseOptions } from "./options.ts";

const HELP = `Usage: promptssh new NAME [--from PROMPT] [--no-edit]

Creates a prompt, prints its path and opens it in $VISUAL or $EDITOR. A name that starts with _ makes a partial.

  --from PROMPT   start from a copy of this prompt
  --no-edit       only create the file
`;

export async function main(caller: Caller): Promise<number | void> {
  const options = { from: { type: "string" }, "no-edit": { type: "boolean" } } as const;
  const { values, positionals: [word] } = parseOptions("new", caller.args, options, 1);
  if (values.help) return await caller.print(HELP);
  if (word === undefined) throw usageFailure("new needs a name", "promptssh new NAME");
  const name = word.replace(EXTENSION, "");
  const path = ownPath(name);
  const text = values.from !== undefined ? sourceOf(values.from).text : name.startsWith("_") ? "" : skeleton;
  if (isBuiltIn(name) || !createPrompt(path, text)) {
    throw new Failure(`the prompt ${name} exists already`, { hint: `promptssh edit ${name} changes it` });
  }
  await caller.print(`${path}\n`);
  const hasEditor = caller.terminal.stdin || variable("VISUAL") || variable("EDITOR");
  if (hasEditor && !values["no-edit"]) return await editFile(caller, path, () => checkFile(path));
}
