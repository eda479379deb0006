import { Buffer, isUtf8 } from "node:buffer";
import locateScript from "../../shell/tools/locate.sh" with { type: "text" };
import { Overflow } from "../base/caller.ts";
import { Failure } from "../base/failure.ts";
import { invoke, pack } from "../base/pack.ts";
import { capture, causeOf, type Exit, type Host, takeFields } from "./host.ts";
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

/** The exit statuses of the scripts in shell/tools. */
export const STATUS = { missing: 70, denied: 71, tooLarge: 72, changed: 73, notWritten: 74, noRoom: 76, running: 77 };
const HEADER_BYTES = 8192;

export async function readFile(host: Host, path: string, options: ReadFileOptions): Promise<Snapshot> {
  return (await readFiles(host, [path], options))[0]!;
}

/** Whole regular files, each of up to `limit` bytes, in one round trip. */
export async function readFiles(host: Host, paths: readonly string[], options: ReadFileOptions): Promise<Snapshot[]> {
  const { limit, signal } = options;
  const tooLarge = (path: string) => new Failure(`cannot read ${path}: it is over ${limit} bytes`);
  const mark = crypto.randomUUID();
  const script = `${pack(locateScript)}\n${invoke("_ps_snapshots", mark, limit, ...paths.map(shellPath))}`;
  const result = await capture(host, script, { limit: paths.length * (limit + HEADER_BYTES), signal }).catch(
    (error) => {
      throw error instanceof Overflow ? tooLarge(paths.join(" or ")) : error;
    },
  );
  let rest = result.output;
  return paths.map((path) => {
    const end = rest.indexOf(mark);
    if (end < 0) throw result.status === STATUS.tooLarge ? tooLarge(path) : fileFailure("read", path, result);
    const own = rest.subarray(0, end);
    rest = rest.subarray(end + mark.length);
    return snapshotOf(path, own);
  });
}

function snapshotOf(path: string, output: Buffer): Snapshot {
  // Decoded, it would name another file.
  if (!isUtf8(output.subarray(0, output.indexOf(0)))) {
    throw new Failure(`cannot change ${path}: it leads to a name that is not UTF-8`);
  }
  const { fields: [resolved = path, writable, stamp = ""], rest } = takeFields(output, 3);
  const content = stamp ? new Uint8Array(rest.buffer, rest.byteOffset, rest.length) : undefined;
  return { path: resolved, content, writable: writable === "yes", stamp };
}

export function changedFailure(path: string): Failure {
  return new Failure(`${path} has changed since it was read, so nothing was written`, { hint: "read it again" });
}

/** Words the failure of a script that is built on shell/tools/locate.sh. */
export function fileFailure(verb: string, path: string, exit: Exit): Failure {
  if (exit.status === STATUS.missing) return new Failure(`cannot ${verb} ${path}: no such file or directory`);
  if (exit.status === STATUS.denied || /permission denied/i.test(exit.errors)) {
    return new Denied(`cannot ${verb} ${path}: permission denied`);
  }
  if (exit.status === STATUS.running) {
    const cause = "it is running, and no new file with its owner and links can take its place";
    return new Failure(`cannot ${verb} ${path}: ${cause}`, { hint: "wait until it has ended" });
  }
  const cause = exit.status === STATUS.notWritten && !exit.errors ? "the disk took only part of it" : causeOf(exit);
  return new Failure(`cannot ${verb} ${path}: ${cause}`);
}
