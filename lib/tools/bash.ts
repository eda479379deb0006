import stopScript from "../../shell/stop.sh" with { type: "text" };
import bashScript from "../../shell/tools/bash.sh" with { type: "text" };
import { Overflow } from "../base/caller.ts";
import { Failure } from "../base/failure.ts";
import { minify } from "../base/pack.ts";
import { escape, quote } from "../base/sh.ts";
import { capture, causeOf } from "../host/host.ts";
import type { Context } from "./context.ts";
import { DEFAULT_TIMEOUT_SECONDS, type ToolArguments } from "./definitions.ts";
import { Transcript } from "./transcript.ts";
import type { Plan, RunToolOptions, ToolResult } from "./types.ts";

export interface Shell {
  readonly shell: string;
  readonly loginPath: string;
  readonly home: string;
  /** The working directory is now another. */
  onMove(directory: string): void;
}

const BASH = minify(stopScript + bashScript);
const MOST_OUTPUT_MB = 100;
const MOST_OUTPUT_BYTES = MOST_OUTPUT_MB * 1024 * 1024;
const NO_DIRECTORY = 70;
/** How long after the status the output may stay open before a daemon is taken to hold it. */
const LINGER_MS = 150;

export function planCommand(context: Context, args: ToolArguments<"bash">, shell: Shell): Plan {
  if (args.command.includes("\0")) throw new Failure("a command cannot hold a NUL byte");
  const seconds = args.timeout ?? (args.background ? undefined : DEFAULT_TIMEOUT_SECONDS);
  const mark = `\x1e${crypto.randomUUID()}`;
  const prelude = [
    BASH,
    `cd ${quote(context.path)} || exit ${NO_DIRECTORY}`,
    // Root keeps the PATH that sudo chose.
    context.sudo ? "" : `export PATH=${quote(shell.loginPath)}`,
    `_ps_command='${escape(args.command)}' _ps_shell=${quote(shell.shell)}`,
    `_ps_mark=${quote(mark)} _ps_seconds=${seconds ? Math.ceil(seconds) : ""}`,
  ].join("\n");
  const job = { ...context, ...shell, prelude, mark, seconds };
  return { files: [], run: (options = {}) => args.background ? detach(job, options) : follow(job, options) };
}

type BackgroundJob = Context & Shell & { prelude: string; mark: string; seconds: number | undefined };

async function follow(job: BackgroundJob, { signal, onOutput }: RunToolOptions): Promise<ToolResult> {
  const transcript = new Transcript(job.mark);
  const { reports } = transcript;
  const decoder = new TextDecoder();
  const over = new AbortController();
  const started = performance.now();
  let finished: number | undefined;
  let linger: ReturnType<typeof setTimeout> | undefined;

  async function onData(chunk: Uint8Array): Promise<void> {
    const own = transcript.push(chunk);
    if (onOutput && own.length) await onOutput(decoder.decode(own, { stream: true }));
    if (!reports.has("status")) return;
    finished ??= performance.now();
    linger ??= setTimeout(() => over.abort(), LINGER_MS);
  }

  try {
    const exit = await job.host.run(`${job.prelude}\n_ps_foreground`, {
      onData,
      flow: "live",
      limit: MOST_OUTPUT_BYTES,
      signal: AbortSignal.any([over.signal, signal ?? over.signal]),
    });
    if (exit.status === NO_DIRECTORY) throw lostDirectory(job);
  } catch (error) {
    // What follows the status is a daemon's, and changes nothing.
    if (!reports.has("status")) {
      if (!(error instanceof Overflow)) throw error;
      return { text: `${transcript}[stopped: over ${MOST_OUTPUT_MB} MB of output]`, failed: true };
    }
  } finally {
    clearTimeout(linger);
  }

  if (reports.has("timeout")) {
    const advice = "raise timeout, or set background";
    return { text: `${transcript}[timed out after ${Math.ceil(job.seconds!)} s and killed: ${advice}]`, failed: true };
  }
  if (finished === undefined) return { text: `${transcript}[killed, along with the shell that ran it]`, failed: true };
  const status = Number(reports.get("status"));
  const directory = reports.get("directory");
  const moved = directory?.startsWith("/") && directory !== job.path;
  if (moved) job.onMove(directory!);
  const outcome = `exit status ${status}, ${((finished - started) / 1000).toFixed(2)} s`;
  return { text: `${transcript}[${outcome}${moved ? `, now in ${directory}` : ""}]`, status, failed: status !== 0 };
}

async function detach(job: BackgroundJob, { signal }: RunToolOptions): Promise<ToolResult> {
  const name = `promptssh-job.${crypto.randomUUID().slice(0, 8)}`;
  const script = `${job.prelude}\n_ps_background ${name} ${MOST_OUTPUT_BYTES / 512}`;
  const answer = await capture(job.host, script, { limit: 8192, signal });
  if (answer.status === NO_DIRECTORY) throw lostDirectory(job);
  if (answer.status !== 0) throw new Failure(`cannot keep a background job's output: ${causeOf(answer)}`);
  const directory = answer.output.toString();
  return {
    text: `Started in the background. Read these${job.sudo ? " with sudo" : ""}:\n` +
      `${directory}/status  "running", then "exit status N"\n` +
      `${directory}/output  its stdout and stderr so far\n` +
      `${directory}/pid     its process, and process group\n` +
      "Remove that directory when you are done with it.",
  };
}

function lostDirectory({ path, home, onMove }: BackgroundJob): Failure {
  const next = path === home ? "/" : home;
  onMove(next);
  return new Failure(`the command was not run, since ${path} cannot be entered; the working directory is now ${next}`);
}
