// One text from each host's, in which what they share stands once.
import { structuredPatch } from "diff";

export interface HostText {
  readonly name: string;
  readonly text: string;
}

interface Variant {
  readonly names: readonly string[];
  readonly text: string;
}

/** A diff's cost grows with the square of the lines that differ, and with each text that it is tried against. */
const MOST_EDITS = 1000;
const MOST_BASES = 4;

/** A tag that no host's text can close or forge. */
export function freeTag(texts: readonly string[]): string {
  const used = new Set<string>();
  for (const text of texts) for (const [, tag] of text.matchAll(/<\/?(hosts(?:-\d+)?)/gi)) used.add(tag!.toLowerCase());
  let tag = "hosts";
  for (let number = 2; used.has(tag); number++) tag = `hosts-${number}`;
  return tag;
}

/** The lines that all begin and end with stand bare. What lies between stands under its hosts' names, whole or as a diff. */
export function mergeTexts(hosts: readonly HostText[], tag: string): string {
  const groups = [...Map.groupBy(hosts, ({ text }) => text)].sort(([, a], [, b]) => b.length - a.length);
  if (groups.length === 1) return groups[0]![0];
  const lines = groups.map(([text]) => text.split(/(?<=\n)/));
  const first = lines[0]!;
  const shortest = lines.reduce((least, { length }) => Math.min(least, length), Infinity);
  let [head, tail] = [0, 0];
  while (head < shortest && first[head]!.endsWith("\n") && lines.every((own) => own[head] === first[head])) head++;
  while (head + tail < shortest && lines.every((own) => own.at(-1 - tail) === first.at(-1 - tail))) tail++;

  const bases: Variant[] = [];
  const blocks = groups.map(([, members], index) => {
    const text = lines[index]!.slice(head, lines[index]!.length - tail).join("");
    const variant = { names: members.map(({ name }) => name), text: text.replace(/[^\n]$/, "$&\n") };
    const change = shortestChange(bases, variant);
    if (!change && bases.length < MOST_BASES) bases.push(variant);
    const from = change ? ` diff-from="${change.base.names[0]}"` : "";
    return `<${tag} names="${variant.names.join(" ")}"${from}>\n${change?.diff ?? variant.text}</${tag}>\n`;
  });
  return [...first.slice(0, head), ...blocks, ...first.slice(first.length - tail)].join("");
}

/** Undefined where a diff would save little: a model reads whole text better. */
function shortestChange(bases: readonly Variant[], { text }: Variant): { base: Variant; diff: string } | undefined {
  const changes = bases.flatMap((base) => {
    const patch = structuredPatch("", "", base.text, text, "", "", { context: 3, maxEditLength: MOST_EDITS });
    return patch ? { base, diff: patch.hunks.map(({ lines }) => `@@\n${lines.join("\n")}\n`).join("") } : [];
  });
  return changes.filter(({ diff }) => diff && diff.length < text.length * 0.7).sort((a, b) =>
    a.diff.length - b.diff.length
  )[0];
}
