import { within, writeAll } from "../base/async.ts";
import { GreetingFilter, toBytes, toText } from "./greeting.ts";

const CLOSED = /onnection to \S+ closed/;
const SAMPLE = 2000;

/** ssh's output on its way to the user: all of it, but for the greeting and the complaints that we caused. */
export class Output {
  readonly #greeted = Promise.withResolvers<string>();
  /** Gives the server's private directory. */
  readonly greeted: Promise<string> = this.#greeted.promise;
  hasGreeted = false;
  /** The start of what was shown, by which a rejected bootstrap is recognised. */
  sample = "";
  readonly #complaints = new Set<{ pattern: RegExp }>();
  #stdoutEnded: Promise<unknown> = Promise.resolve();
  #stderrEnded: Promise<unknown> = Promise.resolve();
  #stderrWritten: Promise<unknown> = Promise.resolve();

  constructor(private readonly nonce: string) {}

  /**
   * On a terminal the greeting comes on stdout. After it `cat` takes over, so no work of ours can delay a keystroke.
   * Resolves at the end of the output.
   */
  passStdout(pipe: string): Promise<unknown> {
    return this.#stdoutEnded = (async () => {
      using file = await Deno.open(pipe);
      const filter = new GreetingFilter(this.nonce);
      const buffer = new Uint8Array(65_536);
      for (let size; filter.directory === undefined && (size = await file.read(buffer)) !== null;) {
        await writeAll(Deno.stdout, this.#filter(filter, buffer.subarray(0, size)));
      }
      if (filter.directory === undefined) return await writeAll(Deno.stdout, toBytes(filter.end()));
      // Opened for writing first, so that it cannot block if ssh has ended meanwhile.
      const args = ["-c", 'trap "" INT QUIT; exec 3<>"$0" <"$0" 3>&- && exec cat 2>/dev/null', pipe];
      const cat = new Deno.Command("/bin/sh", { args, stdin: "null" }).spawn();
      this.#greeted.resolve(filter.directory);
      await cat.status;
    })().catch(() => {});
  }

  passStderr(stream: ReadableStream<Uint8Array>): void {
    this.#stderrEnded = (async () => {
      const filter = new GreetingFilter(this.nonce);
      for await (const chunk of stream) {
        const bytes = this.#dropComplaints(this.hasGreeted ? chunk : this.#filter(filter, chunk));
        // ssh says this after the last of stdout, which may still be on its way.
        if (bytes.length < 300 && CLOSED.test(toText(bytes))) await within(200, this.#stdoutEnded);
        await this.printError(bytes);
        if (filter.directory !== undefined) this.#greeted.resolve(filter.directory);
      }
      await this.printError(toBytes(filter.end()));
    })().catch(() => {});
  }

  printError(bytes: Uint8Array): Promise<unknown> {
    return this.#stderrWritten = this.#stderrWritten.then(() => writeAll(Deno.stderr, bytes)).catch(() => {});
  }

  /** Drops one line of the master's that matches, if `request` fails. */
  async quietly<T>(pattern: RegExp, request: () => Promise<T>): Promise<T> {
    const complaint = { pattern };
    this.#complaints.add(complaint);
    const disarm = () => this.#complaints.delete(complaint);
    try {
      const result = await request();
      disarm();
      return result;
    } catch (error) {
      // The line travels apart from the refusal, and may be the later of the two.
      Deno.unrefTimer(setTimeout(disarm, 1000));
      throw error;
    }
  }

  /** Once ssh has ended. A ProxyCommand or a persisting master may keep the pipes open, so silence counts as the end. */
  async drain(): Promise<void> {
    // A pipe's reader may take its time, and what follows us must not overtake our output.
    await (Deno.stdout.isTerminal() ? within(2000, this.#stdoutEnded) : this.#stdoutEnded);
    for (let written; written !== this.#stderrWritten;) {
      await (written = this.#stderrWritten);
      await within(50, this.#stderrEnded);
    }
  }

  #filter(filter: GreetingFilter, chunk: Uint8Array): Uint8Array {
    const text = filter.push(toText(chunk));
    if (filter.directory !== undefined) this.hasGreeted = true;
    this.sample += text.slice(0, SAMPLE - this.sample.length);
    return toBytes(text);
  }

  #dropComplaints(bytes: Uint8Array): Uint8Array {
    if (this.#complaints.size === 0) return bytes;
    let text = toText(bytes);
    for (const complaint of this.#complaints) {
      if (complaint.pattern.test(text)) this.#complaints.delete(complaint);
      text = text.replace(complaint.pattern, "");
    }
    return toBytes(text);
  }
}
