import type { Caller } from "../base/caller.ts";
import { swallow } from "../base/debug.ts";
import { paint, stripControls, type Style } from "./controls.ts";
import { isDelimiterRow, renderTable } from "./markdown_table.ts";
import { LineWrapper, type StyledText } from "./wrap.ts";

/** The longest text that waits for its closing mark. */
const MOST_HELD = 300;
/** A table is held until its end, since any row may widen a column. */
const MOST_TABLE_ROWS = 200;
const LONGEST_TABLE_ROW = 2000;
/** Milliseconds for which the start of a word waits for its rest. */
const PATIENCE = 200;

/** Text at the start of a line that could still become a fence, a heading, an indent or an item of a list. */
const UNDECIDED = /^[ \t>]*(#{1,6}|\d{1,3}|(([-*+]|\d{1,3}[.)]) *)?(`*|~*))$/;
const ITEM = /^[ \t>]*([-*+]|\d{1,3}[.)]) +/;
const FENCE = /^([ \t>]*(?:(?:[-*+]|\d{1,3}[.)]) +)?)(`{3,}(?=[^`]*$)|~{3,})(.*)$/;
/** A command that has no fence round it. Broken into rows, it would paste as several. */
const BARE_COMMAND = /^\s*(\$ |[a-z./~][^\s`]*( [^`]*)? (--?[a-z]|\| |&& ))/;
const SPAN =
  /(`+)(?!`)(.*?[^`])\1(?!`)|(?<![\w/*\\])\*\*(?=[\p{L}\p{N}`"'([])((?:`[^`]*`|[^*`])*?)(?<=[^\s/])\*\*(?![\w/*])/uy;

/** One line of prose: `**bold**` in bold, code in colour, and rows that break at words. */
class ProseLine {
  #held = "";
  /** The last character that has left, which a span looks back at. */
  #before = "";
  #start = "";
  readonly #wrapper?: LineWrapper;

  constructor(
    columns: number,
    indent: string,
    private readonly color: boolean,
    private readonly kind?: "heading" | "cell",
  ) {
    if (columns === Infinity) return;
    this.#wrapper = new LineWrapper(columns, indent, color, () => kind === "cell" || !BARE_COMMAND.test(this.#start));
  }

  /** `whole` says that the line ends with this text. */
  push(text: string, whole: boolean): string {
    if (this.#start.length < MOST_HELD) this.#start = (this.#start + text).slice(0, MOST_HELD);
    const shown = this.#spans(this.#held + text, whole).map((
      { text, style = this.kind === "heading" ? "bold" as const : undefined },
    ) => this.#wrapper?.push({ text, style }) ?? (style ? paint(style, text, this.color) : text));
    return shown.join("") + (whole ? this.#wrapper?.end() ?? "" : "");
  }

  hurry(): string {
    return this.#wrapper?.hurry() ?? "";
  }

  #spans(rest: string, whole: boolean): StyledText[] {
    const text = this.#before + rest;
    const marks = /`+|\*/g;
    const spans: StyledText[] = [];
    let [from, end] = [marks.lastIndex = this.#before.length, text.length];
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
      spans.push(
        { text: text.slice(from, mark.index) },
        span[1] ? { text: span[0], style: "cyan" } : { text: span[this.color ? 3 : 0]!, style: "bold" },
      );
      from = marks.lastIndex = mark.index + span[0].length;
    }
    this.#held = text.slice(end);
    this.#before = text.slice(Math.max(0, end - 1), end);
    return [...spans, { text: text.slice(from, end) }];
  }
}

/**
 * Lays Markdown out as it streams. Code is never wrapped, and loses only the indent of the list that it stands in, so
 * that it is exact for copying. A style never outlasts the text that is returned.
 */
class MarkdownRenderer {
  /** The start of a line whose kind is not known yet. */
  #held = "";
  /** How the rest of the present line is shown, once that is known. */
  #line?: ProseLine | Style | "plain";
  #fence?: { mark: string; indent: string };
  /** Where the text of the last item starts, while its list lasts. */
  #itemIndent?: number;
  /** The indent of a block of code that has no fence, within a list. */
  #codeIndent?: string;
  #tableRows: string[] = [];

  constructor(private readonly columns: number, private readonly color: boolean) {}

  push(text: string): string {
    const lines = (this.#held + text).split("\n");
    return lines.map((line, index) => this.#take(line, index < lines.length - 1)).join("");
  }

  hurry(): string {
    return this.#line instanceof ProseLine ? this.#line.hurry() : "";
  }

  /** The rest, and the end of the last line. */
  end(): string {
    return (this.#held || this.#line ? this.#take(this.#held, true) : "") + this.#endTable();
  }

  #take(text: string, whole: boolean): string {
    let output = this.#held = "";
    if (!this.#line) {
      const isRow = !this.#fence && /^ *\|/.test(text) && text.length < LONGEST_TABLE_ROW;
      if (!whole && (isRow || (text.length < MOST_HELD && (FENCE.test(text) || UNDECIDED.test(text))))) {
        this.#held = text;
        return "";
      }
      if (isRow) return this.#addRow(text);
      output = this.#endTable();
      [this.#line, text] = this.#fence ? this.#startInFence(text, this.#fence) : this.#start(text);
    }
    const line = this.#line;
    if (whole) this.#line = undefined;
    output += line instanceof ProseLine
      ? line.push(text, whole)
      : line === "plain"
      ? text
      : paint(line, text, this.color);
    return whole ? `${output}\n` : output;
  }

  #startInFence(text: string, { mark, indent }: { mark: string; indent: string }): [Style, string] {
    const [, before = "", closing, label] = FENCE.exec(text) ?? [];
    if (!closing?.startsWith(mark) || label!.trim() || ITEM.test(before)) return ["cyan", withoutIndent(text, indent)];
    this.#fence = undefined;
    return ["dim", withoutIndent(text, indent)];
  }

  /** A line's kind, and what is to be shown of its start. */
  #start(text: string): [ProseLine | Style | "plain", string] {
    const [, before = "", mark] = FENCE.exec(text) ?? [];
    const [item, indent] = [ITEM.exec(text)?.[0], /^[ \t>]*/.exec(text)![0]];
    if (mark) {
      this.#fence = { mark, indent: blanked(before) };
      return ["dim", (item ? `${item.trimEnd()}\n` : "") + text.slice(before.length)];
    }
    if (!text.trim()) return ["plain", text];
    if (this.#codeIndent && text.startsWith(this.#codeIndent)) return ["plain", withoutIndent(text, this.#codeIndent)];
    this.#codeIndent = undefined;
    const depth = indent.replaceAll("\t", "    ").length;
    if (depth >= 4 && !indent.includes(">")) {
      if (this.#itemIndent === undefined) return ["plain", text];
      // Models indent a list's paragraphs and its code alike, so the first letter must tell.
      const isProse = depth < this.#itemIndent + 4 && (item || /^[\p{Lu}*`(]/u.test(text.slice(indent.length)));
      if (!isProse) return ["plain", withoutIndent(text, this.#codeIndent = indent)];
    }
    if (item || depth === 0) this.#itemIndent = item?.length;
    const kind = /^#{1,6} /.test(text) ? "heading" : undefined;
    return [new ProseLine(this.columns, blanked(item ?? indent), this.color, kind), text];
  }

  #addRow(text: string): string {
    const rows = this.#tableRows;
    if (rows.length === 1 && !isDelimiterRow(text)) return `${rows.splice(0, 1, text)[0]}\n`;
    const output = rows.length < MOST_TABLE_ROWS ? "" : `${this.#endTable()}\n`;
    if (output) this.#tableRows = rows.slice(0, 2);
    this.#tableRows.push(text);
    return output;
  }

  #endTable(): string {
    const { columns, color } = this;
    const rows = this.#tableRows;
    this.#tableRows = [];
    if (rows.length < 2) return rows.map((row) => `${row}\n`).join("");
    return renderTable(
      rows,
      columns,
      color,
      (text, width, indent = "") => new ProseLine(width, indent, color, "cell").push(text, true),
    );
  }
}

/** The indent of an item's further rows. */
function blanked(start: string): string {
  return start.replace(/[^\t>]/g, " ");
}

function withoutIndent(text: string, indent: string): string {
  let common = 0;
  while (common < indent.length && text[common] === indent[common]) common++;
  return text.slice(common);
}

// deno-lint-ignore no-control-regex
const UNFINISHED_SEQUENCE = /\x1b(\[[0-?]{0,64}[ -/]{0,8}|[\]PX^_][^\x07\x1b\n]{0,2000}\x1b?)?$/;

/** Prints an answer as it streams: exactly into a pipe, and on a terminal laid out and without control sequences. */
export class AnswerPrinter {
  readonly #renderer?: MarkdownRenderer;
  #held = "";
  #midLine = false;
  #timer?: ReturnType<typeof setTimeout>;
  #hurried?: Promise<void>;

  constructor(private readonly caller: Pick<Caller, "terminal" | "print"> & { signal?: AbortSignal }) {
    const { stdout, color, columns } = caller.terminal;
    if (stdout) this.#renderer = new MarkdownRenderer(columns && columns >= 20 ? columns : Infinity, color);
  }

  async print(text: string): Promise<void> {
    const renderer = this.#renderer;
    if (!renderer) {
      if (text) this.#midLine = !text.endsWith("\n");
      return await this.#write(text);
    }
    text = this.#held + text;
    this.#held = UNFINISHED_SEQUENCE.exec(text)?.[0] ?? "";
    await this.#write(renderer.push(stripControls(text.slice(0, text.length - this.#held.length))));
    this.#timer = setTimeout(() => {
      if (!this.caller.signal?.aborted) this.#hurried = this.#write(renderer.hurry()).catch(swallow);
    }, PATIENCE);
  }

  /** Prints what was held back, and ends the last line. */
  async end(): Promise<void> {
    const renderer = this.#renderer;
    const rest = renderer ? renderer.push(stripControls(this.#held)) + renderer.end() : this.#midLine ? "\n" : "";
    [this.#held, this.#midLine] = ["", false];
    await this.#write(rest);
  }

  async #write(text: string): Promise<void> {
    clearTimeout(this.#timer);
    if (!text) return;
    if (this.#hurried) await this.#hurried;
    await this.caller.print(text);
  }
}
