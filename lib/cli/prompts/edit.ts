import { readUsage, type Usage } from "../../args/usage.ts";
import type { Caller } from "../../base/caller.ts";
import { swallow } from "../../base/debug.ts";
import { promptFiles } from "../../prompt/file/names.ts";
import { isPath, sourceOf } from "../../prompt/file/source.ts";
import { editFile } from "../editor.ts";
import { checkFile, createPrompt, ownPath } from "./own_prompts.ts";

const USAGE: Usage = {
  line: "edit NAME",
  about: "Opens a prompt in $VISUAL or $EDITOR, and checks it afterwards. Open sessions use it from its next call.\n" +
    "A built-in prompt, or one from prompt_dirs, is copied first;\n" +
    "delete the copy to get the original back.",
  words: [1, 1],
};

export async function main(caller: Caller): Promise<number | void> {
  const given = await readUsage(caller, USAGE);
  if (!given) return;
  const name = given.words[0]!;
  const edit = (path: string) => editFile(caller, path, () => checkFile(path));
  const own = isPath(name) ? name : promptFiles().get(name);
  if (own) return await edit(own);

  const { text } = sourceOf(name);
  const copy = ownPath(name);
  createPrompt(copy, text);
  try {
    return await edit(copy);
  } finally {
    // An unchanged copy would only hide the improvements of later releases.
    if (await Deno.readTextFile(copy).catch(swallow) === text) await Deno.remove(copy);
  }
}
