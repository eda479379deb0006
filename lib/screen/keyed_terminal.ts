// What a login and `promptssh wrap` share: a terminal of ours, the screen that is kept of it, and the key.
import { pause } from "../base/async.ts";
import { debug, swallow } from "../base/debug.ts";
import { readStateTable, writeStateEntry } from "../config/state_table.ts";
import type { Scope, ScopeOptions } from "../policy/scope.ts";
import { notice } from "../terminal/report.ts";
import type { Departure, Dialog } from "./dialog/dialog.ts";
import { controlCharacter } from "./relay/keys.ts";
import { BRACKETED_PASTE, type TerminalModes } from "./relay/modes.ts";
import type { Recording } from "./relay/recorder.ts";
import type { RelayEvent } from "./relay/relay.ts";
import { RelayedTerminal, type RelayOptions } from "./relayed_terminal.ts";
import type { Screen, ScreenState } from "./screen.ts";

/** The hints that this user has been given. */
const HINTS = "hints.json";
/** For a program to notice one size of its window before it gets the next. */
const NUDGE_MS = 100;

/** The host whose settings govern a terminal's screen, whatever is drawn there. */
export type ScreenHost = Omit<ScopeOptions, "trusted">;

/** What prompts that are run in the session may use. */
export interface SessionScreen {
  read(lines: number): Promise<string>;
  /** The key offers the commands of the last answer. */
  onAnswer(text: string): void;
}

export interface KeyedOptions extends Pick<RelayOptions, "terminal" | "keyboard" | "nonce"> {
  readonly scope: Scope;
  onMessage?(text: string): void;
}

export class KeyedTerminal implements SessionScreen {
  readonly relay: RelayedTerminal;
  readonly failed: Promise<never>;
  readonly #key: string | undefined;
  readonly #pane = `dialog ${crypto.randomUUID()}`;
  readonly #history: string[] = [];
  #screen: Promise<Screen> | undefined;
  #answer = "";
  /** The latest dialog, which also passes on what was typed as it left. */
  #dialog: Promise<Dialog> | undefined;
  /** Pending while a dialog is open. */
  #visit: Promise<void> | undefined;

  /** Throws where no pseudo-terminal can be had. */
  constructor(private readonly options: KeyedOptions) {
    const { terminal, keyboard, nonce, scope: { settings } } = options;
    const name = keyboard !== "never" && Deno.env.get("TERM") !== "dumb" && settings.key;
    const key = this.#key = name ? controlCharacter(name) : undefined;
    const welcome = name && terminal === 1 ? welcomeOnce(name) : undefined;
    const record = settings.screen && keyboard !== "never";
    this.relay = new RelayedTerminal(
      { terminal, keyboard, nonce, key, welcome, record },
      (event) => this.#handle(event),
    );
    this.failed = this.relay.failed;
  }

  readonly read = async (lines: number): Promise<string> => {
    const screen = await this.#interpret(await this.relay.read());
    return (await screen.lines(lines)).map((line) => `${line}\n`).join("");
  };

  readonly onAnswer = (text: string): void => {
    this.#answer = text;
  };

  get foreground(): number | undefined {
    return this.relay.foreground;
  }

  reclaim(): void {
    this.relay.order({ kind: "reclaim" });
    // A window that is resized while we are stopped sends no signal.
    this.resize();
  }

  /** The program learns of a new size only once it has its screen back. */
  resize(): void {
    if (this.#visit) this.#dialog!.then((dialog) => dialog.redraw(), swallow);
    else this.relay.resize();
  }

  async release(): Promise<void> {
    await this.#closeDialog();
    await this.relay.release();
  }

  async #closeDialog(): Promise<void> {
    while (this.#visit) {
      await this.#dialog!.then((dialog) => dialog.leave(), swallow);
      await this.#visit;
    }
  }

  /** Once the program has ended. Gives the end of its output, if that had no message. */
  async finish(): Promise<string> {
    // A key that was pressed in the last moment has then opened its dialog, which can be closed.
    await this.relay.settle();
    await this.#closeDialog();
    return await this.relay.finish();
  }

  async #interpret(recording: Recording): Promise<ScreenState> {
    return (await (this.#screen ??= import("./screen.ts").then(({ Screen }) => new Screen()))).take(recording);
  }

  #handle(event: RelayEvent): void {
    switch (event.kind) {
      case "message":
        return this.options.onMessage?.(event.text);
      case "started":
        return noteWelcome();
      case "spill":
        return void this.#interpret(event.recording).catch(swallow);
      case "key":
        return void (this.#visit = this.#converse(event.keys, event.modes).catch(swallow));
      case "input":
        return void this.#dialog?.then((dialog) => dialog.receive(event.keys), swallow);
    }
  }

  /** From the key until the program has its screen back, which it gets whatever fails. */
  async #converse(keys: Uint8Array, modes: TerminalModes): Promise<void> {
    const { relay, options: { scope } } = this;
    const draw = (text: string) => relay.order({ kind: "draw", text });
    const type = (keys: Uint8Array) => relay.order({ kind: "type", keys });
    const before = relay.size;
    const modules = Promise.all([import("./dialog/cover.ts"), import("./dialog/dialog.ts")]);
    const screen = Promise.withResolvers<ScreenState | undefined>();
    const covered = modules.then(([{ Cover }]) => new Cover(modes));
    this.#dialog = Promise.all([modules, covered]).then(([[, { Dialog }], cover]) => {
      draw(cover.open(before.rows));
      debug("the dialog opens");
      // The emulator loads only after the first frame has left.
      screen.resolve(scope.settings.screen ? relay.read().then((recording) => this.#interpret(recording)) : undefined);
      return new Dialog({
        scope,
        pane: this.#pane,
        key: this.#key!,
        screen: screen.promise,
        answer: this.#answer,
        history: this.#history,
        program: { fullScreen: modes.alternate, pastes: modes.dec[BRACKETED_PASTE]! },
        size: () => relay.size,
        draw,
        pass: (text) => Promise.resolve(this.#visit).then(() => type(new TextEncoder().encode(text))),
        onAnswer: this.onAnswer,
      });
    });

    let departure: Departure = {};
    let exact = true;
    try {
      departure = await (await this.#dialog).left;
      const cover = await covered;
      const state = cover.method === "switch" ? undefined : await screen.promise.catch(swallow);
      const { rows, columns } = relay.size;
      draw(cover.close(rows, rows !== before.rows || columns !== before.columns, await state?.picture()));
      exact = cover.method !== "redraw" || state?.whole === true;
    } finally {
      relay.order({ kind: "resume", command: departure.command });
      if (departure.key) type(keys);
      this.#visit = undefined;
    }
    const { size } = relay;
    // A full-screen program draws everything anew when its window changes.
    if (!exact) {
      relay.resize({ ...size, columns: size.columns - 1 });
      await pause(NUDGE_MS);
    }
    this.resize();
    // The dialog holds an emulator of several megabytes, and is needed only for input that is still on its way.
    await relay.settle();
    if (!this.#visit) this.#dialog = undefined;
  }
}

function welcomeOnce(key: string): string | undefined {
  if (readStateTable(HINTS).has("key")) return undefined;
  const name = key.replace(/^ctrl-(.)/, (_, character) => `Ctrl-${character.toUpperCase()}`);
  return notice(`press ${name} at any time to ask about what is on the screen`);
}

function noteWelcome(): void {
  try {
    writeStateEntry(HINTS, "key", "told");
  } catch (error) {
    swallow(error);
  }
}
