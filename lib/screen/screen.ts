import { swallow } from "../base/debug.ts";
import { Emulator, replayLines } from "./emulator.ts";
import type { Recording } from "./relay/recorder.ts";

/** The screen at one moment. */
export interface ScreenState {
  /** The last lines, as plain text. */
  lines(count: number): Promise<string[]>;
  /** Given while a full-screen program runs. `whole` is false if some of its output was too fast to follow. */
  readonly fullScreen?: { readonly emulator: Emulator; readonly whole: boolean };
}

/** Interprets one session's recordings, which must be given in the order in which they were taken. */
export class Screen {
  #program: { visit: number; emulator: Emulator; whole: boolean } | undefined;
  #last: Promise<unknown> = Promise.resolve();

  take(recording: Recording): Promise<ScreenState> {
    const state = this.#last.then(() => this.#interpret(recording));
    this.#last = state.catch(swallow);
    return state;
  }

  async #interpret(recording: Recording): Promise<ScreenState> {
    const { visit, stretches, cut } = recording;
    if (this.#program?.visit !== visit) this.#program = undefined;
    if (visit === 0) return { lines: (count) => replayLines(recording, count) };
    const program = this.#program ??= { visit, emulator: new Emulator(0), whole: true };
    program.whole &&= !cut;
    await program.emulator.play(stretches);
    const lines = program.emulator.lines();
    return { lines: (count) => Promise.resolve(lines.slice(-count)), fullScreen: program };
  }
}
