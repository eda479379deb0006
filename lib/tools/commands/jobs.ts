// Commands that run in the background. The server keeps their state, so they outlive the link and the conversation.
import stopScript from "../../../shell/stop.sh" with { type: "text" };
import bashScript from "../../../shell/tools/bash.sh" with { type: "text" };
import jobsScript from "../../../shell/tools/jobs.sh" with { type: "text" };
import { Failure } from "../../base/failure.ts";
import { assign, invoke, pack } from "../../base/pack.ts";
import { capture, causeOf, takeFields } from "../../host/host.ts";
import { STATUS } from "../../host/files.ts";
import { type Context, finished } from "../context.ts";
import { DEFAULT_TIMEOUT_SECONDS, type ToolArguments } from "../definitions.ts";
import * as text from "../text.ts";
import type { Plan, RunToolOptions, ToolResult } from "../types.ts";

export const JOB_FUNCTIONS = pack(jobsScript);
export const MOST_OUTPUT_MB = 100;
/** TERM is followed by KILL after two seconds. */
const STOP_SECONDS = 5;
const LIST_BYTES = 1_000_000;

export function newJobId(): string {
  return crypto.randomUUID().slice(0, 8);
}

export class Jobs {
  /** Those of this conversation, by id. A command may hold a secret, so it is not written down on the server. */
  readonly #started = new Map<string, { command: string; sudo: boolean }>();

  isOwn(id: string): boolean {
    return this.#started.has(id);
  }

  /** `prelude` sets the command up. Undefined if its directory cannot be entered. */
  async start(
    { host, sudo, signal }: Context,
    { id, command, prelude }: { id: string; command: string; prelude: string },
  ): Promise<ToolResult | undefined> {
    const blocks = MOST_OUTPUT_MB * 2048;
    // In a shell of its own: mksh's subshells keep copies of the worker's pipes, and the answer would wait for the job.
    const stdin = new TextEncoder().encode(`${prelude}${invoke("_ps_start_job", id, blocks)}; exit\n`);
    const answer = await capture(host, "exec sh", { stdin, limit: 8192, signal });
    if (answer.status === STATUS.missing) return undefined;
    if (answer.status !== 0) throw new Failure(`cannot keep a background job's output: ${causeOf(answer)}`);
    this.#started.set(id, { command, sudo });
    const directory = answer.output.toString();
    return text.ownWords(
      `Started in the background as job ${id}. Wait for it or stop it with the jobs tool${sudo ? " and sudo" : ""}.\n` +
        `${directory}/status  "running", then "exit status N"\n` +
        `${directory}/output  its stdout and stderr so far\n` +
        `${directory}/pid     its process, and process group\n` +
        "Remove that directory when you are done with it.",
    );
  }

  async plan(context: Context, { action = "list", id, timeout }: ToolArguments<"jobs">): Promise<Plan> {
    if (action === "list") return finished(await this.#list(context));
    if (id === undefined) throw new Failure(`${action} needs the id of a job`, { hint: "list shows them" });
    if (this.#started.get(id)?.sudo && !context.sudo) throw new Failure(`job ${id} is root's`, { hint: "set sudo" });
    const seconds = action === "stop" ? STOP_SECONDS : Math.ceil(timeout ?? DEFAULT_TIMEOUT_SECONDS);
    const call = invoke("_ps_each_job", id, invoke(action === "stop" ? "_ps_end_job" : "_ps_await_job"));
    const settings = assign({ _ps_job_id: id, _ps_seconds: seconds, _ps_bytes: text.RESULT_BYTES });
    return { files: [], run: (options = {}) => report(context, id, settings + call, options) };
  }

  async #list({ host, sudo, signal }: Context): Promise<ToolResult> {
    const script = `${JOB_FUNCTIONS}\n${invoke("_ps_each_job", "'????????'", invoke("_ps_print_job"))}`;
    const { fields } = takeFields((await capture(host, script, { limit: LIST_BYTES, signal })).output, Infinity);
    const states = new Map<string, string>();
    for (const [id, job] of this.#started) if (job.sudo && !sudo) states.set(id, "root's: set sudo to see it");
    for (let at = 0; at + 1 < fields.length; at += 2) states.set(fields[at]!.slice(-8), fields[at + 1]!);
    const lines = [...states].map(([id, state]) => {
      const command = this.#started.get(id)?.command.trim().split("\n")[0] ?? "(of another conversation)";
      return `${id}  ${state}  ${text.headOf(command, 200)}\n`;
    });
    return lines.length > 0 ? { text: text.bothEnds(lines.join("")) } : text.withNote("", "there are no jobs");
  }
}

async function report({ host }: Context, id: string, call: string, { signal }: RunToolOptions): Promise<ToolResult> {
  const script = `${pack(stopScript, bashScript)}\n${JOB_FUNCTIONS}\n${call}`;
  // Live, so that other calls can go past it.
  const { output } = await capture(host, script, { limit: LIST_BYTES, flow: "live", signal });
  const { fields: [directory, state, size], rest } = takeFields(output, 3);
  if (size === undefined) throw new Failure(`there is no job ${id}`, { hint: "list shows them" });
  const whole = text.showNuls(text.decode(rest));
  const isCut = Number(size) > rest.length || text.tailOf(whole, text.RESULT_BYTES) !== whole;
  const shown = isCut ? text.tailOf(text.fromLineStart(whole), text.RESULT_BYTES) : whole;
  const cut = isCut ? `; this is the end of ${directory}/output, which has ${Number(size)} bytes` : "";
  const [, status] = state!.match(/^exit status (\d+)$/) ?? [];
  return {
    ...text.withNote(text.withNewline(shown), `job ${id}: ${state === "running" ? "still running" : state}${cut}`),
    status: status === undefined ? undefined : Number(status),
    failed: state !== "running" && status !== "0",
  };
}
