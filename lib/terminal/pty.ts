// Pseudo-terminals, and the line settings and size of any terminal.
import { checked, closeOnExec, ioctl, libc, MACOS, readNow, setBlocking, whenReady, writeNow } from "./libc.ts";

const [O_RDWR, O_NOCTTY] = [2, MACOS ? 0x20000 : 0x100];
const [TIOCGWINSZ, TIOCSWINSZ] = MACOS ? [0x40087468, 0x80087467] : [0x5413, 0x5414];
const [TCSANOW, TCIFLUSH] = [0, MACOS ? 1 : 0];

/** Each flag's word in `struct termios`, and its bit there. */
const FLAGS = {
  IGNPAR: [0, 0x4],
  OPOST: [1, 0x1],
  ONLCR: [1, MACOS ? 0x2 : 0x4],
  ECHO: [3, 0x8],
  ISIG: [3, MACOS ? 0x80 : 0x1],
  ICANON: [3, MACOS ? 0x100 : 0x2],
} as const;
const WORD_BYTES = MACOS ? 8 : 4;
const [VEOF_OFFSET, VSUSP_OFFSET, NO_KEY] = MACOS ? [32, 42, 0xff] : [21, 27, 0];

/** A terminal's line settings: what `stty -g` prints. */
export class Termios {
  readonly bytes: Uint8Array<ArrayBuffer> = new Uint8Array(new ArrayBuffer(128));
  readonly #words = new Uint32Array(this.bytes.buffer);

  constructor(bytes?: Uint8Array) {
    if (bytes) this.bytes.set(bytes);
  }

  static of(fd: number): Termios {
    return new Termios().load(fd);
  }

  /** Undefined for a terminal that has hung up. */
  static ifOpen(fd: number): Termios | undefined {
    const termios = new Termios();
    return libc().tcgetattr(fd, termios.bytes) < 0 ? undefined : termios;
  }

  copy(): Termios {
    return new Termios(this.bytes);
  }

  load(fd: number): this {
    checked("tcgetattr", libc().tcgetattr(fd, this.bytes));
    return this;
  }

  /** A terminal that has hung up takes none, which is no error of ours. */
  apply(fd: number): void {
    libc().tcsetattr(fd, TCSANOW, this.bytes);
  }

  has(flag: keyof typeof FLAGS): boolean {
    const [word, bit] = FLAGS[flag];
    return (this.#words[word * WORD_BYTES / 4]! & bit) !== 0;
  }

  with(flag: keyof typeof FLAGS): this {
    const [word, bit] = FLAGS[flag];
    this.#words[word * WORD_BYTES / 4]! |= bit;
    return this;
  }

  without(flag: keyof typeof FLAGS): this {
    const [word, bit] = FLAGS[flag];
    this.#words[word * WORD_BYTES / 4]! &= ~bit;
    return this;
  }

  raw(): this {
    libc().cfmakeraw(this.bytes);
    return this;
  }

  /** Ctrl-Z is then read like any other key. */
  withoutSuspendKey(): this {
    this.bytes[VSUSP_OFFSET] = NO_KEY;
    return this;
  }

  /** The character that ends the input, usually Ctrl-D. */
  get endOfFile(): number {
    return this.bytes[VEOF_OFFSET]!;
  }
}

export interface WindowSize {
  readonly rows: number;
  readonly columns: number;
  /** In pixels, for programs that draw pictures. Zero where the terminal does not say. */
  readonly width?: number;
  readonly height?: number;
}

export function windowSize(fd: number): WindowSize {
  const size = new Uint16Array(new ArrayBuffer(8));
  ioctl(fd, TIOCGWINSZ, size);
  return { rows: size[0]!, columns: size[1]!, width: size[2]!, height: size[3]! };
}

/** Whether this is the terminal that `/dev/tty` stands for. */
export function isControlling(fd: number): boolean {
  return libc().tcgetpgrp(fd) >= 0;
}

/** Forgets what was typed at the terminal and not yet read. */
export function discardInput(fd: number): void {
  libc().tcflush(fd, TCIFLUSH);
}

/** A descriptor as a `Deno.Command`'s stream. Deno takes one there, for Node's sake, though its types do not. */
export function asStdio(fd: number): "inherit" {
  return fd as unknown as "inherit";
}

/** A pseudo-terminal. The constructor throws where the system has none to give. */
export class Pty {
  readonly master: number;
  readonly slave: number;
  /** Of the slave. A session's leader that opens it makes it the controlling terminal. */
  readonly path: string;
  readonly #open = new Set<number>();

  constructor() {
    const c = libc();
    try {
      this.#open.add(this.master = closeOnExec(checked("posix_openpt", c.posix_openpt(O_RDWR | O_NOCTTY))));
      checked("grantpt", c.grantpt(this.master));
      checked("unlockpt", c.unlockpt(this.master));
      const name = c.ptsname(this.master)!;
      this.path = Deno.UnsafePointerView.getCString(name);
      this.#open.add(this.slave = closeOnExec(checked("open", c.open(name, O_RDWR | O_NOCTTY))));
      setBlocking(this.master, false);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  resize({ rows, columns, width = 0, height = 0 }: WindowSize): void {
    const size = new Uint16Array(new ArrayBuffer(8));
    size.set([rows, columns, width, height]);
    ioctl(this.slave, TIOCSWINSZ, size);
  }

  /** The slave, as a `Deno.Command`'s stream. */
  get stdio(): "inherit" {
    return asStdio(this.slave);
  }

  /** The process group that has the terminal, if it is a controlling one. */
  get foreground(): number | undefined {
    const group = libc().tcgetpgrp(this.master);
    return group > 1 ? group : undefined;
  }

  /** What the program wrote. Undefined once nobody holds the slave, this object included. */
  async read(): Promise<Uint8Array | undefined> {
    const buffer = new Uint8Array(4096);
    while (this.#open.has(this.master)) {
      const size = readNow(this.master, buffer);
      if (size !== undefined) return size ? buffer.subarray(0, size) : undefined;
      await whenReady([this.master], []);
    }
  }

  /** Types at the terminal. Where nobody reads, this waits until `close`. */
  async write(bytes: Uint8Array): Promise<void> {
    while (bytes.length) {
      const size = this.#open.has(this.master) ? writeNow(this.master, bytes) : undefined;
      if (size === undefined) throw new Deno.errors.BrokenPipe("the terminal has closed");
      if (size === 0) await whenReady([], [this.master], 200);
      bytes = bytes.subarray(size);
    }
  }

  /** False while a program reads a password. */
  echoes(): boolean {
    return Termios.of(this.master).has("ECHO");
  }

  /** Once a program holds the slave, this lets `read` learn of its end. */
  closeSlave(): void {
    if (this.#open.delete(this.slave)) libc().close(this.slave);
  }

  close(): void {
    for (const fd of this.#open) libc().close(fd);
    this.#open.clear();
  }
}

export interface RawInput {
  /** `start` spawns the program with this stdin. The terminal is freed when that program ends. */
  attach<T>(start: (stdin: "inherit") => T): T;
  readonly writable: WritableStream<Uint8Array>;
}

/** A terminal that changes no byte, for the stdin of an ssh whose session is to be as raw: ssh sends its stdin's modes. */
export function openRawInput(): RawInput {
  const pty = new Pty();
  Termios.of(pty.slave).raw().apply(pty.slave);
  async function closeAtEnd(): Promise<void> {
    while (await pty.read());
    pty.close();
  }
  return {
    attach(start) {
      try {
        return start(pty.stdio);
      } finally {
        pty.closeSlave();
        closeAtEnd();
      }
    },
    writable: new WritableStream({ write: (bytes) => pty.write(bytes) }),
  };
}
