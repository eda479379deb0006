import { paint, type Style } from "./controls.ts";
import { widthOf } from "./width.ts";

/** The width that help and tables are laid out for, and that stands for a terminal's where it is unknown. */
export const USUAL_COLUMNS = 80;

/** A run of text in one style. */
export interface StyledText {
  text: string;
  style?: Style;
}

/** Spaces, or what may not be broken: code in backticks is copied, and a line break would make two commands of it. */
const TOKEN = /[ \t]+|(`{1,3}).{0,300}?\1|[^ \t`]+|`+/g;

/** Breaks one line at its spaces as it streams. A word that is longer than a row is left to the terminal. */
export class LineWrapper {
  #column = 0;
  #gap = "";
  #word: StyledText[] = [];
  /** Whether the start of the present word has left, so that the rest cannot move to another row. */
  #placed = false;
  #hasWord = false;

  /** `indent` starts each further row. `mayBreak` is asked before each. */
  constructor(
    private readonly columns: number,
    private readonly indent = "",
    private readonly color = true,
    private readonly mayBreak = () => true,
  ) {}

  push({ text, style }: StyledText): string {
    let output = "";
    for (const [token] of text.matchAll(TOKEN)) {
      if (/^[ \t]/.test(token)) {
        output += this.#place();
        [this.#gap, this.#placed] = [this.#gap + token, false];
      } else {
        this.#word.push({ text: token, style });
        if (this.#placed || !this.#hasWord || this.#wordWidth() > this.columns) output += this.#place();
      }
    }
    return output;
  }

  /** The start of a word whose rest is slow to come, if the row has room for any usual word. */
  hurry(): string {
    return this.columns - this.#column > 24 ? this.#place() : "";
  }

  end(): string {
    return this.#place();
  }

  #wordWidth(): number {
    return widthOf(this.#word.map(({ text }) => text).join(""));
  }

  #place(): string {
    if (this.#word.length === 0) return "";
    const width = this.#wordWidth();
    let column = this.#column;
    for (const space of this.#gap) column += space === "\t" ? 8 - column % 8 : 1;
    const breaks = !this.#placed && column + width > this.columns && this.#column > this.indent.length &&
      this.indent.length + width <= this.columns && this.mayBreak();
    const word = this.#word.map(({ text, style }) => style ? paint(style, text, this.color) : text).join("");
    const output = (breaks ? `\n${this.indent}` : this.#gap) + word;
    this.#column = (breaks ? this.indent.length : column) + width;
    if (this.#column > this.columns) this.#column = this.#column % this.columns || this.columns;
    [this.#gap, this.#word, this.#placed, this.#hasWord] = ["", [], true, true];
    return output;
  }
}

/** Each line of the text, broken at spaces. Further rows start with `indent`, or else as their line does. */
export function wrap(text: string, columns = USUAL_COLUMNS, indent?: number): string {
  return text.split("\n").map((line) => {
    const wrapper = new LineWrapper(columns, " ".repeat(indent ?? /^ */.exec(line)![0].length));
    return wrapper.push({ text: line }) + wrapper.end();
  }).join("\n");
}

/** The widest part of the text that is never broken. */
export function longestWord(text: string): number {
  const words = text.replace(TOKEN, (token) => /^[ \t]/.test(token) ? "\n" : token).split("\n");
  return words.reduce((widest, word) => Math.max(widest, widthOf(word)), 0);
}
