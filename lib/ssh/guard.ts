import script from "../../shell/guard.sh" with { type: "text" };
import { swallow } from "../base/debug.ts";
import { pack } from "../base/pack.ts";

/**
 * A process that ends ssh, restores the terminal and removes our directory, however this process ends. It is started
 * after ssh, which should not wait for it. So where it cannot be started, ssh goes on unguarded.
 */
export class Guard {
  readonly #child: Deno.ChildProcess | undefined;
  readonly #orders: WritableStreamDefaultWriter<Uint8Array> | undefined;
  #watching = false;

  constructor(private readonly directory = "") {
    const args = ["-c", pack(script), "promptssh", directory];
    try {
      this.#child = new Deno.Command("/bin/sh", { args, stdin: "piped", stdout: "null", stderr: "null" }).spawn();
      this.#orders = this.#child.stdin.getWriter();
    } catch (error) {
      swallow(error);
    }
  }

  /** `relayed` says that it is we who set the terminal's modes, and not ssh. */
  watch(pid: number, relayed = false): void {
    this.#watching = true;
    this.#say(relayed ? `${pid} relayed` : `${pid}`);
  }

  /** `killed` says that ssh had no chance to restore the terminal. */
  async dismiss(killed = false): Promise<void> {
    if (this.#watching) this.#say(killed ? "killed" : "exited");
    await this.#orders?.close().catch(swallow);
    if (this.#child) await this.#child.status;
    else if (this.directory) await Deno.remove(this.directory, { recursive: true }).catch(swallow);
  }

  #say(line: string): void {
    this.#orders?.write(new TextEncoder().encode(`${line}\n`)).catch(swallow);
  }
}
