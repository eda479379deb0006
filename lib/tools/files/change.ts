import { Buffer } from "node:buffer";
import { Failure } from "../../base/failure.ts";
import { changedFailure, readFile } from "../../host/files.ts";
import { changeFiles } from "../../host/write.ts";
import type { Context } from "../context.ts";
import type { ToolArguments } from "../definitions.ts";
import { decode, hashOf, ownWords } from "../text.ts";
import type { Change, Plan } from "../types.ts";
import { applyEdits, encodeLike } from "./replace.ts";

/** Both versions of a file are held here, and shown as a diff. */
export const MOST_FILE_BYTES = 16 * 1024 * 1024;

/** One file's way from one content to another. Undefined is no file. */
export interface FileEdit {
  /** With links resolved. */
  readonly path: string;
  readonly before: Uint8Array | undefined;
  readonly after: Uint8Array | undefined;
  readonly writable: boolean;
}

/** Reads the file, and works out what it would become. */
export async function stepFor(
  context: Context,
  args: ToolArguments<"write"> | ToolArguments<"edit">,
): Promise<FileEdit> {
  const { host, path, seen, atHand, signal } = context;
  if (path.endsWith("/")) throw new Failure(`cannot write ${path}: it names a directory`);
  const known = atHand.file?.path === path ? atHand.file : undefined;
  const file = known ?? await readFile(host, path, { limit: MOST_FILE_BYTES, signal });
  const before = file.content;
  if (!before && "edits" in args) {
    throw new Failure(`cannot edit ${path}: no such file`, { hint: "create it with write" });
  }
  if ("edits" in args) await context.beforeMatching?.(file.path);
  const sighting = seen.get(file.path);
  if (sighting && before && ("hash" in sighting ? sighting.hash !== hashOf(before) : sighting.stamp !== file.stamp)) {
    throw changedFailure(path);
  }
  const readAgain = () => stepFor({ ...context, atHand: { ...atHand, file: undefined } }, args);
  let after: Uint8Array;
  try {
    after = "edits" in args ? applyEdits(before!, args.edits, path) : encodeLike(args.content, before);
  } catch (error) {
    // The file may have changed, which is then the cause to give.
    if (known) return await readAgain();
    throw error;
  }
  if (after.length > MOST_FILE_BYTES) {
    throw new Failure(`cannot write ${path}: it would be over ${MOST_FILE_BYTES} bytes`);
  }
  // Nothing would be written, so nothing would be compared.
  if (known && Buffer.compare(before!, after) === 0) return await readAgain();
  return { path: file.path, before, after, writable: file.writable };
}

export function changeOf({ path, before, after }: FileEdit): Change {
  return { path, before: before && decode(before), after: after && decode(after) };
}

/** `onDone` is called if the file was changed. */
export function planStep(
  { host, seen }: Pick<Context, "host" | "seen">,
  step: FileEdit,
  onDone: () => void,
): Plan & { change: Change } {
  const { path, before, after } = step;
  const change = changeOf(step);
  return {
    files: [path],
    change,
    texts: [{ path, text: change.before ?? "" }],
    async run({ signal } = {}) {
      if (before && after && Buffer.compare(before, after) === 0) return ownWords(`${path} already has this content`);
      let notices = "";
      await changeFiles(host, [step], { signal, onNotice: (notice) => void (notices += `\n${notice}`) });
      if (after) seen.set(path, { hash: hashOf(after) });
      onDone();
      if (!after) return ownWords(`Removed ${path}`);
      return ownWords(`${before ? "Wrote" : "Created"} ${path} (${after.length} bytes)${notices}`);
    },
  };
}
