// Follows the modes that programs set in the user's terminal, which the dialog must leave as it found them.
import { ESC, join, NO_BYTES, toText } from "./bytes.ts";

export const BRACKETED_PASTE = 2004;

/** The DEC private modes that matter to the dialog, as a terminal starts: origin, wrap, cursor, mouse, focus, paste. */
export const DEFAULT_MODES: Readonly<Record<number, boolean>> = {
  6: false,
  7: true,
  25: true,
  9: false,
  1000: false,
  1002: false,
  1003: false,
  1004: false,
  [BRACKETED_PASTE]: false,
  // While synchronized output is on, nothing is drawn.
  2026: false,
};
const MOUSE_MODES = [9, 1000, 1002, 1003];
const ALTERNATE_SCREEN = [47, 1047, 1049];

export interface TerminalModes {
  /** Whether a full-screen program has switched to the alternate screen. */
  alternate: boolean;
  dec: Record<number, boolean>;
  insert: boolean;
  /** The parameters of the scrolling region, or empty. */
  region: string;
  modifyOtherKeys: number;
  /** Whether a program has spoken kitty's keyboard protocol. The terminal keeps the stack of its flags. */
  kittyKeyboard: boolean;
}

function initialModes(): TerminalModes {
  const dec = { ...DEFAULT_MODES };
  return { alternate: false, dec, insert: false, region: "", modifyOtherKeys: 0, kittyKeyboard: false };
}

/** The last bytes of the control sequences that set a mode: h, l, r, u, p, and m for `CSI > 4 ; N m`. */
const SETS_MODE = /[hlrup]/;
const [LEFT_BRACKET, GREATER, FULL_RESET] = [0x5b, 0x3e, 0x63];
const LONGEST_UNFINISHED = 4096;

export class ModeTracker {
  modes: TerminalModes = initialModes();
  /** The start of a sequence or a character whose rest has not come. */
  unfinished: Uint8Array = NO_BYTES;

  /** Gives the output to `onOutput` in runs of whole sequences, each drawn on the screen that `modes` then names. */
  constructor(private readonly onOutput: (bytes: Uint8Array) => void, private readonly onSwitch: () => void) {}

  push(chunk: Uint8Array): void {
    const bytes = join([this.unfinished, chunk]);
    let start = 0;
    let last = -1;
    for (let at = bytes.indexOf(ESC); at >= 0; at = bytes.indexOf(ESC, at + 1)) {
      last = at;
      const end = modeSequenceEnd(bytes, at);
      if (end === undefined) continue;
      const changed = changeModes(this.modes, toText(bytes.subarray(at + 1, end)));
      const switched = changed.alternate !== this.modes.alternate;
      if (switched) {
        this.onOutput(bytes.subarray(start, at));
        start = bytes[at + 1] === FULL_RESET ? at : end;
      }
      this.modes = changed;
      if (switched) this.onSwitch();
    }
    const whole = last >= 0 && isUnfinished(bytes.subarray(last)) ? last : lastCharacterEnd(bytes);
    this.onOutput(bytes.subarray(start, whole));
    this.unfinished = whole === bytes.length ? NO_BYTES : bytes.slice(whole);
  }
}

/** Where the sequence at `at` ends, if it may set a mode. Colours and cursor moves, which are most, cost no text. */
function modeSequenceEnd(bytes: Uint8Array, at: number): number | undefined {
  if (bytes[at + 1] === FULL_RESET) return at + 2;
  if (bytes[at + 1] !== LEFT_BRACKET) return undefined;
  let end = at + 2;
  while (bytes[end]! >= 0x20 && bytes[end]! < 0x40) end++;
  if (end >= bytes.length) return undefined;
  return bytes[at + 2] === GREATER || SETS_MODE.test(String.fromCharCode(bytes[end]!)) ? end + 1 : undefined;
}

/** `sequence` lacks its ESC. */
function changeModes(before: TerminalModes, sequence: string): TerminalModes {
  if (sequence === "c") return initialModes();
  const modes = { ...before, dec: { ...before.dec } };
  const [, prefix, parameters, final] = sequence.match(/^\[([?>=<!]?)([\d;]*)(.)$/) ?? [];
  const numbers = parameters?.split(";").map(Number) ?? [];
  switch (`${prefix}${final}`) {
    case "?h":
    case "?l":
      for (const mode of numbers) {
        if (ALTERNATE_SCREEN.includes(mode)) modes.alternate = final === "h";
        // A terminal has one way of tracking the mouse at a time.
        if (MOUSE_MODES.includes(mode)) { for (const other of MOUSE_MODES) modes.dec[other] = false; }
        if (mode in DEFAULT_MODES) modes.dec[mode] = final === "h";
      }
      break;
    case "h":
    case "l":
      if (numbers.includes(4)) modes.insert = final === "h";
      break;
    case "r":
      modes.region = parameters!;
      break;
    case ">m":
      if (numbers[0] === 4 || parameters === "") modes.modifyOtherKeys = numbers[1] ?? 0;
      break;
    case ">u":
    case "=u":
      modes.kittyKeyboard = true;
      break;
    case "!p":
      return { ...modes, dec: { ...modes.dec, 6: false, 7: true, 25: true }, insert: false, region: "" };
  }
  return modes;
}

// deno-lint-ignore no-control-regex
const UNFINISHED = /^\x1b(?:\[[ -?]*|[\]P_^X][^\x07\x18]*|[ -/]*)$/;

/** `bytes` begin at the last ESC. */
function isUnfinished(bytes: Uint8Array): boolean {
  if (bytes.length > LONGEST_UNFINISHED || (bytes[1] === LEFT_BRACKET && bytes.length > 256)) return false;
  return UNFINISHED.test(toText(bytes));
}

function lastCharacterEnd(bytes: Uint8Array): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back]!;
    if (byte < 0x80) break;
    if (byte >= 0xc0) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}
