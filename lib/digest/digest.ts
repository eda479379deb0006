import { Buffer } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import { type Caller, Overflow } from "../base/caller.ts";
import { Failure, usageFailure } from "../base/failure.ts";
import { formatCount, plural } from "../base/units.ts";
import type { Host } from "../host/host.ts";
import { refuseUtf16 } from "../privacy/utf16.ts";
import { stripControls } from "../terminal/controls.ts";
import { Condenser, SLICE, type Survey } from "./condenser.ts";
import { unpacking } from "./gunzip.ts";
import { startProgress } from "./progress.ts";
import { render } from "./render.ts";
import { MOST_BYTES, readLog } from "./source.ts";

export const DEFAULT_BUDGET = 65_536;
/** More than 2 GB of any log has. `yes` would take minutes to reach the limit on bytes. */
const MOST_LINES = 100_000_000;
const SMALLEST_BUDGET = 2048;
const LARGEST_BUDGET = 8 * 1024 ** 2;

export interface DigestOptions {
  /** Only the last lines, counted before `grep` chooses among them. */
  tail?: number;
  /** Only the lines that match this extended regular expression. */
  grep?: string;
  /** The most bytes of text to produce. */
  budget?: number;
  /** Stdin, if it has been read already. */
  input?: Uint8Array;
  /** Stops the reading. The caller's by default. */
  signal?: AbortSignal;
  /** Takes the progress text in place of the caller's terminal, for whoever already draws a line there. */
  onProgress?(text: string): void;
}

export interface Digest {
  /** For the model: a small input as it is, or else what was covered, the patterns and the final lines. */
  text: string;
  /** For the user: one line on what was covered. Undefined when `text` is simply the whole input. */
  summary: string | undefined;
  /** How much was read, after decompression. */
  bytes: number;
  lines: number;
}

export interface DigestWriter {
  /** Await each before the next. */
  write(chunk: Uint8Array): Promise<void>;
  /** May be called at any point: what has been written so far is the input. */
  finish(): Promise<Digest>;
}

/** Condenses bytes that someone else reads. */
export function startDigest({ name = "stdin", budget = DEFAULT_BUDGET } = {}): DigestWriter {
  const condenser = new Condenser(budget);
  return {
    async write(chunk) {
      for (let at = 0; at < chunk.length; at += SLICE) {
        condenser.push(chunk.subarray(at, at + SLICE));
        await setImmediate();
      }
    },
    finish() {
      const survey = condenser.finish();
      const { bytes, lines, ending } = survey;
      if (bytes <= budget) return Promise.resolve({ text: ending.toString(), summary: undefined, bytes, lines });
      const { text, coverage } = render(survey, budget, "");
      return Promise.resolve({ text, summary: `digest of ${name}: ${coverage}`, bytes, lines });
    },
  };
}

/** Condenses the log at `path` on the host, or the caller's stdin. An empty stdin gives an empty text. */
export async function digest(
  path: string | undefined,
  caller: Caller,
  host: Host,
  options: DigestOptions = {},
): Promise<Digest> {
  const { tail, grep, budget = DEFAULT_BUDGET } = options;
  if (tail !== undefined && !(Number.isSafeInteger(tail) && tail > 0)) {
    throw usageFailure(`tail must be a number of lines, 1 or more, and not ${tail}`);
  }
  if (budget > LARGEST_BUDGET) {
    throw new Failure(`a digest's budget may be at most ${formatCount(LARGEST_BUDGET)} bytes`);
  }
  const name = path ?? "stdin";
  const survey = await surveyLog(path, caller, host, options);
  const { bytes, lines } = survey;
  const scope = [tail && `only the last ${formatCount(tail)}`, grep && `only those that match ${grep.slice(0, 200)}`]
    .filter(Boolean).join(", and of them ");
  const whole = bytes <= budget ? new TextDecoder().decode(survey.ending) : undefined;
  const note = scope && `[Lines of a log: ${scope}]\n`;
  if (whole !== undefined && Buffer.byteLength(note + whole) <= budget) {
    const summary = scope ? `${name}: ${plural(lines, "line")} (${scope}), passed whole` : undefined;
    return { text: whole && note + whole, summary, bytes, lines };
  }
  if (budget < SMALLEST_BUDGET) {
    throw new Failure(
      `${name} does not fit in ${plural(budget, "byte")}, and a digest needs ${formatCount(SMALLEST_BUDGET)}`,
      {
        hint: "raise the helper's budget, or max_input_bytes under [[ssh]] in config.toml",
      },
    );
  }
  const { text, coverage } = render(survey, budget, scope);
  return { text, summary: `digest of ${name}: ${coverage}`, bytes, lines };
}

async function surveyLog(
  path: string | undefined,
  caller: Caller,
  host: Host,
  options: DigestOptions,
): Promise<Survey> {
  const { budget = DEFAULT_BUDGET, signal = caller.signal } = options;
  const name = path ?? "stdin";
  const condenser = new Condenser(budget);
  const progress = startProgress(
    caller,
    stripControls(name.split("/").at(-1)!).replace(/\s/g, " ").slice(0, 30),
    options.onProgress,
  );
  let total: number | undefined;
  let sinceYield = 0;

  async function write(chunk: Uint8Array): Promise<void> {
    if (condenser.bytes === 0) refuseUtf16(chunk, name);
    if (condenser.bytes + chunk.length > MOST_BYTES) throw new Overflow(MOST_BYTES);
    if (condenser.lines > MOST_LINES) throw tooLarge(name, plural(MOST_LINES, "line"));
    for (let at = 0; at < chunk.length; at += SLICE) {
      signal.throwIfAborted();
      condenser.push(chunk.subarray(at, at + SLICE));
      if ((sinceYield += Math.min(SLICE, chunk.length - at)) < SLICE) continue;
      sinceYield = 0;
      progress.update(condenser.bytes, condenser.lines, total);
      // In a session, this loop also carries the user's keystrokes and other calls.
      await setImmediate();
    }
  }

  const sink = unpacking({ write, end: () => Promise.resolve() }, name);
  try {
    await readLog(path, caller, host, { ...options, signal, onSize: (size) => total = size, onData: sink.write });
    await sink.end();
    return condenser.finish();
  } catch (error) {
    if (!(error instanceof Overflow) || error.limit < MOST_BYTES) throw error;
    throw tooLarge(name, "2 GB");
  } finally {
    await progress.clear();
  }
}

function tooLarge(name: string, limit: string): Failure {
  return new Failure(`${name} is over ${limit}, the most that a digest reads`, {
    hint: "choose a part of it, as with analyze-logs --tail N or --grep PATTERN",
  });
}
