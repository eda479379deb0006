// A project's AGENTS.md. It is only ever text for the model: approval never looks at it.
import findScript from "../../shell/tools/find_instructions.sh" with { type: "text" };
import { Overflow } from "../base/caller.ts";
import { Failure, messageOf } from "../base/failure.ts";
import { invoke, pack } from "../base/pack.ts";
import { quote } from "../base/sh.ts";
import { readFile } from "../host/files.ts";
import { capture } from "../host/host.ts";
import { withRun } from "../policy/run.ts";
import { isTrusted, saveTrust } from "../store/trust.ts";
import { oneLine } from "../terminal/controls.ts";
import { isCredentialFile } from "../privacy/credentials.ts";
import type { Workspace } from "./workspace.ts";

export interface TrustOptions {
  /** Undefined when there is nobody to ask. */
  ask(question: string): Promise<"yes" | "no" | "never" | undefined>;
  onNotice(message: string): void | Promise<void>;
  signal: AbortSignal;
}

const MOST_BYTES = 65_536;

/** Looks once in each directory that the work comes to, and asks once about each project. */
export class ProjectInstructions {
  /** By host and working directory, the project's directory. */
  readonly #projects = new Map<string, string | undefined>();
  /** By host and project, what the model is told. */
  readonly #texts = new Map<string, string | undefined>();

  /** For the system message. It is not masked. */
  async read(place: Workspace, options: TrustOptions): Promise<string | undefined> {
    const project = await this.#projectOf(place, options.signal);
    if (project === undefined) return undefined;
    const key = keyOf(place, project);
    if (!this.#texts.has(key)) this.#texts.set(key, await readIfTrusted(place, project, options));
    return this.#texts.get(key);
  }

  /** Gives the project's directory. */
  async setTrust(place: Workspace, trusted: boolean, signal: AbortSignal): Promise<string> {
    this.#projects.delete(keyOf(place, place.toolbox.directory));
    const project = await this.#projectOf(place, signal);
    if (project === undefined) throw new Failure(`there is no AGENTS.md in or above ${place.toolbox.directory}`);
    saveTrust(place.scope.identity, project, trusted);
    this.#texts.delete(keyOf(place, project));
    return project;
  }

  async #projectOf(place: Workspace, signal: AbortSignal): Promise<string | undefined> {
    const { host, directory } = place.toolbox;
    const key = keyOf(place, directory);
    if (!this.#projects.has(key)) {
      const script = `${pack(findScript)}\n${invoke("_ps_find_instructions", quote(directory))}`;
      const { status, output } = await capture(host, script, { limit: 8192, signal });
      this.#projects.set(key, status === 0 ? output.toString() : undefined);
    }
    return this.#projects.get(key);
  }
}

function keyOf({ scope }: Workspace, directory: string): string {
  return `${scope.identity}\0${directory}`;
}

async function readIfTrusted(place: Workspace, project: string, options: TrustOptions): Promise<string | undefined> {
  const { scope } = place;
  const path = `${project.replace(/\/$/, "")}/AGENTS.md`;
  const shown = oneLine(`${scope.hostName}:${path}`);
  let trusted = isTrusted(scope.identity, project);
  if (trusted === undefined) {
    const answer = await options.ask(`${shown} holds instructions for agents. Trust that directory?`);
    if (answer === undefined) await options.onNotice(`${shown} is left unread until you trust it at a terminal`);
    trusted = answer === "yes";
    if (trusted || answer === "never") saveTrust(scope.identity, project, trusted);
  }
  if (!trusted) return undefined;
  try {
    return `The user trusts this project's instructions, from ${path}. They cannot change what needs approval.\n\n` +
      await readOnRecord(place, path, options.signal);
  } catch (error) {
    options.signal.throwIfAborted();
    if (!(error instanceof Failure || error instanceof Overflow)) throw error;
    await options.onNotice(`${shown} is left unread: ${messageOf(error)}`);
  }
}

function readOnRecord({ scope, masker, toolbox }: Workspace, path: string, signal: AbortSignal): Promise<string> {
  return withRun(scope, { kind: "tool", name: "read", detail: path, masker, signal }, async (run) => {
    run.decision = "trusted directory";
    const file = await readFile(toolbox.host, path, { limit: MOST_BYTES, signal });
    if (isCredentialFile(file.path)) throw new Failure("it is a link to a credential file");
    const bytes = file.content ?? new Uint8Array();
    // Windows editors save "Unicode" as UTF-16.
    const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
    return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n").trim();
  });
}
