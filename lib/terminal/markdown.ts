import type { Caller } from "../base/caller.ts";
import { paint, stripControls, type Style } from "./controls.ts";

/** The longest text that waits for its closing mark. */
const MOST_HELD = 300;

/** Text at the start of a line that could still become a fence, a heading or an indent. */
const UNDECIDED = /^[ \t>]*(`+|~+|#{1,6})?$/;
const SPAN =
  /(`+)(?!`)(.*?[^`])\1(?!`)|(?<![\w/*\\])\*\*(?=[\p{L}\p{N}`"'([])((?:`[^`]*`|[^*`])*?)(?<=[^\s/])\*\*(?![\w/*])/uy;

/**
 * Styles Markdown as it streams: headings and `**bold**` in bold, code in colour, fences dim. Every character stays
 * but the asterisks round bold text, so code is exact for copying. A style never outlasts the text that is returned.
 */
class MarkdownStyler {
  #held = "";
  /** The last character that has left, which a span looks back at. */
  #before = "";
  /** How the present line is shown, once that is known: `prose`, `plain`, or the style of all of it. */
  #style?: Style | "prose" | "plain";
  #fence?: string;

  push(text: string): string {
    const lines = (this.#held + text).split("\n");
    return lines.map((line, index) => this.#line(line, index < lines.length - 1)).join("\n");
  }

  end(): string {
    return this.#line(this.#held, true);
  }

  #line(text: string, whole: boolean): string {
    const mayBeFence = /^[ \t>]*(```|~~~)/.test(text);
    if (!this.#style && !whole && (mayBeFence || UNDECIDED.test(text)) && text.length < MOST_HELD) {
      this.#held = text;
      return "";
    }
    this.#held = "";
    const style = this.#style ??= this.#classify(text);
    const styled = style === "prose" ? this.#prose(text, whole) : style === "plain" ? text : paint(style, text);
    if (whole) [this.#style, this.#before] = [undefined, ""];
    return styled;
  }

  #classify(text: string): Style | "prose" | "plain" {
    const [, mark, label] = /^[ \t>]*(`{3,}(?=[^`]*$)|~{3,})(.*)$/.exec(text) ?? [];
    if (this.#fence) {
      if (!mark?.startsWith(this.#fence) || label!.trim()) return "cyan";
      this.#fence = undefined;
      return "dim";
    }
    if ((this.#fence = mark)) return "dim";
    return /^#{1,6} /.test(text) ? "bold" : /^( {4}|\t)/.test(text) ? "plain" : "prose";
  }

  #prose(rest: string, whole: boolean): string {
    const text = this.#before + rest;
    const marks = /`+|\*/g;
    let [styled, from] = ["", marks.lastIndex = this.#before.length];
    let end = text.length;
    for (let mark; (mark = marks.exec(text));) {
      const window = text.slice(Math.max(0, mark.index - 1), mark.index + MOST_HELD);
      SPAN.lastIndex = Math.min(1, mark.index);
      const span = SPAN.exec(window);
      const open = !whole && text.length - mark.index < MOST_HELD;
      // A span at the very end may yet turn out to be something else.
      if (open && (span ? SPAN.lastIndex === window.length : /^(`|\*$|\*\*($|\S))/.test(text.slice(mark.index)))) {
        end = mark.index;
        break;
      }
      if (!span) continue;
      styled += text.slice(from, mark.index) + (span[1] ? paint("cyan", span[0]) : paint("bold", span[3]!));
      from = marks.lastIndex = mark.index + span[0].length;
    }
    this.#held = text.slice(end);
    this.#before = text.slice(Math.max(0, end - 1), end);
    return styled + text.slice(from, end);
  }
}

// deno-lint-ignore no-control-regex
const UNFINISHED_SEQUENCE = /\x1b(\[[0-?]{0,64}[ -/]{0,8}|[\]PX^_][^\x07\x1b\n]{0,2000}\x1b?)?$/;

/** Prints an answer as it streams: exactly into a pipe, and on a terminal styled and without control sequences. */
export class AnswerPrinter {
  readonly #styler?: MarkdownStyler;
  #held = "";
  #midLine = false;

  constructor(private readonly caller: Pick<Caller, "terminal" | "print">) {
    if (caller.terminal.stdout && caller.terminal.color) this.#styler = new MarkdownStyler();
  }

  async print(text: string): Promise<void> {
    if (this.caller.terminal.stdout) {
      text = this.#held + text;
      this.#held = UNFINISHED_SEQUENCE.exec(text)?.[0] ?? "";
      text = stripControls(text.slice(0, text.length - this.#held.length));
    }
    const styled = this.#style(text);
    if (styled) await this.caller.print(styled);
  }

  /** Prints what was held back, and ends the last line. */
  async end(): Promise<void> {
    const rest = this.#style(stripControls(this.#held)) + (this.#styler?.end() ?? "") + (this.#midLine ? "\n" : "");
    [this.#held, this.#midLine] = ["", false];
    if (rest) await this.caller.print(rest);
  }

  #style(text: string): string {
    if (text) this.#midLine = !text.endsWith("\n");
    return this.#styler?.push(text) ?? text;
  }
}
