// The copy tool: who may copy what, and its place in the log. lib/host/copy.ts moves the bytes.
import { formatBytes } from "../base/units.ts";
import { type CopyPlan, planCopy, STILL_GROWING } from "../host/copy.ts";
import { absolutePath } from "../host/paths.ts";
import { withRun } from "../policy/run.ts";
import { isCredentialFile } from "../privacy/credentials.ts";
import { showHidden } from "../terminal/controls.ts";
import { type ActionOptions, type ActionResult, performAuthorized, requireTool } from "./action.ts";
import { ask } from "./approval/question.ts";
import { holdsCredentials } from "./looking/inspect.ts";
import { mapPath } from "./path_map.ts";
import { ownWords } from "./text.ts";
import type { Plan, ToolCall } from "./types.ts";
import type { Workspace } from "./workspace.ts";

export { COPY_TOOL } from "./definitions.ts";

export interface CopyEnd {
  readonly place: Workspace;
  /** Absolute, relative to the working directory there, or starting with `~`. */
  readonly path: string;
}

/**
 * A model's call. The source must allow `read` and the target `write`. It runs unasked only where both are in `auto`, and
 * never for a credential file, whose copy could be read under another name. It is logged for both hosts.
 */
export function performCopy(from: CopyEnd, to: CopyEnd, options: ActionOptions): Promise<ActionResult> {
  const mapped = ({ place, path }: CopyEnd) => ({ place, path: mapPath(path, place.pathMap) });
  const name = ({ place }: CopyEnd, path: string) => `${place.scope.hostName}:${path}`;
  const detail = showHidden(`${name(from, from.path)} ${name(to, to.path)}`);
  return performAuthorized(to.place, { name: "copy", detail, holdsSecret: false }, options, async () => {
    requireTool(from.place, "read");
    requireTool(to.place, "write");
    const source = locate(mapped(from));
    const copy = await planCopy(source, locate(mapped(to)), options.signal);
    const secret = [copy.from.path, source.path].find(isCredentialFile);
    const cautions = [
      ...secret ? [holdsCredentials(secret)] : [],
      ...copy.replaces ? ["it replaces the file there"] : [],
    ];
    const described = `${name(from, copy.from.path)} (${formatBytes(copy.bytes)})`;

    const plan: Plan = {
      files: [copy.to.path],
      async run({ signal } = {}) {
        const { bytes, grew } = await onSourcesRecord(
          from.place,
          to.place,
          { ...options, detail, decision: outcome.decision },
          () => copy.run({ signal }),
        );
        return ownWords(`Copied ${bytes} bytes to ${name(to, copy.to.path)}${grew ? STILL_GROWING : ""}`);
      },
    };
    const call = callFor(copy, described, plan);
    const outcome = !secret && from.place.mode === "auto" && to.place.mode === "auto"
      ? { decision: "auto", asked: false }
      : await ask(to.place, { call, cautions }, options, secret ? [] : [`copy ${crypto.randomUUID()}`]);
    return { call, plan, ...outcome };
  });
}

function locate({ place: { toolbox }, path }: CopyEnd): CopyPlan["from"] {
  return { host: toolbox.host, path: absolutePath(path, { directory: toolbox.directory, home: toolbox.system.home }) };
}

function callFor({ to }: CopyPlan, source: string, plan: Plan): ToolCall {
  return {
    tool: "copy",
    access: "write",
    sudo: false,
    ...to,
    source,
    plan: () => Promise.resolve(plan),
    preview: () => Promise.resolve(undefined),
  };
}

/** That a file left a host belongs in that host's log too. */
function onSourcesRecord<T>(
  source: Workspace,
  target: Workspace,
  { kind, detail, decision, signal }: ActionOptions & { detail: string; decision: string },
  work: () => Promise<T>,
): Promise<T> {
  if (source.scope === target.scope) return work();
  return withRun(source.scope, { kind, name: "copy", detail, masker: source.masker, signal }, (run) => {
    run.decision = decision;
    return work();
  });
}
