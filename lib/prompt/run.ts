import { Buffer } from "node:buffer";
import type { Caller } from "../base/caller.ts";
import { Failure } from "../base/failure.ts";
import type { Host } from "../host/host.ts";
import { withSudo } from "../host/sudo.ts";
import { continueLast } from "../model/conversation.ts";
import { callModel, checkChoice, previewCall } from "../model/gateway.ts";
import { withRun } from "../policy/run.ts";
import type { ModelRequest } from "../model/types.ts";
import { allowsPrompt, Refusal, type Scope } from "../policy/scope.ts";
import { stripControls } from "../terminal/controls.ts";
import { AnswerPrinter } from "../terminal/markdown.ts";
import { notice } from "../terminal/report.ts";
import { Spinner } from "../terminal/spinner.ts";
import { checkAllowed, choiceOf, compose, requestOf } from "./compose.ts";
import type { PromptContext } from "./context.ts";
import { readsStdin } from "./file/inspect.ts";
import { loadPrompt } from "./file/library.ts";
import { promptNames } from "./file/names.ts";
import { isPath, namedSource, sourceOf } from "./file/source.ts";
import { helpOf } from "./help.ts";
import { textOf } from "./helpers/helpers.ts";
import { Intake } from "./helpers/intake.ts";
import { type Invocation, parseInvocation } from "./invocation.ts";
import { showTurns, type Turns } from "./messages.ts";
import { codeBlocks, shapeAnswer } from "./output.ts";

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

/** Runs a command line that has been read already, once for each host of a fleet. */
export function runInvocation(invocation: Invocation, caller: Caller, host: Host, scope: Scope): Promise<void> {
  const { prompt, continues, sudo } = invocation;
  const { name } = prompt.source;
  return withRun(scope, { kind: "prompt", name, signal: caller.signal }, async (run) => {
    if (continues) continueLast(run);
    checkAllowed(scope, name);
    const over = new AbortController();
    const spinner = new Spinner(caller);
    const signal = AbortSignal.any([caller.signal, over.signal]);
    let asking: Promise<string | undefined> = Promise.resolve("");
    try {
      await perform({
        invocation,
        caller,
        plainHost: host,
        host: sudo ? withSudo(host, caller) : host,
        run,
        intake: new Intake(caller, run, prompt.replaces !== undefined),
        spinner,
        signal,
        ask: (question) => asking = asking.then(() => spinner.paused(() => caller.ask(question, { signal }))),
        show: (text) => caller.print(caller.terminal.stdout ? stripControls(text) : text),
        tell: (message) => spinner.paused(() => caller.printError(notice(message))),
      });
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

async function perform(job: PromptContext): Promise<void> {
  const { invocation: { prompt, input, followUp, mode, continues, settings, apply }, run, caller } = job;
  const choice = choiceOf(prompt, settings);
  // Nothing is read, run or asked for a call that no model could answer.
  if (mode === "answer" && !continues) await checkChoice(run.scope, choice);
  const typed = Object.entries(input).filter(([name, value]) => value && value !== prompt.defaults[name]);
  job.intake.spend(
    Buffer.byteLength(typed.map(([, value]) => value === true ? "" : textOf(value)).join("") + (followUp ?? "")),
  );

  const limit = run.scope.settings.max_input_bytes;
  const write = apply && mode === "answer"
    ? await (await import("./apply/apply.ts")).prepareApply(caller, job.host, { ...apply, limit })
    : undefined;
  const composed = followUp === undefined ? await compose(job, [prompt], input) : await composeFollowUp(job, followUp);
  if (mode === "render") return job.show(showTurns(composed.turns));
  const request = { ...requestOf(job, prompt, composed, choice), main: true };
  if (mode === "dry") return job.show(await previewCall(run, request));
  if (prompt.format === "text" && !write) return stream(job, request);

  // Code and JSON go to programs, which must get all of the answer or none.
  const { text } = await job.spinner.during(callModel(run, request));
  await job.spinner.stop();
  const shaped = await shapeAnswer(prompt, text, job.intake.fences);
  if (write) return write(shaped);
  await job.show(shaped.endsWith("\n") ? shaped : `${shaped}\n`);
  const blocks = prompt.replaces ? 1 : codeBlocks(text).length;
  if (blocks > 1) await job.tell(`the answer had ${blocks} code blocks, and this is the first`);
}

async function composeFollowUp({ invocation, caller, intake }: PromptContext, question: string): Promise<Turns> {
  const piped = !caller.terminal.stdin && readsStdin(invocation.prompt.template.program);
  const input = piped ? intake.decode(await intake.stdin(), "stdin") : "";
  return { turns: [{ role: "user", parts: [input ? `${input}\n${question}` : question] }], historyAt: 0 };
}

async function stream({ caller, spinner, run }: PromptContext, request: ModelRequest): Promise<void> {
  const printer = new AnswerPrinter(caller);
  const onText = async (text: string) => {
    await spinner.stop();
    await printer.print(text);
  };
  try {
    await spinner.during(callModel(run, { ...request, onText }));
  } catch (error) {
    // The error starts on a line of its own, in the terminal's own colours.
    if (!caller.signal.aborted) await printer.end().catch(() => {});
    throw error;
  }
  await printer.end();
}
