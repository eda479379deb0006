import type { Snapshot } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import type { Plan, PlanOptions, ToolResult } from "./types.ts";

/** What one call works with. */
export interface Context extends PlanOptions {
  /** Root's, if the call has `sudo`. */
  readonly host: Host;
  readonly sudo: boolean;
  /** Absolute, with links not yet followed. */
  readonly path: string;
  /** By resolved path: each file as the model last saw it. */
  readonly seen: Map<string, Sighting>;
  readonly atHand: AtHand;
  readonly signal: AbortSignal | undefined;
}

/**
 * The file that the previous call read or wrote whole, if the login user can write it. Changing it next needs no second
 * look, since the safe write compares contents anyway.
 */
export interface AtHand {
  /** Taken from the previous call. */
  readonly file: Snapshot | undefined;
  /** Offers one to the next call. */
  keep(path: string, content: Uint8Array): void;
}

/** A hash where the whole content was at hand, and the server's stamp otherwise. */
export type Sighting = { hash: string } | { stamp: string };

/** The plan of a call that has nothing left to do. */
export function finished(result: ToolResult, files: readonly string[] = []): Plan {
  return { files, run: () => Promise.resolve(result) };
}
