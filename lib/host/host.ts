import type { ReadOptions } from "../caller/caller.ts";

/** Where the user is working: this machine, the calling process on a server, or a worker on an ssh connection. */
export interface Host {
  /** As the user typed it; `local` for this machine. */
  readonly name: string;
  /** Whether commands can open the user's terminal, so that sudo asks for its password by itself. */
  readonly ownsTerminal: boolean;
  /**
   * Runs POSIX sh in a subshell, in the host's directory and environment. The script travels as data, never in an argv.
   * `onData` receives its stdout. Rejects with the signal's reason after an abort, and with a Failure if the host is lost.
   * Several scripts may be started at once.
   */
  run(script: string, options: RunOptions): Promise<Exit>;
}

export interface RunOptions extends ReadOptions {
  /** Without it, stdin is /dev/null. */
  stdin?: Uint8Array;
  /** Stops the script and all its descendants, with TERM and then KILL. */
  signal?: AbortSignal;
}

export interface Exit {
  status: number;
  /** The first 2,000 bytes of stderr. A script that may print much there merges it into stdout. */
  errors: string;
}
