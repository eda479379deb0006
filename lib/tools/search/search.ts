import bytesScript from "../../../shell/tools/bytes.sh" with { type: "text" };
import locateScript from "../../../shell/tools/locate.sh" with { type: "text" };
import searchScript from "../../../shell/tools/search.sh" with { type: "text" };
import { assign, pack } from "../../base/pack.ts";
import { formatCount } from "../../base/units.ts";
import { fileFailure } from "../../host/files.ts";
import { capture } from "../../host/host.ts";
import type { Context } from "../context.ts";
import { decode } from "../text.ts";
import { compileGlob } from "./glob.ts";

export interface SearchAnswer {
  /** The path that was searched, with links resolved. */
  readonly root: string;
  /** What the script printed after its survey. */
  readonly rest: Uint8Array;
  /** Sentences that name what was left out, since a silent gap would pass for no match. */
  readonly gaps: string[];
}

const MOST_BYTES = 32 * 1024 * 1024;
const MOST_NAMED = 8;

/** Makes a call of shell/tools/search.sh. */
export async function search(
  { host, path, signal }: Context,
  { glob, includeIgnored }: { glob?: string; includeIgnored?: boolean },
  call: string,
): Promise<SearchAnswer> {
  const { included, excluded } = compileGlob(glob ?? "", path);
  const settings = assign({
    _ps_glob: included,
    _ps_excluded: excluded,
    _ps_include_ignored: includeIgnored ? "yes" : "",
  });
  const script = `${pack(bytesScript, locateScript, searchScript)}\n${settings}${call}`;
  const answer = await capture(host, script, { limit: MOST_BYTES, signal });
  if (answer.status !== 0) throw fileFailure("search", path, answer);

  const { fields: [root = path, ignored, unentered], rest } = takeTexts(answer.output, 3);
  const borders = linesOf(unentered);
  const links = borders.filter((name) => name.endsWith("@")).map((name) => name.slice(0, -1));
  const gaps = [
    ...naming("Left out, since git ignores them", linesOf(ignored), " Set includeIgnored to search them."),
    ...naming("Not entered", borders.filter((name) => name.endsWith("/node_modules"))),
    ...naming("Linked directories were not entered", links, " Give one as path."),
    ...borders.includes("newline") ? ["Names that hold a newline were skipped."] : [],
    ...complaintsIn(answer.errors),
  ];
  return { root, rest, gaps };
}

/** As `takeFields`, for names that need not be UTF-8. */
export function takeTexts(output: Uint8Array, count: number): { fields: string[]; rest: Uint8Array } {
  const fields: string[] = [];
  let start = 0;
  for (let end; fields.length < count && (end = output.indexOf(0, start)) >= 0; start = end + 1) {
    fields.push(decode(output.subarray(start, end)));
  }
  return { fields, rest: output.subarray(start) };
}

export function linesOf(text = ""): string[] {
  return text.split("\n").filter(Boolean);
}

export function withoutDot(path: string): string {
  return path.replace(/^\.\//, "");
}

/** A sentence that names the first few paths, or none if there are none. */
export function naming(what: string, paths: readonly string[], advice = ""): string[] {
  if (paths.length === 0) return [];
  const names = [...new Set(paths)].map(withoutDot).sort();
  const more = names.length > MOST_NAMED ? ` and ${formatCount(names.length - MOST_NAMED)} more` : "";
  return [`${what}: ${names.slice(0, MOST_NAMED).map((name) => name.slice(0, 200)).join(", ")}${more}.${advice}`];
}

function complaintsIn(errors: string): string[] {
  const lines = linesOf(errors).filter((line) => !/broken pipe|signal 13|write error/i.test(line));
  const denied = lines.map((line) => line.match(/^(?:\w+: )?['‘]?(.*?)['’]?: permission denied/i)?.[1]);
  const other = lines.find((_, index) => !denied[index]);
  return [
    ...naming("Permission was denied", denied.filter((path) => path !== undefined)),
    // The last line may have been cut.
    ...other && (other !== lines.at(-1) || !denied.some(Boolean))
      ? [`Not all was searched: ${other.slice(0, 300)}`]
      : [],
  ];
}
