// This end of shell/tools/write.sh.
import { Buffer } from "node:buffer";
import stopScript from "../../shell/stop.sh" with { type: "text" };
import bytesScript from "../../shell/tools/bytes.sh" with { type: "text" };
import replaceScript from "../../shell/tools/replace.sh" with { type: "text" };
import writeScript from "../../shell/tools/write.sh" with { type: "text" };
import { swallow } from "../base/debug.ts";
import { Failure, isBug, messageOf, statusOf } from "../base/failure.ts";
import { assign, invoke, pack } from "../base/pack.ts";
import { changedFailure, fileFailure, readFiles, STATUS } from "./files.ts";
import { capture, type Captured, causeOf, type Host } from "./host.ts";
import { shellPath } from "./paths.ts";

/** One file's way from one content to another. Undefined is no file. */
export interface FileChange {
  /** With links resolved, as in a `Snapshot`. */
  readonly path: string;
  readonly before?: Uint8Array;
  readonly after?: Uint8Array;
}

export interface ChangeFilesOptions {
  /** A shell line that runs once all is written. Unless it succeeds, every file is restored. */
  check?: string;
  /** The new contents stay even if the check fails. */
  keep?: boolean;
  checkSeconds?: number;
  /** Stops the check, which then has failed. A write is never stopped halfway. */
  signal?: AbortSignal;
  /** Told of what else a change that stays did to a file. */
  onNotice?(message: string): void | Promise<void>;
}

export interface CheckResult {
  readonly status: number;
  /** The end of its stdout and stderr, with any control characters. */
  readonly output: string;
}

const TEMPORARY_DIRECTORIES = 4;
const CHECK_SECONDS = 600;
const REPORT_BYTES = 1_000_000;
const SETTLE_MS = 10_000;

/**
 * Changes all of the files or none, in one script that ends well without us. Each must still hold its `before`. Missing
 * parent directories are made. Gives the check's result; whatever it throws says what state the files are in.
 */
export async function changeFiles(
  host: Host,
  changes: readonly FileChange[],
  options: ChangeFilesOptions = {},
): Promise<CheckResult | undefined> {
  const { check, keep, checkSeconds = CHECK_SECONDS, signal } = options;
  signal?.throwIfAborted();
  const twice = changes.find(({ path }, index) => changes.findIndex((other) => other.path === path) < index);
  if (twice) throw new Failure(`${twice.path} is named twice, so nothing was written`);

  const staged = stage(changes);
  const prelude = `${pack(stopScript, bytesScript, replaceScript, writeScript)}\n` + assign({
    _ps_id: crypto.randomUUID(),
    _ps_total: staged.stdin.length,
    _ps_check: check === "" ? ":" : check ?? "",
    // A stop ends in KILL. It comes for a check, and when the user's terminal goes away.
    _ps_may_be_stopped: check !== undefined || host.ownsTerminal ? "yes" : "",
    _ps_keep: keep ? "yes" : "",
    _ps_seconds: checkSeconds,
  });
  // A full /tmp is often the very trouble that is being put right. It ends the script before it has done anything.
  for (let full = 0; full < TEMPORARY_DIRECTORIES; full++) {
    const script = prelude + assign({ _ps_full: full }) + invoke("_ps_change_files", ...staged.words);
    const run = { stdin: staged.stdin, limit: REPORT_BYTES, signal: check === undefined ? undefined : signal };
    const result = await capture(host, script, run).catch(async (error) => {
      if (isBug(error)) throw error;
      const state = run.signal?.aborted ? await settledState(host, changes, prelude) : unknownState(changes, options);
      const hint = error instanceof Failure ? error.hint : undefined;
      throw new Failure([messageOf(error), state].filter(Boolean).join("; "), { hint, status: statusOf(error) });
    });
    if (result.status !== STATUS.noRoom) return await interpret(result, staged.files, options);
  }
  const reason = "no temporary directory has room for a copy, or the copy did not arrive whole";
  throw new Failure(`cannot write ${namesOf(changes)}: ${reason}; ${asBefore(changes)}`);
}

interface StagedFile extends FileChange {
  /** Where the old content starts in the staged input. */
  readonly oldOffset: number;
}

/** All contents as one input, and five words for each file that say where its two lie in it. */
function stage(changes: readonly FileChange[]): { stdin: Buffer; words: (string | number)[]; files: StagedFile[] } {
  const contents: Uint8Array[] = [];
  let size = 0;
  function add(content: Uint8Array | undefined): [offset: number, size: number | "-"] {
    if (!content) return [size, "-"];
    contents.push(content);
    size += content.length;
    return [size - content.length, content.length];
  }
  const words: (string | number)[] = [];
  const files = changes.map((change) => {
    const after = add(change.after);
    const before = isSame(change.before, change.after) ? after : add(change.before);
    words.push(shellPath(change.path), ...after, ...before);
    return { ...change, oldOffset: before[0] };
  });
  return { stdin: Buffer.concat(contents), words, files };
}

async function interpret(
  result: Captured,
  files: readonly StagedFile[],
  options: ChangeFilesOptions,
): Promise<CheckResult | undefined> {
  const [, report, output = ""] = result.output.toString().match(/^((?:.*\n)*?)done\n([^]*)$/) ?? [];
  if (report === undefined) {
    throw new Failure(`the write was cut short: ${causeOf(result)}; look at ${namesOf(files)} before going on`);
  }
  const events = (name: string) =>
    [...report.matchAll(new RegExp(`^${name} (\\d+) ?(.*)`, "gm"))]
      .flatMap(([, index, detail]) => files[Number(index)] ? [{ file: files[Number(index)]!, detail: detail! }] : []);
  const [failed] = events("failed");
  const status = Number(report.match(/^checked (\d+)/m)?.[1] ?? 0);
  const late = /^stopped$/m.test(report);
  const checkFailed = late
    ? `the check was stopped after ${options.checkSeconds ?? CHECK_SECONDS} seconds`
    : `the check failed with status ${status}`;

  const unrestored = [
    ...events("damaged").map((event) => ({ ...event, why: `could not be restored (${causeOf(result)})` })),
    ...events("edited").map((event) => ({ ...event, why: "was changed by something else meanwhile, and left so" })),
  ];
  if (unrestored.length > 0) {
    const states = unrestored.map(({ file, why }) => `${file.path} ${why}`);
    const others = files.filter((file) => !unrestored.some((each) => each.file === file));
    if (others.length > 0) states.push(asBefore(others, namesOf(others)));
    throw new Failure([failed ? `cannot write ${failed.file.path}` : checkFailed, ...states].join("; "), {
      hint: unrestored.map(({ file, detail }) => whereOldContentIs(file, detail)).join("; "),
    });
  }
  if (failed) throw writeFailure(failed.file, { ...result, status: Number(failed.detail) }, files);
  if (status === 0 || options.keep) {
    for (const { file } of events("unprivileged")) {
      await options.onNotice?.(`${file.path} lost its setuid or setgid bit, which new content does not inherit`);
    }
  }
  if (options.check === undefined) return undefined;
  return { status, output: late ? `${output}\n[${checkFailed}]`.trimStart() : output };
}

function writeFailure({ path, after }: FileChange, exit: Captured, files: readonly FileChange[]): Failure {
  if (exit.status === STATUS.changed) return changedFailure(path);
  const failure = fileFailure(after ? "write" : "remove", path, exit);
  failure.message += `; ${asBefore(files)}`;
  return failure;
}

function whereOldContentIs({ path, before, oldOffset }: StagedFile, staged: string): string {
  if (!before) return `${path} did not exist before`;
  return `the old content of ${path} is the ${before.length} bytes that \`tail -c +${
    oldOffset + 1
  } ${staged}\` starts with`;
}

/** Waits for the script of a stopped call to put things in order, and says what it left. */
async function settledState(host: Host, changes: readonly FileChange[], prelude: string): Promise<string> {
  if (changes.length === 0) return "";
  const signal = AbortSignal.timeout(SETTLE_MS);
  const limit = Math.max(...changes.flatMap(({ before, after }) => [before?.length ?? 0, after?.length ?? 0]));
  try {
    const { status } = await capture(host, prelude + invoke("_ps_await_change"), { limit: 0, signal });
    if (status !== 0) return `look at ${namesOf(changes)}, which may not be restored`;
    const files = await readFiles(host, changes.map(({ path }) => path), { limit, signal });
    return changes.map(({ path, before, after }, index) => {
      const { content } = files[index]!;
      if (isSame(content, before)) return `${path} is restored`;
      return `${path} ${isSame(content, after) ? "has its new content" : "was changed by something else"}`;
    }).join("; ");
  } catch (error) {
    swallow(error);
    return unknownState(changes, { check: "" });
  }
}

function unknownState(changes: readonly FileChange[], { check, keep }: ChangeFilesOptions): string {
  if (changes.length === 0) return "";
  const condition = check === undefined || keep ? "" : ", and it stays only if the check passed";
  return `the change to ${
    namesOf(changes)
  } is made whole or not at all, since the server finishes by itself${condition}`;
}

function asBefore(files: readonly FileChange[], names?: string): string {
  return files.length === 1 ? `${names ?? "it"} is as it was` : `${names ?? "all the files"} are as they were`;
}

function namesOf(files: readonly FileChange[]): string {
  return files.map(({ path }) => path).join(", ") || "the check's output";
}

function isSame(one: Uint8Array | undefined, other: Uint8Array | undefined): boolean {
  return one && other ? Buffer.compare(one, other) === 0 : one === other;
}
