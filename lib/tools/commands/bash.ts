import stopScript from "../../../shell/stop.sh" with { type: "text" };
import bashScript from "../../../shell/tools/bash.sh" with { type: "text" };
import { Overflow } from "../../base/caller.ts";
import { Failure } from "../../base/failure.ts";
import { assign, invoke, pack } from "../../base/pack.ts";
import { escape, quote } from "../../base/sh.ts";
import type { Context } from "../context.ts";
import { DEFAULT_TIMEOUT_SECONDS, type ToolArguments } from "../definitions.ts";
import { MayDoMore } from "../looking/arguments.ts";
import { INSPECTION_FUNCTIONS, NotPlain, plainFilesOf } from "../looking/inspect.ts";
import { lookingVariables, type Reads, tryLooking } from "../looking/looking.ts";
import { withNote } from "../text.ts";
import type { Plan, RunToolOptions, ToolResult } from "../types.ts";
import { fetchCredentialFiles, guessReads } from "./credentials.ts";
import { type ShellEnvironment, UNATTENDED_VARIABLES } from "./environment.ts";
import { JOB_FUNCTIONS, type Jobs, MOST_OUTPUT_MB, newJobId } from "./jobs.ts";
import { Transcript } from "./transcript.ts";

/** What lasts from one command to the next. */
export interface Shell {
  /** The path of bash, or else of sh. */
  readonly program: string;
  readonly home: string;
  readonly environment: ShellEnvironment;
  readonly jobs: Jobs;
  /** The working directory is now another. */
  onMove(directory: string): void;
}

interface PreparedCommand extends Context {
  readonly shell: Shell;
  /** Enters the directory, and sets the variables of shell/tools/bash.sh. */
  readonly prelude: string;
  readonly mark: string;
  readonly seconds: number | undefined;
  /** It only looks, whichever way it was allowed, so it need not wait for a running command. */
  readonly brief: boolean;
  /** Undefined where what the command exports or defines is not kept. */
  readonly hasFunctions: boolean | undefined;
}

const NO_DIRECTORY = 70;
/** How long after the status the output may stay open before a daemon is taken to hold it. */
const LINGER_MS = 150;
const UNATTENDED = `export ${Object.entries(UNATTENDED_VARIABLES).map((pair) => pair.join("=")).join(" ")}`;

export async function planCommand(context: Context, args: ToolArguments<"bash">, shell: Shell): Promise<Plan> {
  const { command, background } = args;
  const { looking, plainFiles, sudo, path, signal } = context;
  if (command.includes("\0")) throw new Failure("a command cannot hold a NUL byte");
  const seconds = args.timeout ?? (background ? undefined : DEFAULT_TIMEOUT_SECONDS);
  const id = newJobId();
  const mark = `\x1e${crypto.randomUUID()}`;
  // Root keeps the environment that sudo chose.
  const own = sudo || looking !== undefined ? undefined : await shell.environment.definitionsFor(command, signal);
  const prelude = [
    pack(stopScript, bashScript),
    background ? JOB_FUNCTIONS : "",
    // In a function, since a worker is sent those only once.
    `${invoke("_ps_define")}() {\n${assign({ _ps_definitions: escape(own?.definitions ?? "") })}}`,
    invoke("_ps_define"),
    `cd ${quote(path)} || exit ${NO_DIRECTORY}`,
    UNATTENDED,
    assign({
      _ps_command: escape(looking ?? command),
      _ps_shell: shell.program,
      _ps_only_variables: looking === undefined
        ? ""
        : quote(...lookingVariables(shell.environment.loginVariables, sudo)),
      _ps_mark: mark,
      _ps_job_id: id,
      _ps_seconds: seconds ? Math.ceil(seconds) : "",
    }),
  ].join("\n");
  const brief = !(tryLooking(command, shell.environment.variables) instanceof MayDoMore);
  const prepared = { ...context, shell, prelude, mark, seconds, brief, hasFunctions: own?.hasFunctions };

  async function detach({ signal }: RunToolOptions): Promise<ToolResult> {
    const result = await shell.jobs.start({ ...context, signal }, { id, command, prelude });
    if (!result) throw lostDirectory(prepared);
    return result;
  }
  function followIfPlain(files: readonly string[], options: RunToolOptions): Promise<ToolResult> {
    const guard = invoke("_ps_require_plain", quote(...files));
    // Functions come first, since a worker is sent all up to the last of them only once.
    return follow({ ...prepared, prelude: `${INSPECTION_FUNCTIONS}\n${prelude}${guard}\n` }, options);
  }
  async function run(options: RunToolOptions = {}): Promise<ToolResult> {
    if (plainFiles) return await followIfPlain(plainFiles, options);
    // One that runs unasked is known to read none.
    const reads = looking === undefined && options.onCredentialFiles &&
      guessReads(command, path, shell.environment.variables);
    if (reads && reads.files.length + reads.trees.length > 0) {
      const files = background ? undefined : plainFilesOf(reads, path);
      try {
        if (files) return await followIfPlain(files, options);
      } catch (error) {
        if (!(error instanceof NotPlain)) throw error;
      }
      await reportCredentialFiles(prepared, reads, options);
    }
    return await (background ? detach(options) : follow(prepared, options));
  }
  return { files: [], run };
}

async function reportCredentialFiles(
  { host, path, sudo, shell, brief }: PreparedCommand,
  reads: Reads,
  { signal = new AbortController().signal, onCredentialFiles }: RunToolOptions,
): Promise<void> {
  const variables = lookingVariables(shell.environment.loginVariables, sudo);
  try {
    const { files, alone } = await fetchCredentialFiles(host, reads, { directory: path, variables, signal });
    onCredentialFiles?.(files, alone && brief);
  } catch (error) {
    signal.throwIfAborted();
    // With too many files to look at, the patterns alone mask what it prints.
    if (!(error instanceof Overflow || (error as Error).name === "TimeoutError")) throw error;
  }
}

async function follow(command: PreparedCommand, { signal, onOutput, onStopped }: RunToolOptions): Promise<ToolResult> {
  const transcript = new Transcript(command.mark);
  const { reports } = transcript;
  const failed = (note: string) => ({ ...withNote(`${transcript}`, note), failed: true });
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
    const exit = await command.host.run(command.prelude + invoke("_ps_foreground"), {
      onData,
      flow: "live",
      brief: command.brief,
      limit: MOST_OUTPUT_MB * 1024 * 1024,
      signal: AbortSignal.any([over.signal, signal ?? over.signal]),
    });
    if (exit.status === NO_DIRECTORY) throw lostDirectory(command);
  } catch (error) {
    // What follows the status is a daemon's, and changes nothing.
    if (!reports.has("status")) {
      if (error instanceof Overflow) return failed(`stopped: over ${MOST_OUTPUT_MB} MB of output`);
      if (signal?.aborted) onStopped?.(`${transcript}`);
      throw error;
    }
  } finally {
    clearTimeout(linger);
  }

  if (reports.has("inspection")) throw new NotPlain(`${reports.get("inspection")}`);
  if (reports.has("timeout")) {
    return failed(`timed out after ${Math.ceil(command.seconds!)} s and killed: raise timeout, or set background`);
  }
  if (finished === undefined) return failed("killed, along with the shell that ran it");
  const status = Number(reports.get("status"));
  const facts = [
    `exit status ${status}`,
    `${((finished - started) / 1000).toFixed(2)} s`,
    ...carryOver(command, reports),
  ];
  if (command.looking !== undefined && /^(ba)?sh: .*not found$/m.test(`${transcript}`)) {
    facts.push(
      "only the system's own directories were searched: after `env`, it gets the user's PATH and needs approval",
    );
  }
  return { ...withNote(`${transcript}`, facts.join(", ")), status, failed: status !== 0 };
}

/** Keeps the directory and the environment for the next command, and says what the model should know of that. */
function carryOver({ shell, path, hasFunctions }: PreparedCommand, reports: Transcript["reports"]): string[] {
  const directory = reports.get("directory")?.toString();
  const moved = directory?.startsWith("/") && directory !== path;
  if (moved) shell.onMove(directory!);
  const facts = moved ? [`now in ${directory}`] : [];
  if (hasFunctions === undefined) return facts;

  // Each comes after its length, since a daemon may print into the middle of it.
  const listings = ["before", "after", "functions"].map((name) => {
    const [, length = "0", text = ""] = reports.get(name)?.toString("latin1").match(/^(\d+) (.*)$/s) ?? [];
    return Number(length) === text.length ? text : undefined;
  });
  const [before, after, functions] = listings;
  if (listings.includes(undefined)) return [...facts, "its exports were lost in a background process's output"];
  shell.environment.updateExports(before!, after!);
  if (directory !== undefined) shell.environment.updateFunctions(functions!, hasFunctions);
  return facts;
}

function lostDirectory({ path, shell: { home, onMove } }: PreparedCommand): Failure {
  const next = path === home ? "/" : home;
  onMove(next);
  return new Failure(`the command was not run, since ${path} cannot be entered; the working directory is now ${next}`);
}
