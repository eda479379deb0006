import { quote } from "../../base/sh.ts";
import { takeFields } from "../../host/host.ts";
import { shellPath } from "../../host/paths.ts";
import { type Context, finished } from "../context.ts";
import { DEFAULT_LIMITS, type ToolArguments } from "../definitions.ts";
import { bothEnds, decode } from "../text.ts";
import type { Plan } from "../types.ts";
import { compileGlob } from "./glob.ts";
import { gapsOf, search, withNotes } from "./search.ts";

/** More could never be shown. A server without sort sends up to this many, to be sorted here. */
const MOST_PATHS = 10_000;

export async function planFind(context: Context, args: ToolArguments<"find">): Promise<Plan> {
  const limit = Math.min(args.limit ?? DEFAULT_LIMITS.find, MOST_PATHS);
  const { expression } = compileGlob(args.pattern, context.path);
  const call = `_ps_glob=${quote(expression)}\n_ps_find ${shellPath(context.path)} ${limit + 1} ${MOST_PATHS + 1}`;
  const answer = await search(context, call);
  const paths = decode(takeFields(answer.output, 1).rest).split("\n").filter(Boolean)
    .sort((a, b) => a.replace(/\/$/, "") < b.replace(/\/$/, "") ? -1 : 1);
  const notes = [
    ...(paths.length === 0 ? ["Nothing matches."] : []),
    ...(paths.length > limit ? [`Showing the first ${limit}: narrow the pattern, or raise limit.`] : []),
    ...gapsOf(answer),
  ];
  return finished({ text: withNotes(bothEnds(paths.slice(0, limit).map((path) => `${path}\n`).join("")), notes) });
}
