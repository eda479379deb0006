// How the dialog takes the screen, and gives it back with its cursor and modes.
import { BRACKETED_PASTE, DEFAULT_MODES, type TerminalModes } from "../relay/modes.ts";
import type { Picture } from "../screen.ts";

/** With the mouse and the keyboard as a terminal starts, text can be selected and keys are plain. */
const DIALOG_MODES = { ...DEFAULT_MODES, [BRACKETED_PASTE]: true };
/** No colours, and the ordinary character set. */
const PLAIN_PEN = "\x1b[0m\x1b(B\x0f";
const [SAVE_CURSOR, RESTORE_CURSOR] = ["\x1b7", "\x1b8"];

export class Cover {
  /** `switch`: the terminal keeps the main screen for us. `redraw`: we draw a full-screen program's again. `scroll`: there is only one screen. */
  readonly method: "switch" | "redraw" | "scroll";

  constructor(private readonly modes: TerminalModes) {
    this.method = modes.alternate ? "redraw" : hasAlternateScreen() ? "switch" : "scroll";
  }

  open(rows: number): string {
    const { dec, insert, modifyOtherKeys, kittyKeyboard } = this.modes;
    return [
      this.method === "switch" ? "\x1b[?1049h" : SAVE_CURSOR,
      setModes(dec, DIALOG_MODES),
      insert ? "\x1b[4l" : "",
      modifyOtherKeys ? "\x1b[>4;0m" : "",
      kittyKeyboard ? "\x1b[>0u" : "",
      `\x1b[r${PLAIN_PEN}`,
      // What stood there goes into the scrollback.
      this.method === "scroll" ? RESTORE_CURSOR + PLAIN_PEN + "\n".repeat(rows) : "",
    ].join("");
  }

  /** A resize has reset the scrolling region. `picture` is needed unless the method is `switch`. */
  close(rows: number, resized: boolean, picture: Picture | undefined): string {
    const { dec, insert, region, modifyOtherKeys, kittyKeyboard } = this.modes;
    const erased = Array.from({ length: rows }, (_, row) => `\x1b[${row + 1}H\x1b[2K`).join("");
    return [
      "\x1b[0m",
      this.method === "switch" ? "" : `${erased}\x1b[?7l${picture?.drawing(rows) ?? ""}\x1b[?7h`,
      kittyKeyboard ? "\x1b[<u" : "",
      modifyOtherKeys ? `\x1b[>4;${modifyOtherKeys}m` : "",
      insert ? "\x1b[4h" : "",
      // This and origin mode move the cursor, so they come before it is restored.
      region && !resized ? `\x1b[${region}r` : "",
      setModes(DIALOG_MODES, dec),
      this.method === "switch" ? "\x1b[?1049l" : RESTORE_CURSOR,
      this.method === "scroll" ? picture?.cursorMove() ?? "\x1b[H" : "",
    ].join("");
  }
}

/** GNU screen has none unless its user asks for one. */
function hasAlternateScreen(): boolean {
  const term = Deno.env.get("TERM") ?? "";
  const inGnuScreen = term.startsWith("screen") && Deno.env.has("STY");
  return !inGnuScreen && !/^(vt\d|ansi)/.test(term);
}

function setModes(from: Readonly<Record<number, boolean>>, to: Readonly<Record<number, boolean>>): string {
  return Object.entries(to).filter(([mode, on]) => from[Number(mode)] !== on)
    .map(([mode, on]) => `\x1b[?${mode}${on ? "h" : "l"}`).join("");
}
