// deno-lint-ignore-file no-control-regex
// What the keyboard sends, in each encoding that a program may have asked the terminal for.
import { toText } from "./bytes.ts";

export const [PASTE_START, PASTE_END] = ["\x1b[200~", "\x1b[201~"];

/** A control sequence, a string such as a terminal's reply, or one control character. */
export const INPUT_CONTROL =
  /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P_^][^\x07\x1b]+(?:\x07|\x1b\\|$)|\x1bO[@-~]|[\x00-\x1f\x7f]/g;
const UNFINISHED = /\x1b(?:\[[0-?]{0,30}|([\]P_^])[^\x07\x1b]*)?$/;

const KITTY = /^\x1b\[(\d+)(?::(\d*)(?::(\d+))?)?(?:;(\d*)(?::(\d))?(?:;[\d:]*)?)?u$/;
const MODIFY_OTHER_KEYS = /^\x1b\[27;(\d+);(\d+)~$/;
const [SHIFT, CTRL, LOCKS] = [1, 4, 64 | 128];
const [RELEASE, KEYPAD_ENTER] = ["3", 57414];
/** Ctrl with these gives the control character of the key's shifted sign. */
const SHIFTED: Readonly<Record<string, string>> = { "6": "^", "-": "_" };

/** The character that the setting `ctrl-]` names. */
export function controlCharacter(key: string): string {
  return String.fromCharCode(key.charCodeAt(key.length - 1) & 0x1f);
}

/** What a plain terminal would have sent for this key: nothing, if it is a release. Any other control stays as it is. */
export function plainKey(control: string): string {
  const kitty = KITTY.exec(control);
  if (kitty) {
    const [, code, _shifted, latin, modifiers, event] = kitty;
    // On a Cyrillic or Greek layout, the terminal also names the key as it is on a Latin one.
    const key = Number(Number(code) > 0x7f && latin ? latin : code);
    return event === RELEASE ? "" : withModifiers(key === KEYPAD_ENTER ? 13 : key, modifiers) ?? control;
  }
  const [, modifiers, code] = MODIFY_OTHER_KEYS.exec(control) ?? [];
  return (code && withModifiers(Number(code), modifiers)) || control;
}

function withModifiers(code: number, field: string | undefined): string | undefined {
  const modifiers = (Number(field || 1) - 1) & ~LOCKS;
  if (code > 0x7f) return undefined;
  const character = String.fromCharCode(code);
  if (modifiers === 0) return character;
  const sign = SHIFTED[character] ?? character;
  const isControl = modifiers === CTRL || (modifiers === (CTRL | SHIFT) && "^_".includes(sign));
  return isControl && /[a-z[\\\]^_]/i.test(sign) ? controlCharacter(sign) : undefined;
}

/** Whether a shell would take this key as the end of a line: Enter, Ctrl-J, or Ctrl-O, which runs it and fetches the next. */
export function isEnter(control: string): boolean {
  return ["\r", "\n", "\x0f", "\x1bOM"].includes(plainKey(control));
}

/** More at once than fingers type: a paste without brackets, or a file sent by zmodem. */
const BURST_BYTES = 256;
const BURST_GAP_MS = 100;
/** After this, an ESC was the Esc key and not the start of a sequence. */
const SEQUENCE_GAP_MS = 200;

/** Finds the dialog's key in the terminal's input: never in a paste, nor in a reply that a program asked for. */
export class KeyFinder {
  #pasting = false;
  #unfinished = "";
  #readAt = -Infinity;
  #burstAt = -Infinity;

  constructor(private readonly character: string) {}

  /** Where the key lies in this chunk. What follows it is the dialog's, and is not looked at. */
  find(chunk: Uint8Array, now: number = performance.now()): { start: number; end: number } | undefined {
    const before = this.#pasting || now - this.#readAt < SEQUENCE_GAP_MS ? this.#unfinished : "";
    const text = before + toText(chunk);
    if (chunk.length > BURST_BYTES) this.#burstAt = now;
    this.#readAt = now;
    this.#unfinished = "";
    for (const { 0: control, index } of text.matchAll(INPUT_CONTROL)) {
      if (this.#pasting) this.#pasting = !control.endsWith(PASTE_END);
      else if (control === PASTE_START) this.#pasting = true;
      else if (plainKey(control) === this.character && index >= before.length && now - this.#burstAt > BURST_GAP_MS) {
        return { start: index - before.length, end: index - before.length + control.length };
      }
    }
    const [unfinished = "", string] = UNFINISHED.exec(text) ?? [];
    this.#unfinished = string ? unfinished.slice(0, 3) : unfinished;
  }
}
