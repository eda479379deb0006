import { Buffer } from "node:buffer";
import { swallow } from "../../base/debug.ts";
import { Failure, messageOf } from "../../base/failure.ts";

/** Takes bytes in order. Each promise must be awaited before the next call. */
export interface ByteSink {
  write(chunk: Uint8Array): Promise<void>;
  end(): Promise<void>;
  /** Stops whatever it started. Harmless after `end`. */
  abort(): void;
}

/** The program that unpacks it. */
export type Packing = "gzip" | "xz" | "zstd" | "bzip2";

/** The packing is damaged or cut short. What came before has been passed on. */
export class DamagedLog extends Failure {}

// deno-lint-ignore no-control-regex
const MAGIC = /^(?:(?<gzip>\x1f\x8b)|(?<xz>\xfd7zXZ\0)|(?<zstd>\(\xb5\/\xfd)|(?<bzip2>BZh[1-9](?:1AY&|\x17rE8)))/;
const MAGIC_BYTES = 8;
/** Stands before zstd that was made for the link. It has one frame, and node:zlib would silently drop any after that. */
const LINK_MARK = "\x01zstd-1\x02";
const CHUNK = 65_536;

export function packingOf(start: Buffer): Packing | undefined {
  const groups = MAGIC.exec(start.toString("latin1", 0, MAGIC_BYTES))?.groups ?? {};
  return Object.keys(groups).find((name) => groups[name]) as Packing | undefined;
}

/** Passes text on, and unpacks what is packed, `layers` deep: a packed file may have been packed again for the link. */
export function unpacking(next: ByteSink, name: string, layers = 2): ByteSink {
  let start = Buffer.alloc(0);
  let sink: ByteSink | undefined;

  async function open(): Promise<ByteSink> {
    const packing = layers > 0 && packingOf(start);
    const inner = () => unpacking(next, name, layers - 1);
    if (layers > 0 && start.toString("latin1", 0, MAGIC_BYTES) === LINK_MARK) {
      start = start.subarray(MAGIC_BYTES);
      sink = await throughZlib("createZstdDecompress", inner(), name);
    } else if (packing === "gzip") sink = await throughZlib("createGunzip", inner(), name);
    else sink = packing ? throughProgram(packing, inner(), name) : next;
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
    abort: () => sink?.abort(),
  };
}

async function throughZlib(
  create: "createGunzip" | "createZstdDecompress",
  next: ByteSink,
  name: string,
): Promise<ByteSink> {
  // DecompressionStream stops at the end of the first member, and unpacks a whole chunk at once however large it gets.
  const stream = (await import("node:zlib"))[create]({ chunkSize: CHUNK });
  let isPassingOn = false;
  const drained = (async () => {
    try {
      for await (const chunk of stream) {
        isPassingOn = true;
        await next.write(chunk);
        isPassingOn = false;
      }
    } catch (error) {
      throw isPassingOn ? error : new DamagedLog(`cannot unpack ${name}: ${messageOf(error)}`);
    }
  })();
  let wake: (() => void) | undefined;
  let isOver = false;
  drained.catch(swallow).then(() => {
    isOver = true;
    wake?.();
  });
  return {
    async write(chunk) {
      const failed = isOver || await new Promise((resolve) => stream.write(chunk, wake = resolve as () => void));
      if (failed || isOver) await drained;
    },
    async end() {
      stream.end();
      await drained;
      await next.end();
    },
    abort() {
      stream.destroy();
      next.abort();
    },
  };
}

/** Unpacks with a program of this machine's. */
function throughProgram(program: Packing, next: ByteSink, name: string): ByteSink {
  const child = spawnUnpacker(program, name);
  const input = child.stdin.getWriter();
  const errors = child.stderr.text();
  const drained = (async () => {
    for await (const chunk of child.stdout) await next.write(chunk);
    const said = (await errors).trim().split("\n")[0]!.split(": ").at(-1)!;
    if (!(await child.status).success) throw new DamagedLog(`cannot unpack ${name}: ${said.toLowerCase()}`);
  })();
  drained.catch(swallow);
  return {
    write: (chunk) => input.write(chunk).catch(() => drained),
    async end() {
      await input.close().catch(swallow);
      await drained;
      await next.end();
    },
    abort() {
      // It ends at the end of its input.
      input.abort().catch(swallow);
      next.abort();
    },
  };
}

function spawnUnpacker(program: Packing, name: string): Deno.ChildProcess {
  // A file's header says how much memory it wants, and a server wrote it. xz's highest level needs 65 MB.
  const args = program === "xz" ? ["-dc", "--memlimit-decompress=256MiB"] : ["-dc"];
  try {
    return new Deno.Command(program, { args, stdin: "piped", stdout: "piped", stderr: "piped" }).spawn();
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    throw new DamagedLog(`cannot unpack ${name}: ${program} is not installed`, {
      hint: `install ${program} where the log is, or on your own machine`,
    });
  }
}
