import { Failure } from "../base/failure.ts";
import { Denied, type Snapshot } from "../host/files.ts";
import { capture, type Host } from "../host/host.ts";
import { absolutePath, type Directories, shellPath } from "../host/paths.ts";
import { type Asker, withSudo } from "../host/sudo.ts";
import { ASKPASS } from "../terminal/askpass.ts";
import { planCommand, type Shell } from "./commands/bash.ts";
import { Jobs } from "./commands/jobs.ts";
import { describeHost } from "./commands/system.ts";
import type { AtHand, Context, Sighting } from "./context.ts";
import { checkArguments, DEFAULT_TIMEOUT_SECONDS, definitionOf, type ToolArguments } from "./definitions.ts";
import { changeOf, type FileEdit, planStep, stepFor } from "./files/change.ts";
import { list, planList, planRead } from "./files/read.ts";
import { planFind } from "./search/find.ts";
import { planGrep } from "./search/grep.ts";
import type { Change, Plan, PlanOptions, Toolbox, ToolCall, ToolName } from "./types.ts";

export interface ToolboxOptions {
  /** Who types sudo's password. Without one, only the user's askpass program can. */
  caller?: Asker;
  signal?: AbortSignal;
  /** How long a call may look at files. A tree can be as large as a disk, and a dead mount never answers. */
  lookSeconds?: number;
}

const UNDO_STEPS = 20;

/** Costs one round trip. The tools start in the host's own directory. */
export async function openToolbox(given: Host, options: ToolboxOptions = {}): Promise<Toolbox> {
  const { caller, signal, lookSeconds = DEFAULT_TIMEOUT_SECONDS } = options;
  const { host, system, directory, program, environment } = await describeHost(given, signal);
  const places: Directories = { directory, home: system.home };
  const terminalless = { name: given.name, run: given.run.bind(given), ownsTerminal: false };
  const root = caller ? withSudo(given, caller) : withSudo(terminalless, ASKPASS);
  const jobs = new Jobs();
  const shell: Shell = { program, home: system.home, environment, jobs, onMove: (to) => void (places.directory = to) };
  const seen = new Map<string, Sighting>();
  let lastFile: Snapshot | undefined;
  const done: { step: FileEdit; sudo: boolean }[] = [];

  function planChange(context: Context, step: FileEdit): Plan {
    if (!step.writable) throw new Denied(`cannot write ${context.path}: permission denied, or a read-only file system`);
    return planStep(context, step, () => {
      if (done.push({ step, sudo: context.sudo }) > UNDO_STEPS) done.shift();
      context.atHand.keep(step.path, step.after!);
    });
  }

  const planners: { [Name in OneHostTool]: (context: Context, args: ToolArguments<Name>) => Plan | Promise<Plan> } = {
    read: planRead,
    write: async (context, args) => planChange(context, await stepFor(context, args)),
    edit: async (context, args) => planChange(context, await stepFor(context, args)),
    bash: (context, args) => planCommand(context, args, shell),
    ls: planList,
    grep: (context, args) => planGrep(context, args, system),
    find: planFind,
    jobs: (context, args) => jobs.plan(context, args),
  };

  function parse(name: string, given: unknown): ToolCall {
    const definition = definitionOf(name);
    const tool = definition.name as OneHostTool;
    const args = checkArguments(tool, given);
    const { sudo = false, path: typed, command, background, pattern, action = "list", id }: CommonArguments = args;
    const job = tool === "jobs" ? { action, id } : undefined;
    const access = job && action !== "stop" ? "read" : definition.access;
    const path = absolutePath(typed || ".", places);

    const atHand: AtHand = {
      file: sudo ? undefined : lastFile,
      keep(path, content) {
        if (!sudo) lastFile = { path, content, writable: true, stamp: "" };
      },
    };
    lastFile = undefined;

    async function plan(stop?: AbortSignal, options?: PlanOptions): Promise<Plan> {
      const late = new AbortController();
      const hint = pattern ? "search a smaller directory" : undefined;
      const tooSlow = () => late.abort(new Failure(`${tool} of ${path} took over ${lookSeconds} seconds`, { hint }));
      const timer = setTimeout(tooSlow, lookSeconds * 1000);
      const signal = AbortSignal.any([late.signal, stop ?? late.signal]);
      try {
        const context = { ...options, host: sudo ? root : host, sudo, path, seen, atHand, signal };
        return await planners[tool](context, args as never);
      } catch (error) {
        throw error instanceof Denied && !sudo ? new Denied(error.message, { hint: "try sudo: true" }) : error;
      } finally {
        clearTimeout(timer);
      }
    }

    async function preview(signal?: AbortSignal, options?: PlanOptions): Promise<Change | undefined> {
      if (!("content" in args || "edits" in args)) return undefined;
      try {
        return changeOf(await stepFor({ ...options, host, sudo: false, path, seen, atHand, signal }, args));
      } catch (error) {
        if (error instanceof Denied) return undefined;
        throw error;
      }
    }

    return { tool, access, sudo, host: sudo ? root : host, path, command, background, pattern, job, plan, preview };
  }

  return {
    host,
    system,
    environment,
    startedJob: (id) => jobs.isOwn(id),
    get directory() {
      return places.directory;
    },
    parse,
    async changeDirectory(typed, signal) {
      const path = absolutePath(typed, places);
      const { status, output } = await capture(host, `cd ${shellPath(path)} && printf %s "$PWD"`, {
        limit: 8192,
        signal,
      });
      if (status !== 0) throw new Failure(`cannot enter ${path} on ${host.name}: no such directory, or no permission`);
      places.directory = output.toString();
    },
    async subdirectories(typed, signal) {
      const { entries } = await list({ host, path: absolutePath(typed, places), signal });
      return entries.filter((name) => name.endsWith("/")).map((name) => name.slice(0, -1));
    },
    planUndo() {
      const last = done.at(-1);
      if (!last) return undefined;
      lastFile = undefined;
      const { step, sudo } = last;
      // The model still knows the content that is being taken back, so `seen` must not follow.
      const context = { host: sudo ? root : host, seen: new Map() };
      return { ...planStep(context, { ...step, before: step.after, after: step.before }, () => done.pop()), sudo };
    },
  };
}

type OneHostTool = Exclude<ToolName, "copy">;

interface CommonArguments {
  action?: string;
  id?: string;
  sudo?: boolean;
  path?: string;
  command?: string;
  background?: boolean;
  pattern?: string;
}
