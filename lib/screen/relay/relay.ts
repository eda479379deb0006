// Carries bytes between the user's terminal and the program's. It has a thread to itself and blocks on system calls, so
// that nothing else that promptssh does can delay a keystroke.
import { libc, readNow, setBlocking, waitFor, writeNow, writeWhole } from "../../terminal/libc.ts";
import { Termios, type WindowSize, windowSize } from "../../terminal/pty.ts";
import { join, NO_BYTES, toBytes, toText } from "./bytes.ts";
import { OutputFilter } from "./filter.ts";
import { KeyboardControl, STDIN } from "./keyboard.ts";
import { INPUT_CONTROL, isEnter, KeyFinder, PASTE_END, PASTE_START } from "./keys.ts";
import { BRACKETED_PASTE, type TerminalModes } from "./modes.ts";
import { Recorder, type Recording } from "./recorder.ts";

export interface RelaySetup {
  readonly master: number;
  readonly slave: number;
  /** The line settings that the program started with. */
  readonly termios: Uint8Array;
  /** The user's terminal, for writing. */
  readonly terminal: number;
  /** A pipe that holds the program's stdout, where ours is not the terminal. */
  readonly redirected?: number;
  /** Becomes readable, by one byte, for each order that has been posted. */
  readonly bell: number;
  /** When the keyboard is relayed: once ssh wants it, from the start, or never. */
  readonly keyboard: "ssh" | "always" | "never";
  /** Marks the messages to take out of the output. */
  readonly nonce?: string;
  /** The character that opens the dialog. */
  readonly key?: string;
  /** Given if the output is to be kept. */
  readonly size?: WindowSize;
  /** Shown as the session starts. */
  readonly welcome?: string;
}

export type RelayOrder =
  /** Our own lines, among the program's. */
  | { kind: "say"; text: string }
  | { kind: "expect"; id: number; pattern?: RegExp }
  | { kind: "resize"; size: WindowSize }
  /** The dialog's drawing. */
  | { kind: "draw"; text: string }
  /** The dialog has closed, and may leave a command to be typed. */
  | { kind: "resume"; command?: string }
  /** Input that the dialog did not want. */
  | { kind: "type"; keys: Uint8Array }
  /** Each of these is answered by an event of the same kind. `release` is for a program that has stopped. */
  | { kind: "read" | "settle" | "release" | "finish" }
  /** Takes the terminal again, after we were stopped. */
  | { kind: "reclaim" };

export type RelayEvent =
  | { kind: "message"; text: string }
  | { kind: "started" | "settle" | "release" | "hangup" }
  | { kind: "key"; keys: Uint8Array; modes: TerminalModes }
  | { kind: "input"; keys: Uint8Array }
  | { kind: "spill" | "read"; recording: Recording }
  | { kind: "finish"; tail: string };

/** One of the program's streams, and where it goes. */
interface Outlet {
  readonly from: number;
  readonly to: number;
  readonly filter: OutputFilter | undefined;
}

const STDOUT = 1;
const CHUNK_BYTES = 65_536;
/** Output waits in memory while the dialog is open. Past this it waits in ssh, and then on the server. */
const MOST_HELD_BYTES = 4 << 20;
/** What looked like the start of a message is shown if no more comes. */
const MESSAGE_GAP_MS = 1000;
/** After a command was typed, Enter is dropped for as long as it takes to see it, or until it is plain that it has no echo. */
const [REACTION_MS, NO_ECHO_MS] = [300, 2000];

export class Relay {
  readonly #buffer = new Uint8Array(CHUNK_BYTES);
  readonly #keys = new Uint8Array(4096);
  readonly #keyboard: KeyboardControl;
  readonly #recorder: Recorder;
  readonly #finder: KeyFinder | undefined;
  /** None once the user's terminal has hung up. */
  #outlets: Outlet[];
  #welcome: string | undefined;
  #unsent = NO_BYTES;
  #outputAt = 0;
  /** Set while the dialog is open. */
  #held: { steps: (() => void)[]; bytes: number } | undefined;
  /** Until when an Enter is dropped. */
  #guard = { until: 0, awaitsEcho: false };

  constructor(private readonly setup: RelaySetup, private readonly post: (event: RelayEvent) => void) {
    const { master, slave, termios, terminal, redirected, nonce, key, size, keyboard, welcome } = setup;
    const filter = () => nonce ? new OutputFilter(nonce, (text) => post({ kind: "message", text })) : undefined;
    // Stdout first: ssh says that the connection has closed after the last of it.
    this.#outlets = [
      ...redirected === undefined ? [] : [{ from: redirected, to: STDOUT, filter: filter() }],
      { from: master, to: terminal, filter: filter() },
    ];
    this.#keyboard = new KeyboardControl(slave, termios);
    this.#recorder = new Recorder(size, (recording) => post({ kind: "spill", recording }));
    this.#finder = key ? new KeyFinder(key) : undefined;
    this.#welcome = welcome;
    if (keyboard === "always") this.#keyboard.take("session");
    this.#greet();
  }

  /** Returns when an order has come. */
  run(): void {
    const { master, bell } = this.setup;
    const keyboard = this.#keyboard;
    while (true) {
      const reading = [bell];
      if ((this.#held?.bytes ?? 0) < MOST_HELD_BYTES) { for (const { from } of this.#outlets) reading.push(from); }
      if (keyboard.isTaken && (this.#held || !(this.#unsent.length || keyboard.isLeaving))) reading.push(STDIN);
      const isHolding = this.#outlets.some(({ filter }) => filter?.isHolding);
      const patience = Math.min(
        this.#followsSsh ? keyboard.nextLook() : Infinity,
        isHolding ? MESSAGE_GAP_MS : Infinity,
      );
      const ready = waitFor(reading, this.#unsent.length ? [master] : [], patience);
      if (ready.includes(bell) && readNow(bell, this.#keys.subarray(0, 1))) return;
      for (const outlet of this.#outlets) if (ready.includes(outlet.from)) this.#pass(outlet);
      if (isHolding && performance.now() - this.#outputAt >= MESSAGE_GAP_MS) this.#flush();
      if (ready.includes(STDIN) && keyboard.isTaken) this.#readKeys();
      if (this.#follow(NO_BYTES) && !this.#unsent.length) this.#unsent = keyboard.unreadLine(this.#keys);
      this.#send(NO_BYTES);
    }
  }

  obey(order: RelayOrder): void {
    switch (order.kind) {
      case "say":
        return this.#inTurn(order.text.length, () => this.#say(order.text));
      case "expect":
        return this.#outlets.at(-1)?.filter?.expect(order.id, order.pattern);
      case "resize":
        return this.#recorder.resize(order.size);
      case "draw":
        return void writeWhole(this.setup.terminal, new TextEncoder().encode(order.text));
      case "resume":
        return this.#resume(order.command);
      case "type":
        return this.#send(this.#withoutEarlyEnter(order.keys));
      case "read":
        return this.post({ kind: "read", recording: this.#recorder.read() });
      case "settle":
        return this.post({ kind: "settle" });
      case "release":
        this.#drain();
        this.#keyboard.dropQuestion();
        this.restore();
        return this.post({ kind: "release" });
      case "reclaim":
        if (this.#keyboard.phase !== "left alone" && this.#outlets.length) this.#keyboard.take(this.#keyboard.phase);
        return;
      case "finish":
        this.#drain();
        this.#flush();
        this.restore();
        return this.post({ kind: "finish", tail: this.#outlets.map(({ filter }) => filter?.tail ?? "").join("") });
    }
  }

  /** Gives the user's terminal its line settings back. */
  restore(): void {
    this.#keyboard.giveBack();
  }

  get #followsSsh(): boolean {
    return this.setup.keyboard === "ssh" && this.#outlets.length > 0;
  }

  /** True while the session has not started. */
  #follow(output: Uint8Array, redirected = false): boolean {
    if (!this.#followsSsh || this.#keyboard.phase === "session") return false;
    this.#keyboard.follow(output, redirected);
    this.#greet();
    return true;
  }

  #greet(): void {
    if (this.#welcome === undefined || this.#keyboard.phase !== "session") return;
    this.#say(this.#welcome);
    this.#welcome = undefined;
    this.post({ kind: "started" });
  }

  /** False if there was nothing. Linux hands over 4 KB at a time, and a terminal draws a flood faster in larger pieces. */
  #pass(outlet: Outlet): boolean {
    let size = 0;
    while (size < CHUNK_BYTES) {
      const more = readNow(outlet.from, this.#buffer.subarray(size)) ?? 0;
      size += more;
      if (more < 512) break;
    }
    if (size === 0) return false;
    this.#outputAt = performance.now();
    const bytes = outlet.filter?.push(this.#buffer.subarray(0, size)) ?? this.#buffer.subarray(0, size);
    this.#follow(bytes, outlet.from !== this.setup.master);
    this.#show(outlet, bytes);
    return true;
  }

  /** Shows what the program has written so far. One that it left flooding cannot keep this going. */
  #drain(): void {
    for (const outlet of this.#outlets) for (let turns = 0; turns < 256 && this.#pass(outlet); turns++);
  }

  #flush(): void {
    for (const outlet of this.#outlets) this.#show(outlet, outlet.filter?.flush() ?? NO_BYTES);
  }

  #show(outlet: Outlet, bytes: Uint8Array): void {
    if (!bytes.length || !this.#outlets.includes(outlet)) return;
    if (this.#held) {
      const copy = bytes.slice();
      return this.#inTurn(copy.length, () => this.#show(outlet, copy));
    }
    const { master, keyboard, termios } = this.setup;
    if (keyboard === "never") {
      const mayBeAsked = outlet.filter?.hasHeard === false && new Termios(termios).has("ECHO");
      return void writeWhole(outlet.to, mayBeAsked ? abovePasswordPrompt(bytes, outlet.to) : bytes);
    }
    if (outlet.from === master) writeWhole(outlet.to, this.#keyboard.forTerminal(bytes));
    else if (!writeWhole(outlet.to, bytes)) {
      // This is how ssh learns that its reader has gone.
      libc().close(outlet.from);
      this.#outlets = this.#outlets.filter((other) => other !== outlet);
    }
    this.#recorder.push(bytes);
    if (this.#guard.awaitsEcho) this.#guard = { until: performance.now() + REACTION_MS, awaitsEcho: false };
  }

  #inTurn(bytes: number, step: () => void): void {
    if (!this.#held) return step();
    this.#held.steps.push(step);
    // A step costs memory of its own, however few its bytes.
    this.#held.bytes += bytes + 200;
    // An ssh that is blocked in a write answers no keepalive. Told "not now", it makes the server wait.
    if (this.#followsSsh && this.#held.bytes > MOST_HELD_BYTES / 4) setBlocking(this.setup.slave, false);
  }

  #say(text: string): void {
    const lines = this.#keyboard.isTaken ? text.replaceAll("\n", "\r\n") : text;
    writeWhole(this.setup.terminal, new TextEncoder().encode(lines));
  }

  #readKeys(): void {
    const inSession = this.#keyboard.phase === "session";
    if (inSession && this.#followsSsh && !this.#held) this.#keyboard.checkLeaving();
    if (this.#keyboard.isLeaving && !this.#held) return;
    const size = readNow(STDIN, this.#keys);
    if (size === undefined) return;
    if (size === 0) return this.#hangUp();
    const keys = this.#keys.slice(0, size);
    if (this.#held) return this.post({ kind: "input", keys });
    const found = inSession ? this.#finder?.find(keys) : undefined;
    this.#send(this.#withoutEarlyEnter(keys.subarray(0, found?.start)));
    if (!found) return;
    this.#held = { steps: [], bytes: 0 };
    // CAN ends a sequence that the output has left open.
    if (this.#recorder.unfinished.length) writeWhole(this.setup.terminal, toBytes("\x18"));
    this.post({ kind: "key", keys: keys.slice(found.start, found.end), modes: this.#recorder.modes });
    if (found.end < size) this.post({ kind: "input", keys: keys.slice(found.end) });
  }

  #withoutEarlyEnter(keys: Uint8Array): Uint8Array {
    if (performance.now() >= this.#guard.until) return keys;
    return toBytes(toText(keys).replace(INPUT_CONTROL, (control) => isEnter(control) ? "" : control));
  }

  #send(keys: Uint8Array): void {
    const bytes = this.#outlets.length ? join([this.#unsent, keys]) : NO_BYTES;
    this.#unsent = bytes.length ? bytes.subarray(writeNow(this.setup.master, bytes) ?? bytes.length) : NO_BYTES;
  }

  #resume(command: string | undefined): void {
    const steps = this.#held?.steps ?? [];
    this.#held = undefined;
    if (this.#followsSsh) setBlocking(this.setup.slave, true);
    writeWhole(this.setup.terminal, this.#recorder.unfinished);
    for (const step of steps) step();
    if (command === undefined) return;
    this.#guard = { until: performance.now() + NO_ECHO_MS, awaitsEcho: true };
    const pastes = this.#recorder.modes.dec[BRACKETED_PASTE];
    // At the start of a line, ssh would take a tilde for its escape character.
    this.#send(new TextEncoder().encode(pastes ? PASTE_START + command + PASTE_END : command.replace(/^~/, " ~")));
  }

  #hangUp(): void {
    this.#outlets = [];
    this.#keyboard.giveBack();
    this.post({ kind: "hangup" });
  }
}

/**
 * An ssh that runs a command asks for a password on the user's terminal itself, and so overtakes a banner that it wrote
 * just before. Whole lines that come while that terminal waits for a password are therefore put in above the cursor's.
 */
function abovePasswordPrompt(bytes: Uint8Array, terminal: number): Uint8Array {
  const termios = Deno.env.get("TERM") !== "dumb" && bytes.at(-1) === 0x0a && Termios.ifOpen(terminal);
  if (!termios || termios.has("ECHO") || !termios.has("ICANON")) return bytes;
  const { columns } = windowSize(terminal);
  const lines = new TextDecoder().decode(bytes).split("\n").slice(0, -1).map((line) => {
    const rows = Math.max(1, Math.ceil(line.trimEnd().length / (columns || 80)));
    return `${"\x1bD".repeat(rows)}\x1b7\x1b[${rows}A\x1b[${rows}L\r${line}\x1b8`;
  });
  return new TextEncoder().encode(lines.join(""));
}
