import { type Caller, mayEndStdin } from "../base/caller.ts";
import { Failure, usageFailure } from "../base/failure.ts";
import { formatCount } from "../base/units.ts";
import { Denied } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { DAY, describeWindow, formatTime, localClock, parseWindow } from "./clock.ts";
import { DENIED, listLogs, type LogFile, type LogListing } from "./read/files.ts";
import { startProgress } from "./read/progress.ts";
import { type ByteRange, seekWindow, SMALLEST_TO_SEEK } from "./read/seek.ts";
import { sendFile, type SendOptions, sendStdin, withoutCutLine } from "./read/source.ts";
import { TimestampReader } from "./read/timestamps.ts";
import { type ByteSink, DamagedLog, unpacking } from "./read/unpack.ts";
import { render } from "./render/render.ts";
import { LogSurvey, MOST_BYTES, tooLarge } from "./survey.ts";

export const DEFAULT_BUDGET = 65_536;
const LARGEST_BUDGET = 8 * 1024 ** 2;

export interface DigestWriterOptions {
  /** The most bytes of text to produce. */
  budget?: number;
  /** The user's own rules for masking. A value that one of them finds in its line is never listed apart from it. */
  secretPatterns?: readonly RegExp[];
}

export interface DigestOptions extends DigestWriterOptions {
  /** Only the last lines of each file, counted before anything else chooses among them. */
  tail?: number;
  /** Only the entries with a line that matches this extended regular expression. */
  grep?: string;
  /** As typed. */
  since?: string;
  until?: string;
  /** Stdin, if it has been read already. */
  input?: Uint8Array;
  /** Stops the reading. The caller's by default. */
  signal?: AbortSignal;
  /** Takes the progress text in place of the caller's terminal, for whoever already draws a line there. */
  onProgress?(text: string): void;
}

export interface Digest {
  /** For the model: a small input whole, or else what was read, its patterns and its final lines. */
  text: string;
  /** For the user: what was read and what was left out. Undefined when `text` is simply the whole of one input. */
  summary: string | undefined;
  /** How much was read, after unpacking. */
  bytes: number;
  lines: number;
  files: { path: string; bytes: number }[];
  /** The same in a smaller budget, without reading again. */
  remake(budget: number): Promise<Digest>;
}

export interface DigestWriter {
  /** Await each before the next. */
  write(chunk: Uint8Array): Promise<void>;
  /** May be called once, at any point: what has been written so far is the input. */
  finish(): Promise<Digest>;
}

/** Condenses bytes that someone else reads. */
export function startDigest(options: DigestWriterOptions & { name?: string } = {}): DigestWriter {
  const { name = "stdin", budget = DEFAULT_BUDGET, secretPatterns } = options;
  const survey = new LogSurvey({ labels: [name], budget });
  const { sink } = survey.open({ name, log: 0, isNumbered: true, latestTime: survey.latestTime() });
  return {
    write: sink.write,
    async finish() {
      await sink.end();
      return await digestOf(survey, "", secretPatterns);
    },
  };
}

/** Condenses the files and directories at `paths` on the host, or without any the caller's stdin. Empty logs give no text. */
export async function digest(
  paths: readonly string[],
  caller: Caller,
  host: Host,
  options: DigestOptions = {},
): Promise<Digest> {
  const { tail, grep, since, until, budget = DEFAULT_BUDGET, signal = caller.signal } = options;
  if (tail !== undefined && !(Number.isSafeInteger(tail) && tail > 0)) {
    throw usageFailure(`tail must be a number of lines, 1 or more, and not ${tail}`);
  }
  if (budget > LARGEST_BUDGET) {
    throw new Failure(`a digest's budget may be at most ${formatCount(LARGEST_BUDGET)} bytes`);
  }
  const listing = await listLogs(host, paths, signal);
  const window = parseWindow(since, until, listing.clock ?? localClock());
  const files = listing.logs.flatMap(({ files }) => files);
  const isWhole = !tail && !grep && !window;
  const size = files.reduce((sum, { size = 0 }) => sum + size, 0);
  if (isWhole && size > MOST_BYTES) throw tooLarge(files.length > 1 ? "the sum of these files" : files[0]!.name);

  const total = isWhole && files.every(({ size, packing }) => size !== undefined && !packing) ? size : undefined;
  const progress = startProgress(caller, options.onProgress);
  const survey: LogSurvey = new LogSurvey({
    labels: paths.length ? listing.logs.map(({ label }) => label) : ["stdin"],
    budget,
    clock: listing.clock,
    window,
    fromGrep: Boolean(grep),
    signal,
    onSlice: ({ source }) => progress.update(source.name, survey.bytes, survey.lines, total),
  });
  const choice = { tail, grep: grep || undefined, signal };
  try {
    if (paths.length) await readFiles(survey, host, listing, choice);
    else {
      const { sink } = survey.open({ name: "stdin", log: 0, isNumbered: !tail, latestTime: survey.latestTime() });
      const whole = mayEndStdin(caller) ? withoutCutLine(sink) : sink;
      await receive(whole, "stdin", (onData) => sendStdin(caller, host, options.input, { ...choice, onData }));
    }
  } finally {
    await progress.clear();
  }
  if (window) checkWindow(survey);
  const scope = [
    tail && `the last ${formatCount(tail)}${files.length > 1 ? " of each file" : ""}`,
    grep && `those that match ${grep.slice(0, 200)}`,
    window && `those ${describeWindow(window)}`,
  ].filter(Boolean).map((part) => `only ${part}`).join(", and of them ");
  return await digestOf(survey, scope, options.secretPatterns);
}

async function digestOf(
  survey: LogSurvey,
  scope: string,
  secretPatterns: readonly RegExp[] = [],
  budget = survey.options.budget,
): Promise<Digest> {
  return {
    ...await render(survey, budget, scope, secretPatterns),
    bytes: survey.bytes,
    lines: survey.condenser.lines,
    files: survey.readings.map(({ source, bytes }) => ({ path: source.name, bytes })),
    remake: (smaller) => digestOf(survey, scope, secretPatterns, smaller),
  };
}

type LineChoice = Omit<SendOptions, "onData">;

/** One file that cannot be read does not keep the others from being read. The digest names it. */
async function readFiles(survey: LogSurvey, host: Host, listing: LogListing, choice: LineChoice): Promise<void> {
  survey.skipped.push(...listing.skipped);
  const faults: Failure[] = [];
  const files = listing.logs.flatMap(({ files }, log) => files.map((file) => ({ file, log })));
  for (const { file, log } of files) {
    try {
      await readFile(survey, host, file, log, listing.unpackers, choice);
    } catch (error) {
      if (!(error instanceof DamagedLog || error instanceof Denied)) throw error;
      if (faults.push(error) === files.length) throw faults[0];
      const reason = error instanceof Denied ? DENIED : error.message.replace(`${file.name}`, "it");
      const reading = survey.readings.at(-1)!;
      if (reading.bytes) reading.fault = reason;
      else survey.skipped.push({ name: survey.readings.pop()!.source.name, reason });
    }
  }
}

async function readFile(
  survey: LogSurvey,
  host: Host,
  file: LogFile,
  log: number,
  unpackers: readonly string[],
  choice: LineChoice,
): Promise<void> {
  const { name, path, size = 0, changed = Infinity, packing } = file;
  const { window } = survey.options;
  // The log's zone may be a day ahead of UTC.
  if (window && changed + DAY < window.since) {
    const reason = `it last changed on ${formatTime(changed + survey.clock.host.offset).slice(0, 10)}`;
    return void survey.skipped.push({ name, reason });
  }
  const latestTime = survey.latestTime(changed);
  let range: ByteRange | undefined;
  if (window && !packing && !choice.tail && size >= SMALLEST_TO_SEEK) {
    range = await seekWindow(
      host,
      { path, size },
      window,
      new TimestampReader(survey.clock, latestTime),
      choice.signal,
    );
  }
  const { reading, sink } = survey.open({ name, log, isNumbered: !choice.tail && !range?.start, latestTime });
  if (range) [reading.earliest, reading.latest] = [range.earliest, range.latest];
  await receive(sink, name, (onData) => sendFile(host, file, unpackers, range, { ...choice, onData }));
  const expected = packing || choice.tail || choice.grep || !range ? 0 : (range.end ?? size) - range.start;
  if (reading.bytes < expected) throw new Failure(`${name} became shorter while it was read`, { hint: "try again" });
}

/** Unpacks into `sink` what `send` gives. */
async function receive(sink: ByteSink, name: string, send: (onData: SendOptions["onData"]) => Promise<void>) {
  const unpacked = unpacking(sink, name);
  try {
    await send(unpacked.write);
    await unpacked.end();
  } catch (error) {
    unpacked.abort();
    if (error instanceof DamagedLog) await sink.end();
    throw error;
  }
}

/** A window that leaves nothing is more likely a mistake about the date or the zone than a quiet spell. */
function checkWindow(survey: LogSurvey): void {
  const { readings, skipped, options: { window, fromGrep } } = survey;
  const undated = readings.filter(({ bytes, latest }) => bytes > 0 && latest === -Infinity);
  if (survey.condenser.lines > 0) {
    for (const reading of undated) {
      readings.splice(readings.indexOf(reading), 1);
      skipped.push({ name: reading.source.name, reason: "it has no timestamps to choose by" });
    }
    return;
  }
  const latest = Math.max(...readings.map(({ latest }) => latest));
  const subject = readings.length + skipped.length > 1 ? "these logs" : readings[0]?.source.name ?? skipped[0]!.name;
  if (undated.length && latest === -Infinity) {
    throw new Failure(`no timestamps were found in ${subject}, so since and until cannot choose lines`, {
      hint: "use --tail N or --grep PATTERN; for dmesg, add -T",
    });
  }
  if (latest === -Infinity && readings.length) return;
  const earliest = Math.min(...readings.map(({ earliest }) => earliest));
  throw new Failure(`${subject} ${subject === "these logs" ? "have" : "has"} no line ${describeWindow(window!)}`, {
    hint: readings.length
      ? `the lines${fromGrep ? " near a match" : ""} run from ${formatTime(earliest)} to ${formatTime(latest)}`
      : `${skipped.at(-1)!.name} was not read: ${skipped.at(-1)!.reason}`,
  });
}
