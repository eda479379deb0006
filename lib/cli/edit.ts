import type { Caller } from "../caller/caller.ts";
import { checkFile, createPrompt, ownPath } from "../manage/own_prompts.ts";
import { promptFiles } from "../prompt/names.ts";
import { isPath, sourceOf } from "../prompt/source.ts";
import { usageFailure } from "../ui/failure.ts";
import { editFile } from "./editor.ts";
import { parseOptions } from "./options.ts";

const HELP = `Usage: promptssh edit NAME

Opens a prompt in $VISUAL or $EDITOR, and checks it afterwards. Open sessions use it from its next call.
A built-in prompt is copied first; delete the copy to get the original back.
`;

export async function main(caller: Caller): Promise<number | void> {
  const { values, positionals: [name] } = parseOptions("edit", caller.args, {}, 1);
  if (values.help) return await caller.print(HELP);
  if (name === undefined) throw usageFailure("edit needs a prompt", "promptssh list shows the prompts");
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
    if (await Deno.readTextFile(copy).catch(() => "") === text) await Deno.remove(copy);
  }
}
