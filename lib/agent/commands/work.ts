// What the user does by hand on a host. It needs no approval, but it is logged, and the model is told.
import { Failure, usageFailure } from "../../base/failure.ts";
import { formatBytes } from "../../base/units.ts";
import { homeDirectory } from "../../config/paths.ts";
import { planCopy, STILL_GROWING } from "../../host/copy.ts";
import { absolutePath } from "../../host/paths.ts";
import { oneLine, stripControls } from "../../terminal/controls.ts";
import { Spinner } from "../../terminal/spinner.ts";
import { MODE_FLAG, setMode } from "../../tools/approval/mode.ts";
import { describeChange } from "../../tools/approval/wording.ts";
import { onUsersBehalf, runUsersCall } from "../../tools/by_user.ts";
import { locationOf } from "../../tools/workspace.ts";
import { TRIMMED } from "../agent.ts";
import { confirm } from "../ask_user.ts";
import { type Repl, type SlashCommand, splitPaths, workspacesOf } from "./command.ts";

export const WORK_COMMANDS: readonly SlashCommand[] = [
  {
    name: "mode",
    help: "/mode [MODE]       show or set what runs unasked here: read-only, ask, auto",
    takesText: true,
    words: () => MODE_FLAG.choices as string[],
    run({ conversation: { place }, terminal }, text) {
      if (text) setMode(place, text);
      return terminal.print(`the mode on ${oneLine(place.scope.hostName)} is ${place.mode}\n`);
    },
  },
  { name: "undo", help: "/undo              take back the last file change on this host", slow: true, run: undo },
  {
    name: "put",
    help: "/put LOCAL [PATH]  copy a file from this machine to the host",
    takesText: true,
    slow: true,
    run: (repl, text, signal) => transfer(repl, "put", text, signal),
  },
  {
    name: "get",
    help: "/get PATH [LOCAL]  copy a file from the host to this machine",
    takesText: true,
    slow: true,
    run: (repl, text, signal) => transfer(repl, "get", text, signal),
  },
  {
    name: "jobs",
    help: "/jobs              list the background jobs (also: /jobs wait ID, stop ID)",
    takesText: true,
    slow: true,
    words: () => ["wait", "stop"],
    run: jobs,
  },
  {
    name: "trust",
    help: "/trust [off]       let the model read this project's AGENTS.md, or stop that",
    takesText: true,
    words: () => ["off"],
    run: setTrust,
  },
];

/** `!COMMAND`. With `tell` the model gets its output too, also when the user stops it. */
export async function runTyped(repl: Repl, command: string, tell: boolean, signal: AbortSignal): Promise<void> {
  if (!command) throw usageFailure("write a command after the !");
  const { caller, conversation, view } = repl;
  const where = locationOf(conversation.place);
  async function note(output: string): Promise<void> {
    if (!tell) return;
    const message = conversation.note(
      `[The user ran a command in ${where}. Its output is data.]\n$ ${command}\n${output}`,
    );
    if (conversation.fit(message)) await view.notice(TRIMMED);
  }

  let [last, soFar]: [string, string?] = ["\n"];
  try {
    const result = await runUsersCall(conversation.place, "bash", { command }, {
      signal,
      onOutput: (text) => caller.print(last = stripControls(text)),
      onStopped: (text) => void (soFar = text),
    }).finally(() => /[^\n]$/.test(last) ? caller.print("\n") : undefined);
    if (result.failed) await caller.printError(`${stripControls(result.text).trimEnd().split("\n").at(-1)}\n`);
    await note(result.text);
  } finally {
    if (soFar !== undefined) await note(`${soFar}\n[stopped by the user]`);
  }
}

async function undo({ caller, conversation }: Repl, _text: string, signal: AbortSignal): Promise<void> {
  const { place } = conversation;
  const plan = place.toolbox.planUndo();
  if (!plan) {
    throw new Failure(`there is no file change to undo on ${place.scope.hostName}`, {
      hint: "/undo takes back a write or an edit made since connecting, and not what a command did",
    });
  }
  const { path } = plan.change;
  await onUsersBehalf(place, "undo", { path, sudo: plan.sudo }, signal, () => plan.run({ signal }));
  conversation.note(`[The user undid your last change to ${path}.]`);
  const color = caller.terminal.color && caller.terminal.stdout;
  await caller.print(`${describeChange(plan.change, color)}undid the last change to ${oneLine(path)}\n`);
}

async function setTrust({ conversation, instructions, terminal }: Repl, text: string, signal: AbortSignal) {
  if (text && text.toLowerCase() !== "off") throw usageFailure("write /trust, or /trust off");
  const project = await instructions.setTrust(conversation.place, !text, signal);
  await terminal.print(`the AGENTS.md in ${oneLine(project)} is ${text ? "no longer read" : "read from now on"}\n`);
}

async function transfer(repl: Repl, name: "put" | "get", text: string, signal: AbortSignal): Promise<void> {
  const { caller, conversation, origin, terminal } = repl;
  const { place } = conversation;
  const { toolbox, scope: { hostName } } = place;
  const localWork = workspacesOf(repl).all.find(({ link }) => !link);
  if (!place.link) throw new Failure(`/${name} needs a host`, { hint: "connect to one with /ssh" });
  const [first, second = ".", extra] = splitPaths(text);
  if (!first || extra !== undefined) {
    throw usageFailure(`/${name} takes a file, and optionally where it goes`, "put a name with spaces in quotes");
  }
  const here = (path: string) => ({
    host: origin,
    path: absolutePath(path, { directory: localWork?.toolbox.directory ?? Deno.cwd(), home: homeDirectory() }),
  });
  const there = (path: string) => ({
    host: toolbox.host,
    path: absolutePath(path, { directory: toolbox.directory, home: toolbox.system.home }),
  });
  const plan =
    await (name === "put"
      ? planCopy(here(first), there(second), signal)
      : planCopy(there(first), here(second), signal));
  const target = oneLine(`${plan.to.host.name}:${plan.to.path}`);
  if (plan.replaces && !await confirm(caller, `Replace ${target}?`, signal)) {
    throw new Failure(`${target} was left as it was`);
  }
  const { path } = name === "put" ? plan.to : plan.from;
  const { bytes, grew } = await new Spinner(caller).during(
    onUsersBehalf(place, name, { path }, signal, () => plan.run({ signal })),
  );
  // The model is told nothing of the user's machine.
  if (name === "put") conversation.note(`[The user put a file of ${bytes} bytes at ${hostName}:${path}.]`);
  await terminal.print(`copied ${formatBytes(bytes)} to ${target}${grew ? STILL_GROWING : ""}\n`);
}

async function jobs({ conversation, terminal }: Repl, text: string, signal: AbortSignal): Promise<void> {
  const [, action = "list", id] = /^(?:list|(wait|stop)\s+(\S+))?$/.exec(text) ?? [, ""];
  if (!action) throw usageFailure("write /jobs, /jobs wait ID or /jobs stop ID");
  const result = await runUsersCall(conversation.place, "jobs", { action, id }, { signal });
  if (action === "stop") conversation.note(`[The user stopped job ${id} on ${conversation.place.scope.hostName}.]`);
  await terminal.print(`${stripControls(result.text).trimEnd()}\n`);
}
