import { Buffer } from "node:buffer";
import { changedFailure, Denied, readFile, removeFile, type Snapshot, writeFile } from "../host/files.ts";
import { Failure } from "../ui/failure.ts";
import type { Context } from "./context.ts";
import type { Arguments } from "./definitions.ts";
import { applyEdits, encodeLike } from "./replace.ts";
import { decode, hashOf } from "./text.ts";
import type { Change, Plan } from "./types.ts";

/** Both versions of a file are held here, and shown as a diff. */
export const MOST_FILE_BYTES = 16 * 1024 * 1024;

/** One file's way from one content to another. Undefined is no file. */
export interface Step {
  /** With links resolved. */
  readonly path: string;
  readonly before: Uint8Array | undefined;
  readonly after: Uint8Array | undefined;
}

export async function stepForWrite(context: Context, { content }: Arguments<"write">): Promise<Step> {
  const file = await open(context);
  return stepTo(file, encodeLike(content, file.content));
}

export async function stepForEdit(context: Context, { edits }: Arguments<"edit">): Promise<Step> {
  const file = await open(context);
  if (!file.content) throw new Failure(`cannot edit ${context.path}: no such file`, { hint: "create it with write" });
  return stepTo(file, applyEdits(file.content, edits, context.path));
}

async function open({ host, path, seen, signal }: Context): Promise<Snapshot> {
  if (path.endsWith("/")) throw new Failure(`cannot write ${path}: it names a directory`);
  const file = await readFile(host, path, { limit: MOST_FILE_BYTES, signal });
  if (!file.writable) throw new Denied(`cannot write ${path}: permission denied, or a read-only file system`);
  const sighting = seen.get(file.path);
  if (sighting && file.content) {
    const same = "hash" in sighting ? sighting.hash === hashOf(file.content) : sighting.stamp === file.stamp;
    if (!same) throw changedFailure(path);
  }
  return file;
}

function stepTo({ path, content }: Snapshot, after: Uint8Array): Step {
  if (after.length > MOST_FILE_BYTES) {
    throw new Failure(`cannot write ${path}: it would be over ${MOST_FILE_BYTES} bytes`);
  }
  return { path, before: content, after };
}

/** `onDone` is called if the file was changed. */
export function planStep(
  { host, seen }: Pick<Context, "host" | "seen">,
  { path, before, after }: Step,
  onDone: () => void,
): Plan & { change: Change } {
  return {
    files: [path],
    change: { path, before: before && decode(before), after: after && decode(after) },
    async run({ signal } = {}) {
      if (before && after && Buffer.compare(before, after) === 0) return { text: `${path} already has this content` };
      const options = { expected: before, signal };
      await (after ? writeFile(host, path, after, options) : removeFile(host, path, options));
      if (after) seen.set(path, { hash: hashOf(after) });
      onDone();
      return { text: after ? `${before ? "Wrote" : "Created"} ${path} (${after.length} bytes)` : `Removed ${path}` };
    },
  };
}
