import script from "../../shell/guard.sh" with { type: "text" };
import { minify } from "../base/pack.ts";

/** A process that ends ssh, restores the terminal and removes our directory, however this process ends. */
export class Guard {
  readonly #child: Deno.ChildProcess;
  readonly #orders: WritableStreamDefaultWriter<Uint8Array>;
  #watching = false;
  /** The directory now holds the named pipe `output`. */
  readonly ready: Promise<unknown>;

  constructor(readonly directory = "") {
    this.#child = new Deno.Command("/bin/sh", {
      args: ["-c", minify(script), "promptssh", directory],
      stdin: "piped",
      stdout: "piped",
      stderr: "null",
    }).spawn();
    this.#orders = this.#child.stdin.getWriter();
    this.ready = this.#child.stdout.getReader().read();
  }

  watch(pid: number): void {
    this.#say(`${pid}`);
  }

  /** `killed` says that ssh had no chance to restore the terminal. */
  async dismiss(killed = false): Promise<void> {
    if (this.#watching) this.#say(killed ? "killed" : "exited");
    await this.#orders.close().catch(() => {});
    await this.#child.status;
  }

  #say(line: string): void {
    this.#watching = true;
    this.#orders.write(new TextEncoder().encode(`${line}\n`)).catch(() => {});
  }
}
