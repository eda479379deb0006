import { usageFailure } from "../../base/failure.ts";
import type { Host } from "../../host/host.ts";
import { Refusal } from "../../policy/scope.ts";
import type { Workspaces } from "../../tools/workspaces.ts";
import type { Agent } from "../agent.ts";
import type { Terminal } from "../terminal.ts";

/** An agent with a person at the terminal. */
export interface Repl extends Agent {
  readonly terminal: Terminal;
  /** Where `promptssh agent` was typed, in that directory. */
  readonly origin: Host;
}

export interface SlashCommand {
  readonly name: string;
  /** Its lines in `/help`. */
  readonly help: string;
  readonly takesText?: boolean;
  /** It reads no line, so Esc can stop it. */
  readonly slow?: boolean;
  /** What Tab offers after it. */
  words?(repl: Repl): readonly string[];
  run(repl: Repl, text: string, signal: AbortSignal): Promise<void>;
}

/** Throws for an agent that was started on a server. */
export function workspacesOf({ workspaces, conversation }: Repl): Workspaces {
  if (workspaces) return workspaces;
  throw new Refusal(`an agent that is started on ${conversation.place.scope.hostName} works only there`, {
    hint: "to reach another machine, run promptssh agent on your own",
  });
}

/** Paths as a person types them, or a terminal does for a dropped file: quoted, or with a backslash before a space. */
export function splitPaths(text: string): string[] {
  const piece = /'([^']*)'|"([^"]*)"|\\(.)|([^\s'"\\]+)/gs;
  const word = new RegExp(`(?:${piece.source.replace("]+)", "])")})+`, "gs");
  if (text.replace(word, "").trim()) throw usageFailure("a quote is not closed");
  return (text.match(word) ?? []).map((each) => each.replace(piece, "$1$2$3$4"));
}

/** For a command that takes one path, which then needs no quotes. */
export function onePath(text: string): string {
  return /^(['"])(.*)\1$/s.exec(text)?.[2] ?? text.replaceAll("\\ ", " ");
}
