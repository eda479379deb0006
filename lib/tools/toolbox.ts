import stopScript from "../../shell/stop.sh" with { type: "text" };
import systemScript from "../../shell/tools/system.sh" with { type: "text" };
import { capture, causeOf, takeFields } from "../host/capture.ts";
import { Denied } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { shellPath } from "../host/paths.ts";
import { type Asker, withSudo } from "../host/sudo.ts";
import { minify } from "../sh/minify.ts";
import { Failure } from "../ui/failure.ts";
import { planCommand } from "./bash.ts";
import { planStep, type Step, stepForEdit, stepForWrite } from "./change.ts";
import type { Context, Sighting } from "./context.ts";
import { type Arguments, checkArguments, definitionOf } from "./definitions.ts";
import { planFind } from "./find.ts";
import { planGrep } from "./grep.ts";
import { absolutePath, type Places } from "./places.ts";
import { list, planList, planRead } from "./read.ts";
import type { Plan, Toolbox, ToolCall, ToolName } from "./types.ts";

export interface ToolboxOptions {
  /** Who types sudo's password. Without one, sudo works only where it needs none. */
  caller?: Asker;
  /** A project directory on the user's machine. Paths under it stand for those under the host's first directory. */
  mapFrom?: string;
  signal?: AbortSignal;
}

const NOBODY: Asker = { ask: () => Promise.resolve(undefined) };
const UNDO_STEPS = 20;

/** Costs one round trip. The tools start in the host's own directory. */
export async function openToolbox(host: Host, { caller, mapFrom, signal }: ToolboxOptions = {}): Promise<Toolbox> {
  // A host with the user's terminal has their environment too.
  const script = `${minify(stopScript + systemScript)}\n_ps_describe ${host.ownsTerminal ? "no" : "yes"}`;
  const described = await capture(host, script, { limit: 65_536, signal });
  const [os = "", user = "", home = "", shell = "", directory = "", loginPath] = takeFields(described.output, 6).fields;
  if (loginPath === undefined) throw new Failure(`cannot start the tools on ${host.name}: ${causeOf(described)}`);

  const places: Places = { directory, home, mapping: mapFrom ? { from: mapFrom, to: directory } : undefined };
  const root = withSudo(
    caller ? host : { name: host.name, run: host.run.bind(host), ownsTerminal: false },
    caller ?? NOBODY,
  );
  const seen = new Map<string, Sighting>();
  const done: { step: Step; sudo: boolean }[] = [];

  async function planChange(context: Context, preparing: Promise<Step>): Promise<Plan> {
    const step = await preparing;
    return planStep(context, step, () => {
      if (done.push({ step, sudo: context.sudo }) > UNDO_STEPS) done.shift();
    });
  }

  function plannerFor(tool: ToolName, given: unknown) {
    const planner = <Name extends ToolName>(name: Name, plan: Planner<Name>) => {
      const args = checkArguments(name, given);
      return { args, plan: (context: Context) => plan(context, args) };
    };
    const onMove = (to: string) => void (places.directory = to);
    return {
      read: () => planner("read", planRead),
      write: () => planner("write", (context, args) => planChange(context, stepForWrite(context, args))),
      edit: () => planner("edit", (context, args) => planChange(context, stepForEdit(context, args))),
      bash: () =>
        planner("bash", (context, args) => planCommand(context, args, { shell, loginPath: loginPath!, home, onMove })),
      ls: () => planner("ls", planList),
      grep: () => planner("grep", planGrep),
      find: () => planner("find", planFind),
    }[tool]();
  }

  function parse(name: string, given: unknown): ToolCall {
    const { name: tool, access } = definitionOf(name);
    const { args, plan } = plannerFor(tool, given);
    const { sudo = false, path: typed, command, background, pattern }: CommonArguments = args;
    const path = absolutePath(typed || ".", places);
    return {
      ...{ tool, access, sudo, path, command, background, pattern },
      async plan(signal) {
        try {
          return await plan({ host: sudo ? root : host, sudo, path, seen, signal });
        } catch (error) {
          throw error instanceof Denied && !sudo ? new Denied(error.message, { hint: "try sudo: true" }) : error;
        }
      },
    };
  }

  return {
    host,
    system: { os, user, home, shell },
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
      const { step: { path, before, after }, sudo } = last;
      // The model still knows the content that is being taken back, so `seen` must not follow.
      const context = { host: sudo ? root : host, seen: new Map() };
      return { ...planStep(context, { path, before: after, after: before }, () => done.pop()), sudo };
    },
  };
}

type Planner<Name extends ToolName> = (context: Context, args: Arguments<Name>) => Plan | Promise<Plan>;

interface CommonArguments {
  sudo?: boolean;
  path?: string;
  command?: string;
  background?: boolean;
  pattern?: string;
}
