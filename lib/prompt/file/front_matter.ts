import { isMap, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { messageOf } from "../../base/failure.ts";
import type { KeyPath } from "../../config/line_of.ts";
import { isTable } from "../../config/rules.ts";
import { FileError } from "./place.ts";

/** A prompt file in its two parts. */
export interface Sections {
  readonly frontMatter: Record<string, unknown>;
  /** Other tools' keys, such as `tool.key`, by their namespace. */
  readonly extensions: Record<string, Record<string, unknown>>;
  /** The line of the file that holds this key, or else its nearest parent. */
  lineOf(path: KeyPath): number;
  readonly template: string;
  /** The line of the file at which the template starts. */
  readonly templateLine: number;
}

const RULE = /^---[ \t]*$/;

export function splitPromptFile(text: string, file: string): Sections {
  const lines = text.replace(/^\ufeff/, "").split(/\r\n?|\n/);
  const start = lines[0]!.startsWith("#!") ? 1 : 0;
  // Blank lines and comments, such as a licence, may stand before the front matter.
  const first = lines.findIndex((line, index) => index >= start && !/^\s*(#.*)?$/.test(line));
  const plain = {
    frontMatter: {},
    extensions: {},
    lineOf: () => 1,
    template: lines.slice(start).join("\n"),
    templateLine: start + 1,
  };
  if (first < 0 || !RULE.test(lines[first]!.trimStart())) return plain;

  const last = lines.findIndex((line, index) => index > first && RULE.test(line));
  const yaml = lines.slice(first + 1, last < 0 ? undefined : last);
  // After a heading, `---` is Markdown's rule unless a key follows it.
  const afterHeading = lines.slice(start, first).some((line) => line.trim());
  if (afterHeading && last !== first + 1 && !yaml.some((line) => /^[a-z][\w.]*:(\s|$)/.test(line))) return plain;
  if (last < 0) throw new FileError({ file, line: first + 1 }, "the front matter has no closing ---");

  const body = lines.slice(last + 1).join("\n");
  const skipped = body.slice(0, body.length - body.trimStart().length);
  return {
    // Text that was copied from a web page is often indented with no-break spaces.
    ...parseYaml(yaml.join("\n").replaceAll("\u00a0", " "), file, first + 1),
    template: body.trim(),
    templateLine: last + 1 + skipped.split("\n").length,
  };
}

function parseYaml(yaml: string, file: string, linesBefore: number): Omit<Sections, "template" | "templateLine"> {
  const lineCounter = new LineCounter();
  const document = parseDocument(yaml, { lineCounter, prettyErrors: false, merge: true, logLevel: "error" });
  const lineAt = (offset: number) => linesBefore + lineCounter.linePos(offset).line;

  const [error] = document.errors;
  if (error) {
    const hint = error.code === "BLOCK_AS_IMPLICIT_KEY" ? `put a value that holds ": " in quotes` : undefined;
    throw new FileError({ file, line: lineAt(error.pos[0]) }, `invalid YAML: ${error.message}`, hint);
  }
  keepNumbersAsWritten(document.get("input"));
  let frontMatter: unknown;
  try {
    frontMatter = document.toJS() ?? {};
    // An alias can make a value hold itself, which nothing later could walk.
    JSON.stringify(frontMatter);
  } catch (error) {
    throw new FileError({ file, line: lineAt(0) }, `invalid YAML: ${messageOf(error).split("\n")[0]}`);
  }
  if (!isTable(frontMatter)) {
    throw new FileError({ file, line: lineAt(0) }, "the front matter must be lines of key: value");
  }

  function lineOf(path: KeyPath): number {
    let node: unknown = document.contents;
    let offset = 0;
    for (const key of path) {
      const pair = isMap(node) && node.items.find((each) => isScalar(each.key) && String(each.key.value) === key);
      const found = pair ? pair.key : isSeq(node) ? node.items[Number(key)] : undefined;
      if (!found) break;
      offset = (found as { range: [number] }).range[0];
      node = pair ? pair.value : found;
    }
    return lineAt(offset);
  }
  return { ...splitExtensions(frontMatter), lineOf };
}

/** As a choice or a default, `3.10` is not 3.1 and `0644` is not 644. An input's own type converts them where it must. */
function keepNumbersAsWritten(input: unknown): void {
  if (!isMap(input)) return;
  visit(input, {
    Scalar(_, node) {
      if (typeof node.value === "number" && /^(0\d+|\d+\.\d*0)$/.test(node.source!)) node.value = node.source;
    },
  });
}

function splitExtensions(all: Record<string, unknown>): Pick<Sections, "frontMatter" | "extensions"> {
  const namespaces = Map.groupBy(Object.entries(all), ([key]) => key.slice(0, Math.max(key.lastIndexOf("."), 0)));
  const extensions = [...namespaces].filter(([namespace]) => namespace).map(([namespace, entries]) => [
    namespace,
    Object.fromEntries(entries.map(([key, value]) => [key.slice(namespace.length + 1), value])),
  ]);
  return { frontMatter: Object.fromEntries(namespaces.get("") ?? []), extensions: Object.fromEntries(extensions) };
}
