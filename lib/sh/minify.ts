/** Drops whole-line comments, blank lines and indentation. Scripts that pass through here keep no string across lines. */
export function minify(script: string): string {
  return script.split("\n").map((line) => line.trim()).filter((line) => line && !line.startsWith("#")).join("\n");
}
