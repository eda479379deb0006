// Turns recorded output into what the person saw.
import type { IBufferCell, IBufferLine, Terminal } from "@xterm/headless";
// The package names its module wrongly, so the bundler needs the file's own path.
import { Terminal as Untyped } from "@xterm/headless/lib-headless/xterm-headless.mjs";
import { Failure } from "../base/failure.ts";
import { type CellRow, type Point, readPanes, startOfPane, trimLines } from "./panes.ts";
import type { Recording, Stretch } from "./relay/recorder.ts";

/** Enough for the usual 200 lines. Only where it is not is more of the recording replayed. */
const FIRST_TRY_BYTES = 32_768;
const MOST_SCROLLBACK = 10_000;
/** The emulator takes these counts literally: scroll, insert, delete, repeat and tab. A few bytes could keep it busy for hours. */
const [COUNTED, LARGEST_COUNT] = ["STLMbIZ", 500];
const [SLICE_BYTES, PATIENCE_MS] = [16_384, 10_000];

/** Enough of the main screen's recording to give its last `count` lines. */
export async function replay(
  { stretches, cut }: Recording,
  count: number,
): Promise<{ emulator: Emulator; lines: string[] }> {
  const total = stretches.reduce((sum, { bytes }) => sum + bytes.length, 0);
  for (let length = FIRST_TRY_BYTES;; length *= 6) {
    const emulator = new Emulator(Math.min(MOST_SCROLLBACK, 1000 + count * 4));
    await emulator.play(length >= total && !cut ? stretches : lastBytes(stretches, length));
    const lines = emulator.lines();
    // What is on top may lack its beginning, so it must not be among the lines that are given.
    if (length >= total || lines.length > count + (stretches.at(-1)?.size.rows ?? 0)) return { emulator, lines };
  }
}

/** About the last `length` bytes, from the start of a line. */
function lastBytes(stretches: readonly Stretch[], length: number): Stretch[] {
  const kept: Stretch[] = [];
  for (const { size, bytes } of stretches.toReversed()) {
    if (length <= 0) break;
    kept.unshift({ size, bytes: bytes.subarray(-length) });
    length -= bytes.length;
  }
  const [first, ...rest] = kept;
  return first ? [{ ...first, bytes: first.bytes.subarray(first.bytes.indexOf(0x0a) + 1) }, ...rest] : [];
}

export class Emulator {
  readonly #terminal: Terminal;

  constructor(scrollback: number) {
    this.#terminal = new (Untyped as typeof Terminal)({ scrollback, allowProposedApi: true, logLevel: "off" });
    for (const final of COUNTED) {
      this.#terminal.parser.registerCsiHandler({ final }, ([count]) => Number(count) > LARGEST_COUNT);
    }
  }

  async play(stretches: readonly Stretch[]): Promise<void> {
    const deadline = performance.now() + PATIENCE_MS;
    for (const { size, bytes } of stretches) {
      this.#terminal.resize(size.columns, size.rows);
      for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
        if (performance.now() > deadline) throw new Failure("the output on the screen takes too long to interpret");
        await new Promise<void>((resolve) => this.#terminal.write(bytes.subarray(at, at + SLICE_BYTES), resolve));
      }
    }
  }

  /** As plain text, with wrapped rows joined and no blank lines at either end. */
  lines(): string[] {
    const buffer = this.#terminal.buffer.active;
    const lines: string[] = [];
    for (let y = 0; y < buffer.length; y++) {
      const row = buffer.getLine(y)!;
      lines.push((row.isWrapped ? lines.pop() ?? "" : "") + this.#textOf(row));
    }
    return trimLines(lines);
  }

  /** The same for the visible rows of a full-screen program, which may stand in panes. */
  panes(): string[] {
    return readPanes(this.#rows(), this.#cursor);
  }

  /** The cursor's row in its pane, up to the cursor. */
  beforeCursor(): string {
    const buffer = this.#terminal.buffer.active;
    const start = startOfPane(this.#rows(), this.#cursor);
    return buffer.getLine(buffer.baseY + buffer.cursorY)!.translateToString(false, start, buffer.cursorX);
  }

  /** Output that draws the visible rows on a cleared screen that does not wrap. */
  drawing(rows: number): string {
    const buffer = this.#terminal.buffer.active;
    const cell = buffer.getNullCell();
    let drawing = "";
    for (let y = 0, style = ""; y < Math.min(rows, this.#terminal.rows); y++) {
      const row = buffer.getLine(buffer.baseY + y)!;
      // Cells that were never written stay so, or copying a line would give its padding too.
      for (let x = 0, placed = false; x < this.#terminal.cols; x++) {
        row.getCell(x, cell);
        if (cell.getWidth() === 0) continue;
        if (!cell.getChars() && cell.isBgDefault()) {
          placed = false;
          continue;
        }
        if (!placed) drawing += `\x1b[${y + 1};${x + 1}H`;
        placed = true;
        if (styleOf(cell) !== style) drawing += `\x1b[${style = styleOf(cell)}m`;
        drawing += cell.getChars() || " ";
      }
    }
    return `${drawing}\x1b[0m`;
  }

  cursorMove(): string {
    const { cursorX, cursorY } = this.#terminal.buffer.active;
    return `\x1b[${cursorY + 1};${cursorX + 1}H`;
  }

  get #cursor(): Point {
    const { cursorX: x, cursorY: y } = this.#terminal.buffer.active;
    return { x, y };
  }

  #rows(): CellRow[] {
    const buffer = this.#terminal.buffer.active;
    const cell = buffer.getNullCell();
    return Array.from({ length: this.#terminal.rows }, (_, y) => {
      const row = buffer.getLine(buffer.baseY + y)!;
      const cells = Array.from({ length: this.#terminal.cols }, (_, x) => {
        row.getCell(x, cell);
        return { text: cell.getWidth() === 0 ? "" : shownIn(cell) || " ", inverse: Boolean(cell.isInverse()) };
      });
      return { cells, continues: row.isWrapped };
    });
  }

  #textOf(row: IBufferLine): string {
    const cell = this.#terminal.buffer.active.getNullCell();
    let [text, gap] = ["", ""];
    for (let x = 0; x < this.#terminal.cols && row.getCell(x, cell); x++) {
      if (cell.getWidth() === 0) continue;
      if (cell.getChars()) [text, gap] = [text + gap + shownIn(cell), ""];
      else gap += " ";
    }
    // One cell is left empty where a wide character did not fit.
    return text + gap.slice(gap.length === 1 ? 1 : 0);
  }
}

/** Concealed text is where a server would hide words meant for the model. */
function shownIn(cell: IBufferCell): string {
  return cell.isInvisible() ? " " : cell.getChars();
}

/** The parameters of the SGR sequence that gives a cell's look. */
function styleOf(cell: IBufferCell): string {
  const attributes = [
    [1, cell.isBold()],
    [2, cell.isDim()],
    [3, cell.isItalic()],
    [4, cell.isUnderline()],
    [5, cell.isBlink()],
    [7, cell.isInverse()],
    [8, cell.isInvisible()],
    [9, cell.isStrikethrough()],
  ].flatMap(([code, set]) => set ? [code] : []);
  const foreground = cell.isFgDefault() ? [] : [colorOf(30, cell.getFgColor(), cell.isFgRGB())];
  const background = cell.isBgDefault() ? [] : [colorOf(40, cell.getBgColor(), cell.isBgRGB())];
  return [0, ...attributes, ...foreground, ...background].join(";");
}

function colorOf(base: number, color: number, rgb: boolean): string {
  if (rgb) return `${base + 8};2;${color >> 16};${color >> 8 & 255};${color & 255}`;
  return color < 8 ? `${base + color}` : color < 16 ? `${base + 52 + color}` : `${base + 8};5;${color}`;
}
