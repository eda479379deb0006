// From a model's answer to the new text of files. Whatever is in doubt is refused, since the result is written or piped.
import { diffArrays } from "diff";
import { Failure } from "../../base/failure.ts";
import { editDistance } from "../../base/nearest.ts";
import type { ShownFile } from "../context.ts";
import { codeBlocks, notAFile, wholeBlocks } from "../output.ts";

/** The text of each file, as far as it has been changed. */
export type Texts = ReadonlyMap<ShownFile, string>;

export interface Revision {
  readonly texts: Texts;
  /** What the model said beside its edits. */
  readonly remark: string;
}

/** The model meant to change something and wrote it wrongly, so it is worth telling it why. */
export class BadEdit extends Failure {}

interface EditBlock {
  /** The line before the block, which should be the file's path. */
  readonly label: string;
  /** All the lines between the outer marks. A file's own `=======` may be among them. */
  readonly body: readonly string[];
}

const [OPENS, DIVIDES, CLOSES] = [/^\s*<{5,9} ?SEARCH\s*$/i, /^\s*={5,9}\s*$/, /^\s*>{5,9} ?REPLACE\s*$/i];
const FENCE = /^\s*(```|~~~)/;
const WHOLE = /^\W*WHOLE FILE\b:?(.*)$/m;
const UNIX_TEXT = /^[\s*`]*UNIX TEXT(?::(.*)|[\s*`]*)$/;
const UNCHANGED = /^\W*NO CHANGES?\b/im;
const ELISION =
  /^\W*(\.\.\.|…)\W*$|^\W.*\b(rest|remainder|other \w+|existing \w+)\b.*\b(unchanged|same|omitted|remains?)\b/i;

/** `current` holds what earlier answers have changed. */
export function reviseFiles(answer: string, files: readonly ShownFile[], current: Texts = new Map()): Revision {
  const { edits, converted, talk } = parseEdits(toLf(answer));
  const linesOf = (file: ShownFile, texts: Texts) => splitLines(texts.get(file) ?? file.text);
  const texts = new Map(current);
  const set = (file: ShownFile, lines: readonly string[]) =>
    texts.set(file, inStyleOf(texts.get(file) ?? file.text, joinLines(lines)));
  for (const label of converted) {
    const file = labelled(label, files) ?? (files.length === 1 ? files[0] : undefined);
    if (!file) throw new BadEdit("UNIX TEXT does not name one of the files");
    texts.set(file, joinLines(linesOf(file, texts)));
  }
  const remark = talk.replace(/^\s*(```|~~~)[^]*/m, "").replace(WHOLE, "").replace(/\W*NO CHANGES?\b\W*/, " ").trim();

  if (edits.length) {
    for (const edit of edits) {
      const { file, lines } = applyEdit(edit, files, (file) => linesOf(file, texts));
      set(file, lines);
    }
  } else if (codeBlocks(talk).length === 0 && (converted.length || UNCHANGED.test(talk))) {
    return { texts, remark };
  } else {
    const { file, lines } = wholeFile(talk, files, (file) => linesOf(file, texts));
    set(file, lines);
  }
  const emptied = [...texts].find(([file, text]) => !/\S/.test(text) && file.isNamed && /\S/.test(file.text));
  if (emptied) throw new Failure(`the model's answer leaves ${nameOf(emptied[0])} empty`);
  return { texts, remark: edits.length || FENCE.test(talk) || /\n\s*(```|~~~)/.test(talk) ? remark : "" };
}

/** `converted` has the labels of the UNIX TEXT lines. `talk` is the rest of the answer, in its own lines if there are no edits. */
function parseEdits(answer: string): { edits: EditBlock[]; converted: string[]; talk: string } {
  const edits: EditBlock[] = [];
  const converted: string[] = [];
  const others: string[] = [];
  const talk: string[] = [];
  let [label, fences] = ["", 0];
  let body: string[] | undefined;
  for (const line of answer.split("\n")) {
    // Inside a block it is a line of a file.
    const conversion = !body && fences % 2 === 0 && UNIX_TEXT.exec(line);
    if (conversion) {
      converted.push(conversion[1] ?? "");
      continue;
    }
    others.push(line);
    if (body && CLOSES.test(line)) {
      edits.push({ label, body });
      body = undefined;
    } else if (body) body.push(line);
    else if (OPENS.test(line)) {
      body = [];
      if (/^\S+$/.test(label) && talk.at(-1)?.trim() === label) talk.pop();
    } else if (FENCE.test(line)) fences++;
    else if (line.trim()) talk.push(label = line.trim());
  }
  if (body) throw new BadEdit("an edit has no >>>>>>> REPLACE line at its end");
  if (edits.length && fences % 2) {
    throw new Failure("the model's answer ends inside a code block", { hint: "try again" });
  }
  return { edits, converted, talk: edits.length ? talk.join(" ") : others.join("\n") };
}

type LinesOf = (file: ShownFile) => readonly string[];

function applyEdit({ label, body }: EditBlock, files: readonly ShownFile[], linesOf: LinesOf) {
  const dividers = body.flatMap((line, index) => DIVIDES.test(line) ? [index] : []);
  if (!dividers.length) throw new BadEdit("an edit has no ======= line between the old lines and the new");
  const named = labelled(label, files);
  // The longest text that a file holds is the one to replace, as when it has the marks of a merge conflict.
  for (const divider of dividers.toReversed()) {
    const [search, replacement] = [body.slice(0, divider), body.slice(divider + 1)];
    if (!search.some((line) => line.trim())) {
      const file = named ?? (files.length === 1 ? files[0] : undefined);
      if (!file) throw new BadEdit("an edit that adds lines does not name its file");
      return { file, lines: [...linesOf(file), ...replacement] };
    }
    for (const find of FINDERS) {
      const places = (named ? [named] : files).flatMap((file) =>
        find(linesOf(file), search, replacement).map((edited) => ({ file, edited }))
      );
      if (places.length === 1) return { file: places[0]!.file, lines: places[0]!.edited() };
      if (places.length) throw new BadEdit(`an edit fits ${places.length} places${startOf(search)}`);
    }
  }
  throw new BadEdit(
    `an edit replaces lines that ${named ? `are not in ${nameOf(named)}` : "no file has"}${startOf(body)}`,
  );
}

/** Gives one function for each place that fits, which makes the edit there. */
type Finder = (lines: readonly string[], search: string[], replacement: string[]) => (() => string[])[];

/** The strictest first. Models lose trailing space and indentation, and quote a setting without its comment. */
const FINDERS: readonly Finder[] = [
  byLines((line) => line),
  byLines((line) => line.trimEnd()),
  byLines((line) => line.trim().replace(/\s+/g, " ")),
  byStartOfLine,
];

function byLines(normal: (line: string) => string): Finder {
  return (lines, search, replacement) => {
    const [haystack, needle] = [lines.map(normal), search.map(normal)];
    return haystack.flatMap((_, start) => {
      if (!needle.every((line, at) => haystack[start + at] === line)) return [];
      const found = lines.slice(start, start + search.length);
      return () => [
        ...lines.slice(0, start),
        ...respaced(found, search, replacement),
        ...lines.slice(start + found.length),
      ];
    });
  };
}

/** The replacement, with the lines that it keeps as the file has them, and the new ones indented like them. */
function respaced(found: readonly string[], search: string[], replacement: string[]): string[] {
  const indentOf = (line: string) => /^\s*/.exec(line)![0];
  const first = search.findIndex((line) => line.trim());
  const [written, real] = [indentOf(search[first]!), indentOf(found[first]!)];
  let at = 0;
  return diffArrays(search, replacement).flatMap(({ added, removed, value }) => {
    if (added) return value.map((line) => line && line.startsWith(written) ? real + line.slice(written.length) : line);
    at += value.length;
    return removed ? [] : found.slice(at - value.length, at);
  });
}

/** One line, quoted without the comment that follows it. */
function byStartOfLine(lines: readonly string[], search: string[], replacement: string[]): (() => string[])[] {
  const start = search[0]!.trim();
  return search.length > 1 ? [] : lines.flatMap((line, index) => {
    const comment = line.trimStart().slice(start.length);
    if (!line.trimStart().startsWith(start) || !/^\s+(#|;|\/\/)/.test(comment)) return [];
    const edited = respaced([line.slice(0, -comment.length)], search, replacement);
    return () => lines.toSpliced(index, 1, ...edited.map((each, at) => at ? each : each + comment));
  });
}

/** The file that a line such as `File: /etc/hosts` names. */
function labelled(label: string, files: readonly ShownFile[]): ShownFile | undefined {
  const bare = label.replace(/^[\s#*`"']*(?:(?:file|path):)?[\s*`"']*|[\s*`"':]*$/gi, "");
  for (
    const fits of [(path: string) => path === bare, (path: string) => path.endsWith(`/${bare.replace(/^\.\//, "")}`)]
  ) {
    const found = files.filter(({ name, path }) => fits(name) || fits(path ?? ""));
    if (bare && found.length === 1) return found[0];
  }
  const words = label.split(/[\s*`"']+/).map((word) => word.replace(/[:.,]$/, ""));
  const mentioned = files.filter(({ name, path }) =>
    words.includes(name) && name !== "-" || words.includes(path ?? "\0")
  );
  if (mentioned.length === 1 && label.endsWith(":")) return mentioned[0];
  // A piped file has no name, so the model may give it any.
  if (/^\/\S+$/.test(bare) && files.every(({ path }) => path)) {
    throw new BadEdit(`an edit is for ${bare.slice(0, 200)}, which is not among the files that were read`);
  }
}

/** Models that do not follow the form of edits answer with a whole file, or with a part that looks like one. */
function wholeFile(answer: string, files: readonly ShownFile[], linesOf: LinesOf) {
  const blocks = wholeBlocks(answer);
  const before = answer.slice(0, Math.max(answer.search(/^\s*(```|~~~)/m), 0));
  const declared = WHOLE.exec(before);
  if (blocks.length > 1) throw new BadEdit(`the answer has ${blocks.length} code blocks, and no edit`);
  const lines = splitLines(blocks[0] ?? answer);
  const content = (all: readonly string[]) => all.map((line) => line.trim()).filter(Boolean);
  const present = new Set(content(lines));
  const likeness = (file: ShownFile) => {
    const own = content(linesOf(file));
    return own.filter((line) => present.has(line)).length / Math.max(own.length, present.size, 1);
  };
  const label = declared?.[1] ?? before.trim().split("\n").at(-1)!;
  const [likest, second] = files.toSorted((a, b) => likeness(b) - likeness(a));
  const file = labelled(label, files) ?? (!second || likeness(likest!) > likeness(second) ? likest : undefined);
  const own = file ? content(linesOf(file)) : [];
  // Without a fence, only the file itself with small corrections can be told from talk.
  const isCopy = own.length === content(lines).length && content(lines).every((line, at) => resembles(line, own[at]!));
  if (!blocks.length && !isCopy) throw notAFile(answer);
  if (!present.size) throw new Failure("the model's answer is empty");
  if (!file) throw new BadEdit("the answer's code block does not say which file it is");
  const elision = lines.find((line) => line.length < 200 && ELISION.test(line.trim()) && !own.includes(line.trim()));
  if (elision) throw new BadEdit(`the answer leaves out a part of the file${startOf([elision])}`);
  // Two lines may both be wrong. Beyond that, what has lost much or kept little is an excerpt, a command or a diff.
  const isExcerpt = own.length > 2 && (content(lines).length < own.length * 0.6 || likeness(file) === 0);
  const isDiff = /^@@ |^--- .*\n\+\+\+ /m.test(blocks[0] ?? "") || /^\s*```diff/m.test(answer);
  if (!declared && (isExcerpt || isDiff || file.isUnknown)) {
    throw new BadEdit(`the answer's code block is neither an edit nor the whole of ${nameOf(file)}`);
  }
  return { file, lines };
}

function resembles(line: string, other: string): boolean {
  return line === other || line.length + other.length < 1000 && editDistance(line, other) <= other.length / 2;
}

export function nameOf({ name }: ShownFile): string {
  return name === "-" ? "the file" : name;
}

function startOf(lines: readonly string[]): string {
  return `: "${lines.find((line) => line.trim())?.trim() ?? ""}"`;
}

function toLf(text: string): string {
  return text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
}

function splitLines(text: string): string[] {
  return text.replace(/^\ufeff/, "") ? toLf(text).replace(/\n$/, "").split("\n") : [];
}

function joinLines(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}

/** Models drop a byte order mark and carriage returns, and add or drop the last line break. All stay as the file has them. */
export function inStyleOf(file: string, answer: string): string {
  const [before, after] = [splitLines(file), splitLines(answer)];
  const endings = file.match(/\r?\n/g) ?? [];
  const crlf = endings.filter((ending) => ending.length === 2).length;
  const usual = crlf * 2 > endings.length ? "\r\n" : "\n";
  const parts = crlf && crlf < endings.length ? diffArrays(before, after, { maxEditLength: 2000 }) : undefined;
  let at = 0;
  const ended = parts?.flatMap(({ added, removed, value }) => {
    if (added) return value.map((line) => line + usual);
    at += value.length;
    return removed ? [] : value.map((line, index) => line + (endings[at - value.length + index] ?? usual));
  }) ?? after.map((line) => line + usual);
  const text = (file.startsWith("\ufeff") ? "\ufeff" : "") + ended.join("");
  return before.length && !file.endsWith("\n") ? text.replace(/\r?\n$/, "") : text;
}
