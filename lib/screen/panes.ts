// tmux, screen and vim draw panes side by side, and wrap each pane's lines themselves. Read row by row, that mixes the
// panes and cuts their lines, so that masking would know neither a setting nor the second half of its secret.

export interface Cell {
  /** A space where nothing is written, and empty for the second half of a wide character. */
  readonly text: string;
  readonly inverse: boolean;
}

export interface CellRow {
  readonly cells: readonly Cell[];
  /** Whether the terminal itself wrapped the row above into this one. */
  readonly continues: boolean;
}

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** `right` and `bottom` are outside it. */
interface Area {
  readonly left: number;
  readonly top: number;
  readonly right: number;
  readonly bottom: number;
}

const [LEAST_COLUMNS, LEAST_ROWS] = [8, 3];
const BORDER = /[│┃║├┤┼]/;
const CORNER = /[┌┐┏┓╔╗╭╮]/;
const DRAWN = /[─-╿]/;
/** The number that vim and less put before a line. */
const GUTTER = /^(?=[ \d]{2}) *\d+ /;
/** A row may also be full by chance, or cut short as top's are. These start a new line: the second only after a space. */
const HEADING = /^%?[A-Z][a-z][\w() ]{0,12}: /;
const STARTS_LINE = /^(?:[\w.-]+(?:: | = |=[^=\s])|\S*[$#] )/;

/** One pane after another, each with its wrapped rows joined. The cursor's comes last, since it matters most. */
export function readPanes(rows: readonly CellRow[], cursor: Point): string[] {
  const panes = panesOf(rows).map((area) => ({ lines: linesOf(rows, area), active: holds(area, cursor) }))
    .filter(({ lines }) => lines.length);
  if (panes.length === 1) return panes[0]!.lines;
  return panes.sort((a, b) => Number(a.active) - Number(b.active)).flatMap(({ lines, active }) => [
    active ? "── the pane with the cursor ──" : "── another part of the window ──",
    ...lines,
  ]);
}

/** The first column of the pane that holds a point. */
export function startOfPane(rows: readonly CellRow[], point: Point): number {
  return panesOf(rows).find((area) => holds(area, point))?.left ?? 0;
}

/** Without the spaces that end a line, and without blank lines at either end. */
export function trimLines(lines: readonly string[]): string[] {
  const trimmed = lines.map((line) => line.trimEnd());
  return trimmed.slice(Math.max(0, trimmed.findIndex(Boolean)), trimmed.findLastIndex(Boolean) + 1);
}

/** After the last column was written, the cursor stands beyond it. */
function holds({ left, top, right, bottom }: Area, { x, y }: Point): boolean {
  return x >= left && x <= right && y >= top && y < bottom;
}

function panesOf(rows: readonly CellRow[]): Area[] {
  const split = (area: Area): Area[] => {
    const border = longestBorder(rows, area);
    if (!border) return area.top < area.bottom ? [area] : [];
    const { top, bottom } = border;
    return [
      { ...area, bottom: top },
      { ...area, top, bottom, right: border.left },
      { ...area, top, bottom, left: border.right },
      { ...area, top: bottom },
    ].flatMap(split);
  };
  return split({ left: 0, top: 0, right: rows[0]?.cells.length ?? 0, bottom: rows.length });
}

function longestBorder(rows: readonly CellRow[], area: Area): Area | undefined {
  let longest: Area | undefined;
  for (let x = area.left + LEAST_COLUMNS; x < area.right - LEAST_COLUMNS; x++) {
    for (let top = area.top, bottom; top < area.bottom; top = bottom + 1) {
      for (bottom = top; bottom < area.bottom && isBorder(rows[bottom]!.cells, x);) bottom++;
      const line = { left: x, top, right: x + 1, bottom };
      const least = longest ? longest.bottom - longest.top + 1 : LEAST_ROWS;
      if (bottom - top >= least && dividesPanes(rows, line, area)) longest = line;
    }
  }
  return longest;
}

/** vim's is a bar in reverse video, and screen's a space. */
function isBorder(cells: readonly Cell[], x: number): boolean {
  const { text, inverse } = cells[x]!;
  return BORDER.test(text) ||
    inverse && (text === "|" || text === " " && !(cells[x - 1]!.inverse && cells[x + 1]!.inverse));
}

/** A table pads its cells, and a program's boxes have frames. Their rows belong together. */
function dividesPanes(rows: readonly CellRow[], { left: x, top, bottom }: Area, area: Area): boolean {
  const beside = rows.slice(top, bottom);
  const touches = ({ cells }: CellRow) => /[!-~]/.test(cells[x - 1]!.text + cells[x + 1]!.text);
  return beside.some(touches) && !CORNER.test(rows[top - 1]?.cells[x]?.text ?? "") &&
    !beside.every(({ cells }) => BORDER.test(cells[area.left]!.text));
}

function linesOf(rows: readonly CellRow[], { left, top, right, bottom }: Area): string[] {
  const lines: string[] = [];
  const isNarrow = right - left < rows[top]!.cells.length;
  let above: readonly Cell[] = [];
  for (const row of rows.slice(top, bottom)) {
    const cells = row.cells.slice(left, right);
    const text = textOf(cells);
    const gutter = GUTTER.exec(lines.at(-1) ?? "")?.[0] ?? "";
    // Below a line's number, less repeats it and vim leaves a gap.
    const skipped = gutter && (text.startsWith(gutter) || !text.slice(0, gutter.length).trim()) ? gutter.length : 0;
    const isNumbered = gutter && !skipped && GUTTER.test(text);
    const mayContinue = (isNarrow || skipped > 0) && !isNumbered && runsOn(above, cells.slice(skipped));
    if (lines.length && (mayContinue || row.continues && !isNarrow)) {
      // One cell is left empty where a wide character did not fit.
      const last = lines.pop()!;
      lines.push((cells[skipped + 1]?.text === "" ? last.replace(/ $/, "") : last) + text.slice(skipped));
    } else lines.push(text);
    above = cells;
  }
  return trimLines(lines);
}

/** Whether at most one space stands between the end of a row and the start of the next, neither of them a rule or a bar. */
function runsOn(above: readonly Cell[], below: readonly Cell[]): boolean {
  const edge = [...above.slice(-2), ...below.slice(0, 2)];
  if (edge.length < 4 || edge.some(({ text }) => DRAWN.test(text)) || edge[1]!.inverse !== edge[2]!.inverse) {
    return false;
  }
  if (edge.map(({ text }) => text || "x").join("").includes("  ")) return false;
  return !(edge[1]!.text === " " ? STARTS_LINE : HEADING).test(textOf(below));
}

function textOf(cells: readonly Cell[]): string {
  return cells.map(({ text }) => text).join("");
}
