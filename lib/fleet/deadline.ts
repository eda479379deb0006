import { Failure } from "../base/failure.ts";
import type { Exit, Host, RunOptions } from "../host/host.ts";

/** A large log may take as long as it likes, while a `ping` that never ends must not. */
const PROGRESS_BYTES = 64 * 1024;

/** The same host, but `onLate` is called when a script has neither ended nor made progress for this long. */
export function withDeadline(host: Host, seconds: number, onLate: (failure: Failure) => void): Host {
  function late(): void {
    const hint = "a file or a command that the prompt needs hangs there; --timeout SECONDS allows more time";
    onLate(new Failure(`${host.name} did not finish a command in ${seconds} seconds`, { hint }));
  }

  async function run(script: string, options: RunOptions): Promise<Exit> {
    // Timers overflow after 24 days.
    const start = () => setTimeout(late, Math.min(seconds * 1000, 2 ** 31 - 1));
    let [timer, received] = [start(), 0];
    function onData(chunk: Uint8Array): void | Promise<void> {
      if ((received += chunk.length) >= PROGRESS_BYTES) {
        clearTimeout(timer);
        [timer, received] = [start(), 0];
      }
      return options.onData(chunk);
    }
    try {
      return await host.run(script, { ...options, onData });
    } finally {
      clearTimeout(timer);
    }
  }
  return { name: host.name, ownsTerminal: host.ownsTerminal, run };
}
