// What the remote command must make room for, where sshd takes no `LC_*`. Each account's first login finds that out.
import { swallow } from "../base/debug.ts";
import { readStateTable, writeStateEntry } from "../config/state_table.ts";

const TABLE = "shell_files.json";

export const SHELL_FILES: ReadonlyMap<string, string> = new Map(
  Object.entries({ zsh: ".zshenv", fish: "rc.fish", tcsh: ".tcshrc" }),
);

/** Stands for every file, on a server that takes a long command. */
export const ALL_FILES = "all";

/** One of SHELL_FILES, ALL_FILES, or undefined for the file of bash and sh. */
export function wantedFile(account: string): string | undefined {
  return readStateTable(TABLE).get(account);
}

/** A shell has had to wait for `file`. Only a shell's own is worth the room that another shell's would lose. */
export function noteMissed(account: string, file: string): void {
  if (file === "rc" || SHELL_FILES.values().some((each) => each === file)) {
    remember(account, file === "rc" ? undefined : file);
  }
}

export function noteLongCommands(account: string, taken: boolean): void {
  remember(account, taken ? ALL_FILES : undefined);
}

function remember(account: string, file: string | undefined): void {
  try {
    writeStateEntry(TABLE, account, file);
  } catch (error) {
    swallow(error);
  }
}
