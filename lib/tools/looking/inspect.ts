// Asks the host what a command would read, before it runs unasked.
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

/** Why the command must not run unasked, if there is a reason. Costs no round trip if it reads no file, and else one. */
export async function objectionTo(host: Host, reads: Reads, options: InspectOptions): Promise<string | undefined> {
  const { files, trees, names, calls, directory } = reads;
  const named = names.find(isCredentialFile);
  if (named) return holdsCredentials(named);
  const connection = files.find(({ value }) => NETWORK_PATH.test(value));
  if (connection) return `${connection.value} is a connection`;
  if (files.length + trees.length + calls.length === 0) return undefined;

  const late = AbortSignal.timeout(MOST_SECONDS * 1000);
  async function linesOf(steps: readonly string[]): Promise<string[]> {
    const script = [
      pack(locateScript, inspectScript),
      `export ${quote("CDPATH=", ...options.variables)}`,
      `cd ${quote(options.directory)} || exit`,
      directory === undefined ? "" : `cd ${quote(directory)}`,
      ...steps,
      "echo; echo '=done'",
    ].join("\n");
    const { output } = await capture(host, script, {
      limit: MOST_BYTES,
      signal: AbortSignal.any([late, options.signal]),
    });
    const lines = output.toString().split("\n").filter(Boolean);
    return lines.pop() === "=done" ? lines : ["!what it reads could not be looked at"];
  }

  try {
    const words = (paths: readonly ShellWord[]) => paths.map(({ value, glob }) => glob?.wider ?? quote(value));
    const lines = await linesOf([
      invoke("_ps_inspect_files", ...words(files)),
      invoke("_ps_inspect_trees", ...words(trees)),
      ...calls,
    ]);
    const objection = lines.find((line) => line.startsWith("!"));
    if (objection) return objection.slice(1);
    // git quotes unusual names, and /proc marks a file that is gone.
    const paths = lines.map((line) => line.replace(/^"|"$| \(deleted\)$/g, ""));
    const suspects = [...new Set(paths.filter(isCredentialFile))];
    if (suspects.length === 0) return undefined;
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

export function holdsCredentials(file: string): string {
  return `${file} holds credentials`;
}
