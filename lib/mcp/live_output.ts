import { findSecrets } from "../privacy/find.ts";
import type { Masker } from "../privacy/masker.ts";
import { findOpenHeader } from "../privacy/rules/tables.ts";
import { findBehindPrefixes } from "../privacy/wrappers.ts";
import { stripControls } from "../terminal/controls.ts";

/** More than the longest private key, whose first line gives the others away. */
const CONTEXT = 32_768;
const MOST_WAITING = 262_144;
const LONGEST_QUOTE = 4096;

/** A running command's output, masked and without escapes. Only whole lines leave: half a secret looks like none. */
export class LiveOutput {
  lines = 0;
  #masker?: Masker;
  /** The lines before the waiting ones, unmasked. */
  #context = "";
  #waiting = "";
  #skipped = false;

  push(text: string, masker: Masker): void {
    this.#masker = masker;
    this.lines += text.split("\n").length - 1;
    this.#waiting += text;
    if (this.#waiting.length <= 2 * MOST_WAITING) return;
    const cut = this.#waiting.indexOf("\n", this.#waiting.length - MOST_WAITING) + 1;
    this.#skipped = true;
    // What is left of one endless line must not pass for a line.
    if (cut === 0) return void (this.#waiting = `\0${this.#waiting.slice(-1)}`);
    this.#context = contextOf(this.#context + plain(this.#waiting.slice(0, cut)));
    this.#waiting = this.#waiting.slice(cut);
  }

  /** The lines that have ended since the last call. With `ended`, the open one too. */
  take(ended = false): string {
    // A progress bar ends its lines with a carriage return.
    const last = Math.max(this.#waiting.lastIndexOf("\n"), this.#waiting.slice(0, -1).lastIndexOf("\r"));
    const end = ended ? this.#waiting.length : last + 1;
    if (end === 0 || !this.#masker) return "";
    const fresh = plain(this.#waiting.slice(0, end).replace(/^\0[^\n]*\n?/, ""));
    const whole = this.#context + fresh;
    if (!ended && endsInsideSecret(whole)) return "";
    // A key's lines become one placeholder, so the new lines are told from the old after masking.
    const [before = [], after = []] = this.#masker.maskValue([this.#context, whole]).map((text) => text.split("\n"));
    const changed = before.findIndex((line, at) => line !== after[at] || at === before.length - 1);
    const shown = after.slice(Math.max(changed, after.length - fresh.split("\n").length)).join("\n");
    const gap = this.#skipped ? "[some output is left out here]\n" : "";
    [this.#context, this.#waiting, this.#skipped] = [contextOf(whole), this.#waiting.slice(end), false];
    return gap + shown;
  }
}

/** A quoted password of several lines is known for one only once its quote has closed. */
function endsInsideSecret(text: string): boolean {
  const last = text.slice(-LONGEST_QUOTE);
  const goesOn = (quote: string) =>
    findSecrets(`${last}x${quote}\n`).some(([from, to]) => from < last.length && to > last.length);
  return ['"', "'"].some((quote) => last.includes(quote) && goesOn(quote));
}

function plain(text: string): string {
  return stripControls(text.replace(/\r\n?/g, "\n"));
}

/** The last lines, under the header of a table of secrets that began before them. */
function contextOf(text: string): string {
  if (text.length <= CONTEXT) return text;
  const cut = text.indexOf("\n", text.length - CONTEXT) + 1;
  let header = "";
  findBehindPrefixes(text, (start) => {
    if (start < cut) header = text.slice(text.lastIndexOf("\n", start) + 1, text.indexOf("\n", start) + 1);
  }, findOpenHeader);
  return header + text.slice(cut);
}
