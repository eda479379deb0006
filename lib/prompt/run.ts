import type { Caller } from "../base/caller.ts";
import { swallow } from "../base/debug.ts";
import { Failure } from "../base/failure.ts";
import { formatBytes, formatCount } from "../base/units.ts";
import type { Host } from "../host/host.ts";
import { withSudo } from "../host/sudo.ts";
import { continueLast } from "../model/conversation.ts";
import { callModel, checkChoice, previewCall } from "../model/gateway.ts";
import { type Run, withRun } from "../policy/run.ts";
import { type ModelRequest, TooLarge } from "../model/types.ts";
import { allowsPrompt, Refusal, type Scope } from "../policy/scope.ts";
import { stripControls } from "../terminal/controls.ts";
import { AnswerPrinter } from "../terminal/markdown.ts";
import { notice } from "../terminal/report.ts";
import { Spinner } from "../terminal/spinner.ts";
import type { Reviser } from "./apply/revise.ts";
import { settleFiles, withQuestion } from "./command_line.ts";
import { checkAllowed, choiceOf, compose, type Composition, forEdits, requestOf } from "./compose.ts";
import type { PromptContext } from "./context.ts";
import { readsStdin } from "./file/inspect.ts";
import { loadPrompt } from "./file/library.ts";
import { promptNames } from "./file/names.ts";
import { isPath, namedSource, sourceOf } from "./file/source.ts";
import { helpOf } from "./flags.ts";
import { textOf } from "./helpers/helpers.ts";
import { Intake } from "./helpers/intake.ts";
import { LARGE_INPUT, Stdin } from "./helpers/stdin.ts";
import { type Invocation, parseInvocation } from "./invocation.ts";
import { showTurns, type Turns } from "./messages.ts";
import { codeBlocks, fenced, shapeAnswer } from "./output.ts";
import { withFittingDigests } from "./shrink.ts";

/** Runs the prompt with `caller.args`. Throws a Failure. An untrusted scope gets only what its settings allow. */
export async function runPrompt(name: string, caller: Caller, host: Host, scope: Scope): Promise<void> {
  let invocation: Invocation | undefined;
  try {
    if (!scope.trusted && isPath(name)) {
      throw new Refusal("a server can run a prompt only by its name", { hint: "promptssh list shows them", status: 2 });
    }
    if (!isPath(name)) checkAllowed(scope, name);
    const allowed = () => promptNames().filter((each) => allowsPrompt(scope, each));
    const prompt = loadPrompt(isPath(name) ? sourceOf(name) : namedSource(name, undefined, allowed));
    invocation = parseInvocation(prompt, caller.args, scope.trusted);
    if (!invocation) return await caller.print(helpOf(prompt, scope.trusted));
  } catch (error) {
    if (error instanceof Refusal) await withRun(scope, { kind: "prompt", name }, () => Promise.reject(error));
    throw error;
  }
  await runInvocation(invocation, caller, host, scope);
}

export interface InvocationHooks {
  /** Sees this host's rendered prompt, and gives what to send in its place, or undefined to send nothing. */
  combine?(turns: Turns, run: Run): Promise<Turns | undefined>;
}

/** Runs a command line that has been read already, once for each host of a fleet. */
export function runInvocation(
  typed: Invocation,
  caller: Caller,
  plainHost: Host,
  scope: Scope,
  hooks: InvocationHooks = {},
): Promise<void> {
  const { prompt, sudo } = typed;
  const { name } = prompt.source;
  return withRun(scope, { kind: "prompt", name, signal: caller.signal }, async (run) => {
    checkAllowed(scope, name);
    const over = new AbortController();
    const spinner = new Spinner(caller);
    const signal = AbortSignal.any([caller.signal, over.signal]);
    const host = sudo ? withSudo(plainHost, caller, { user: typed.sudoUser }) : plainHost;
    const isQuiet = caller.terminal.merged && !typed.apply && !typed.undo;
    const tell = async (message: string) => {
      if (!isQuiet) await spinner.paused(() => caller.printError(notice(message)));
    };
    let asking: Promise<string | undefined> = Promise.resolve("");
    try {
      const invocation = await settleFiles(typed, caller, host, tell);
      if (!invocation) return await caller.print(helpOf(prompt, scope.trusted));
      if (invocation.continues) continueLast(run, caller.pane);
      const shared = { caller, run, signal, tell, intake: new Intake(scope, prompt.replaces !== undefined) };
      await perform({
        ...shared,
        invocation,
        plainHost,
        host,
        stdin: new Stdin(shared),
        check: {},
        spinner,
        ask: (question) => asking = asking.then(() => spinner.paused(() => caller.ask(question, { signal }))),
        show: (text) => caller.print(caller.terminal.stdout ? stripControls(text) : text),
      }, hooks);
    } catch (error) {
      over.abort(error);
      throw caller.signal.aborted ? caller.signal.reason : sudo ? error : suggestSudo(error);
    } finally {
      await spinner.stop();
    }
  });
}

function suggestSudo(error: unknown): unknown {
  const denied = error instanceof Failure && !error.hint &&
    /^(cannot (read|write) |\S+ exited with status).*(permission denied|operation not permitted)/is.test(error.message);
  return denied ? new Failure(error.message, { hint: "add --sudo to do this as root" }) : error;
}

async function perform(job: PromptContext, { combine }: InvocationHooks): Promise<void> {
  const { invocation: { prompt, followUp, mode, continues, settings, undo }, run, caller } = job;
  const writing = undo || job.invocation.apply && mode === "answer" ? await import("./apply/apply.ts") : undefined;
  writing?.requireSomeoneToAsk(job);
  if (undo) return await writing!.undoLastChange(job);
  const choice = choiceOf(prompt, settings);
  // Nothing is read, run or asked for a call that no model could answer.
  if (mode === "answer" && !continues) await checkChoice(run.scope, choice);
  const typed = Object.entries(job.invocation.input).filter(([name, value]) =>
    value && value !== prompt.defaults[name]
  );
  job.intake.spendText(typed.map(([, value]) => value === true ? "" : textOf(value)).join("") + (followUp ?? ""));
  const input = await withQuestion(job);

  const replaced = prompt.format === "edits"
    ? undefined
    : await writing?.readReplaced(job, textOf(input[prompt.replaces!]));
  if (replaced) writing!.requireWritable([replaced]);
  const own = followUp === undefined ? await compose(job, [prompt], input) : await composeFollowUp(job, followUp);
  const files = replaced ? [replaced] : own.files;
  writing?.requireWritable(files);
  await tellOfInput(job);
  const composed = combine ? await combine(own, run) : own;
  if (!composed) return;
  if (mode === "render") return job.show(showTurns(composed.turns));
  const request = { ...requestOf(job, prompt, composed, choice), main: true, pane: caller.pane };
  if (mode === "dry") return job.show(await previewCall(run, request));
  if (!writing && prompt.format !== "edits") {
    return withFittingDigests(job, request, prompt.format === "text" ? stream : printWhole).catch(suggestFewerFiles);
  }
  const reviser = new (await import("./apply/revise.ts")).Reviser(job, prompt, request, files);
  return (writing ? writing.applyAnswer(job, reviser) : printFiles(job, reviser)).catch(suggestFewerFiles);

  function suggestFewerFiles(error: unknown): never {
    if (!(error instanceof TooLarge) || files.every(({ isNamed }) => isNamed) || prompt.source.path) throw error;
    throw new Failure(error.message, { hint: "name the file that has the fault, and add --no-includes" });
  }
}

/** Code and JSON go to programs, which must get all of the answer or none. */
async function printWhole(job: PromptContext, request: ModelRequest): Promise<void> {
  const { invocation: { prompt }, caller } = job;
  const { text } = await job.spinner.during(callModel(job.run, request));
  await job.spinner.stop();
  const shaped = await shapeAnswer(prompt, text, job.intake.original);
  await job.show(shaped.endsWith("\n") ? shaped : `${shaped}\n`);
  caller.onAnswer?.(prompt.format === "json" || prompt.replaces ? "" : fenced(shaped, "sh"));
  const blocks = prompt.replaces ? 1 : codeBlocks(text).length;
  if (blocks > 1) await job.tell(`the answer had ${blocks} code blocks, and this is the first`);
  const harm = prompt.format === "command" && (await import("./destructive.ts")).destroys(shaped);
  if (harm) await job.tell(`warning: this command ${harm}`);
}

async function printFiles(job: PromptContext, reviser: Reviser): Promise<void> {
  const remark = await reviser.ask();
  await job.spinner.stop();
  const { leaveUnchanged, tellRemark } = await import("./apply/apply.ts");
  if (!reviser.changed.length && (remark || job.invocation.check !== undefined)) {
    await tellRemark(job, remark);
    await leaveUnchanged(job, reviser.files);
  }
  await job.show(reviser.output(job.caller.terminal.stdout));
  job.caller.onAnswer?.("");
}

/** What the user could not have guessed about the request. */
async function tellOfInput(
  { invocation: { prompt, mode }, caller, intake, stdin, tell }: PromptContext,
): Promise<void> {
  // Reading it would take the rest of the list from a `while read` loop.
  if (caller.terminal.piped && !stdin.isTouched && prompt.source.path === undefined) {
    await tell(
      `${prompt.source.name} does not read stdin${prompt.files ? " when a file is named" : ""}, so that is not sent`,
    );
  }
  if (mode === "answer" && caller.terminal.stderr && intake.used > 2 * LARGE_INPUT) {
    await tell(
      `sending ${formatBytes(intake.used)}, about ${formatCount(Math.round(intake.used / 4000) * 1000)} tokens`,
    );
  }
}

async function composeFollowUp(
  { invocation, caller, intake, stdin }: PromptContext,
  question: string,
): Promise<Composition> {
  const piped = !caller.terminal.stdin && readsStdin(invocation.prompt.template.program);
  const input = piped ? intake.decode(await stdin.whole(), "stdin") : "";
  const composed: Turns = {
    turns: [{ role: "user", parts: [input ? `${input}\n${question}` : question] }],
    historyAt: 0,
  };
  return invocation.prompt.format === "edits" ? forEdits(composed, []) : { ...composed, files: [] };
}

async function stream({ caller, spinner, run }: PromptContext, request: ModelRequest): Promise<void> {
  const printer = new AnswerPrinter(caller);
  const onText = async (text: string) => {
    await spinner.stop();
    await printer.print(text);
  };
  const { text } = await spinner.during(callModel(run, { ...request, onText })).catch(async (error) => {
    // The error starts on a line of its own, in the terminal's own colours.
    if (!caller.signal.aborted) await printer.end().catch(swallow);
    throw error;
  });
  await printer.end();
  caller.onAnswer?.(text);
}
