// The caller's stdin: read once, whole or condensed, however many helpers and nested prompts use it.
import { Buffer } from "node:buffer";
import { within } from "../../base/async.ts";
import {
  type Caller,
  ENTER_ENDS_STDIN,
  mayEndStdin,
  Overflow,
  type ReadOptions,
  type StdinOptions,
} from "../../base/caller.ts";
import { swallow } from "../../base/debug.ts";
import { Failure } from "../../base/failure.ts";
import { formatCount } from "../../base/units.ts";
import type { DigestWriter } from "../../digest/digest.ts";
import { refuseUtf16 } from "../../privacy/utf16.ts";
import type { PromptContext } from "../context.ts";
import { type HelperCall, isOn, pathsOf, textOf } from "./helpers.ts";
import type { Queue } from "./queue.ts";

export const EARLIER_INPUT = "(no new input: see the earlier messages)";
export const READING_TERMINAL = "reading from the terminal: end with Ctrl-D, or see --help";
/** About 32,000 tokens. Up to here `condense` leaves an input whole, since it may be no log. */
export const LARGE_INPUT = 128 * 1024;

const STDERR_HINT = "the command before may have failed, or written only to stderr: add 2>&1";
const STILL_READING_MS = 1000;
const PATIENCE_MS = 3000;
const LONGEST_LINE = 65_536;
const MOST_BYTES = 1024 ** 3;
const MOST_LINES = 10_000_000;
const SMALLEST_DIGEST = 2048;
const NEWLINE = 10;

type StdinContext = Pick<PromptContext, "caller" | "run" | "intake" | "signal" | "tell">;

export class Stdin {
  /** Whether there is nothing more to say about an empty stdin. */
  isExplained = false;
  #bytes?: Promise<Uint8Array>;
  #streamed = false;
  #condensed?: Promise<Uint8Array>;

  constructor(private readonly job: StdinContext) {}

  get isTouched(): boolean {
    return this.#bytes !== undefined || this.#streamed;
  }

  /** With `patience`, a stdin that stays silent for so many milliseconds counts as empty. */
  whole(patience?: number): Promise<Uint8Array> {
    return this.#bytes ??= this.#readWhole(patience);
  }

  /** A large input as a digest. */
  condensed(): Promise<Uint8Array> {
    return this.#bytes ?? (this.#condensed ??= this.#condense());
  }

  /** For a helper that streams stdin without keeping it. Gives the bytes if they have been read already. */
  take(): Promise<Uint8Array> | undefined {
    if (this.#streamed) throw alreadyRead();
    this.#streamed = !this.#bytes;
    return this.#bytes;
  }

  /** The template then finds stdin empty. */
  async takeAsQuestion(): Promise<string> {
    const text = this.job.intake.decode(await this.whole(), "stdin");
    this.#bytes = Promise.resolve(new Uint8Array());
    this.isExplained = true;
    return text.replace(/^\ufeff/, "").replace(/\r?\n$/, "");
  }

  async #readWhole(patience?: number): Promise<Uint8Array> {
    if (this.#streamed) throw alreadyRead();
    const { run, intake } = this.job;
    const read = run.read("stdin");
    const chunks: Uint8Array[] = [];
    const onData = (chunk: Uint8Array) => {
      read.bytes = (read.bytes ?? 0) + chunk.length;
      intake.spend(chunk.length);
      chunks.push(Buffer.from(chunk));
    };
    const reading = readToEndOrEnter(this.job, { limit: intake.room, onData, flow: patience ? "live" : undefined });
    if (patience) {
      let isOver = false;
      await within(patience, reading.then(() => isOver = true, () => isOver = true));
      if (!isOver && !chunks.length) {
        await this.job.tell(`nothing came on stdin within ${patience / 1000} seconds, so it is not sent`);
        return new Uint8Array();
      }
    }
    await reading.catch(intake.rethrow);
    return Buffer.concat(chunks);
  }

  async #condense(): Promise<Uint8Array> {
    this.take();
    const { run, intake, tell } = this.job;
    const read = run.read("stdin", undefined, 0);
    const chunks: Uint8Array[] = [];
    let writer: DigestWriter | undefined;
    let lines = 0;
    async function onData(chunk: Uint8Array): Promise<void> {
      chunks.push(Buffer.from(chunk));
      if ((read.bytes! += chunk.length) <= Math.min(LARGE_INPUT, intake.room) && !writer) return;
      if (!writer) {
        refuseUtf16(chunks[0]!, "stdin");
        const { DEFAULT_BUDGET, startDigest } = await import("../../digest/digest.ts");
        if (intake.room < SMALLEST_DIGEST) throw intake.tooLarge();
        writer = startDigest({ budget: Math.min(DEFAULT_BUDGET, intake.room), secretPatterns: run.masker.patterns });
      }
      for (let at = 0; (at = chunk.indexOf(NEWLINE, at) + 1);) lines++;
      if (lines > MOST_LINES) throw new Overflow(MOST_BYTES);
      for (const each of chunks.splice(0)) await writer.write(each);
    }
    await readToEndOrEnter(this.job, { limit: MOST_BYTES, onData }).catch((error) => {
      if (!(error instanceof Overflow)) throw error;
      throw new Failure(`stdin is over 1 GB or ${formatCount(MOST_LINES)} lines, the most that is condensed here`, {
        hint: "use analyze-logs, which packs a log on its way and can choose a part of it",
      });
    });
    const digest = await writer?.finish();
    if (digest) intake.digests.push(digest);
    if (digest?.summary) await tell(digest.summary);
    const bytes = digest ? Buffer.from(digest.text) : Buffer.concat(chunks);
    intake.spend(bytes.length);
    return bytes;
  }
}

function alreadyRead(): Failure {
  return new Failure("stdin has already been read by digest");
}

/** Reads stdin. A pipe such as `tail -f` never ends, so a person who is watching may end it with Enter. */
async function readToEndOrEnter({ caller, signal }: StdinContext, options: ReadOptions): Promise<void> {
  const { limit, onData } = options;
  if (!mayEndStdin(caller)) return await caller.readStdin(options);

  const over = new AbortController();
  const entered = Promise.withResolvers<void>();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let asking: Promise<unknown> | undefined;
  let handing: void | Promise<void> = undefined;
  let hasHanded = false;
  // Half a line may end in half a secret, which would not be recognised.
  let unfinished: Uint8Array = new Uint8Array();

  function offer(): void {
    const until = { signal: AbortSignal.any([signal, over.signal]) };
    asking = caller.ask(`${ENTER_ENDS_STDIN} `, until).catch(swallow)
      .then((line) => line === undefined ? caller.printError("\n").catch(swallow) : entered.resolve());
  }
  function receive(chunk: Uint8Array): void | Promise<void> {
    over.signal.throwIfAborted();
    // Not before the first output: until then the keys may be for sudo or ssh, which ask for a password.
    timer ??= setTimeout(offer, STILL_READING_MS);
    const all = Buffer.concat([unfinished, chunk]);
    const lineEnd = all.lastIndexOf(NEWLINE) + 1;
    const end = all.length - lineEnd > LONGEST_LINE ? all.length : lineEnd;
    unfinished = all.subarray(end);
    hasHanded ||= end > 0;
    if (end) return handing = onData(all.subarray(0, end));
  }

  try {
    const reading = caller.readStdin({ limit, onData: receive, flow: "live" }).then(() => "ended");
    const outcome = await Promise.race([reading, entered.promise]);
    over.abort(new Failure("stdin is no longer read"));
    await handing;
    if (unfinished.length && (outcome === "ended" || !hasHanded)) await onData(unfinished);
  } finally {
    clearTimeout(timer);
    over.abort();
    await asking;
  }
}

/** The caller, for a reader that takes stdin in large pieces. Where Enter cannot end it, the user hears why it waits. */
export function sayingWhenSlow({ caller, tell }: StdinContext): Caller {
  if (caller.terminal.stdin || !caller.terminal.stderr || mayEndStdin(caller)) return caller;
  async function readStdin(options: StdinOptions): Promise<void> {
    const message = "still reading stdin, until the command before ends";
    const timer = setTimeout(() => tell(message).catch(swallow), PATIENCE_MS);
    const onData = (chunk: Uint8Array) => (clearTimeout(timer), options.onData(chunk));
    await caller.readStdin({ ...options, onData }).finally(() => clearTimeout(timer));
  }
  return { ...caller, readStdin };
}

/** The `stdin` helper. Arguments are printed before the input, as promptcmd does. */
export function stdinHelper(job: PromptContext, queue: Queue, call: HelperCall): string | Promise<string> {
  const { caller, stdin } = job;
  const { args, options, condition } = call;
  const typed = caller.terminal.stdin && !stdin.isTouched;
  if (typed && condition) return "";
  if (typed && job.invocation.continues) return EARLIER_INPUT;
  const beside = pathsOf([options.beside]);
  if (beside.includes("-")) return "";
  // A script may pass on a stdin that never ends, and that it did not mean for this command.
  const patience = beside.length && !isOwnPipe(job) ? PATIENCE_MS : undefined;
  const read = () => isOn(options.condense) ? stdin.condensed() : stdin.whole(patience);
  const fromTerminal = () =>
    job.spinner.paused(async () => {
      if (!stdin.isTouched) await job.tell(READING_TERMINAL);
      return await read();
    });
  return (typed ? queue.inOrder(fromTerminal) : queue.alongside(read())).then(async (bytes) => {
    const text = job.intake.decode(bytes, "stdin");
    if (beside.length) refuseFileList(text);
    if (/\S/.test(text)) return args.map(textOf).join("") + text;
    if (!condition) throw emptyStdin();
    if (isOn(options.strict)) await noteEmptyPipe(job);
    return "";
  });
}

/** On this machine, cron and CI give every command a pipe. A server can tell the session's from the command line's. */
function isOwnPipe({ caller: { terminal }, run }: PromptContext): boolean {
  return terminal.piped === true && (terminal.stderr || !run.scope.trusted);
}

/** `nginx -t | explain why`: the question was about something that never arrived. */
async function noteEmptyPipe(job: PromptContext): Promise<void> {
  if (!job.caller.terminal.piped || job.stdin.isExplained) return;
  job.stdin.isExplained = true;
  if (isOwnPipe(job)) throw emptyStdin();
  await job.tell(`stdin is empty, so the question goes alone; ${STDERR_HINT}`);
}

/** The rest of a `while read` loop's list is gone by now, and the loop must not seem to have finished. */
function refuseFileList(text: string): void {
  const lines = text.split(/[\n\0]/).filter(Boolean);
  if (!lines.length || !lines.every((line) => line.length < 1000 && /^[^\s:]*[/.][^\s:]+$/.test(line))) return;
  throw new Failure("stdin holds a list of files, where an error message was expected", {
    hint: "in a while read loop, add </dev/null to this command",
  });
}

export function emptyStdin(): Failure {
  return new Failure("stdin is empty", { hint: STDERR_HINT });
}
