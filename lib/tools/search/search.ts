import searchScript from "../../../shell/tools/search.sh" with { type: "text" };
import { minify } from "../../base/pack.ts";
import { fileFailure, LOCATE } from "../../host/files.ts";
import { capture, type Captured } from "../../host/host.ts";
import type { Context } from "../context.ts";

const SEARCH = `${LOCATE}\n${minify(searchScript)}`;
const MOST_BYTES = 32 * 1024 * 1024;

/** Runs a function of shell/tools/search.sh. */
export async function search({ host, path, signal }: Context, call: string): Promise<Captured> {
  const answer = await capture(host, `${SEARCH}\n${call}`, { limit: MOST_BYTES, signal });
  if (answer.status !== 0) throw fileFailure("search", path, answer);
  return answer;
}

/** What the programs complained of, since a silent gap would pass for no match. */
export function gapsOf({ errors }: Captured): string[] {
  const [first] = errors.split("\n").filter((line) => line && !/broken pipe|signal 13/i.test(line));
  if (!first) return [];
  return [
    /permission denied/i.test(first)
      ? "Some paths were skipped: permission denied."
      : `Not all was searched: ${first.slice(0, 300)}`,
  ];
}

export function withNotes(text: string, notes: readonly string[]): string {
  return notes.length ? `${text}[${notes.join(" ")}]` : text;
}
