import { VERSION } from "../../lib/cli/about.ts";
import { filledIn } from "./files.ts";

/** promptssh.1, whose section on subcommands is made from their `--help`. */
export function manPage(helps: readonly string[]): string {
  return filledIn("scripts/release/promptssh.1", {
    "@DATE@": new Date().toISOString().slice(0, 10),
    "@VERSION@": VERSION,
    "@SUBCOMMANDS@": helps.map(subsection).join("\n"),
  });
}

function subsection(help: string): string {
  const paragraphs = help.trimEnd().split("\n\n");
  const usage = paragraphs.find((paragraph) => paragraph.startsWith("Usage: "));
  if (!usage) throw new Error(`this help has no usage line:\n${help}`);
  return [
    `.SS ${escape(usage.slice("Usage: ".length))}`,
    ...paragraphs.filter((paragraph) => paragraph !== usage).flatMap((text, index) => block(text, index === 0)),
  ].join("\n");
}

/** An indented paragraph is a list, whose lines have a term, two spaces and a description. */
function block(paragraph: string, first: boolean): string[] {
  if (!paragraph.startsWith(" ")) return [...first ? [] : [".PP"], escape(paragraph)];
  return paragraph.split("\n").flatMap((line) => {
    const [term, ...description] = line.trim().split(/ {2,}/);
    return term === "-h, --help" ? [] : [".TP", `\\fB${escape(term!)}\\fR`, escape(description.join(" "))];
  });
}

/** Keeps roff from reading requests in the text, or from prettifying what users will paste. */
function escape(text: string): string {
  const named: Record<string, string> = {
    "\\": "\\e",
    "-": "\\-",
    "'": "\\(aq",
    '"': "\\(dq",
    "`": "\\(ga",
    "~": "\\(ti",
    "…": "...",
  };
  return text
    .replace(/[\\'"`~-]|[^\n -~]/gu, (character) => {
      return named[character] ?? `\\[u${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}]`;
    })
    .replace(/^\./gm, "\\&.");
}
