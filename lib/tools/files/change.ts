import { Buffer } from "node:buffer";
import { Failure } from "../../base/failure.ts";
import { changedFailure, readFile } from "../../host/files.ts";
import { changeFiles } from "../../host/write.ts";
import type { Context } from "../context.ts";
import type { ToolArguments } from "../definitions.ts";
import { decode, hashOf } from "../text.ts";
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
  const sighting = seen.get(file.path);
  if (sighting && before && ("hash" in sighting ? sighting.hash !== hashOf(before) : sighting.stamp !== file.stamp)) {
    throw changedFailure(path);
  }
  const after = "edits" in args ? applyEdits(before!, args.edits, path) : encodeLike(args.content, before);
  if (after.length > MOST_FILE_BYTES) {
    throw new Failure(`cannot write ${path}: it would be over ${MOST_FILE_BYTES} bytes`);
  }
  // Nothing would be written, so nothing would be compared.
  if (known && Buffer.compare(before!, after) === 0) {
    return stepFor({ ...context, atHand: { ...atHand, file: undefined } }, args);
  }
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
  return {
    files: [path],
    change: changeOf(step),
    async run({ signal } = {}) {
      if (before && after && Buffer.compare(before, after) === 0) return { text: `${path} already has this content` };
      let notices = "";
      await changeFiles(host, [step], { signal, onNotice: (notice) => void (notices += `\n${notice}`) });
      if (after) seen.set(path, { hash: hashOf(after) });
      onDone();
      if (!after) return { text: `Removed ${path}` };
      return { text: `${before ? "Wrote" : "Created"} ${path} (${after.length} bytes)${notices}` };
    },
  };
}
