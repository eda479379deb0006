// The private directory on this machine in which a session keeps its sockets.
import { swallow } from "../base/debug.ts";
import { Failure } from "../base/failure.ts";

/** macOS's limit on a socket's path. Linux allows 107, and is held to the same so that the tests see it. */
const LONGEST_SOCKET_PATH = 103;
/** As long as any name may be: 12 bytes, and the 17 that ssh adds to a control path while it binds it. */
const LONGEST_NAME = "x".repeat(12 + 17);

/** A directory in which sockets can be made. Its path holds nothing that ssh would expand or split at. */
export function makeLocalDirectory(): string {
  for (const parent of parents()) {
    let directory: string | undefined;
    try {
      directory = Deno.makeTempDirSync({ dir: parent, prefix: `promptssh.${Deno.pid}.` });
      if (holdsSockets(directory)) return directory;
    } catch (error) {
      swallow(error);
    }
    if (directory) Deno.removeSync(directory, { recursive: true });
  }
  throw new Failure("no directory on this machine can hold a socket", {
    hint: "set TMPDIR to a short path on a local disk",
  });
}

/** Does what ssh will, since ssh gives up the whole login if it cannot. Shared folders of virtual machines often fail. */
function holdsSockets(directory: string): boolean {
  const path = `${directory}/${LONGEST_NAME}`;
  if (path.length > LONGEST_SOCKET_PATH) return false;
  using _listener = Deno.listen({ transport: "unix", path });
  Deno.linkSync(path, `${directory}/link`);
  Deno.removeSync(`${directory}/link`);
  return true;
}

/** Removes what sessions left when they and their guards were killed. */
export async function sweepLocalDirectories(): Promise<void> {
  for (const parent of parents()) await sweep(parent).catch(swallow);
}

async function sweep(parent: string): Promise<void> {
  for await (const { name } of Deno.readDir(parent)) {
    const pid = name.match(/^promptssh\.(\d+)\.[0-9a-f]+$/)?.[1];
    if (pid && await isAbandoned(`${parent}/${name}`, Number(pid))) {
      await Deno.remove(`${parent}/${name}`, { recursive: true });
    }
  }
}

/** These are ASCII, so a path's length is its size in bytes. */
function parents(): string[] {
  return [Deno.env.get("XDG_RUNTIME_DIR"), Deno.env.get("TMPDIR"), "/tmp", Deno.env.get("HOME")]
    .filter((path): path is string => path !== undefined && /^\/[\w./+-]*$/.test(path));
}

async function isAbandoned(path: string, pid: number): Promise<boolean> {
  if ((await Deno.lstat(path)).uid !== Deno.uid()) return false;
  try {
    Deno.kill(pid, 0);
    return false;
  } catch (error) {
    return error instanceof Deno.errors.NotFound;
  }
}
