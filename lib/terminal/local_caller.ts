import { drain, pause, unlessAborted, writeAll } from "../base/async.ts";
import type { AskOptions, Caller, ReadOptions, Terminals } from "../base/caller.ts";
import { Failure } from "../base/failure.ts";
import { localSh } from "../base/sh.ts";
import { askScript } from "./ask.ts";

const encoder = new TextEncoder();

/** This process as a caller. */
export function localCaller(args: readonly string[]): Caller {
  const controller = new AbortController();
  const signal = controller.signal;
  let onInterrupt: (() => void) | undefined;

  function stop(reason: string, status: number): void {
    // A second signal does not wait for whatever the first is still stopping.
    if (signal.aborted) Deno.exit(status);
    controller.abort(new Failure(reason, { status }));
  }
  Deno.addSignalListener("SIGINT", () => onInterrupt ? onInterrupt() : stop("interrupted", 130));
  Deno.addSignalListener("SIGTERM", () => stop("terminated", 143));
  Deno.addSignalListener("SIGHUP", () => stop("hung up", 129));

  function printer(file: typeof Deno.stdout): (text: string) => Promise<void> {
    let last: Promise<unknown> = Promise.resolve();
    return (text) => {
      const written = last.then(() => writeAll(file, encoder.encode(text))).catch((error) => {
        const gone = error instanceof Deno.errors.BrokenPipe;
        controller.abort(new Failure(`cannot write the output: ${error.message}`, { status: gone ? 141 : 1 }));
        throw signal.reason;
      });
      last = written.catch(() => {});
      return written;
    };
  }

  return {
    args,
    signal,
    terminal: {
      stdin: Deno.stdin.isTerminal(),
      stdout: Deno.stdout.isTerminal(),
      stderr: Deno.stderr.isTerminal(),
      color: !Deno.env.get("NO_COLOR") && Deno.env.get("TERM") !== "dumb",
      get columns() {
        // A serial line has no size.
        return Deno.stdout.isTerminal() || Deno.stderr.isTerminal()
          ? Deno.consoleSize().columns || undefined
          : undefined;
      },
      ...redirections(),
    },
    readStdin: (options) =>
      unlessAborted(
        options.through ? readThrough(options.through, options, signal) : drain(Deno.stdin.readable, options),
        signal,
      ),
    print: printer(Deno.stdout),
    printError: printer(Deno.stderr),
    ask: (question, options = {}) =>
      askTerminal(question, { ...options, signal: AbortSignal.any([signal, options.signal ?? signal]) }),
    catchInterrupts(handler) {
      const previous = onInterrupt;
      onInterrupt = handler;
      return () => void (onInterrupt = previous);
    },
  };
}

function redirections(): Pick<Terminals, "piped" | "merged"> {
  // An import would slow every start.
  const { fstatSync } = globalThis.process.getBuiltinModule("node:fs");
  const [input, output, errors] = [fstatSync(0), fstatSync(1), fstatSync(2)];
  return {
    piped: input.isFIFO() || input.isFile(),
    merged: !output.isCharacterDevice() && output.dev === errors.dev && output.ino === errors.ino,
  };
}

async function readThrough(script: string, options: ReadOptions, signal: AbortSignal): Promise<void> {
  const child = localSh(script, {
    stdin: "inherit",
    stdout: "piped",
    stderr: "piped",
    signal,
  }).spawn();
  const [errors] = await Promise.all([new Response(child.stderr).text(), drain(child.stdout, options)]);
  if (!(await child.status).success) throw new Failure(`cannot read stdin: ${errors.trim()}`);
}

// A child does the reading, because a read of /dev/tty in this process could not be cancelled.
async function askTerminal(
  question: string,
  options: AskOptions & { signal: AbortSignal },
): Promise<string | undefined> {
  const { stdout, code } = await localSh(askScript(question, options), {
    stdin: "null",
    stderr: "null",
    signal: options.signal,
  }).output();
  // Ctrl-C reaches the child and this process together, and the child may be the first to act on it.
  if (code === 130) await pause(50);
  options.signal.throwIfAborted();
  return code === 0 ? new TextDecoder().decode(stdout) : undefined;
}
