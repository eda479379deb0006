// Lets `promptssh mcp` find the connection of a login in another terminal. An MCP client starts us with few of the
// user's variables, so the sockets are listed in the state directory.
import { swallow } from "../base/debug.ts";
import { makePrivateDirectory, stateDirectory } from "../config/paths.ts";

export interface OpenLogin {
  readonly controlPath: string;
  /** False once its shell has ended. The login's ssh cannot exit until whoever uses the connection has left. */
  isOpen(): boolean;
}

const directory = () => `${stateDirectory()}/logins`;

/** Offers a login's control socket until it is disposed of. It never throws. */
export function shareLogin(account: string, controlPath: string): Disposable {
  const file = `${directory()}/${Deno.pid}`;
  try {
    makePrivateDirectory(directory());
    Deno.writeTextFileSync(file, `${controlPath}\n${account}`, { mode: 0o600 });
  } catch (error) {
    swallow(error);
  }
  return { [Symbol.dispose]: () => remove(file) };
}

/** The latest login to this account. Entries of logins that were killed are removed on the way. */
export function findLogin(account: string): OpenLogin | undefined {
  const found: { file: string; controlPath: string; since: number }[] = [];
  for (const name of list()) {
    const file = `${directory()}/${name}`;
    try {
      const [controlPath, owner] = Deno.readTextFileSync(file).split("\n") as [string, string?];
      if (!isRunning(Number(name))) remove(file);
      else if (owner === account && isOurs(controlPath)) {
        found.push({ file, controlPath, since: Deno.statSync(file).mtime!.getTime() });
      }
    } catch (error) {
      // The login ended meanwhile.
      swallow(error);
    }
  }
  const latest = found.sort((a, b) => b.since - a.since)[0];
  return latest && { controlPath: latest.controlPath, isOpen: () => isOurs(latest.file) };
}

function list(): string[] {
  return isOurs(directory()) ? Array.from(Deno.readDirSync(directory()), ({ name }) => name) : [];
}

function isOurs(path: string): boolean {
  try {
    return Deno.statSync(path).uid === Deno.uid();
  } catch {
    return false;
  }
}

function isRunning(pid: number): boolean {
  try {
    Deno.kill(pid, 0);
    return true;
  } catch {
    return false;
  }
}

function remove(file: string): void {
  try {
    Deno.removeSync(file);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) swallow(error);
  }
}
