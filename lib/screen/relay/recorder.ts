// The session's recent output, as raw bytes in bounded memory. It is interpreted only when someone asks for the screen.
import type { WindowSize } from "../../terminal/pty.ts";
import { join } from "./bytes.ts";
import { ModeTracker, type TerminalModes } from "./modes.ts";

const RING_BYTES = 1 << 20;
const MOST_RESIZES = 200;
/** Bounds the time spent on following a full-screen program that floods. */
const SPILL_INTERVAL_MS = 2000;

/** Output that was drawn at one size of the window. */
export interface Stretch {
  readonly size: WindowSize;
  readonly bytes: Uint8Array;
}

export interface Recording {
  readonly stretches: readonly Stretch[];
  /** Whether older output has been overwritten. */
  readonly cut: boolean;
  /** Numbers the visits to the alternate screen, whose recordings each go on from the one before. 0 is the main screen. */
  readonly visit: number;
}

class Ring {
  readonly #bytes = new Uint8Array(RING_BYTES);
  #written = 0;
  #sizes: { at: number; size: WindowSize }[];

  constructor(size: WindowSize) {
    this.#sizes = [{ at: 0, size }];
  }

  get written(): number {
    return this.#written;
  }

  write(bytes: Uint8Array): void {
    const kept = bytes.subarray(-RING_BYTES);
    const offset = (this.#written + bytes.length - kept.length) % RING_BYTES;
    this.#bytes.set(kept.subarray(0, RING_BYTES - offset), offset);
    this.#bytes.set(kept.subarray(RING_BYTES - offset));
    this.#written += bytes.length;
  }

  resize(size: WindowSize): void {
    const earlier = this.#sizes.filter(({ at }) => at < this.#written).slice(-MOST_RESIZES);
    this.#sizes = [...earlier, { at: this.#written, size }];
  }

  clear(): void {
    this.#sizes = [{ at: this.#written = 0, size: this.#sizes.at(-1)!.size }];
  }

  read(visit: number): Recording {
    const oldest = Math.max(0, this.#written - RING_BYTES);
    const stretches = this.#sizes.flatMap(({ at, size }, index) => {
      const [start, end] = [Math.max(index ? at : 0, oldest), this.#sizes[index + 1]?.at ?? this.#written];
      return start <= end ? [{ size, bytes: this.#copy(start % RING_BYTES, end - start) }] : [];
    });
    return { stretches, cut: oldest > 0, visit };
  }

  #copy(offset: number, length: number): Uint8Array {
    const first = this.#bytes.slice(offset, offset + length);
    return join([first, this.#bytes.slice(0, length - first.length)]);
  }
}

export class Recorder {
  readonly #tracker = new ModeTracker((bytes) => this.#keep(bytes), () => this.#switch());
  // A ring for each screen, so that an hour in vim does not push out the shell's history.
  readonly #rings: { main: Ring; alternate: Ring } | undefined;
  #visits = 0;
  #spilledAt = -Infinity;

  /**
   * A full-screen program may never redraw what it drew an hour ago, so its output goes to `onSpill` before it would be
   * overwritten. Without `size`, only the modes are followed.
   */
  constructor(size: WindowSize | undefined, private readonly onSpill: (recording: Recording) => void) {
    this.#rings = size && { main: new Ring(size), alternate: new Ring(size) };
  }

  get modes(): TerminalModes {
    return this.#tracker.modes;
  }

  get unfinished(): Uint8Array {
    return this.#tracker.unfinished;
  }

  push(bytes: Uint8Array): void {
    this.#tracker.push(bytes);
  }

  resize(size: WindowSize): void {
    this.#rings?.main.resize(size);
    this.#rings?.alternate.resize(size);
    this.#tracker.modes.region = "";
  }

  /** Of the screen that is showing. */
  read(): Recording {
    if (!this.#rings) return { stretches: [], cut: true, visit: 0 };
    if (!this.modes.alternate) return this.#rings.main.read(0);
    const recording = this.#rings.alternate.read(this.#visits);
    this.#rings.alternate.clear();
    return recording;
  }

  #keep(bytes: Uint8Array): void {
    if (!this.#rings) return;
    if (!this.modes.alternate) return this.#rings.main.write(bytes);
    this.#rings.alternate.write(bytes);
    if (this.#rings.alternate.written < RING_BYTES / 2 || performance.now() - this.#spilledAt < SPILL_INTERVAL_MS) {
      return;
    }
    this.#spilledAt = performance.now();
    this.onSpill(this.read());
  }

  #switch(): void {
    this.#visits++;
    this.#rings?.alternate.clear();
  }
}
