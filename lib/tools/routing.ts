// Takes a model's call to the host that it names, with that host's secrets and no other's.
import { Failure, messageOf } from "../base/failure.ts";
import type { Masker } from "../privacy/masker.ts";
import { splitDestination } from "../ssh/target.ts";
import type { ActionRequest } from "./action.ts";
import { checkArguments } from "./definitions.ts";
import type { ToolDefinition } from "./types.ts";

export function withHostParameter(tool: ToolDefinition, description: string): ToolDefinition {
  const properties = { ...tool.parameters.properties as object, host: { type: "string", description } };
  return { ...tool, parameters: { ...tool.parameters, properties } };
}

/** Parts `host` from the tool's own arguments. Many models fill in an optional parameter with null or nothing. */
export function takeHost({ host, ...args }: Record<string, unknown>): { host?: string; args: Record<string, unknown> } {
  if (host != null && typeof host !== "string") throw new Failure("host must be a host's name");
  return { host: host || undefined, args };
}

/** A call as the model wrote it, with the secrets of the masker's host in place of their placeholders. */
export function restoreRequest(masker: Masker, name: string, args: Record<string, unknown>): ActionRequest {
  try {
    return { name, arguments: masker.restoreValue(args), holdsSecret: masker.holdsSecret(JSON.stringify(args)) };
  } catch (error) {
    return { name, arguments: {}, problem: messageOf(error) };
  }
}

export interface NamedPath {
  /** Undefined where the model gave a path alone. */
  readonly host?: string;
  /** With its placeholders. */
  readonly path: string;
}

/** The source and the target of a call to `copy`. */
export function copyEnds(args: Record<string, unknown>): [NamedPath, NamedPath] {
  const { from, to } = checkArguments("copy", args);
  return [namedPath(from), namedPath(to)];
}

/** As for scp, a colon after a slash is part of the path. */
function namedPath(text: string): NamedPath {
  if (!/^[^/]*:/.test(text)) return { path: text };
  const { name, path = "." } = splitDestination(text);
  return { host: name, path };
}
