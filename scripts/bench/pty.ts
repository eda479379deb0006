// A program on a pseudo-terminal, whose output is seen the moment it comes. Polling a tmux screen would be too coarse.
import { timed } from "./figures.ts";

export const PROMPT = "web1$ ";

export class Pty {
  readonly #child: Deno.ChildProcess;
  readonly #keys: WritableStreamDefaultWriter<Uint8Array>;
  readonly #output: ReadableStreamDefaultReader<string>;
  #unread = "";

  constructor(command: string, env: Record<string, string>) {
    this.#child = new Deno.Command("socat", {
      args: ["-b65536", "-", `EXEC:${command},pty,setsid,ctty,stderr`],
      env: { ...env, TERM: "xterm" },
      clearEnv: true,
      stdin: "piped",
      stdout: "piped",
    }).spawn();
    this.#keys = this.#child.stdin.getWriter();
    this.#output = this.#child.stdout.pipeThrough(new TextDecoderStream()).getReader();
  }

  /** The program's process id. */
  get pid(): number {
    const { pid } = this.#child;
    return parseInt(Deno.readTextFileSync(`/proc/${pid}/task/${pid}/children`));
  }

  /** Gives what came up to the end of `text`: of a flood, only the last. */
  async expect(text: string): Promise<string> {
    while (!this.#unread.includes(text)) {
      const { value } = await this.#output.read();
      if (value === undefined) throw new Error(`no ${text} in: ${this.#unread}`);
      this.#unread = this.#unread.slice(-65_536) + value;
    }
    const end = this.#unread.indexOf(text) + text.length;
    const seen = this.#unread.slice(0, end);
    this.#unread = this.#unread.slice(end);
    return seen;
  }

  /** Milliseconds from typing the keys until `text` shows. */
  time(keys: string, text: string): Promise<number> {
    return timed(() => Promise.all([this.#keys.write(new TextEncoder().encode(keys)), this.expect(text)]));
  }

  /** Milliseconds from Enter to the next prompt. Throws unless the command printed `answer`. */
  async command(line: string, answer = ""): Promise<number> {
    await this.time(`${line} #`, " #");
    let shown = "";
    const time = await timed(async () => {
      this.#keys.write(Uint8Array.of(13));
      shown = await this.expect(PROMPT);
    });
    if (!shown.includes(answer)) throw new Error(`${line} printed: ${shown}`);
    return time;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.time("\x15exit\r", "closed.");
    await this.#keys.close();
    await this.#child.status;
  }
}

export async function logIn(command: string, env: Record<string, string>): Promise<Pty> {
  const pty = new Pty(command, env);
  await pty.expect(PROMPT);
  return pty;
}
