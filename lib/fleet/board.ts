import type { AskOptions, Caller } from "../base/caller.ts";
import { swallow } from "../base/debug.ts";
import { Failure, messageOf } from "../base/failure.ts";
import type { Prompter } from "../ssh/askpass.ts";
import { paint, stripControls } from "../terminal/controls.ts";
import { notice, report } from "../terminal/report.ts";

const CLEAR = "\r\x1b[K";

/** One host's place on the board. */
export interface HostPanel {
  /** Its output is kept until the host finishes, or until a question needs it shown. */
  readonly caller: Caller;
  /** For ssh, whose text is shown at once: it may be an address to sign in at. */
  readonly prompter: Prompter;
  /** A host that is `gathered` has no answer of its own. */
  finish(state: "answered" | "gathered"): void;
  fail(error: unknown): void;
}

interface HeldOutput {
  output: string;
  errors: string;
  /** From now on it goes straight to the user. */
  released?: boolean;
}

/** The user's terminal, shared among hosts: one answer or question at a time, above a progress line. */
export class Board {
  readonly failed: string[] = [];
  readonly #running = new Set<string>();
  readonly #done = new Set<string>();
  readonly #held = new Map<HostPanel, HeldOutput>();
  readonly #banners = new Set<string>();
  readonly #askedForSudo = new Set<string>();
  #turn: Promise<unknown> = Promise.resolve();
  #shown = "";
  #activity = "";

  constructor(
    private readonly caller: Caller,
    private readonly names: readonly string[],
    private readonly json: boolean,
  ) {}

  start(name: string): HostPanel {
    const started = performance.now();
    const held: HeldOutput = { output: "", errors: "" };
    const end = (error: unknown, answered: boolean) => {
      this.#running.delete(name);
      this.#done.add(name);
      if (error) this.failed.push(name);
      const result = { ...take(held), error, seconds: secondsSince(started) };
      if (this.json && (answered || error)) return this.#show(asJson({ host: name }, result), "");
      const said = (result.errors + (error ? report(error) : "")).replace(
        /^promptssh: /gm,
        () => `promptssh: ${name}: `,
      );
      // Part of an answer is left out, so that it cannot pass for a whole one.
      const { stdout, color } = this.caller.terminal;
      this.#show(answered ? `${heading(name, stdout && color)}${result.output}\n` : "", said);
    };
    const panel: HostPanel = {
      caller: this.#callerFor(name, held),
      prompter: {
        ask: (question, options) => this.#ask(`[${name}] ${question}`, options, ""),
        printError: (text) => Promise.resolve(this.#showFromSsh(name, text)),
      },
      finish: (state) => end(undefined, state === "answered"),
      fail: (error) => end(error, false),
    };
    this.#held.set(panel, held);
    this.#running.add(name);
    this.#show("", "");
    return panel;
  }

  /** Shows what `panel` prints until `work` ends, as the one answer for all these hosts. */
  async answerFor(panel: HostPanel, hosts: readonly string[], work: Promise<void>): Promise<void> {
    const [held, started] = [this.#held.get(panel)!, performance.now()];
    held.released = !this.json;
    this.#activity = `asking about ${hosts.length} of ${this.names.length} hosts`;
    this.#show("", "");
    const error = await work.then(() => undefined, (error) => error);
    this.#activity = "";
    if (this.json) this.#show(asJson({ hosts }, { ...take(held), error, seconds: secondsSince(started) }), "");
    if (error) throw error;
  }

  /** Waits for all output, takes the progress line away, and names the hosts that have no answer. */
  async close(interrupted: boolean): Promise<void> {
    const running = [...this.#running];
    const untouched = this.names.filter((name) => !this.#done.has(name) && !this.#running.has(name));
    const count = (hosts: readonly string[], what: string) =>
      hosts.length ? notice(`${hosts.length} of ${this.names.length} hosts ${what}: ${hosts.join(" ")}`) : "";
    const unfinished = interrupted ? count(running, "did not finish") + count(untouched, "did not start") : "";
    const line = (error: string) => (host: string) =>
      asJson({ host }, { output: "", errors: "", error: new Failure(error), seconds: 0 });
    const lines = [...running.map(line("interrupted")), ...untouched.map(line("interrupted before its start"))];
    this.#running.clear();
    this.#show(this.json && interrupted ? lines.join("") : "", count(this.failed, "failed") + unfinished);
    await this.#turn;
  }

  #callerFor(name: string, held: HeldOutput): Caller {
    const { terminal, shareSudoPassword } = this.caller;
    const release = (output: string, errors: string) =>
      this.#inTurn(() => {
        if (output) this.#activity = "";
        return this.#print(output, errors);
      });
    return {
      ...this.caller,
      terminal: { ...terminal, stdout: terminal.stdout && !this.json, stderr: false },
      print: (text) => held.released ? release(text, "") : Promise.resolve(void (held.output += text)),
      printError: (text) => held.released ? release("", text) : Promise.resolve(void (held.errors += text)),
      ask: (question, options) => {
        const about = (held.output || held.errors) && heading(name, false) + held.output + held.errors;
        if (!this.json) held.output = "";
        held.errors = "";
        return this.#ask(`[${name}] ${question}`, options, about);
      },
      shareSudoPassword: shareSudoPassword ?? ((learn) => {
        const isSecond = this.#askedForSudo.size === 1 && this.#askedForSudo.add(name).size === 2;
        this.#askedForSudo.add(name);
        if (isSecond) {
          this.#show("", notice("with --reuse-password, what you type for sudo would be tried on every host"));
        }
        return learn();
      }),
    };
  }

  #showFromSsh(name: string, text: string): void {
    // Every host of a company has the same legal notice.
    if (text.split("\n").length > 3 && this.#banners.has(text)) return;
    this.#banners.add(text);
    if (text.trim()) this.#show("", `${text.trimEnd().replace(/^/gm, () => `[${name}] `)}\n`);
  }

  /** Does not wait, so that an open question holds up no other host. A failed write aborts the caller's signal. */
  #show(output: string, errors: string): void {
    this.#inTurn(() => this.#print(output, errors)).catch(swallow);
  }

  /** `about` is shown first, on stderr. */
  #ask(question: string, options: AskOptions | undefined, about: string): Promise<string | undefined> {
    return this.#inTurn(async () => {
      options?.signal?.throwIfAborted();
      await this.#print("", about);
      await this.#draw("");
      return this.caller.ask(question, options).catch(async (error) => {
        // A question that was withdrawn would be drawn over.
        if (this.caller.terminal.stderr && !options?.secret) await this.caller.printError("\n");
        throw error;
      });
    });
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#turn.then(work);
    this.#turn = result.catch(swallow).then(() => this.#draw(this.#progress())).catch(swallow);
    return result;
  }

  async #print(output: string, errors: string): Promise<void> {
    if (output || errors) await this.#draw("");
    if (output) await this.caller.print(output);
    if (errors) await this.caller.printError(errors);
  }

  #progress(): string {
    if (this.#running.size === 0) return this.#activity;
    const failed = this.failed.length ? `, ${this.failed.length} failed` : "";
    const line = `${this.#done.size}/${this.names.length} hosts done${failed}; waiting for ${
      [...this.#running].join(" ")
    }`;
    const width = (this.caller.terminal.columns ?? 80) - 2;
    return line.length > width ? `${line.slice(0, width - 1)}…` : line;
  }

  async #draw(line: string): Promise<void> {
    if (line === this.#shown || !this.caller.terminal.stderr) return;
    this.#shown = line;
    await this.caller.printError(CLEAR + line);
  }
}

function take(held: HeldOutput): HeldOutput {
  const taken = { ...held };
  held.output = held.errors = "";
  return taken;
}

function secondsSince(start: number): number {
  return Math.round(performance.now() - start) / 1000;
}

function asJson(
  subject: { host: string } | { hosts: readonly string[] },
  { output, errors, error, seconds }: HeldOutput & { error: unknown; seconds: number },
): string {
  const result = error
    ? { ok: false, error: stripControls(messageOf(error)), hint: error instanceof Failure ? error.hint : undefined }
    : { ok: true, answer: output };
  const notices = errors.split("\n").filter(Boolean).map((line) => line.replace(/^promptssh: /, ""));
  return `${JSON.stringify({ ...subject, ...result, notices, seconds })}\n`;
}

function heading(name: string, bold: boolean): string {
  return `${paint("bold", `==> ${name} <==`, bold)}\n`;
}
