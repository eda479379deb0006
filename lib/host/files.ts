import { Buffer, isUtf8 } from "node:buffer";
import locateScript from "../../shell/tools/locate.sh" with { type: "text" };
import writeScript from "../../shell/tools/write.sh" with { type: "text" };
import { Overflow } from "../base/caller.ts";
import { Failure } from "../base/failure.ts";
import { minify } from "../base/pack.ts";
import { capture, type Captured, causeOf, type Exit, type Host, type RunOptions, takeFields } from "./host.ts";
import { shellPath } from "./paths.ts";

/** The user lacks the right, which sudo would give. */
export class Denied extends Failure {}

export interface Snapshot {
  /** Absolute, with every link followed. */
  readonly path: string;
  /** Undefined if there is no such file. */
  readonly content: Uint8Array | undefined;
  /** Whether it could be written, or created. */
  readonly writable: boolean;
  /** For a file over 16 KB, it differs once the file has changed. */
  readonly stamp: string;
}

export interface ReadFileOptions {
  limit: number;
  signal?: AbortSignal;
}

export interface WriteFileOptions {
  /** What the file must still hold. Undefined: it must not exist. */
  expected: Uint8Array | undefined;
  /** Heeded only before the write starts, so that its outcome is always known. */
  signal?: AbortSignal;
}

export const LOCATE = minify(locateScript);
const WRITE = minify(writeScript);
const STATUS = { missing: 70, denied: 71, tooLarge: 72, changed: 73, notWritten: 74, damaged: 75, noRoom: 76 };
const TEMPORARY_DIRECTORIES = 4;
const HEADER_BYTES = 8192;

/** A whole regular file, in one round trip. */
export async function readFile(host: Host, path: string, { limit, signal }: ReadFileOptions): Promise<Snapshot> {
  const tooLarge = () => new Failure(`cannot read ${path}: it is over ${limit} bytes`);
  const script = `${LOCATE}\n_ps_snapshot ${shellPath(path)} ${limit}`;
  const result = await capture(host, script, { limit: limit + HEADER_BYTES, signal }).catch((error) => {
    throw error instanceof Overflow ? tooLarge() : error;
  });
  if (result.status === STATUS.tooLarge) throw tooLarge();
  if (result.status !== 0) throw fileFailure("read", path, result);
  // Decoded, it would name another file.
  if (!isUtf8(result.output.subarray(0, result.output.indexOf(0)))) {
    throw new Failure(`cannot change ${path}: it leads to a name that is not UTF-8`);
  }
  const { fields: [resolved = path, writable, stamp = ""], rest } = takeFields(result.output, 3);
  const content = stamp ? new Uint8Array(rest.buffer, rest.byteOffset, rest.length) : undefined;
  return { path: resolved, content, writable: writable === "yes", stamp };
}

/** Where those of the paths that exist lead, in one round trip. */
export async function followLinks(host: Host, paths: readonly string[], signal?: AbortSignal): Promise<string[]> {
  const script = `${LOCATE}\n_ps_follow ${paths.map(shellPath).join(" ")}`;
  const { output } = await capture(host, script, { limit: paths.length * HEADER_BYTES, signal });
  return takeFields(output, Infinity).fields;
}

/**
 * Gives the file its whole new content or leaves it as it was, in one round trip. It is written in place, which keeps
 * its owner, mode, labels and links. Missing parent directories are made.
 */
export function writeFile(host: Host, path: string, content: Uint8Array, options: WriteFileOptions): Promise<void> {
  return change(host, options.expected ? "replace" : "create", path, content, options);
}

export function removeFile(host: Host, path: string, options: WriteFileOptions): Promise<void> {
  return change(host, "remove", path, new Uint8Array(), options);
}

async function change(
  host: Host,
  action: "replace" | "create" | "remove",
  path: string,
  content: Uint8Array,
  { expected = new Uint8Array(), signal }: WriteFileOptions,
): Promise<void> {
  signal?.throwIfAborted();
  const call = `_ps_${action} ${crypto.randomUUID()} ${shellPath(path)} ${expected.length} ${content.length}`;
  const stdin = Buffer.concat([content, expected]);
  const result = await runStaged(host, "", call, { stdin, limit: HEADER_BYTES });
  if (result.status === 0) return;
  if (result.status === STATUS.changed) throw changedFailure(path);
  if (result.status === STATUS.noRoom) {
    throw new Failure(`cannot write ${path}: no temporary directory has room for a copy; it is as it was`);
  }
  if (result.status === STATUS.damaged) {
    throw new Failure(`${path} could be neither written nor restored: ${causeOf(result)}`, {
      hint: `its old content is the last ${expected.length} bytes of ${result.output.toString().trim()}`,
    });
  }
  const failure = fileFailure(action === "remove" ? "remove" : "write", path, result);
  if (result.status === STATUS.notWritten && !(failure instanceof Denied)) failure.message += "; it is as it was";
  throw failure;
}

/**
 * Makes a call that is built on shell/tools/write.sh. A full /tmp is often the very trouble that is being put right,
 * and ends the call before it has done anything, so the next temporary directory is tried.
 */
export async function runStaged(
  host: Host,
  functions: string,
  call: string,
  options: Omit<RunOptions, "onData">,
): Promise<Captured> {
  for (let spare = 0;;) {
    const result = await capture(host, `${WRITE}\n${functions}\n_ps_spare=${spare}\n${call}`, options);
    if (result.status !== STATUS.noRoom || ++spare === TEMPORARY_DIRECTORIES) return result;
  }
}

export function changedFailure(path: string): Failure {
  return new Failure(`${path} has changed since it was read, so nothing was written`, { hint: "read it again" });
}

/** Words the failure of a script that is built on `LOCATE`. */
export function fileFailure(verb: string, path: string, exit: Exit): Failure {
  if (exit.status === STATUS.missing) return new Failure(`cannot ${verb} ${path}: no such file or directory`);
  if (exit.status === STATUS.denied || /permission denied/i.test(exit.errors)) {
    return new Denied(`cannot ${verb} ${path}: permission denied`);
  }
  const cause = exit.status === STATUS.notWritten && !exit.errors ? "the disk took only part of it" : causeOf(exit);
  return new Failure(`cannot ${verb} ${path}: ${cause}`);
}
