import { swallow } from "../base/debug.ts";
import { Emulator, replay } from "./emulator.ts";
import { ESC } from "./relay/bytes.ts";
import type { Recording, Stretch } from "./relay/recorder.ts";

/** The screen at one moment. */
export interface ScreenState {
  /** The last lines, as plain text. */
  lines(count: number): Promise<string[]>;
  picture(): Promise<Picture>;
  /** False if some of a full-screen program's output came too fast to follow. */
  readonly whole: boolean;
}

/** The visible rows and the cursor. */
export type Picture = Pick<Emulator, "beforeCursor" | "cursorMove" | "drawing">;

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
    if (visit === 0) return mainScreen(recording);
    const program = this.#program ??= { visit, emulator: new Emulator(0), whole: true };
    program.whole &&= !cut;
    await program.emulator.play(cut ? fromWholeSequence(stretches) : stretches);
    const lines = program.emulator.panes();
    return {
      lines: (count) => Promise.resolve(lines.slice(-count)),
      picture: () => Promise.resolve(program.emulator),
      whole: program.whole,
    };
  }
}

/** After a gap, the first bytes may be the end of a sequence, which would be drawn as text. */
function fromWholeSequence([first, ...rest]: readonly Stretch[]): Stretch[] {
  return first ? [{ ...first, bytes: first.bytes.subarray(Math.max(0, first.bytes.indexOf(ESC))) }, ...rest] : [];
}

/** Replayed only as far back as is asked for. */
function mainScreen(recording: Recording): ScreenState {
  let latest: { count: number; replayed: ReturnType<typeof replay> } | undefined;
  function replayed(count: number): ReturnType<typeof replay> {
    if (!latest || latest.count < count) latest = { count, replayed: replay(recording, count) };
    return latest.replayed;
  }
  return {
    lines: async (count) => (await replayed(count)).lines.slice(-count),
    picture: async () => (await replayed(1)).emulator,
    whole: true,
  };
}
