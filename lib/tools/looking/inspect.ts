// Asks the host what a command would read, before it runs unasked.
import { join, normalize } from "node:path/posix";
import inspectScript from "../../../shell/tools/inspect.sh" with { type: "text" };
import locateScript from "../../../shell/tools/locate.sh" with { type: "text" };
import { Overflow } from "../../base/caller.ts";
import { invoke, pack } from "../../base/pack.ts";
import { quote } from "../../base/sh.ts";
import { capture, type Host } from "../../host/host.ts";
import { isCredentialFile } from "../../privacy/credentials.ts";
import type { ShellWord } from "./arguments.ts";
import type { Reads } from "./looking.ts";

export interface InspectOptions {
  /** The working directory. */
  directory: string;
  /** `NAME=VALUE` for each variable that the command will have. */
  variables: readonly string[];
  signal: AbortSignal;
}

const MOST_BYTES = 4_000_000;
const MOST_SECONDS = 20;
const MOST_SUSPECTS = 200;
/** bash and gawk take these for connections. */
const NETWORK_PATH = /^\/(dev\/(tcp|udp)|inet[46]?)\//;

/** Thrown by a command that did not start, since one of its `plainFiles` is a link or no regular file. */
export class NotPlain extends Error {
  /** Why it must not run unasked, if there is a reason. */
  readonly objection: string | undefined;

  constructor(inspection: string) {
    super("a file is not what its name says");
    const { objection, suspects: [suspect] } = judge(inspection.split("\n"));
    this.objection = objection ?? (suspect && holdsCredentials(suspect));
  }
}

export const INSPECTION_FUNCTIONS: string = pack(locateScript, inspectScript);

/**
 * The absolute paths that a command reads, if their names alone show them to be harmless. That none is a link can then
 * be checked as the command starts, which saves a round trip.
 */
export function plainFilesOf(reads: Reads, directory: string): string[] | undefined {
  const { files, trees, names, calls } = reads;
  if (files.length === 0 || trees.length + names.length + calls.length > 0) return undefined;
  if (files.some(({ value, glob }) => glob || value.includes("..") || reads.directory && value[0] !== "/")) return;
  const paths = files.map(({ value }) => value[0] === "/" ? normalize(value) : join(directory, value));
  return paths.some((path) => isCredentialFile(path) || NETWORK_PATH.test(path)) ? undefined : paths;
}

/** Why the command must not run unasked, if there is a reason. Costs no round trip if it reads no file, and else one. */
export async function objectionTo(host: Host, reads: Reads, options: InspectOptions): Promise<string | undefined> {
  const { files, trees, names, calls, directory } = reads;
  const named = names.find(isCredentialFile);
  if (named) return holdsCredentials(named);
  const connection = files.find(({ value }) => NETWORK_PATH.test(value));
  if (connection) return `${connection.value} is a connection`;
  if (files.length + trees.length + calls.length === 0) return undefined;

  const late = AbortSignal.timeout(MOST_SECONDS * 1000);
  const linesOf = (steps: readonly string[]) =>
    inspect(host, [directory === undefined ? "" : `cd ${quote(directory)}`, ...steps], options, late);

  try {
    const lines = await linesOf([
      invoke("_ps_inspect_files", ...words(files)),
      invoke("_ps_inspect_trees", ...words(trees)),
      ...calls,
    ]);
    const { objection, suspects } = judge(lines);
    if (objection || suspects.length === 0) return objection;
    // /etc/shadow does not keep anyone but root from searching /etc.
    const absolute = suspects.filter((path) => path.startsWith("/")).slice(0, MOST_SUSPECTS);
    const closed = trees.length > 0 ? await linesOf([invoke("_ps_list_unreadable", quote(...absolute))]) : [];
    const open = suspects.find((path) => !closed.includes(path));
    return open && holdsCredentials(open);
  } catch (error) {
    options.signal.throwIfAborted();
    if (error instanceof Overflow || late.aborted) {
      return "it reads too many files to tell whether one holds credentials";
    }
    throw error;
  }
}

/** The readable files, each by its own name and by where that leads, and the names of all that lies in the trees. */
export async function listReads(
  host: Host,
  { files, trees }: Reads,
  options: InspectOptions,
): Promise<{ files: string[][]; inTrees: string[] }> {
  const steps = [invoke("_ps_inspect_files", ...words(files)), "echo =", invoke("_ps_inspect_trees", ...words(trees))];
  const lines = await inspect(host, steps, options, AbortSignal.timeout(MOST_SECONDS * 1000));
  const paths = lines.filter((line) => !line.startsWith("!"));
  const named = paths.slice(0, paths.indexOf("="));
  return {
    files: named.flatMap((_, at) => at % 2 ? [] : [named.slice(at, at + 2)]),
    inTrees: paths.slice(named.length + 1),
  };
}

async function inspect(
  host: Host,
  steps: readonly string[],
  { variables, directory, signal }: InspectOptions,
  late: AbortSignal,
): Promise<string[]> {
  const script = [
    INSPECTION_FUNCTIONS,
    `export ${quote("CDPATH=", ...variables)}`,
    `cd ${quote(directory)} || exit`,
    ...steps,
    "echo; echo '=done'",
  ].join("\n");
  const { output } = await capture(host, script, { limit: MOST_BYTES, signal: AbortSignal.any([late, signal]) });
  const lines = output.toString().split("\n").filter(Boolean);
  return lines.pop() === "=done" ? lines : ["!what it reads could not be looked at"];
}

function words(paths: readonly ShellWord[]): string[] {
  return paths.map(({ value, glob }) => glob?.wider ?? quote(value));
}

/** Reads what shell/tools/inspect.sh has printed. */
function judge(lines: readonly string[]): { objection?: string; suspects: string[] } {
  // git quotes unusual names, and /proc marks a file that is gone.
  const paths = lines.map((line) => line.replace(/^"|"$| \(deleted\)$/g, ""));
  const objection = lines.find((line) => line.startsWith("!"))?.slice(1);
  return { objection, suspects: [...new Set(paths.filter(isCredentialFile))] };
}

export function holdsCredentials(file: string): string {
  return `${file} holds credentials`;
}
