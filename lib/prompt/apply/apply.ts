// --apply and --undo: show the change, ask, and then write, check and restore in one step on the host.
import { Buffer, isUtf8 } from "node:buffer";
import { Failure, messageOf, statusOf } from "../../base/failure.ts";
import { Denied, readFile, readFiles } from "../../host/files.ts";
import { changeFiles, type CheckResult } from "../../host/write.ts";
import { oneLine, stripControls } from "../../terminal/controls.ts";
import { renderDiff } from "../../terminal/diff.ts";
import type { PromptContext, ShownFile } from "../context.ts";
import { runCheck, showCheck } from "../helpers/config.ts";
import type { Reviser } from "./revise.ts";
import { forgetChange, lastChange, rememberChange, type TextChange } from "./undo.ts";

const LONGEST_REMARK = 600;

/** Before anything is read, run or paid for. */
export function requireSomeoneToAsk({ caller: { terminal } }: PromptContext): void {
  if (!terminal.stdout && !terminal.stderr) throw nobodyToAsk();
}

/** For a prompt whose answer is the whole file. Call it before the template reads the file, so that an edit between shows. */
export async function readReplaced({ host, run, signal }: PromptContext, name: string): Promise<ShownFile> {
  const { path, content, writable } = await readFile(host, name, { limit: run.scope.settings.max_input_bytes, signal });
  if (!content) throw new Failure(`cannot read ${name}: no such file or directory`);
  if (!isUtf8(content)) throw notText(name);
  return { name, path, text: Buffer.from(content).toString(), writable, isNamed: true };
}

/** Fails before a model is paid, if no answer could be written. */
export function requireWritable(files: readonly ShownFile[]): void {
  const named = files.filter(({ isNamed }) => isNamed);
  if (!named.length) throw new Failure("--apply has no file to change, since the template read none with {{config}}");
  for (const { name, path, text } of named) {
    if (!path) throw new Failure(`cannot write ${name}: it is not a regular file`);
    if (text.includes("\0")) throw notText(name);
  }
  if (!files.some(({ writable }) => writable)) throw denied(named[0]!);
}

export async function applyAnswer(job: PromptContext, reviser: Reviser): Promise<void> {
  const { check } = job.invocation;
  let feedback: string | undefined;
  while (true) {
    await tellRemark(job, await reviser.ask(feedback));
    const { changed } = reviser;
    if (!changed.length) return await leaveUnchanged(job, reviser.files);
    const locked = changed.find(({ writable }) => !writable);
    const changes = changed.map((file) => ({
      name: file.name,
      path: file.path!,
      before: file.text,
      after: reviser.textOf(file),
    }));
    await showChanges(job, changes);
    if (locked) throw denied(locked);
    await confirm(job, changes);

    const checked = await write(job, changes, check);
    if (!checked?.status) {
      await job.tell(`wrote ${namesOf(changes)}${checked ? ", and the check passed" : ""}`);
      return await rememberChange(job, changes);
    }
    // The files are restored before the question, so that a cut link or a person who has left cannot leave them broken.
    const failed = `the check failed with status ${checked.status}`;
    const choice = await chooseAfterFailure(job, `${failed}; ${restored(changes)}`);
    if (choice === "restore") throw new Failure(`${failed}, so the change was not kept`);
    if (choice === "keep") {
      await write(job, changes);
      await rememberChange(job, changes);
      throw new Failure(`wrote ${namesOf(changes)}, although ${failed}`, { hint: "--undo takes it back" });
    }
    job.run.read("command", check, job.intake.spendText(checked.output));
    feedback = `With that change made, the check fails:\n\n<output>\n${showCheck(check!, checked)}\n</output>\n\n` +
      "Correct the files as they stand after your change, and answer in the same form.";
  }
}

export async function tellRemark(job: PromptContext, remark: string): Promise<void> {
  const line = remark.replace(/\s+/g, " ");
  if (line) {
    await job.tell(`the model says: ${line.length > LONGEST_REMARK ? `${line.slice(0, LONGEST_REMARK)}…` : line}`);
  }
}

/** Exit status 0 must mean that the check passes, whether or not anything was written. */
export async function leaveUnchanged(job: PromptContext, files: readonly ShownFile[]): Promise<void> {
  const { check } = job.invocation;
  const nothing = `the answer changes nothing in ${namesOf(files.filter(({ isNamed }) => isNamed))}`;
  if (check === undefined) return await job.tell(nothing);
  const checked = await (job.check.result ?? runCheck(job, check));
  if (checked.status === 0) return await job.tell(`${nothing}, and the check passes`);
  await showOutput(job, checked);
  throw new Failure(`${nothing}, and the check fails with status ${checked.status}`);
}

export async function undoLastChange(job: PromptContext): Promise<void> {
  const last = lastChange(job);
  const { host, run, signal, invocation: { check } } = job;
  const limit = run.scope.settings.max_input_bytes * 2;
  const files = await readFiles(host, last.map(({ path }) => path), { limit, signal });
  const changes = last.map(({ path, earlierText }, index) => {
    const { content, writable } = files[index]!;
    const before = Buffer.from(content ?? []).toString();
    const after = content && earlierText(before);
    run.read("file", path, content?.length);
    if (after === undefined) throw new Failure(`${path} has been changed since, so nothing was taken back`);
    if (!writable) throw denied({ name: path });
    return { name: path, path, before, after };
  });
  await showChanges(job, changes);
  await confirm(job, changes);
  const checked = await write(job, changes, check);
  if (checked?.status) throw new Failure(`the check failed with status ${checked.status}, so the change stays`);
  forgetChange(job);
  await job.tell(`took back the change to ${namesOf(changes)}`);
}

async function showChanges({ caller }: PromptContext, changes: readonly TextChange[]): Promise<void> {
  const { color, stdout } = caller.terminal;
  const diff = changes.map(({ name, before, after }) => renderDiff(before, after, { path: name, color })).join("");
  await (stdout ? caller.print(diff) : caller.printError(diff));
}

async function confirm({ host, ask }: PromptContext, changes: readonly TextChange[]): Promise<void> {
  const paths = changes.map(({ path }) => path).join(", ");
  const reply = await ask(`Write ${oneLine(host.name === "local" ? paths : `${paths} on ${host.name}`)}? [y/N] `);
  if (reply === undefined) throw nobodyToAsk();
  if (/^y(?:es)?$/i.test(reply.trim())) return;
  throw new Failure(`${namesOf(changes)} ${changes.length === 1 ? "was left as it was" : "were left as they were"}`);
}

async function chooseAfterFailure(job: PromptContext, state: string): Promise<"retry" | "keep" | "restore"> {
  await job.tell(state);
  const question = "Try again (t), keep the change anyway (k), or leave it restored (r)? [t/k/R] ";
  const reply = (await job.ask(question))?.trim() ?? "";
  return /^(t|try( again)?|retry)$/i.test(reply) ? "retry" : /^k(eep)?$/i.test(reply) ? "keep" : "restore";
}

async function write(
  job: PromptContext,
  changes: readonly TextChange[],
  check?: string,
): Promise<CheckResult | undefined> {
  // From here on, Ctrl-C must not leave the outcome untold.
  const interrupt = new AbortController();
  const release = job.caller.catchInterrupts(() => interrupt.abort(new Failure("interrupted", { status: 130 })));
  const signal = AbortSignal.any([job.signal, interrupt.signal]);
  const bytes = changes.map(({ path, before, after }) => ({
    path,
    before: Buffer.from(before),
    after: Buffer.from(after),
  }));
  try {
    const checked = await changeFiles(job.host, bytes, { check, signal, onNotice: job.tell });
    if (checked) await showOutput(job, checked);
    return checked && { ...checked, output: stripControls(checked.output) };
  } catch (error) {
    // An interrupted command ends without a message.
    if (statusOf(error) === 130) await job.tell(messageOf(error));
    throw error;
  } finally {
    release();
  }
}

async function showOutput({ caller }: PromptContext, { output }: CheckResult): Promise<void> {
  if (output.trim()) await caller.printError(`${stripControls(output).trimEnd()}\n`);
}

function namesOf(files: readonly { name: string }[]): string {
  return files.map(({ name }) => name === "-" ? "the file" : name).join(", ");
}

function restored(changes: readonly TextChange[]): string {
  return `${changes.map(({ path }) => path).join(", ")} ${changes.length === 1 ? "is" : "are"} restored`;
}

function denied({ name }: { name: string }): Failure {
  return new Denied(`cannot write ${name}: permission denied`);
}

function notText(name: string): Failure {
  return new Failure(`${name} is not UTF-8 text, so a model's copy of it would lose bytes`, {
    hint: "convert it with iconv first",
  });
}

function nobodyToAsk(): Failure {
  return new Failure("there is nobody to ask, so nothing was written", {
    hint: "--apply and --undo show a diff and ask at a terminal; without --apply the answer is printed",
  });
}
