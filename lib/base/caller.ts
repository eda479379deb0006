/** Whoever ran the command: this process, or a process on the server. */
export interface Caller {
  /** The words after the command's name. */
  readonly args: readonly string[];
  readonly terminal: Terminals;
  /** Aborted by Ctrl-C, by a reader that went away, or by the end of the session. Its reason is a Failure. */
  readonly signal: AbortSignal;
  /** Tells one terminal or tmux pane of a session from another. A conversation belongs to it. */
  readonly pane?: string;
  /** The exit status of the command before this one, where the shell can tell. */
  readonly lastStatus?: number;
  /** The last lines that the person saw, as plain text. Absent where no screen is kept. */
  readScreen?(lines: number): Promise<string>;
  /** Told each whole answer that was printed, so that the key can type its command. */
  onAnswer?(text: string): void;
  /** Lets several hosts share sudo's password. `learn` tries the one that it is given, asks if it must, and gives what worked. */
  shareSudoPassword?(learn: (known?: string) => Promise<string>): Promise<string>;
  /** Reads stdin to its end, once. Nothing is taken from stdin before this is called. */
  readStdin(options: StdinOptions): Promise<void>;
  /** Resolves when there is room for more, so a slow reader slows only this call. */
  print(text: string): Promise<void>;
  printError(text: string): Promise<void>;
  /**
   * One line typed at the caller's terminal after the question is shown, whatever stdin is. Undefined when there is no
   * terminal, or at Ctrl-D.
   */
  ask(question: string, options?: AskOptions): Promise<string | undefined>;
  /** Until the returned function is called, Ctrl-C calls `handler` instead of aborting `signal`. */
  catchInterrupts(handler: () => void): () => void;
}

export interface Terminals {
  readonly stdin: boolean;
  readonly stdout: boolean;
  readonly stderr: boolean;
  /** False under `NO_COLOR` or `TERM=dumb`. */
  readonly color: boolean;
  /** Stdin is a pipe or a file of the command line's own, not one that ssh gives every command. */
  readonly piped?: boolean;
  /** Stderr leads to the same file or pipe as stdout, as for a filter in vim. */
  readonly merged?: boolean;
  /** The terminal's width, where it is known. */
  readonly columns?: number;
}

export interface AskOptions {
  /** Typed without echo. */
  secret?: boolean;
  /** The answer is a message, which may be typed ahead or pasted. It ends in a newline, unless a paste's last line is open. */
  message?: boolean;
  signal?: AbortSignal;
}

export interface ReadOptions {
  /** Receives the bytes in order. The source waits for a returned promise, and stops if this throws. */
  onData(chunk: Uint8Array): void | Promise<void>;
  /** Beyond this many bytes the source is stopped and the read rejects with `Overflow`. */
  limit: number;
  /**
   * `whole` (the default) may hold everything back until the end, and is the quickest for an input that fits in memory.
   * `bulk` flows in large chunks under a bounded spool. `live` passes on each piece as it appears.
   */
  flow?: "whole" | "bulk" | "live";
}

export interface StdinOptions extends ReadOptions {
  /** sh that runs where the caller is and reads stdin. `onData` gets its output, and its failure rejects the read. */
  through?: string;
}

/** A source gave more than its `limit`. Whoever set the limit words the message for the user. */
export class Overflow extends Error {
  constructor(readonly limit: number) {
    super(`the input is over ${limit} bytes`);
  }
}

export const ENTER_ENDS_STDIN = "promptssh: still reading stdin; Enter sends what has come so far";

/** Whether a person is watching who can end stdin with Enter. With stdout in a pipe, a pager may be reading the keys. */
export function mayEndStdin({ terminal }: Caller): boolean {
  return !terminal.stdin && terminal.stdout && terminal.stderr;
}

/** The same caller, as a subcommand sees it. */
export function withArgs(caller: Caller, args: readonly string[]): Caller {
  return { ...caller, args };
}
