// When the relay takes the user's keyboard. While ssh is only connecting, the terminal is left alone: what is typed
// ahead waits there for whoever reads next, and a program such as pinentry may be using it.
import { readNow, waitFor } from "../../terminal/libc.ts";
import { discardInput, Termios } from "../../terminal/pty.ts";
import { NO_BYTES, toBytes, toText } from "./bytes.ts";

export const STDIN = 0;

/** Nothing signals a change of line settings, so until the session starts they are looked at, ever less often. */
const [FIRST_LOOK_MS, SLOWEST_LOOK_MS] = [2, 50];
/** Once the program has said something, a line that lies unread this long is for it. One that was typed ahead waits longer. */
const UNREAD_MS = { answer: 300, typedAhead: 3000 };
/** When ssh has left its session it is most likely exiting, and what is typed then is for the user's shell. */
const LEAVING_MS = 200;
/** How a question ends. After a sign of progress, such as `Signing in... `, pinentry may be the one that reads. */
const QUESTION = /[:?>\])] *$/;

/** Whether these are the settings that ssh makes for a session. */
export function isSessionMode(termios: Termios): boolean {
  return !termios.has("ICANON") && !termios.has("OPOST") && termios.has("IGNPAR");
}

export class KeyboardControl {
  /** `question`: ssh or a helper is asking something before the session. */
  phase: "left alone" | "question" | "session" = "left alone";
  readonly #program = new Termios();
  readonly #initial: Termios;
  /** The user's own settings, while ours are in force. */
  #saved: Termios | undefined;
  readonly #startedAt = performance.now();
  #isAsking = false;
  /** Where stderr is redirected, a question may reach the user without passing here. */
  #patience = Deno.stderr.isTerminal() ? Infinity : UNREAD_MS.typedAhead;
  #lineAt: number | undefined;
  #leftAt: number | undefined;
  #echo = "";

  constructor(private readonly slave: number, initial: Uint8Array) {
    this.#initial = new Termios(initial);
  }

  get isTaken(): boolean {
    return this.#saved !== undefined;
  }

  /** Makes the user's terminal raw, so that the program's does all the editing. */
  take(phase: "question" | "session"): void {
    this.phase = phase;
    this.#saved ??= Termios.of(STDIN);
    const raw = this.#saved.copy().raw();
    // Until the session, Ctrl-C is to reach a script that runs us too. Ctrl-Z is for ssh, and we stop when it does.
    (phase === "question" ? raw.with("ISIG").withoutSuspendKey() : raw).apply(STDIN);
  }

  giveBack(): void {
    this.#saved?.apply(STDIN);
    this.#saved = undefined;
  }

  /** As a shell does for a job that has stopped. A jump host's ssh may have had no time to turn echo back on. */
  dropQuestion(): void {
    if (this.phase !== "question") return;
    this.#initial.apply(this.slave);
    this.#isAsking = false;
  }

  /** Milliseconds until the next look. A session needs none. */
  nextLook(): number {
    if (this.phase === "session") return this.isLeaving ? SLOWEST_LOOK_MS : Infinity;
    return Math.min(Math.max(FIRST_LOOK_MS, Math.round((performance.now() - this.#startedAt) / 500)), SLOWEST_LOOK_MS);
  }

  get isLeaving(): boolean {
    return this.#leftAt !== undefined && performance.now() - this.#leftAt < LEAVING_MS;
  }

  /** Before a key is read. */
  checkLeaving(): void {
    this.#leftAt = isSessionMode(this.#program.load(this.slave)) ? undefined : this.#leftAt ?? performance.now();
  }

  /**
   * Before the session, and before `output` is shown: takes the keyboard if the program wants it, or gives it back.
   * Output that is `redirected` needs the terminal as it is, if it comes there at all.
   */
  follow(output: Uint8Array, redirected: boolean): void {
    const program = this.#program.load(this.slave);
    if (isSessionMode(program)) return this.take("session");
    if (output.length) {
      if (!redirected) this.#isAsking = QUESTION.test(toText(output.subarray(-4)));
      this.#patience = Math.min(this.#patience, hasInput() ? UNREAD_MS.typedAhead : UNREAD_MS.answer);
    }
    const differs = (["ECHO", "ICANON"] as const).some((flag) => program.has(flag) !== this.#initial.has(flag));
    if (!differs && !this.#isAsking) {
      this.phase = "left alone";
      return this.giveBack();
    }
    if (this.isTaken) return;
    // ssh discards type-ahead when it asks for a password.
    if (differs && program.has("ICANON")) discardInput(STDIN);
    this.take("question");
  }

  /** Any other question shows itself only by a line that nobody reads. So does a refused terminal. */
  unreadLine(buffer: Uint8Array): Uint8Array {
    const waiting = !this.isTaken && this.#patience < Infinity && hasInput() && Termios.of(STDIN).has("ICANON");
    this.#lineAt = waiting ? this.#lineAt ?? performance.now() : undefined;
    if (this.#lineAt === undefined || performance.now() - this.#lineAt < this.#patience) return NO_BYTES;
    const size = readNow(STDIN, buffer);
    if (size === undefined) return NO_BYTES;
    this.#echo += toText(buffer.subarray(0, size)).replaceAll("\n", "\r\n");
    return size ? buffer.slice(0, size) : Uint8Array.of(this.#initial.endOfFile);
  }

  /** A terminal that is left alone has echoed such a line already, and turns a newline into CR LF once more. */
  forTerminal(bytes: Uint8Array): Uint8Array {
    if (this.isTaken) return bytes;
    let text = toText(bytes);
    const echoed = this.#echo.slice(0, text.length);
    this.#echo = text.startsWith(echoed) ? this.#echo.slice(echoed.length) : "";
    if (text.startsWith(echoed)) text = text.slice(echoed.length);
    return toBytes(this.#initial.has("OPOST") && this.#initial.has("ONLCR") ? text.replaceAll("\r\n", "\n") : text);
  }
}

function hasInput(): boolean {
  return waitFor([STDIN], [], 0).length > 0;
}
