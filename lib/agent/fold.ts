import { plural } from "../base/units.ts";
import { paint } from "../terminal/controls.ts";

const HEAD_ROWS = 10;
const TAIL_LINES = 5;
const MOST_KEPT = 1_000_000;
const TAIL_KEPT = 8000;

/** Shows the start of a command's output as it comes, then one line that follows it, and at last its end. */
export class OutputFold {
  #text = "";
  /** How much of the text has been shown. */
  #shown = 0;
  #rows = 0;
  #column = 0;
  #size = 0;
  #hiddenLines = 0;
  #tail = "";
  #status = "";
  #folded = false;

  constructor(private readonly columns: number, private readonly color: boolean) {}

  /** After `end`, the output if some of it was left out. */
  get whole(): string | undefined {
    if (!this.#folded) return undefined;
    return this.#text.replace(/\n?$/, "\n") + (this.#size > this.#text.length ? "[the rest was not kept]\n" : "");
  }

  /** Takes text without control characters, and gives what to print. */
  push(text: string): string {
    this.#size += text.length;
    if (this.#text.length < MOST_KEPT) this.#text += text;
    let fits = 0;
    for (const character of text) {
      if (this.#rows >= HEAD_ROWS) break;
      fits += character.length;
      if (character === "\n" || ++this.#column > this.columns) [this.#rows, this.#column] = [this.#rows + 1, 0];
    }
    const [head, hidden] = [text.slice(0, fits), text.slice(fits)];
    this.#shown += fits;
    if (!hidden) return head;

    const newline = this.#status === "" && this.#text[this.#shown - 1] !== "\n" ? "\n" : "";
    this.#hiddenLines += hidden.split("\n").length - 1;
    this.#tail = (this.#tail + hidden).slice(-TAIL_KEPT);
    const latest = this.#tail.trimEnd().split("\n").at(-1)!.replace(/[^ -~]/gu, " ");
    // Only ASCII, and padded, so that it takes one row and needs no capable terminal.
    this.#status = `[${plural(this.#hiddenLines, "more line")}] ${latest}`.slice(0, this.columns - 1)
      .padEnd(this.#status.length);
    return `${head}${newline}\r${paint("dim", this.#status, this.color)}`;
  }

  /** Gives what to print last. It leaves the cursor at the start of a line. */
  end(): string {
    if (this.#status === "") return this.#text === "" || this.#text.endsWith("\n") ? "" : "\n";
    const erase = `\r${" ".repeat(this.#status.length)}\r`;
    const lines = this.#tail.replace(/\n$/, "").split("\n");
    const small = this.#size - this.#shown <= HEAD_ROWS * this.columns && lines.length <= 2 * TAIL_LINES;
    if (small) return `${erase}${lines.join("\n")}\n`;
    this.#folded = true;
    const last = lines.slice(-TAIL_LINES).map((line) => (
      line.length > 2 * this.columns ? `…${line.slice(1 - 2 * this.columns).toWellFormed()}` : line
    ));
    const count = this.#hiddenLines + Number(!this.#tail.endsWith("\n")) - last.length;
    const label = `[${count > 0 ? plural(count, "line") : "long lines"} folded: /more shows everything]`;
    return `${erase}${paint("dim", label, this.color)}\n${last.join("\n")}\n`;
  }
}
