// Finds a window of time in a large file by sampling it, so that the rest need not be sent.
import { invoke } from "../../base/pack.ts";
import type { Host } from "../../host/host.ts";
import { shellPath } from "../../host/paths.ts";
import { MINUTE, type TimeWindow } from "../clock.ts";
import { captureParts } from "./script.ts";
import type { TimestampReader } from "./timestamps.ts";

export const SMALLEST_TO_SEEK = 4 * 1024 ** 2;
/** A line may be written this long after its timestamp, as for a slow request. */
const DISORDER = 5 * MINUTE;
const SAMPLES = 24;
const SAMPLE_BYTES = 4096;
const CLOSE_ENOUGH = 128 * 1024;
const MOST_ROUNDS = 6;
/** The time of a sample that is all NULs. After copytruncate, a log starts with as many as it had bytes. */
const HOLE = -Infinity;

export interface ByteRange {
  readonly start: number;
  /** Undefined for the end of the file, however it has grown. */
  readonly end: number | undefined;
  /** The first and last times that were seen anywhere in the file. */
  readonly earliest: number;
  readonly latest: number;
}

/** Where an entry starts, and its time. */
interface Landmark {
  readonly offset: number;
  readonly time: number;
}

/** Undefined if the file has no timestamps, or is not in their order. */
export async function seekWindow(
  host: Host,
  { path, size }: { path: string; size: number },
  window: TimeWindow,
  stamps: TimestampReader,
  signal: AbortSignal,
): Promise<ByteRange | undefined> {
  let landmarks: Landmark[] = [];
  const sampled = new Set<number>();
  let offsets = [0, ...between(0, size), size - SAMPLE_BYTES];
  let range: ByteRange | undefined;
  for (let round = 0; round < MOST_ROUNDS && offsets.length; round++) {
    const call = invoke(
      "_ps_sample_log",
      shellPath(path),
      SAMPLE_BYTES,
      ...offsets.flatMap((offset) => [offset, offset + 1]),
    );
    const { parts } = await captureParts(host, {}, call, { limit: offsets.length * (SAMPLE_BYTES + 100), signal });
    const found = offsets.flatMap((offset, index) =>
      landmarkIn(parts[index + 1]?.toString("latin1") ?? "", offset, stamps)
    );
    landmarks = [...landmarks, ...found].sort((a, b) => a.offset - b.offset);
    const firstDated = landmarks.find(({ time }) => time !== HOLE);
    if (!firstDated) return undefined;
    landmarks = landmarks.filter(({ time, offset }) => time !== HOLE || offset < firstDated.offset);
    if (!isInOrder(landmarks)) return undefined;

    const before = landmarks.findLastIndex(({ time }) => time === HOLE || time < window.since - DISORDER);
    const after = landmarks.findIndex(({ time }, index) => index > before && time >= window.until + DISORDER);
    const offsetOf = (index: number) => index < 0 ? 0 : landmarks[index]?.offset ?? size;
    const end = after < 0 ? undefined : offsetOf(after);
    range = { start: offsetOf(before), end, earliest: firstDated.time, latest: landmarks.at(-1)!.time };
    for (const offset of offsets) sampled.add(offset);
    const edges = new Set([before + 1, after < 0 ? landmarks.length : after]);
    offsets = [...edges].flatMap((edge) => between(offsetOf(edge - 1), offsetOf(edge)))
      .filter((offset) => !sampled.has(offset));
  }
  return range;
}

function between(start: number, end: number): number[] {
  const count = Math.min(SAMPLES, Math.floor((end - start) / CLOSE_ENOUGH));
  return Array.from({ length: count }, (_, index) => start + Math.floor((end - start) * (index + 1) / (count + 1)));
}

function landmarkIn(sample: string, offset: number, stamps: TimestampReader): Landmark[] {
  if (/^\0+$/.test(sample)) return [{ offset, time: HOLE }];
  let next = offset;
  for (const line of sample.split("\n").slice(0, -1)) {
    const start = next;
    next += line.length + 1;
    // The first may be the end of a line, and an indented one is a part of the entry before.
    if (start === offset && offset > 0 || /^\s/.test(line)) continue;
    if (stamps.read(line.trimEnd())) return [{ offset: start, time: stamps.time }];
  }
  return [];
}

function isInOrder(landmarks: readonly Landmark[]): boolean {
  let latest = -Infinity;
  return landmarks.every(({ time }) => time >= (latest = Math.max(latest, time)) - DISORDER);
}
