import { assign, invoke } from "../../base/pack.ts";
import { shellPath } from "../../host/paths.ts";
import { isCredentialFile } from "../../privacy/credentials.ts";
import type { Context } from "../context.ts";
import { DEFAULT_LIMITS, type ToolArguments } from "../definitions.ts";
import { bothEnds, decode, headOf, isBinary, showNuls, withNote } from "../text.ts";
import type { Plan, System } from "../types.ts";
import { translate } from "./regex.ts";
import { linesOf, naming, search, takeTexts, withoutDot } from "./search.ts";

/** As many as fit in one argv anywhere. */
const MOST_FILES = 2000;
/** Following one costs the server a process or two. */
const MOST_LINKS = 100;
/** Room for the files that match and are not shown: binary ones, and those that hold credentials. */
const SPARE = 100;
const MOST_BYTES = 500_000;
const LINE_BYTES = 500;
const COMPRESSED = /\.(gz|bz2|xz|zst|lz4|zip)$/;

interface Line {
  /** As the server listed it: `./relative`, or absolute if the call names one file. */
  file: string;
  number: number;
  matches: boolean;
  text: string;
}

export async function planGrep(context: Context, args: ToolArguments<"grep">, system: System): Promise<Plan> {
  const { limit = DEFAULT_LIMITS.grep, context: around = 0 } = args;
  const { posix, rust } = translate(args.pattern, args);
  const filesShown = Math.min(limit + SPARE, MOST_FILES);
  const call = assign({
    _ps_id: crypto.randomUUID(),
    _ps_grep_reads_stdin: system.grepReadsStdin ? "yes" : "",
    _ps_posix: posix,
    _ps_rust: `(?-u)${rust}`,
    _ps_matches: limit + 1,
    _ps_context: around,
    _ps_files_shown: filesShown,
    _ps_most_files: MOST_FILES,
    _ps_most_links: MOST_LINKS,
    _ps_bytes: MOST_BYTES,
  }) + invoke("_ps_grep", shellPath(context.path));
  const { root, rest, gaps } = await search(context, args, call);
  const { fields: [listed, linked = "", matching], rest: body } = takeTexts(rest, 3);
  const [searched, matched] = [linesOf(listed), linesOf(matching)];
  const isOneFile = matched[0] === root;

  const pairs = linked.split("\n");
  const targets = new Map(
    pairs.flatMap((name, at) => at % 2 === 0 && name ? [[name, pairs[at + 1] ?? ""] as const] : []),
  );
  const named = (file: string) => file.replace(/^\.\//, () => `${root.replace(/\/$/, "")}/`);
  const resolved = (file: string) => targets.get(file) || named(file);
  const isSecret = (file: string) => isCredentialFile(named(file)) || isCredentialFile(resolved(file));
  const secret = isOneFile ? [] : [...new Set([...searched, ...matched])].filter(isSecret);

  const all = parse(decode(body), matched).sort((a, b) => a.file === b.file ? 0 : a.file < b.file ? -1 : 1);
  const binary = new Set(isOneFile ? [] : all.filter(({ text }) => isBinary(text)).map(({ file }) => file));
  const isCut = body.length >= MOST_BYTES || matched.length >= filesShown;
  // In a tree too large to list, naming a credential file would tell that it had matched.
  const isListed = searched.length < MOST_FILES && targets.size < MOST_LINKS;

  return {
    files: isOneFile ? [root] : [...new Set(all.map(({ file }) => resolved(file)))],
    credentialFiles: isOneFile ? undefined : secret.map(resolved),
    texts: all.flatMap(({ file, text }) =>
      isSecret(file) ? [named(file), resolved(file)].map((path) => ({ path, text })) : []
    ),
    run({ withhold } = {}) {
      const isWithheld = (file: string) => withhold?.includes(resolved(file));
      const open = all.filter(({ file }) => !binary.has(file) && !isWithheld(file));
      const lines = firstMatches(open, limit, around);
      const more = isCut || lines.length < open.length;
      const binaries = [...binary].filter((file) => !isWithheld(file));
      const notes = [
        ...lines.length + binaries.length === 0 && !more ? ["Nothing matches."] : [],
        ...more ? ["There are more matches: narrow the search, or raise limit."] : [],
        ...naming("Binary files match too", binaries),
        ...naming("Compressed files were not unpacked", searched.filter((file) => COMPRESSED.test(file))),
        ...isListed ? naming("Left out, since they hold credentials", secret.filter(isWithheld)) : [],
        ...!isListed && withhold ? ["Credential files are left out unless the user approves them."] : [],
        ...gaps,
      ];
      return Promise.resolve(withNote(bothEnds(lines.map(format).join("")), notes.join(" ")));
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
  return `${withoutDot(file)}${kind}${number}${kind} ${start}${start === whole ? "" : " [line cut]"}\n`;
}
