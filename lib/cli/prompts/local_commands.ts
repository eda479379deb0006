// An enabled prompt is a three-line script in the user's own bin directory.
import { swallow } from "../../base/debug.ts";
import { Failure, usageFailure } from "../../base/failure.ts";
import { quote } from "../../base/sh.ts";
import { variable } from "../../config/environment.ts";
import { homeDirectory } from "../../config/paths.ts";
import { isPromptName } from "../../prompt/file/names.ts";

/** How our scripts start. It must never change, or `disable` would not know those of earlier releases. */
const HEADER = "#!/bin/sh\n# Made by promptssh enable.\n";

function binDirectory(): string {
  return (variable("XDG_BIN_HOME") ?? `${homeDirectory()}/.local/bin`).replace(/\/+$/, "");
}

function scriptPath(name: string): string {
  if (!isPromptName(name)) throw usageFailure(`"${name}" is not a prompt's name`, "import a file before you enable it");
  return `${binDirectory()}/${name}`;
}

function infoOf(path: string, stat = Deno.lstatSync): Deno.FileInfo | undefined {
  try {
    return stat(path);
  } catch (error) {
    return error instanceof Deno.errors.NotFound ? undefined : swallow(error);
  }
}

export function isEnabled(name: string): boolean {
  const path = scriptPath(name);
  const info = infoOf(path);
  return info !== undefined && info.isFile && info.size < 10_000 && Deno.readTextFileSync(path).startsWith(HEADER);
}

function searchPath(): string[] {
  return (variable("PATH") ?? "").split(":").filter(Boolean).map((each) => each.replace(/\/+$/, ""));
}

export function findCommand(name: string): string | undefined {
  return searchPath().map((directory) => `${directory}/${name}`).find((path) => {
    const info = infoOf(path, Deno.statSync);
    return info?.isFile && info.mode! & 0o111;
  });
}

/** The words that start this program. Behind the launcher, Deno and the bundle may move at the next upgrade. */
export function ownCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  const launcher = Deno.env.get("PROMPTSSH_LAUNCHER");
  return launcher ? [launcher] : [Deno.execPath(), "run", "-A", "--quiet", Deno.mainModule];
}

/** Gives what to tell the user. `force` lets it hide a command elsewhere on PATH; no other file is ever replaced. */
export function enable(name: string, force = false): string {
  const path = scriptPath(name);
  if (!isEnabled(name)) {
    if (infoOf(path) || name === "promptssh") {
      throw new Failure(`${name} is already a command: ${path}`, { hint: "give the prompt another name" });
    }
    const other = force ? undefined : findCommand(name);
    if (other) throw new Failure(`${name} is already a command: ${other}`, { hint: "--force enables it all the same" });
  }
  // By name where possible, so that the script outlives an upgrade that moves the program.
  const program = findCommand("promptssh") ? ["promptssh"] : ownCommand();
  Deno.mkdirSync(binDirectory(), { recursive: true });
  Deno.writeTextFileSync(path, `${HEADER}exec ${quote(...program, "run", name)} "$@"\n`, { mode: 0o755 });
  return `enabled ${path}${searchPath().includes(binDirectory()) ? "" : `; add ${binDirectory()} to your PATH`}`;
}

export function disable(name: string): string {
  const path = scriptPath(name);
  if (!infoOf(path)) return `${name} is not enabled`;
  if (!isEnabled(name)) throw new Failure(`${path} was not made by promptssh enable, so it stays`);
  Deno.removeSync(path);
  return `removed ${path}`;
}
