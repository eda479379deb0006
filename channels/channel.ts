import type { FrameReader } from "../lib/host/frames.ts";

/** What a channel needs to reach a session whose bootstrap has greeted. */
export interface Master {
  /** The master's socket. */
  readonly controlPath: string;
  /** A private directory on this machine. */
  readonly localDirectory: string;
  /** The private directory on the server, as the server named it. */
  readonly directory: string;
  readonly nonce: string;
  /** Whether the user's session has a terminal. */
  readonly terminal: boolean;
  /** Whether a forced command stands in front of every session. */
  readonly forced: boolean;
  /** Resolves the next time that the server says it cannot connect to a forwarded socket. */
  unconnected(): Promise<void>;
  /** Aborted when the session ends. */
  readonly signal: AbortSignal;
  /** Runs a request that the server may refuse, so that the master's complaint is kept from the user. */
  quietly<T>(complaint: RegExp, request: () => Promise<T>): Promise<T>;
}

/** A byte stream to link.sh on the server. Every channel ends in one, and the same relay runs over it. */
export interface Link {
  readonly reader: FrameReader;
  write(data: Uint8Array): Promise<void>;
  close(): void;
}

/** Resolves once link.sh has greeted. Rejects with a Failure that says why this channel cannot work here. */
export type Channel = (master: Master) => Promise<Link>;
