import { readUsage, type Usage } from "../../args/usage.ts";
import type { Caller } from "../../base/caller.ts";
import { Failure } from "../../base/failure.ts";
import { variable } from "../../config/environment.ts";
import { EXTENSION } from "../../prompt/file/names.ts";
import { isBuiltIn, sourceOf } from "../../prompt/file/source.ts";
import { editFile } from "../editor.ts";
import { checkFile, createPrompt, ownPath } from "./own_prompts.ts";
import skeleton from "./skeleton.prompt" with { type: "text" };

const USAGE: Usage = {
  line: "new NAME [OPTIONS]",
  about:
    "Creates a prompt, prints its path and opens it in $VISUAL or $EDITOR. A name that starts with _ makes a partial.",
  flags: [
    { name: "from", type: "string", value: "PROMPT", description: "Start from a copy of this prompt" },
    { name: "no-edit", type: "boolean", description: "Only create the file" },
  ],
  words: [1, 1],
};

export async function main(caller: Caller): Promise<number | void> {
  const given = await readUsage(caller, USAGE);
  if (!given) return;
  const from = given.flags.from as string | undefined;
  const name = given.words[0]!.replace(EXTENSION, "");
  const path = ownPath(name);
  const text = from !== undefined ? sourceOf(from).text : name.startsWith("_") ? "" : skeleton;
  if (isBuiltIn(name) || !createPrompt(path, text)) {
    throw new Failure(`the prompt ${name} exists already`, { hint: `promptssh edit ${name} changes it` });
  }
  await caller.print(`${path}\n`);
  const hasEditor = caller.terminal.stdin || variable("VISUAL") || variable("EDITOR");
  if (hasEditor && !given.flags["no-edit"]) return await editFile(caller, path, () => checkFile(path));
}
