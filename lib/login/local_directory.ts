// ssh adds 17 characters to a control path while it binds it, and macOS allows 103.
const LONGEST_PARENT = 50;

/** A private directory for the master's socket. Its path holds nothing that ssh would expand or split at. */
export function makeLocalDirectory(): string {
  let failure: unknown;
  for (const dir of parents()) {
    try {
      return Deno.makeTempDirSync({ dir, prefix: `promptssh.${Deno.pid}.` });
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}

/** Removes what sessions left when they and their guards were killed. */
export async function sweepLocalDirectories(): Promise<void> {
  for (const parent of parents()) {
    try {
      for await (const { name } of Deno.readDir(parent)) {
        const pid = name.match(/^promptssh\.(\d+)\.[0-9a-f]+$/)?.[1];
        if (pid && await isAbandoned(`${parent}/${name}`, Number(pid))) {
          await Deno.remove(`${parent}/${name}`, { recursive: true });
        }
      }
    } catch {
      // Whatever stays is only a dead socket.
    }
  }
}

function parents(): string[] {
  return [Deno.env.get("XDG_RUNTIME_DIR"), Deno.env.get("TMPDIR"), "/tmp", Deno.env.get("HOME")]
    .filter((path): path is string =>
      path !== undefined && path.length <= LONGEST_PARENT && /^\/[\w./+-]*$/.test(path)
    );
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
