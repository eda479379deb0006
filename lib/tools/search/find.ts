import { invoke } from "../../base/pack.ts";
import { shellPath } from "../../host/paths.ts";
import { type Context, finished } from "../context.ts";
import { DEFAULT_LIMITS, type ToolArguments } from "../definitions.ts";
import { bothEnds, decode, withNote } from "../text.ts";
import type { Plan } from "../types.ts";
import { linesOf, search, withoutDot } from "./search.ts";

/** More could never be shown. A server without sort sends up to this many, to be sorted here. */
const MOST_PATHS = 10_000;

export async function planFind(context: Context, args: ToolArguments<"find">): Promise<Plan> {
  const limit = Math.min(args.limit ?? DEFAULT_LIMITS.find, MOST_PATHS);
  const call = invoke("_ps_find", shellPath(context.path), limit + 1, MOST_PATHS + 1);
  const { rest, gaps } = await search(context, { ...args, glob: args.pattern }, call);
  const paths = linesOf(decode(rest)).map(withoutDot).sort((a, b) =>
    a.replace(/\/$/, "") < b.replace(/\/$/, "") ? -1 : 1
  );
  const notes = [
    ...(paths.length === 0 ? ["Nothing matches."] : []),
    ...(paths.length > limit ? [`Showing the first ${limit}: narrow the pattern, or raise limit.`] : []),
    ...gaps,
  ];
  return finished(withNote(bothEnds(paths.slice(0, limit).map((path) => `${path}\n`).join("")), notes.join(" ")));
}
