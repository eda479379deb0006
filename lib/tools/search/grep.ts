import { quote } from "../../base/sh.ts";
import { takeFields } from "../../host/host.ts";
import { shellPath } from "../../host/paths.ts";
import type { Context } from "../context.ts";
import { DEFAULT_LIMITS, type ToolArguments } from "../definitions.ts";
import { bothEnds, decode, headOf, showNuls } from "../text.ts";
import type { Plan } from "../types.ts";
import { compileGlob } from "./glob.ts";
import { translate } from "./regex.ts";
import { gapsOf, search, withNotes } from "./search.ts";

/** As many as fit in one argv anywhere. */
const MOST_FILES = 2000;
const MOST_BYTES = 500_000;
const LINE_BYTES = 500;

interface Line {
  /** As the server listed it: `./relative`, or absolute if the call names one file. */
  file: string;
  number: number;
  matches: boolean;
  text: string;
}

export async function planGrep(context: Context, args: ToolArguments<"grep">): Promise<Plan> {
  const { limit = DEFAULT_LIMITS.grep, context: around = 0 } = args;
  const { posix, rust } = translate(args.pattern, args);
  const glob = args.glob ? compileGlob(args.glob, context.path) : { expression: "", names: ["*"] };
  const call = [
    `_ps_posix=${quote(posix)} _ps_rust=${quote(`(?-u)${rust}`)} _ps_glob=${quote(glob.expression)}`,
    `_ps_matches=${limit + 1} _ps_files=${MOST_FILES} _ps_context=${around} _ps_bytes=${MOST_BYTES}`,
    `_ps_grep ${shellPath(context.path)} ${quote(...glob.names)}`,
  ].join("\n");
  const answer = await search(context, call);
  const { fields: [root = ""], rest: listed } = takeFields(answer.output, 1);
  const [names, body] = [listed.subarray(0, listed.indexOf(0)), listed.subarray(listed.indexOf(0) + 1)];
  const files = decode(names).split("\n").filter(Boolean);
  const all = parse(decode(body), files).sort((a, b) => a.file === b.file ? 0 : a.file < b.file ? -1 : 1);
  const lines = firstMatches(all, limit, around);
  const more = lines.length < all.length || body.length >= MOST_BYTES || files.length >= MOST_FILES;
  const resolved = (file: string) => file.replace(/^\.\//, () => `${root.replace(/\/$/, "")}/`);

  return {
    files: [...new Set(lines.map(({ file }) => resolved(file)))],
    run({ withhold = [] } = {}) {
      const notes = [
        ...(lines.length === 0 && !more ? ["Nothing matches."] : []),
        ...(more ? ["There are more matches: narrow the search, or raise limit."] : []),
        ...(withhold.length ? [`Matches are withheld in ${headOf(withhold.join(", "), 1000)}.`] : []),
        ...gapsOf(answer),
      ];
      const shown = lines.filter(({ file }) => !withhold.includes(resolved(file)));
      return Promise.resolve({ text: withNotes(bothEnds(shown.map(format).join("")), notes) });
    },
  };
}

/** BusyBox cannot end a name with NUL, but the files come in the order in which they were listed. */
function parse(output: string, files: readonly string[]): Line[] {
  let current = 0;
  return output.split("\n").slice(0, -1).flatMap((line) => {
    if (line === "--") return [];
    // `a-1-b:2:x` is a match in `a-1-b` sooner than context in `a`.
    for (const form of [/^:(\d+)(:)(.*)/s, /^-(\d+)(-)(.*)/s]) {
      for (let index = current; index < files.length; index++) {
        const file = files[index]!;
        const [, number, kind, text = ""] = line.startsWith(file) && line.slice(file.length).match(form) || [];
        if (!number) continue;
        current = index;
        return [{ file, number: Number(number), matches: kind === ":", text }];
      }
    }
    return [];
  });
}

function firstMatches(lines: readonly Line[], limit: number, around: number): readonly Line[] {
  const matches = lines.filter(({ matches }) => matches);
  if (matches.length <= limit) return lines;
  const last = matches[limit - 1]!;
  const end = lines.indexOf(last);
  return lines.slice(0, lines.indexOf(matches[limit]!))
    .filter(({ file, number }, index) => index <= end || (file === last.file && number <= last.number + around));
}

function format({ file, number, matches, text }: Line): string {
  const whole = showNuls(text.replace(/\r$/, ""));
  const start = headOf(whole, LINE_BYTES);
  const kind = matches ? ":" : "-";
  return `${file.replace(/^\.\//, "")}${kind}${number}${kind} ${start}${start === whole ? "" : " [line cut]"}\n`;
}
