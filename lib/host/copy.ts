// A file of any size and content, from one host to another through this machine.
import bytesScript from "../../shell/tools/bytes.sh" with { type: "text" };
import copyScript from "../../shell/tools/copy.sh" with { type: "text" };
import locateScript from "../../shell/tools/locate.sh" with { type: "text" };
import replaceScript from "../../shell/tools/replace.sh" with { type: "text" };
import { within } from "../base/async.ts";
import { swallow } from "../base/debug.ts";
import { Failure, isBug, messageOf, statusOf } from "../base/failure.ts";
import { assign, invoke, pack } from "../base/pack.ts";
import { quote } from "../base/sh.ts";
import { fileFailure, STATUS } from "./files.ts";
import { capture, type Captured, type Host, type RunOptions, takeFields } from "./host.ts";
import { shellPath } from "./paths.ts";

export interface HostPath {
  readonly host: Host;
  readonly path: string;
}

/** Both paths have their links resolved. */
export interface CopyPlan {
  readonly from: HostPath;
  readonly to: HostPath;
  readonly bytes: number;
  /** Whether there is a file to be replaced. */
  readonly replaces: boolean;
  /** The target gets the whole file, or stays as it was. */
  run(options?: { signal?: AbortSignal; onProgress?(bytes: number): void }): Promise<Copied>;
}

export interface Copied {
  readonly bytes: number;
  /** The source was being added to, as a log is, and the copy ends where it then ended. */
  readonly grew: boolean;
}

export const STILL_GROWING = "; the source was still growing";

const PIECE_BYTES = 4 * 1024 * 1024;
const HEADER_BYTES = 32_768;
const CLEAN_UP_MS = 5000;
const NOT_RESTORED = 75;
/** In a line of `ls -lni`, which starts with the inode. */
const SIZE_FIELD = 5;

/** Looks at both ends, and changes nothing. If `to` is a directory, the file keeps its name there. */
export async function planCopy(source: HostPath, target: HostPath, signal?: AbortSignal): Promise<CopyPlan> {
  const name = source.path.split("/").at(-1)!;
  const [[path = "", size, version = ""], [targetPath = "", state, directory = ""]] = await Promise.all([
    describe("read", source, invoke("_ps_describe_source", shellPath(source.path)), signal),
    describe("write", target, invoke("_ps_describe_target", shellPath(target.path), quote(name)), signal),
  ]);
  const [from, to] = [{ ...source, path }, { ...target, path: targetPath }];
  if (from.host === to.host && from.path === to.path) throw new Failure(`${label(from)} would be copied onto itself`);
  const id = crypto.randomUUID();
  const gathered = `${directory.replace(/\/$/, "")}/.promptssh-copy.${id}`;
  const settings = assign({ _ps_id: id, _ps_gathered: gathered, _ps_file: to.path, _ps_mode: modeOf(version) });
  let grew = false;
  const changed = () => new Failure(`${label(from)} changed while it was copied`);

  async function readPiece(offset: number, signal?: AbortSignal): Promise<Uint8Array> {
    const call = invoke("_ps_send_piece", quote(from.path), offset, PIECE_BYTES);
    const piece = await run(from.host, call, { limit: PIECE_BYTES, flow: "bulk", signal });
    if (piece.status !== 0) throw fileFailure("read", label(from), piece);
    // The files in /proc claim to be empty, and to be new.
    if (size !== "0" && piece.errors.trim() !== version.trim()) {
      const [before, now] = [version, piece.errors].map((line) => line.trim().split(/\s+/));
      if (now![0] !== before![0] || !(Number(now![SIZE_FIELD]) > Number(size))) throw changed();
      grew = true;
    }
    return piece.output;
  }

  /** Gives the size. The next piece is read while one is written. */
  async function gather(signal?: AbortSignal, onProgress?: (bytes: number) => void): Promise<number> {
    for (let offset = 0, next = readPiece(0, signal);;) {
      const stdin = await next;
      const isLast = stdin.length < PIECE_BYTES;
      if (!isLast) (next = readPiece(offset + stdin.length, signal)).catch(swallow);
      const added = await run(to.host, settings + invoke("_ps_add_piece", offset), { limit: 0, stdin, signal });
      if (added.status !== 0) throw fileFailure("write", label(to), added);
      offset += stdin.length;
      onProgress?.(offset);
      if (isLast) return offset;
    }
  }

  /** A file that was rewritten may have grown too, and the pieces would then not belong together. */
  async function requireSameStart(bytes: number, signal?: AbortSignal): Promise<void> {
    const sumOf = (host: Host, path: string) =>
      run(host, invoke("_ps_sum_start", quote(path), bytes), { limit: HEADER_BYTES, signal });
    const sums = await Promise.all([sumOf(from.host, from.path), sumOf(to.host, gathered)]);
    const [source, copy] = sums.map(({ output }) => `${output}`.match(/\d+/g)?.join(" "));
    if (!source || source !== copy) throw changed();
  }

  return {
    from,
    to,
    bytes: Number(size),
    replaces: state === "exists",
    async run({ signal, onProgress } = {}) {
      let bytes: number;
      try {
        bytes = await gather(signal, onProgress);
        if (grew) await requireSameStart(bytes, signal);
        // Those in /sys claim a page.
        if ((grew ? bytes < Number(size) : bytes !== Number(size)) && !/^\/(proc|sys)\//.test(from.path)) {
          throw new Failure(`${bytes} bytes of ${label(from)} arrived, and it has ${size}`);
        }
      } catch (error) {
        let removed = false;
        const removing = run(to.host, `rm -f ${quote(gathered)}`, {
          limit: 0,
          signal: AbortSignal.timeout(CLEAN_UP_MS),
        });
        await within(CLEAN_UP_MS, removing.then(() => removed = true, swallow));
        if (isBug(error)) throw error;
        const left = removed ? "" : `, and ${gathered} may be left there`;
        throw new Failure(`${messageOf(error)}; ${label(to)} is as it was${left}`, { status: statusOf(error) });
      }
      const finish = settings + assign({ _ps_size: bytes }) + invoke("_ps_finish", state!);
      const finished = await run(to.host, finish, { limit: HEADER_BYTES });
      if (finished.status !== 0) throw finishFailure(to, finished, gathered);
      return { bytes, grew };
    },
  };
}

function run(host: Host, call: string, options: Omit<RunOptions, "onData">): Promise<Captured> {
  return capture(host, `${pack(bytesScript, locateScript, replaceScript, copyScript)}\n${call}`, options);
}

async function describe(verb: string, end: HostPath, call: string, signal?: AbortSignal): Promise<string[]> {
  const answer = await run(end.host, call, { limit: HEADER_BYTES, signal });
  if (answer.status !== 0) throw fileFailure(verb, label(end), answer);
  const { fields } = takeFields(answer.output, 3);
  if (fields[0]?.includes("\ufffd")) {
    throw new Failure(`cannot ${verb} ${label(end)}: it leads to a name that is not UTF-8`);
  }
  return fields;
}

function finishFailure(to: HostPath, exit: Captured, gathered: string): Failure {
  if (exit.status === NOT_RESTORED) {
    return new Failure(`${label(to)} could be neither written nor restored`, {
      hint: `its old content is in ${gathered}.old`,
    });
  }
  if (exit.status === STATUS.changed) return new Failure(`${label(to)} appeared during the copy, and was left so`);
  const failure = fileFailure("write", label(to), exit);
  failure.message += "; it is as it was";
  return failure;
}

/** The permissions in a line of `ls -li`, as a number. */
function modeOf(version: string): number {
  const [, letters = "rw-------"] = version.match(/^\s*\d+ .(.{9})/) ?? [];
  return parseInt(letters.replace(/[rwxst]/g, "1").replace(/[^1]/g, "0"), 2);
}

function label({ host, path }: HostPath): string {
  return host.name === "local" ? path : `${host.name}:${path}`;
}
