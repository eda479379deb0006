// What a login and `promptssh wrap` share: a terminal of ours, the screen that is kept of it, and the key.
import { swallow } from "../base/debug.ts";
import type { Scope, ScopeOptions } from "../policy/scope.ts";
import type { Recording } from "./relay/recorder.ts";
import type { RelayEvent } from "./relay/relay.ts";
import { RelayedTerminal, type RelayOptions } from "./relayed_terminal.ts";
import type { Screen, ScreenState } from "./screen.ts";

/** The host whose settings govern a terminal's screen, whatever is drawn there. */
export type ScreenHost = Omit<ScopeOptions, "trusted">;

/** What prompts that are run in the session may use. */
export interface SessionScreen {
  read(lines: number): Promise<string>;
  /** The key offers the commands of the last answer. */
  onAnswer(text: string): void;
}

export interface KeyedOptions extends Pick<RelayOptions, "terminal" | "keyboard" | "nonce"> {
  readonly host: ScreenHost;
  readonly scope: Scope;
  onMessage?(text: string): void;
}

export class KeyedTerminal implements SessionScreen {
  readonly relay: RelayedTerminal;
  #screen: Promise<Screen> | undefined;

  /** Throws where no pseudo-terminal can be had. */
  constructor(private readonly options: KeyedOptions) {
    const { terminal, keyboard, nonce, host: { settings } } = options;
    const record = settings.screen && keyboard !== "never";
    this.relay = new RelayedTerminal({ terminal, keyboard, nonce, record }, (event) => this.#handle(event));
  }

  readonly read = async (lines: number): Promise<string> => {
    return (await (await this.#snapshot()).lines(lines)).map((line) => `${line}\n`).join("");
  };

  readonly onAnswer = (_text: string): void => {};

  /** Resolves when the dialog is not open. */
  async idle(): Promise<void> {}

  async closeDialog(): Promise<void> {}

  get failed(): Promise<never> {
    return this.relay.failed;
  }

  settle(): Promise<unknown> {
    return this.relay.settle();
  }

  resize(): void {
    this.relay.resize();
  }

  finish(): Promise<string> {
    return this.relay.finish();
  }

  async #snapshot(): Promise<ScreenState> {
    return this.#interpret(await this.relay.read());
  }

  async #interpret(recording: Recording): Promise<ScreenState> {
    return (await (this.#screen ??= import("./screen.ts").then(({ Screen }) => new Screen()))).take(recording);
  }

  #handle(event: RelayEvent): void {
    switch (event.kind) {
      case "message":
        return this.options.onMessage?.(event.text);
      case "spill":
        return void this.#interpret(event.recording).catch(swallow);
      case "hangup":
        return this.relay.pty.close();
    }
  }
}
