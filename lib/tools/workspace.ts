import { matchesGlob } from "../base/glob.ts";
import type { Scope } from "../policy/scope.ts";
import type { Masker } from "../privacy/masker.ts";
import { createMasker } from "../privacy/redact.ts";
import { type Mode, modeFor } from "./approval/mode.ts";
import { TOOLS } from "./definitions.ts";
import type { PathMap } from "./path_map.ts";
import type { Toolbox, ToolDefinition } from "./types.ts";

/** What holds for one host throughout a conversation, whether or not it is connected. */
export interface ToolPolicy {
  readonly scope: Scope;
  /** Only the user changes it. */
  mode: Mode;
  /** Knows this host's secrets and no others, so a placeholder from elsewhere is never restored here. */
  readonly masker: Masker;
  /** What need not be asked again: what the user answered `a` to, and the files that the model has read. */
  readonly always: Set<string>;
}

/** A host that is open for work. */
export interface Workspace extends ToolPolicy {
  readonly toolbox: Toolbox;
  /** The ssh connection, unless this is the caller's own machine. */
  readonly link?: { readonly address: string; isUp(): boolean; close(): Promise<void> };
  pathMap?: PathMap;
  /** Told what the masker is told of each file that a tool reads, even where masking is off. */
  onFile?: (path: string, text: string) => void;
}

/** Throws if the host turns the agent off. */
export function toolPolicy(scope: Scope, flag: Mode | undefined): ToolPolicy {
  return { scope, mode: modeFor(scope, flag), masker: createMasker(scope.config), always: new Set() };
}

/** Which of the host's settings rules a tool out, if one does. */
export function ruledOut(
  { scope, mode }: ToolPolicy,
  tool: ToolDefinition,
): "tool not allowed" | "read-only" | undefined {
  const { tools, allow_looking } = scope.settings;
  // Whoever may start a job must be able to stop it.
  const names = tool.name === "jobs" ? ["jobs", "bash"] : [tool.name];
  if (!tools.some((pattern) => names.some((name) => matchesGlob(pattern, name)))) return "tool not allowed";
  if (mode !== "read-only" || tool.access === "read") return undefined;
  return tool.name === "bash" && allow_looking ? undefined : mode;
}

export function offeredTools(terms: ToolPolicy): ToolDefinition[] {
  return TOOLS.filter((tool) => !ruledOut(terms, tool));
}

/** `HOST:DIRECTORY`, as the server spells the directory: strip it before showing it. */
export function locationOf({ scope, toolbox }: Workspace): string {
  return `${scope.hostName}:${toolbox.directory}`;
}

export function describeSystem({ scope, toolbox: { system, directory } }: Workspace): string {
  return `Host: ${scope.hostName}\nSystem: ${system.os}\nUser: ${system.user}\nHome: ${system.home}\n` +
    `Shell: ${system.shell}\nWorking directory: ${directory}${system.shortfall ? `\nNote: ${system.shortfall}` : ""}`;
}
