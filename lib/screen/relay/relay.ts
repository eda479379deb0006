// Carries bytes between the user's terminal and the program's. It has a thread to itself and blocks on system calls, so
// that nothing else that promptssh does can delay a keystroke.
import { readNow, setBlocking, waitFor, writeNow, writeWhole } from "../../terminal/libc.ts";
import type { WindowSize } from "../../terminal/pty.ts";
import { join, NO_BYTES, toBytes, toText } from "./bytes.ts";
import { OutputFilter } from "./filter.ts";
import { INPUT_CONTROL, isEnter, KeyFinder } from "./keys.ts";
import { LineSettings, STDIN } from "./line_settings.ts";
import type { TerminalModes } from "./modes.ts";
import { Recorder, type Recording } from "./recorder.ts";

export interface RelaySetup {
  readonly master: number;
  readonly slave: number;
  /** The user's terminal, for writing. */
  readonly terminal: number;
  /** Becomes readable, by one byte, for each order that has been posted. */
  readonly bell: number;
  /** When the keyboard is relayed: while ssh is in its session, from the start, or never. */
  readonly keyboard: "session" | "always" | "never";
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
  /** Output that reaches the terminal by another way. */
  | { kind: "record"; bytes: Uint8Array }
  | { kind: "expect"; id: number; pattern?: RegExp }
  | { kind: "resize"; size: WindowSize }
  /** The dialog's drawing. */
  | { kind: "draw"; text: string }
  /** The dialog has closed. A `command` is guarded against an early Enter; `keys` are not. */
  | { kind: "resume"; keys: Uint8Array; command: boolean }
  /** Each of these is answered by an event of the same kind. */
  | { kind: "read" | "settle" | "finish" }
  /** Gives the terminal back while the program is stopped, and takes it again. */
  | { kind: "release" | "reclaim" };

export type RelayEvent =
  | { kind: "message"; text: string }
  | { kind: "started" | "settle" | "hangup" }
  | { kind: "key"; keys: Uint8Array; modes: TerminalModes }
  | { kind: "input"; keys: Uint8Array }
  | { kind: "spill" | "read"; recording: Recording }
  | { kind: "finish"; tail: string };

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
  readonly #lines: LineSettings;
  readonly #recorder: Recorder;
  readonly #filter: OutputFilter | undefined;
  readonly #finder: KeyFinder | undefined;
  #welcome: string | undefined;
  #unsent = NO_BYTES;
  #outputAt = 0;
  #hungUp = false;
  /** Set while the dialog is open. */
  #held: { steps: (() => void)[]; bytes: number } | undefined;
  /** Until when an Enter is dropped. */
  #guard = { until: 0, awaitsEcho: false };

  constructor(private readonly setup: RelaySetup, private readonly post: (event: RelayEvent) => void) {
    const { nonce, key, size, slave, keyboard, welcome } = setup;
    this.#lines = new LineSettings(slave);
    this.#recorder = new Recorder(size, (recording) => post({ kind: "spill", recording }));
    this.#filter = nonce ? new OutputFilter(nonce, (text) => post({ kind: "message", text })) : undefined;
    this.#finder = key ? new KeyFinder(key) : undefined;
    this.#welcome = welcome;
    if (keyboard === "always") this.#enterRaw();
  }

  /** Returns when an order has come. */
  run(): void {
    const { master, bell, keyboard } = this.setup;
    while (true) {
      const reading = [bell];
      if (!this.#hungUp && (this.#held?.bytes ?? 0) < MOST_HELD_BYTES) reading.push(master);
      if (this.#lines.isRaw && (this.#held || !this.#unsent.length)) reading.push(STDIN);
      const look = keyboard === "session" && !this.#hungUp ? this.#lines.nextLook() : Infinity;
      const patience = Math.min(look, this.#filter?.isHolding ? MESSAGE_GAP_MS : Infinity);
      const ready = waitFor(reading, this.#unsent.length ? [master] : [], patience);
      if (ready.length) this.#lines.noteActivity();
      if (ready.includes(bell) && readNow(bell, this.#keys.subarray(0, 1))) return;
      this.#passOutput(ready.includes(master) ? this.#readOutput() : NO_BYTES);
      if (ready.includes(STDIN) && this.#lines.isRaw) this.#readKeys();
      if (this.#unsent.length) this.#send(NO_BYTES);
    }
  }

  obey(order: RelayOrder): void {
    switch (order.kind) {
      case "say":
        return this.#inTurn(order.text.length, () => this.#say(order.text));
      case "record":
        return this.#recorder.push(order.bytes);
      case "expect":
        return this.#filter?.expect(order.id, order.pattern);
      case "resize":
        return this.#recorder.resize(order.size);
      case "draw":
        return writeWhole(this.setup.terminal, new TextEncoder().encode(order.text));
      case "resume":
        return this.#resume(order.keys, order.command);
      case "read":
        this.#drain();
        return this.post({ kind: "read", recording: this.#recorder.read() });
      case "settle":
        this.#drain();
        this.#passOutput(NO_BYTES);
        return this.post({ kind: "settle" });
      case "release":
        return this.#lines.leaveRaw();
      case "reclaim":
        return this.#lines.isRaw ? undefined : this.#enterRaw();
      case "finish":
        this.#drain();
        this.#show(this.#filter?.flush() ?? NO_BYTES);
        this.restore();
        return this.post({ kind: "finish", tail: this.#filter?.tail ?? "" });
    }
  }

  /** Gives the user's terminal its line settings back. */
  restore(): void {
    this.#lines.leaveRaw();
  }

  /** Linux hands over 4 KB at a time, and a terminal draws a flood faster in larger pieces. */
  #readOutput(): Uint8Array {
    let size = 0;
    while (true) {
      const more = readNow(this.setup.master, this.#buffer.subarray(size)) ?? 0;
      size += more;
      if (more < 512 || size === CHUNK_BYTES) return this.#buffer.subarray(0, size);
    }
  }

  /** Shows what was read, in the line settings that it was written for. */
  #passOutput(bytes: Uint8Array): void {
    const follows = this.setup.keyboard === "session" && !this.#hungUp;
    const raw = follows && this.#lines.programIsRaw();
    if (raw && !this.#lines.isRaw) this.#enterRaw();
    if (bytes.length) this.#filterAndShow(bytes);
    else if (this.#filter?.isHolding && performance.now() - this.#outputAt >= MESSAGE_GAP_MS) {
      this.#show(this.#filter.flush());
    }
    if (!follows || raw || this.#held) return;
    if (this.#lines.isRaw) {
      this.#lines.noteLastWords(bytes);
      this.#drain((more) => this.#lines.noteLastWords(more));
      this.#lines.leaveRaw();
    }
    if (!this.#unsent.length) this.#send(this.#lines.unreadLine(this.#keys));
  }

  /** Shows what the program has written so far. One that floods cannot keep this going. */
  #drain(inspect?: (bytes: Uint8Array) => void): void {
    for (let turns = 0, bytes; turns < 256 && (bytes = this.#readOutput()).length; turns++) {
      inspect?.(bytes);
      this.#filterAndShow(bytes);
    }
  }

  #filterAndShow(bytes: Uint8Array): void {
    this.#outputAt = performance.now();
    this.#show(this.#filter?.push(bytes) ?? bytes);
  }

  #show(bytes: Uint8Array): void {
    if (!bytes.length) return;
    if (this.#held) {
      const copy = bytes.slice();
      return this.#inTurn(copy.length, () => this.#show(copy));
    }
    const { terminal, keyboard } = this.setup;
    const cooked = keyboard === "session" && !this.#lines.isRaw && !this.#hungUp;
    writeWhole(terminal, cooked ? this.#lines.forCookedTerminal(bytes, terminal) : bytes);
    if (keyboard !== "never") this.#recorder.push(bytes);
    if (this.#guard.awaitsEcho) this.#guard = { until: performance.now() + REACTION_MS, awaitsEcho: false };
  }

  #inTurn(bytes: number, step: () => void): void {
    if (!this.#held) return step();
    this.#held.steps.push(step);
    // A step costs memory of its own, however few its bytes.
    this.#held.bytes += bytes + 200;
    // An ssh that is blocked in a write answers no keepalive. Told "not now", it makes the server wait.
    if (this.setup.keyboard === "session" && this.#held.bytes > MOST_HELD_BYTES / 4) {
      setBlocking(this.setup.slave, false);
    }
  }

  #say(text: string): void {
    writeWhole(this.setup.terminal, new TextEncoder().encode(this.#lines.isRaw ? text.replaceAll("\n", "\r\n") : text));
  }

  #enterRaw(): void {
    this.#lines.enterRaw(this.setup.keyboard === "always");
    if (this.#welcome === undefined) return;
    this.#say(this.#welcome);
    this.#welcome = undefined;
    this.post({ kind: "started" });
  }

  #readKeys(): void {
    const size = readNow(STDIN, this.#keys);
    if (size === undefined) return;
    if (size === 0) return this.#hangUp();
    const keys = this.#keys.slice(0, size);
    if (this.#held) return this.post({ kind: "input", keys });
    const found = this.#finder?.find(keys);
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
    const bytes = join([this.#unsent, keys]);
    if (bytes.length) this.#unsent = bytes.subarray(writeNow(this.setup.master, bytes) ?? bytes.length);
  }

  #resume(keys: Uint8Array, command: boolean): void {
    const steps = this.#held?.steps ?? [];
    this.#held = undefined;
    if (this.setup.keyboard === "session") setBlocking(this.setup.slave, true);
    writeWhole(this.setup.terminal, this.#recorder.unfinished);
    for (const step of steps) step();
    if (command) this.#guard = { until: performance.now() + NO_ECHO_MS, awaitsEcho: true };
    this.#send(keys);
  }

  #hangUp(): void {
    this.#hungUp = true;
    this.#unsent = NO_BYTES;
    this.#lines.leaveRaw();
    this.post({ kind: "hangup" });
  }
}
