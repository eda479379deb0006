import script from "../../shell/guard.sh" with { type: "text" };
import { swallow } from "../base/debug.ts";
import { pack } from "../base/pack.ts";

/** A process that ends ssh, restores the terminal and removes our directory, however this process ends. */
export class Guard {
  readonly #child: Deno.ChildProcess;
  readonly #orders: WritableStreamDefaultWriter<Uint8Array>;
  #watching = false;

  constructor(readonly directory = "") {
    this.#child = new Deno.Command("/bin/sh", {
      args: ["-c", pack(script), "promptssh", directory],
      stdin: "piped",
      stdout: "null",
      stderr: "null",
    }).spawn();
    this.#orders = this.#child.stdin.getWriter();
  }

  /** `relayed` says that it is we who set the terminal's modes, and not ssh. */
  watch(pid: number, relayed = false): void {
    this.#watching = true;
    this.#say(relayed ? `${pid} relayed` : `${pid}`);
  }

  /** `killed` says that ssh had no chance to restore the terminal. */
  async dismiss(killed = false): Promise<void> {
    if (this.#watching) this.#say(killed ? "killed" : "exited");
    await this.#orders.close().catch(swallow);
    await this.#child.status;
  }

  #say(line: string): void {
    this.#orders.write(new TextEncoder().encode(`${line}\n`)).catch(swallow);
  }
}
