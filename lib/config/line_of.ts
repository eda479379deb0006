import { parse } from "smol-toml";

export type KeyPath = readonly (string | number)[];

/** The line on which a key stands. The parser keeps no positions, so this finds the shortest start of the file with it. */
export function lineOf(text: string, path: KeyPath): number {
  const lines = text.split("\n");
  let [low, high] = [1, lines.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(parseThrough(lines, middle), path)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Parses the first lines, and as many more as it takes to close a value that spans several. */
function parseThrough(lines: readonly string[], count: number): unknown {
  for (let end = count; end <= lines.length; end++) {
    try {
      return parse(`${lines.slice(0, end).join("\n")}\n`);
    } catch {
      continue;
    }
  }
}

function holds(document: unknown, path: KeyPath): boolean {
  return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], document) !== undefined;
}
