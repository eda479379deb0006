// The C library's calls on file descriptors, which Deno does not offer. Linux and macOS number the constants differently.

export const MACOS = Deno.build.os === "darwin";

// Apple's arm64 passes a variadic argument on the stack, where others use the third register. The ninth of fixed
// arguments lies at that very place on the stack, so giving the value third and ninth suits every system.
const VARIADIC = ["i32", "u64", "u64", "u64", "u64", "u64", "u64", "u64", "u64"] as const;
const SELECT = ["i32", "buffer", "buffer", "pointer", "buffer"] as const;

const SYMBOLS = {
  errno: { name: MACOS ? "__error" : "__errno_location", parameters: [], result: "pointer" },
  open: { parameters: ["pointer", "i32"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
  pipe: { parameters: ["buffer"], result: "i32" },
  fcntl: { parameters: VARIADIC, result: "i32" },
  ioctl: { parameters: VARIADIC, result: "i32" },
  // Not openpty(), which is in libutil before glibc 2.34.
  posix_openpt: { parameters: ["i32"], result: "i32" },
  grantpt: { parameters: ["i32"], result: "i32" },
  unlockpt: { parameters: ["i32"], result: "i32" },
  ptsname: { parameters: ["i32"], result: "pointer" },
  tcgetattr: { parameters: ["i32", "buffer"], result: "i32" },
  tcsetattr: { parameters: ["i32", "i32", "buffer"], result: "i32" },
  tcflush: { parameters: ["i32", "i32"], result: "i32" },
  tcgetpgrp: { parameters: ["i32"], result: "i32" },
  cfmakeraw: { parameters: ["buffer"], result: "void" },
} as const;

/** What a flood of output calls all the time. */
const TRANSFERS = {
  read: { parameters: ["i32", "buffer", "usize"], result: "i32" },
  write: { parameters: ["i32", "buffer", "usize"], result: "i32" },
  // macOS's poll() does not work on devices.
  select: { parameters: SELECT, result: "i32" },
  selectLater: { name: "select", parameters: SELECT, result: "i32", nonblocking: true },
} as const;

const LIBRARY = MACOS ? "/usr/lib/libSystem.B.dylib" : "libc.so.6";
const [EINTR, EAGAIN] = [4, MACOS ? 35 : 11];
const [F_SETFD, F_GETFL, F_SETFL] = [2, 3, 4];
const O_NONBLOCK = MACOS ? 0x4 : 0x800;
const FD_SETSIZE = 1024;

type LibcCalls = Deno.DynamicLibrary<typeof SYMBOLS>["symbols"];

let calls: LibcCalls | undefined;
let compiled: Deno.DynamicLibrary<typeof TRANSFERS> | undefined;
let errnoCell: Int32Array;

export function libc(): LibcCalls {
  if (calls) return calls;
  const loaded = load();
  // Now, since a later call might change it.
  errnoCell = new Int32Array(Deno.UnsafePointerView.getArrayBuffer(loaded.errno()!, 4));
  return calls = loaded;
}

/** By address: given a signature, Deno compiles code for each function, and a login would wait 2 ms for that. */
function load(): LibcCalls {
  const entries = Object.entries<Deno.ForeignFunction>(SYMBOLS);
  const addresses = Object.fromEntries(entries.map(([key, { name }]) => [key, { name, type: "pointer" } as const]));
  const { symbols } = Deno.dlopen(LIBRARY, addresses);
  return Object.fromEntries(entries.map(([key, signature]) => {
    const pointer = new Deno.UnsafeFnPointer(symbols[key] as Deno.PointerObject<typeof signature>, signature);
    return [key, pointer.call.bind(pointer)];
  })) as LibcCalls;
}

function transfers(): Deno.DynamicLibrary<typeof TRANSFERS>["symbols"] {
  libc();
  return (compiled ??= Deno.dlopen(LIBRARY, TRANSFERS)).symbols;
}

function errno(): number {
  return errnoCell[0]!;
}

/** Gives the result of the call `name`, or throws if it failed. */
export function checked(name: string, result: number): number {
  if (result < 0) throw new Error(`${name} failed with errno ${errno()}`);
  return result;
}

function variadic(name: "fcntl" | "ioctl", fd: number, request: number, value: bigint): number {
  return checked(name, libc()[name](fd, BigInt(request), value, 0n, 0n, 0n, 0n, 0n, value));
}

export function ioctl(fd: number, request: number, data: Uint16Array<ArrayBuffer>): void {
  variadic("ioctl", fd, request, Deno.UnsafePointer.value(Deno.UnsafePointer.of(data)));
}

/** Keeps the descriptor from the programs that we start. */
export function closeOnExec(fd: number): number {
  variadic("fcntl", fd, F_SETFD, 1n);
  return fd;
}

export function setBlocking(fd: number, blocking: boolean): void {
  const flags = variadic("fcntl", fd, F_GETFL, 0n) & ~O_NONBLOCK;
  variadic("fcntl", fd, F_SETFL, BigInt(blocking ? flags : flags | O_NONBLOCK));
}

export function openPipe(): { reading: number; writing: number } {
  const ends = new Int32Array(2);
  checked("pipe", libc().pipe(ends));
  return { reading: closeOnExec(ends[0]!), writing: closeOnExec(ends[1]!) };
}

/** The bytes read: 0 at the end or after a hang-up, and undefined if there are none yet. */
export function readNow(fd: number, buffer: Uint8Array): number | undefined {
  const size = transfers().read(fd, buffer as Uint8Array<ArrayBuffer>, BigInt(buffer.length));
  return size >= 0 ? size : isTemporary() ? undefined : 0;
}

/** The bytes written, which may be none. Undefined if the other end has gone. */
export function writeNow(fd: number, bytes: Uint8Array): number | undefined {
  const size = transfers().write(fd, bytes as Uint8Array<ArrayBuffer>, BigInt(bytes.length));
  return size >= 0 ? size : isTemporary() ? 0 : undefined;
}

function isTemporary(): boolean {
  return errno() === EAGAIN || errno() === EINTR;
}

/** Blocks this thread until all is written. False if the other end has gone. */
export function writeWhole(fd: number, bytes: Uint8Array): boolean {
  while (bytes.length) {
    const size = writeNow(fd, bytes);
    if (size === undefined) return false;
    if (size === 0) waitFor([], [fd]);
    bytes = bytes.subarray(size);
  }
  return true;
}

/** The arguments of select(). Each is on a buffer of its own, since V8 moves a small array that has none. */
class Selection {
  readonly #reading = new Uint8Array(new ArrayBuffer(FD_SETSIZE / 8));
  readonly #writing = new Uint8Array(new ArrayBuffer(FD_SETSIZE / 8));
  readonly #timeout = new Int32Array(new ArrayBuffer(16));

  prepare(reading: readonly number[], writing: readonly number[], milliseconds: number) {
    const count = Math.max(fill(this.#reading, reading), fill(this.#writing, writing)) + 1;
    this.#timeout[0] = Math.floor(milliseconds / 1000);
    this.#timeout[2] = milliseconds % 1000 * 1000;
    return [count, this.#reading, this.#writing, null, milliseconds === Infinity ? null : this.#timeout] as const;
  }

  isReadable(fd: number): boolean {
    return (this.#reading[fd >> 3]! & 1 << (fd & 7)) !== 0;
  }
}

function fill(set: Uint8Array, fds: readonly number[]): number {
  let highest = -1;
  set.fill(0);
  for (const fd of fds) {
    set[fd >> 3]! |= 1 << (fd & 7);
    highest = Math.max(highest, fd);
  }
  return highest;
}

const shared = new Selection();

/** Blocks this thread until a descriptor is ready or the time is up. Gives those of `reading` that are ready. */
export function waitFor(reading: readonly number[], writing: readonly number[], milliseconds = Infinity): number[] {
  const ready = transfers().select(...shared.prepare(reading, writing, milliseconds));
  if (ready < 0 && isTemporary()) return [];
  checked("select", ready);
  return reading.filter((fd) => shared.isReadable(fd));
}

/** The same wait, on another thread. */
export function whenReady(
  reading: readonly number[],
  writing: readonly number[],
  milliseconds = Infinity,
): Promise<unknown> {
  return transfers().selectLater(...new Selection().prepare(reading, writing, milliseconds));
}
