import type { Host } from "../host/host.ts";
import type { Plan, ToolResult } from "./types.ts";

/** What one call works with. */
export interface Context {
  /** Root's, if the call has `sudo`. */
  readonly host: Host;
  readonly sudo: boolean;
  /** Absolute, with links not yet followed. */
  readonly path: string;
  /** By resolved path: each file as the model last saw it. */
  readonly seen: Map<string, Sighting>;
  readonly signal: AbortSignal | undefined;
}

/** A hash where the whole content was at hand, and the server's stamp otherwise. */
export type Sighting = { hash: string } | { stamp: string };

/** The plan of a call that has nothing left to do. */
export function finished(result: ToolResult, files: readonly string[] = []): Plan {
  return { files, run: () => Promise.resolve(result) };
}
