// deno-lint-ignore-file no-control-regex
// What is typed into the dialog.
import { stripControls } from "../../terminal/controls.ts";
import { INPUT_CONTROL, PASTE_END, PASTE_START, plainKey } from "../relay/keys.ts";

export interface Keystroke {
  /** `text` is typed or pasted. `reply` is the terminal's answer to a question that the program had asked. */
  readonly kind: "text" | "key" | "reply";
  /** The text, or the key as a plain terminal sends it. */
  readonly value: string;
  /** As the terminal sent it. */
  readonly raw: string;
}

const TOKEN = new RegExp(`\\x1b[bf\\x7f]|${INPUT_CONTROL.source}|[^\\x00-\\x1f\\x7f]+`, "g");
const REPLY = /^\x1b(?:[\]P_^]..|\[.*[Rcnty]$|\[\?.*u$)/s;
/** A lone ESC is the Esc key: a terminal writes a key's sequence in one piece, and only a paste is long enough to be cut. */
const UNFINISHED = { typed: /\x1b\[[0-?]*$/, pasted: /\x1b(?:\[[0-?]*)?$/ };

export class KeyDecoder {
  readonly #decoder = new TextDecoder();
  #pasting = false;
  #held = "";

  push(bytes: Uint8Array): Keystroke[] {
    const text = this.#held + this.#decoder.decode(bytes, { stream: true });
    this.#held = UNFINISHED[this.#pasting ? "pasted" : "typed"].exec(text)?.[0] ?? "";
    return (text.slice(0, text.length - this.#held.length).match(TOKEN) ?? []).flatMap((raw): Keystroke[] => {
      if (raw === PASTE_START || raw === PASTE_END) {
        this.#pasting = raw === PASTE_START;
        return [{ kind: "text", value: "", raw }];
      }
      if (this.#pasting) return [{ kind: "text", value: stripControls(raw.replace("\r", "\n")), raw }];
      if (REPLY.test(raw)) return [{ kind: "reply", value: raw, raw }];
      const value = plainKey(raw).replace(/^\x1bO/, "\x1b[");
      if (/^[\x00-\x1f\x7f]/.test(value)) return [{ kind: "key", value, raw }];
      return value ? [{ kind: "text", value: stripControls(value), raw }] : [];
    });
  }
}

const graphemes = new Intl.Segmenter();

/** One line of text with a cursor, edited with the usual keys of a shell. */
export class InputLine {
  before = "";
  after = "";
  /** Where the arrow keys stand in the history, counted from its end. */
  #recalled = 0;

  constructor(private readonly history: string[]) {}

  get text(): string {
    return this.before + this.after;
  }

  insert(text: string): void {
    this.before += text;
  }

  take(): string {
    const { text } = this;
    if (text.trim() && text !== this.history.at(-1)) this.history.push(text);
    [this.before, this.after, this.#recalled] = ["", "", 0];
    return text;
  }

  edit(key: string): void {
    const left = graphemes.segment(this.before).containing(this.before.length - 1)?.segment.length ?? 0;
    const right = graphemes.segment(this.after).containing(0)?.segment.length ?? 0;
    const wordLeft = this.before.length - this.before.trimEnd().replace(/\S+$/, "").length;
    const wordRight = /^\s*\S*/.exec(this.after)![0].length;
    const actions: [string[], () => void][] = [
      [["\x7f", "\b"], () => this.#erase(left, 0)],
      [["\x04", "\x1b[3~"], () => this.#erase(0, right)],
      [["\x17", "\x1b\x7f"], () => this.#erase(wordLeft, 0)],
      [["\x15"], () => this.#erase(this.before.length, 0)],
      [["\x0b"], () => this.#erase(0, this.after.length)],
      [["\x02", "\x1b[D"], () => this.#move(-left)],
      [["\x06", "\x1b[C"], () => this.#move(right)],
      [["\x1bb", "\x1b[1;5D", "\x1b[1;3D"], () => this.#move(-wordLeft)],
      [["\x1bf", "\x1b[1;5C", "\x1b[1;3C"], () => this.#move(wordRight)],
      [["\x01", "\x1b[H", "\x1b[1~"], () => this.#move(-this.before.length)],
      [["\x05", "\x1b[F", "\x1b[4~"], () => this.#move(this.after.length)],
      [["\x10"], () => this.#recall(1)],
      [["\x0e"], () => this.#recall(-1)],
    ];
    actions.find(([keys]) => keys.includes(key))?.[1]();
  }

  #erase(left: number, right: number): void {
    [this.before, this.after] = [this.before.slice(0, this.before.length - left), this.after.slice(right)];
  }

  #move(by: number): void {
    const [text, cursor] = [this.text, this.before.length + by];
    [this.before, this.after] = [text.slice(0, cursor), text.slice(cursor)];
  }

  #recall(by: number): void {
    this.#recalled = Math.min(Math.max(this.#recalled + by, 0), this.history.length);
    [this.before, this.after] = [this.#recalled ? this.history.at(-this.#recalled)! : "", ""];
  }
}
