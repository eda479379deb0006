// deno-lint-ignore-file no-control-regex
// Draws the dialog: lines that scroll, and below them the input and a row of hints.
import type { WindowSize } from "../../terminal/pty.ts";
import { widthOf } from "../../terminal/width.ts";

export interface DialogFrame {
  /** They may hold colours, and no other control character but tabs. */
  readonly lines: readonly string[];
  /** The input line, cut at its cursor. */
  readonly input: readonly [string, string];
  readonly hints: string;
}

interface Row {
  readonly text: string;
  /** Whether it goes on from the row above. The terminal is left to wrap it, so that a copy with the mouse is one line. */
  readonly continues: boolean;
}

const PIECE = /\x1b\[[\d;]*m|[ -~](?!\p{M})|\P{M}(?:\p{M}|\u200d\P{M})*/gu;

export class DialogView {
  /** How many rows the user has scrolled back. */
  #scroll = 0;
  #drawn: readonly Row[] = [];
  #wrapped = new Map<string, Row[]>();
  #size: WindowSize = { rows: 0, columns: 0 };
  #height = 0;

  /** By rows, or to the end. */
  scroll(back: number): void {
    this.#scroll = Math.max(0, this.#scroll + back);
  }

  /** Whether these lines can be seen whole, as the last of a frame. */
  fits(lines: readonly string[], { rows, columns }: WindowSize): boolean {
    return lines.flatMap((line) => wrap(line, columns)).length <= rows - 2;
  }

  get isAtEnd(): boolean {
    return this.#scroll === 0;
  }

  /** The output that changes the last frame into this one. */
  draw({ lines, input, hints }: DialogFrame, size: WindowSize): string {
    if (size.columns !== this.#size.columns || size.rows !== this.#size.rows) {
      [this.#drawn, this.#wrapped, this.#size, this.#scroll] = [[], new Map(), size, 0];
    }
    const { rows: height, columns } = size;
    const known = this.#wrapped;
    this.#wrapped = new Map(lines.map((line) => [line, known.get(line) ?? wrap(line, columns)]));
    const body = lines.flatMap((line) => this.#wrapped.get(line)!);

    // The space stands for the cursor, which may need a row of its own.
    const toCursor = wrap(`${input[0]} `, columns);
    const first = Math.max(0, toCursor.length - Math.ceil(height / 2));
    const typed = wrap(`${input[0]}${input[1]} `, columns).slice(first, first + Math.ceil(height / 2));
    const room = Math.max(0, height - typed.length - 1);
    // Whoever has scrolled back stays where they are as the answer grows.
    if (this.#scroll) this.#scroll += Math.max(0, body.length - this.#height);
    this.#height = body.length;
    this.#scroll = Math.min(this.#scroll, Math.max(0, body.length - room));
    const visible = body.slice(Math.max(0, body.length - this.#scroll - room), body.length - this.#scroll);
    const rows = [...visible, ...typed, ...wrap(hints, columns - 1).slice(0, 1)].slice(0, height);
    while (rows.length < height) rows.push({ text: "", continues: false });

    const cursor = `\x1b[${visible.length + toCursor.length - first};${widthOf(toCursor.at(-1)!.text)}H`;
    const changes = this.#changes(rows);
    this.#drawn = rows;
    return changes ? `\x1b[?25l${changes}${cursor}\x1b[?25h` : cursor;
  }

  #changes(rows: readonly Row[]): string {
    let output = "";
    for (let start = 0, end; start < rows.length; start = end) {
      end = start + 1;
      while (rows[end]?.continues) end++;
      const group = rows.slice(start, end);
      const isSame = ({ text, continues }: Row, index: number) =>
        text === this.#drawn[start + index]?.text && continues === this.#drawn[start + index]?.continues;
      if (group.every(isSame)) continue;
      output += group.map((_, index) => `\x1b[${start + index + 1}H\x1b[2K`).join("");
      output += `\x1b[${start + 1}H${group.map(({ text }) => text).join("")}\x1b[0m`;
    }
    return output;
  }
}

/** Cuts a line into rows, each of which sets its own colours. */
function wrap(line: string, columns: number): Row[] {
  const rows: Row[] = [];
  let [text, width, style] = ["", 0, ""];
  for (const [piece] of line.replaceAll("\t", "    ").matchAll(PIECE)) {
    const isStyle = piece.startsWith("\x1b");
    if (isStyle) style = piece === "\x1b[0m" ? "" : style + piece;
    const more = isStyle ? 0 : widthOf(piece);
    if (width + more > columns && width > 0) {
      rows.push({ text, continues: rows.length > 0 });
      [text, width] = [style, 0];
    }
    text += piece;
    width += more;
  }
  return [...rows, { text, continues: rows.length > 0 }];
}
