// PROMPTSSH_DEBUG=FILE. People attach that file to bug reports, so nothing in it may be a secret or an input.

let file: Deno.FsFile | null | undefined;

/** Records one event. Give it names, counts, statuses and times, never text that a user, a server or a model wrote. */
export function debug(event: string): void {
  if (file === undefined) file = open();
  if (!file) return;
  try {
    const time = `${new Date().toISOString()} [${Deno.pid} +${Math.round(performance.now())} ms]`;
    file.writeSync(new TextEncoder().encode(`${time} ${event}\n`));
  } catch {
    // A full disk must not end the session that is being looked into.
    file = null;
  }
}

/** Records an error that nobody else will see: `.catch(swallow)`, or `catch (error) { swallow(error) }`. */
export function swallow(error: unknown): undefined {
  if (file !== null) debug(`swallowed ${describeError(error)}`);
}

/** The error's class and stack. Its message may quote the input, as JSON.parse's does, so only the system's code stays. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return `a thrown ${typeof error}`;
  const { code } = error as { code?: unknown };
  const frames = (error.stack ?? "").replace(error.message, "").split("\n").filter((line) => /^ {4}at /.test(line));
  const name = error.name === "Error" ? error.constructor.name : error.name;
  return [/^[A-Z_]+$/.test(String(code)) ? `${name} ${code}` : name, ...frames].join("\n");
}

function open(): Deno.FsFile | null {
  const path = Deno.env.get("PROMPTSSH_DEBUG");
  if (!path) return null;
  try {
    return Deno.openSync(path, { append: true, create: true, mode: 0o600 });
  } catch (error) {
    console.error(`promptssh: cannot write the file that PROMPTSSH_DEBUG names: ${(error as Error).message}`);
    return null;
  }
}
