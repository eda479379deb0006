import { Buffer } from "node:buffer";
import { Failure, messageOf } from "../base/failure.ts";
import { SLICE } from "./condenser.ts";

/** Takes bytes in order. Each promise must be awaited before the next call. */
export interface Sink {
  write(chunk: Uint8Array): Promise<void>;
  end(): Promise<void>;
}

const OTHER_FORMATS: readonly (readonly [magic: string, what: string, command: string])[] = [
  ["\xfd7zXZ\0", "compressed with xz", "xzcat"],
  ["\x28\xb5\x2f\xfd", "compressed with zstd", "zstdcat"],
  ["LPKSHHRH", "a binary journal", "journalctl --file"],
  ...[..."123456789"].map((level) => [`BZh${level}1AY&`, "compressed with bzip2", "bzcat"] as const),
];
const MAGIC_BYTES = 8;

/** Passes text on, and unpacks what starts as gzip does, `layers` deep: a .gz may have been packed again in transit. */
export function unpacking(next: Sink, name: string, layers = 2): Sink {
  let start = Buffer.alloc(0);
  let sink: Sink | undefined;

  async function open(): Promise<Sink> {
    const magic = start.toString("latin1", 0, MAGIC_BYTES);
    const [, what, command] = OTHER_FORMATS.find(([known]) => magic.startsWith(known)) ?? [];
    if (what) throw new Failure(`${name} is ${what}`, { hint: `pipe it in: ${command} FILE | …` });
    const isGzip = layers > 0 && magic.startsWith("\x1f\x8b");
    sink = isGzip ? await gunzipping(unpacking(next, name, layers - 1), name) : next;
    await sink.write(start);
    return sink;
  }

  return {
    async write(chunk) {
      if (sink) return sink.write(chunk);
      start = Buffer.concat([start, chunk]);
      if (start.length >= MAGIC_BYTES) await open();
    },
    end: async () => (sink ?? await open()).end(),
  };
}

async function gunzipping(next: Sink, name: string): Promise<Sink> {
  // DecompressionStream stops at the end of the first member, and unpacks a whole chunk at once however large it gets.
  const gunzip = (await import("node:zlib")).createGunzip({ chunkSize: SLICE });
  let fromNext = false;
  const drained = (async () => {
    try {
      for await (const chunk of gunzip) {
        fromNext = true;
        await next.write(chunk);
        fromNext = false;
      }
    } catch (error) {
      throw fromNext ? error : new Failure(`cannot unpack ${name}: ${messageOf(error)}`);
    }
  })();
  let wake: (() => void) | undefined;
  let over = false;
  drained.catch(() => {}).then(() => {
    over = true;
    wake?.();
  });
  return {
    async write(chunk) {
      const failed = over || await new Promise((resolve) => gunzip.write(chunk, wake = resolve as () => void));
      if (failed || over) await drained;
    },
    async end() {
      gunzip.end();
      await drained;
      await next.end();
    },
  };
}
