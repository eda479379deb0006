import type { Host } from "../host/host.ts";
import type { ShellEnvironment } from "./commands/environment.ts";

export type ToolName = "read" | "write" | "edit" | "bash" | "ls" | "grep" | "find" | "jobs" | "copy";
export type Access = "read" | "write" | "run";

export interface ToolDefinition {
  readonly name: ToolName;
  readonly description: string;
  readonly access: Access;
  /** JSON Schema. */
  readonly parameters: Record<string, unknown>;
}

/** The tools on one host, for one conversation. A call goes `parse`, `plan`, `run`; each may throw a Failure. */
export interface Toolbox {
  readonly host: Host;
  readonly system: System;
  /** Where commands run and relative paths start. A command's `cd` moves it. */
  readonly directory: string;
  /** What commands start with. Their exports change it. */
  readonly environment: ShellEnvironment;
  /** Whether this toolbox started that background job. */
  startedJob(id: string): boolean;
  /** Checks the arguments, whose secrets are already restored. Touches nothing. */
  parse(name: string, args: unknown): ToolCall;
  changeDirectory(path: string, signal?: AbortSignal): Promise<void>;
  /** The names of the directories in `path`, sorted. */
  subdirectories(path: string, signal?: AbortSignal): Promise<string[]>;
  /** The plan that takes back the last file change not yet undone, if there is one. It refuses a file changed since. */
  planUndo(): (Plan & { change: Change; sudo: boolean }) | undefined;
}

export interface System {
  /** Such as `Debian GNU/Linux 12 (bookworm)`. */
  readonly os: string;
  readonly user: string;
  readonly home: string;
  /** What runs commands: `bash`, or `sh` where there is none. */
  readonly shell: string;
  /** Whether `grep -f -` works. */
  readonly grepReadsStdin: boolean;
  /** Why commands lack some of what the user's own shell has, if they do. */
  readonly shortfall?: string;
}

export interface ToolCall {
  readonly tool: ToolName;
  readonly access: Access;
  /** With sudo, `plan` already runs as root: ask before it. */
  readonly sudo: boolean;
  /** Root's, with sudo. */
  readonly host: Host;
  /** Absolute, with links not yet followed. For `bash`, the directory. */
  readonly path: string;
  /** For `bash`. */
  readonly command?: string;
  readonly background?: boolean;
  /** For `grep` and `find`. */
  readonly pattern?: string;
  /** For `jobs`. */
  readonly job?: { readonly action: string; readonly id?: string };
  /** For `copy`: where the file comes from, as `HOST:PATH`. */
  readonly source?: string;
  /** For `write` and `edit`: the change as the login user sees it, without sudo. Undefined if that cannot be told. */
  preview(signal?: AbortSignal, options?: PlanOptions): Promise<Change | undefined>;
  /** Looks, and changes nothing. A reading tool does its work here and holds the result back until `run`. */
  plan(signal?: AbortSignal, options?: PlanOptions): Promise<Plan>;
}

export interface PlanOptions {
  /** For `bash`: the script from `parseLooking`, to run in place of the command. */
  looking?: string;
  /** With `looking`: the run throws `NotPlain`, and starts nothing, if one of these is a link or no regular file. */
  plainFiles?: readonly string[];
  /** For `edit`: called with the file's resolved path before anything is told of its content. It may throw. */
  beforeMatching?(file: string): Promise<void>;
}

export interface Plan {
  /** The files whose contents the call reads or writes, with links resolved. */
  readonly files: readonly string[];
  /** For `grep` in a directory: the credential files that it covered, whether they matched or not. */
  readonly credentialFiles?: readonly string[];
  /** What it has read, so that the masker can tell a credential file's values. */
  readonly texts?: readonly { readonly path: string; readonly text: string }[];
  /** For `write` and `edit`. */
  readonly change?: Change;
  run(options?: RunToolOptions): Promise<ToolResult>;
}

/** As text, for a diff. Undefined where the file does not exist. */
export interface Change {
  readonly path: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

export interface RunToolOptions {
  signal?: AbortSignal;
  /** A command's output as it appears, neither masked nor stripped of control characters. */
  onOutput?(text: string): void | Promise<void>;
  /** A command's output so far, just before an abort is thrown. */
  onStopped?(text: string): void;
  /** Before a command starts: the credential files that it may print. `alone` tells that it only looks, at only these. */
  onCredentialFiles?(files: readonly CredentialFile[], alone: boolean): void;
  /** The files that `grep` must leave out. */
  withhold?: readonly string[];
}

export interface CredentialFile {
  readonly path: string;
  readonly text: string;
  /** It only lies in a directory that is searched. */
  readonly inTree: boolean;
}

export interface ToolResult {
  /** Under 50 KB, and not masked. */
  readonly text: string;
  /** The part of `text` that we worded. */
  readonly own?: string;
  /** `data` is base64. */
  readonly image?: { readonly mimeType: string; readonly data: string };
  /** A command failed, timed out or printed too much. */
  readonly failed?: boolean;
  /** A command's exit status, if it ended by itself. */
  readonly status?: number;
}
