import type { Masker } from "../privacy/masker.ts";
import { stripControls } from "../terminal/controls.ts";

/** More than the longest private key, whose first line gives the others away. */
const CONTEXT = 32_768;
const MOST_WAITING = 262_144;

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
    this.#context = lastLines(plain(this.#waiting.slice(Math.max(cut - 2 * CONTEXT, 0), cut)));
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
    // A key's lines become one placeholder, so the new lines are counted after masking.
    const [before, after] = this.#masker.maskValue([this.#context, whole]);
    const shown = after!.split("\n").slice(before!.split("\n").length - 1).join("\n");
    const gap = this.#skipped ? "[some output is left out here]\n" : "";
    [this.#context, this.#waiting, this.#skipped] = [lastLines(whole), this.#waiting.slice(end), false];
    return gap + shown;
  }
}

function plain(text: string): string {
  return stripControls(text.replace(/\r\n?/g, "\n"));
}

function lastLines(text: string): string {
  return text.length <= CONTEXT ? text : text.slice(text.indexOf("\n", text.length - CONTEXT) + 1);
}
