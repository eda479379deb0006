import { createHash } from "node:crypto";
import { dirname } from "node:path";
import { Failure } from "../../lib/base/failure.ts";
import { report } from "../../lib/terminal/report.ts";
import { execute, ROOT } from "../build.ts";

export function scratchDirectory(): Disposable & { readonly path: string } {
  // Programs are run from it, and /tmp is the likelier to be mounted noexec.
  const path = Deno.makeTempDirSync({ dir: "/var/tmp", prefix: "promptssh-release." });
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}

/** Replaces a file in one step, so that a program that is running it or reading it is not disturbed. */
export function place(path: string, content: string | Uint8Array, mode = 0o644): void {
  Deno.mkdirSync(dirname(path), { recursive: true });
  const staged = `${path}.${Deno.pid}`;
  Deno.writeFileSync(staged, typeof content === "string" ? new TextEncoder().encode(content) : content, { mode });
  Deno.renameSync(staged, path);
}

/** The text of each module of a build, by name, with the entry last. */
export function modulesOf(built: string): Map<string, string> {
  const chunks = Array.from(Deno.readDirSync(`${built}/bundle`), ({ name }) => name).filter((name) =>
    name !== "main.js"
  );
  return new Map([...chunks.sort(), "main.js"].map((name) => [name, Deno.readTextFileSync(`${built}/bundle/${name}`)]));
}

/** A file of the project in which each key, which must be there, is replaced. */
export function filledIn(path: string, values: Record<string, string>): string {
  return Object.entries(values).reduce((text, [key, value]) => {
    if (!text.includes(key)) throw new Error(`${path} has no ${key}`);
    return text.replace(key, () => value);
  }, Deno.readTextFileSync(`${ROOT}/${path}`));
}

export function sha256(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

export async function archive(path: string, directory: string, names: string[]): Promise<void> {
  Deno.mkdirSync(dirname(path), { recursive: true });
  // Without COPYFILE_DISABLE, macOS adds a ._ file for each extended attribute.
  await execute("tar", ["-czf", path, "--owner=0", "--group=0", "--numeric-owner", ...names], {
    cwd: directory,
    env: { COPYFILE_DISABLE: "1" },
  });
}

/** A program's stdout. Throws unless it succeeds. */
export async function outputOf(program: string, args: string[], options: Deno.CommandOptions = {}): Promise<string> {
  const command = new Deno.Command(program, { args, cwd: ROOT, stderr: "inherit", ...options });
  const { success, stdout } = await command.output();
  if (!success) throw new Error(`${program} ${args[0]} failed`);
  return new TextDecoder().decode(stdout);
}

/** Runs a task, and ends with a message in place of a stack trace if it throws a Failure. */
export async function runTask(task: (args: string[]) => Promise<void>): Promise<void> {
  // What is installed or published is for every account, whatever the umask of the one who builds it.
  Deno.umask(0o022);
  try {
    await task(Deno.args);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(report(error).trimEnd());
    Deno.exitCode = error.status;
  }
}
