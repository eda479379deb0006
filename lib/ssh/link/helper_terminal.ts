// The tools' ssh runs on a terminal of ours, so that we see what it or a helper shows and asks there: a ProxyCommand, a
// `Match exec`, a security key. On the user's own, a fleet's questions would mix and a deadline could not wait for them.
import { within } from "../../base/async.ts";
import { swallow } from "../../base/debug.ts";
import { quote } from "../../base/sh.ts";
import { readNow } from "../../terminal/libc.ts";
import { Pty } from "../../terminal/pty.ts";
import { type SpawnOptions, spawnSsh } from "../spawn.ts";

/** ssh's stderr and /dev/tty. */
export interface HelperTerminal {
  readonly child: Deno.ChildProcess;
  /** False while a password is read. */
  echoes(): boolean;
  type(line: string): void;
  /** Passes on what has been written by now. */
  flush(): Promise<void>;
  close(): void;
}

// Waiting on a terminal takes a thread, and a fleet may have more hosts than Deno has threads.
const SHORTEST_POLL_MS = 10;
const LONGEST_POLL_MS = 1000;

/** Starts ssh in a session of its own, so that Ctrl-C stops a step and not the link. Its stdin and stdout are pipes. */
export function spawnOnTerminal(
  args: readonly string[],
  { prelude = ":", env }: Pick<SpawnOptions, "prelude" | "env">,
  onText: (text: string) => void,
): HelperTerminal {
  const options = { env, stdin: "piped", stdout: "piped", detached: true } as const;
  const pty = openPty();
  if (!pty) return onPipe(spawnSsh(args, { ...options, prelude, stderr: "piped" }), onText);

  const child = spawnSsh(args, { ...options, prelude: `${prelude}; exec 2<>${quote(pty.path)}`, stderr: "null" });
  const [decoder, buffer] = [new TextDecoder(), new Uint8Array(4096)];
  let timer: ReturnType<typeof setTimeout> | undefined;
  let [open, lastHeard] = [true, performance.now()];

  function poll(): void {
    if (!open) return;
    // A helper that never stops writing must not keep this thread.
    for (let size, reads = 0; reads < 64 && (size = readNow(pty!.master, buffer)); reads++) {
      lastHeard = performance.now();
      onText(decoder.decode(buffer.subarray(0, size), { stream: true }));
    }
    clearTimeout(timer);
    timer = setTimeout(poll, Math.min(LONGEST_POLL_MS, SHORTEST_POLL_MS + (performance.now() - lastHeard) / 20));
  }
  poll();
  return {
    child,
    echoes: () => open && pty.echoes(),
    type: (line) => void pty.write(new TextEncoder().encode(`${line}\r`)).catch(swallow),
    flush: () => Promise.resolve(poll()),
    close() {
      open = false;
      clearTimeout(timer);
      pty.close();
    },
  };
}

function openPty(): Pty | undefined {
  try {
    const pty = new Pty();
    pty.resize({ rows: 24, columns: 80 });
    return pty;
  } catch (error) {
    return swallow(error);
  }
}

/** Without a terminal, what is shown still arrives, and ssh's own questions go by askpass. */
function onPipe(child: Deno.ChildProcess, onText: (text: string) => void): HelperTerminal {
  const closed = new AbortController();
  const sink = new WritableStream<string>({ write: onText });
  const ended = child.stderr.pipeThrough(new TextDecoderStream()).pipeTo(sink, closed).catch(swallow);
  return { child, echoes: () => true, type() {}, flush: () => within(200, ended), close: () => closed.abort() };
}
