// Who has the keyboard. Until ssh starts its session, the user's terminal is left alone: passwords, a ProxyCommand's
// questions and pinentry use it directly, and what is typed ahead waits there for whoever reads next, as under ssh.
import { readNow, waitFor } from "../../terminal/libc.ts";
import { discardInput, Termios } from "../../terminal/pty.ts";
import { NO_BYTES, toBytes, toText } from "./bytes.ts";

export const STDIN = 0;

/** Nothing signals a change of line settings, so they are looked at for a while after anything has happened. */
const [FIRST_LOOK_MS, SLOWEST_LOOK_MS, SETTLED_MS] = [2, 50, 500];
const UNREAD_LINE_MS = 1000;
const REFUSAL = "PTY allocation request failed";

/** Whether these are the settings that ssh makes for a session. */
export function isSessionMode(termios: Termios): boolean {
  return !termios.has("ICANON") && !termios.has("OPOST") && termios.has("IGNPAR");
}

/** Makes the user's terminal raw for as long as the program's is. */
export class LineSettings {
  readonly #probe = new Termios();
  /** The user's own settings, while ours are in force. */
  #saved: Termios | undefined;
  #activeAt = performance.now();
  /** How long a line may lie unread at the user's terminal before it is passed on. */
  #patience = Infinity;
  #lineAt: number | undefined;
  #echo = "";

  constructor(private readonly slave: number) {}

  get isRaw(): boolean {
    return this.#saved !== undefined;
  }

  programIsRaw(): boolean {
    return isSessionMode(this.#probe.load(this.slave));
  }

  /** `always` is for a program that does its line editing on the pseudo-terminal. */
  enterRaw(always: boolean): void {
    this.#saved = Termios.of(STDIN);
    (always ? Termios.of(STDIN).raw() : this.#probe).apply(STDIN);
    this.#patience = UNREAD_LINE_MS;
    this.#lineAt = undefined;
  }

  leaveRaw(): void {
    this.#saved?.apply(STDIN);
    this.#saved = undefined;
  }

  noteActivity(): void {
    this.#activeAt = performance.now();
  }

  /** Milliseconds until the next look. An idle session needs none. */
  nextLook(): number {
    const quiet = performance.now() - this.#activeAt;
    if (this.isRaw && quiet > SETTLED_MS) return Infinity;
    return Math.min(Math.max(FIRST_LOOK_MS, Math.round(quiet / (this.isRaw ? 1 : 100))), SLOWEST_LOOK_MS);
  }

  /** Outside a session both terminals would turn a newline into CR LF, and both would echo. This undoes the first. */
  forCookedTerminal(bytes: Uint8Array, terminal: number): Uint8Array {
    let text = toText(bytes);
    this.#patience = text.includes(REFUSAL) ? 0 : Math.min(this.#patience, UNREAD_LINE_MS);
    if (text.startsWith(this.#echo)) text = text.slice(this.#echo.length);
    this.#echo = "";
    const termios = Termios.of(terminal);
    return toBytes(termios.has("OPOST") && termios.has("ONLCR") ? text.replaceAll("\r\n", "\n") : text);
  }

  /** To be called with what ssh wrote as it left its session. */
  noteLastWords(bytes: Uint8Array): void {
    if (toText(bytes.subarray(-200)).includes(REFUSAL)) this.#patience = 0;
  }

  /**
   * ssh reads whole lines where the server has refused it a terminal, and so may a LocalCommand. Nothing tells us of that
   * but a line that nobody takes from the user's terminal.
   */
  unreadLine(buffer: Uint8Array): Uint8Array {
    if (this.#patience === Infinity) return NO_BYTES;
    const termios = Termios.of(STDIN);
    // ssh discards type-ahead when it asks for a password, which may be what was typed.
    if (!termios.has("ECHO")) discardInput(this.slave);
    const waiting = termios.has("ICANON") && termios.has("ECHO") && waitFor([STDIN], [], 0).length > 0;
    this.#lineAt = waiting ? this.#lineAt ?? performance.now() : undefined;
    if (this.#lineAt === undefined || performance.now() - this.#lineAt < this.#patience) return NO_BYTES;
    const size = readNow(STDIN, buffer);
    if (size === undefined) return NO_BYTES;
    this.#echo += toText(buffer.subarray(0, size)).replaceAll("\n", "\r\n");
    return size ? buffer.slice(0, size) : Uint8Array.of(termios.endOfFile);
  }
}
