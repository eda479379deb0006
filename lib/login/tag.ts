import { swallow } from "../base/debug.ts";
import { configDirectory, makePrivateDirectory, stateDirectory } from "../config/paths.ts";

/** Raised when an old pane's finder could no longer use a new session's files. */
const FINDER_VERSION = 2;

export function randomWord(length: number): string {
  return crypto.randomUUID().replaceAll("-", "").slice(-length);
}

/**
 * The name of a session's directory on the server. Its middle part is the same for each login of this installation to this
 * account, which is how an old pane finds a new session and no one else's. Later sessions sort later.
 */
export async function directoryName(account: readonly string[]): Promise<string> {
  const identity = JSON.stringify([FINDER_VERSION, installation(), configDirectory(), ...account]);
  const hash = new Uint32Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(identity)));
  return `promptssh.${hash[0]!.toString(36)}${hash[1]!.toString(36)}.${Date.now().toString(36)}${randomWord(4)}`;
}

function installation(): string {
  const file = `${stateDirectory()}/installation`;
  const fresh = randomWord(12);
  try {
    makePrivateDirectory(stateDirectory());
    Deno.writeTextFileSync(file, fresh, { createNew: true, mode: 0o600 });
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) swallow(error);
  }
  try {
    return Deno.readTextFileSync(file) || fresh;
  } catch (error) {
    return swallow(error) ?? fresh;
  }
}
