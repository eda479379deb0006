// From a prompt and its input to a request for the model, through its nested prompts.
import { completeValues, convertValue } from "../args/field.ts";
import { Failure, messageOf } from "../base/failure.ts";
import { earlierConversation } from "../model/conversation.ts";
import { callModel, previewCall } from "../model/gateway.ts";
import type { ModelChoice, ModelRequest } from "../model/types.ts";
import { allowsPrompt, Refusal, type Scope } from "../policy/scope.ts";
import { REDACTED } from "../privacy/redact.ts";
import type { PromptContext, ShownFile } from "./context.ts";
import { loadPartial, loadPrompt, promptModels } from "./file/library.ts";
import { FileError, type Place } from "./file/place.ts";
import type { Prompt } from "./file/prompt_file.ts";
import { findSource } from "./file/source.ts";
import { type HelperCall, textOf } from "./helpers/helpers.ts";
import { hostHelpers } from "./helpers/host_helpers.ts";
import { Queue } from "./helpers/queue.ts";
import { render } from "./helpers/render.ts";
import { isUntrusted, plain, untrusted } from "./helpers/untrusted.ts";
import { showTurns, toMessage, toTurns, type Turns } from "./messages.ts";
import { shapeAnswer, withSafeQuotation } from "./output.ts";

export function checkAllowed(scope: Scope, name: string): void {
  if (allowsPrompt(scope, name)) return;
  throw new Refusal(`${scope.hostName} may not use the prompt ${name.slice(0, 100)}`, {
    hint: "add it to prompts under [[ssh]] in config.toml",
  });
}

const EDITS_NOTE = `Say in one sentence what you change and why. Then give each change as an edit, in exactly this form:

example.conf
<<<<<<< SEARCH
example_limt 10
=======
example_limit 10
>>>>>>> REPLACE

First the file's name, then the old lines copied exactly from that file, then the lines that take their place.
Each SEARCH must fit one place only, so add a neighbouring line where one line would fit several. Keep it short. An
empty SEARCH adds lines at the end of the file. Edit only files that are shown. If nothing needs to change, or the fault
lies elsewhere, answer NO CHANGES and say why.
Edits keep a file's CRLF line ends, byte order mark or missing last line break. Only where one of these is the fault, or
is to be changed, write the line UNIX TEXT: and its path, which mends all three.
Only if most of a file changes, write WHOLE FILE: and its path instead, and then all of it in one fenced code block.`;

const WHOLE_NOTE = "Answer with the line WHOLE FILE: and then all of the new file, in one fenced code block.";

export interface Composition extends Turns {
  /** Those that the `config` helper read. */
  readonly files: readonly ShownFile[];
}

/** `chain` holds the prompts that led here, this one last. */
export async function compose(job: PromptContext, chain: readonly Prompt[], input: unknown): Promise<Composition> {
  const prompt = chain.at(-1)!;
  // sudo may ask for its password on the terminal.
  const queue = new Queue(job.intake, job.signal, (work) => job.invocation.sudo ? job.spinner.paused(work) : work());
  const files: ShownFile[] = [];
  const pieces = await render(prompt.template, input, {
    helpers: { ...hostHelpers(job, queue, files), prompt: (call) => nested(job, queue, chain, call) },
    partial: (name, indent) => loadPartial(name, prompt.source.beside, indent),
    flush: () => queue.flush(),
    data: { terminal: job.caller.terminal.stdin, status: job.caller.lastStatus, continues: job.invocation.continues },
  });
  const composed = toTurns(pieces);
  if (!composed.turns.length) throw new Failure(`${prompt.source.file} gave an empty prompt`);
  if (prompt.format !== "edits") return { ...composed, files };
  if (!files.length && !job.invocation.continues) {
    throw new Failure(`${prompt.source.file} asks for edits, and reads no file with {{config}}`);
  }
  return forEdits(composed, files);
}

/** Adds the form of the answer to the system's instructions. */
export function forEdits({ turns, historyAt }: Turns, files: readonly ShownFile[]): Composition {
  const at = Math.min(historyAt, Math.max(turns.findIndex(({ role }) => role !== "system"), 0));
  return {
    turns: turns.toSpliced(at, 0, { role: "system", parts: [files.length ? EDITS_NOTE : WHOLE_NOTE] }),
    historyAt: historyAt + 1,
    files: files.length ? files : [{ name: "-", text: "", writable: false, isNamed: true, isUnknown: true }],
  };
}

export function choiceOf(prompt: Prompt, flags: ModelChoice["flags"]): ModelChoice {
  return { flags, frontMatter: prompt.settings, promptModels };
}

export function requestOf(
  job: PromptContext,
  prompt: Prompt,
  { turns, historyAt }: Turns,
  choice: ModelChoice,
): ModelRequest {
  return {
    messages: turns.map((turn) => toMessage(turn, (masked) => job.run.masker.restore(masked))),
    historyAt,
    choice,
    json: prompt.format === "json" ? { schema: prompt.outputSchema } : undefined,
    signal: job.signal,
    onNotice: job.tell,
    async check(text) {
      if (prompt.format !== "text" && earlierConversation(job.run)?.redacted) refuseRedacted(text);
      if (prompt.format === "edits") return;
      await shapeAnswer(prompt, text, job.intake.original).catch((error) => {
        // Its message may quote the answer, which the log does not hold.
        job.run.error = `the answer is not in the format ${prompt.format}`;
        throw withSafeQuotation(job.run, error, text);
      });
    },
  };
}

/** Code and JSON go to programs and files, where the mark would take the place of a real password. */
function refuseRedacted(answer: string): void {
  if (!answer.includes(REDACTED)) return;
  throw new Failure(`the answer holds ${REDACTED} in place of a secret, which the stored conversation does not have`, {
    hint: "ask again, with the input and without -c",
  });
}

export function cycleError(place: Place, names: readonly string[]): FileError {
  return new FileError(place, `the prompts call each other in a cycle: ${names.join(" → ")}`);
}

function nested(job: PromptContext, queue: Queue, chain: readonly Prompt[], { args, options, place }: HelperCall) {
  const name = textOf(args[0]);
  checkAllowed(job.run.scope, name);
  const source = findSource(name, chain.at(-1)!.source.beside);
  if (!source) throw new FileError(place, `no prompt is named "${name.slice(0, 100)}"`);
  const names = chain.map((each) => each.source.name);
  if (names.includes(name)) throw cycleError(place, [...names, name]);
  const prompt = loadPrompt(source);
  const input = nestedInput(prompt, options, place);

  return queue.afterCommands(async () => {
    const { mode, settings } = job.invocation;
    job.run.read("prompt", name);
    const composed = await compose(job, [...chain, prompt], input);
    if (mode === "render") return `[the answer of ${name} to:\n${showTurns(composed.turns)}]`;
    // Whoever chose a model with -m may have chosen where the data goes, so that holds for every part of it.
    const request = requestOf(job, prompt, composed, choiceOf(prompt, settings.model ? { model: settings.model } : {}));
    if (mode === "dry") {
      await job.show(`[first, the nested prompt ${name}]\n${await previewCall(job.run, request)}\n`);
      return `[the answer of ${name}]`;
    }
    if (prompt.format === "edits") {
      const reviser = new (await import("./apply/revise.ts")).Reviser(job, prompt, request, composed.files);
      await reviser.ask();
      return reviser.output(false).replace(/\n$/, "");
    }
    const { text } = await job.spinner.during(callModel(job.run, request));
    return (await shapeAnswer(prompt, text, job.intake.original)).replace(/\n$/, "");
  });
}

function nestedInput(prompt: Prompt, options: HelperCall["options"], place: Place): Record<string, unknown> {
  const given = new Map<string, unknown>();
  try {
    for (const field of prompt.fields) {
      const passed = Object.hasOwn(options, field.name) ? options[field.name] ?? "" : "";
      const value = plain(passed);
      // An optional input that the outer prompt was not given is passed on as not given.
      const absent = value === "" && !(field.required && field.name in options && field.type === "string");
      if (absent) continue;
      const converted = convertValue(field, value);
      given.set(field.name, isUntrusted(passed) ? untrusted(converted) : converted);
    }
    return { ...prompt.defaults, ...options, ...completeValues(prompt.fields, given) };
  } catch (error) {
    throw new FileError(place, `the prompt ${prompt.source.name}: ${messageOf(error).replace(/(^| and )--/g, "$1")}`);
  }
}
