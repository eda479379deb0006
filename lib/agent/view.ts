// What the user sees of the agent's work: text for people, or events for programs.
import type { Caller } from "../base/caller.ts";
import type { ToolRequest } from "../model/types.ts";
import { oneLine, paint, stripControls } from "../terminal/controls.ts";
import { AnswerPrinter } from "../terminal/markdown.ts";
import { notice } from "../terminal/report.ts";
import { Spinner } from "../terminal/spinner.ts";
import { type ActionOptions, type ActionResult, detailOf } from "../tools/action.ts";
import { describeCall } from "../tools/approval/wording.ts";
import type { Workspace } from "../tools/workspace.ts";
import { OutputFold } from "./fold.ts";

export interface View {
  /** Shows that the model is at work, until its first word. */
  thinking<T>(work: Promise<T>): Promise<T>;
  /** The model's words as they arrive. */
  text(piece: string): Promise<void>;
  /** All its words in one step. `final` is the answer, after which it calls no tool. */
  said(text: string, final: boolean): Promise<void>;
  called(place: Workspace, call: ToolRequest): Promise<void>;
  started: NonNullable<ActionOptions["onStart"]>;
  output(text: string): Promise<void>;
  finished(result: ActionResult): Promise<void>;
  notice(message: string): Promise<void>;
  /** The whole of the last output that was folded. */
  folded(): string | undefined;
  /** Ends a line that was left open, so that an error can follow. */
  settle(): Promise<void>;
}

/** A runaway command must not flood a terminal or a log. Its result keeps the end of its output. */
const MOST_SHOWN = 1_000_000;
const NOT_SHOWN = "the rest of this command's output is not shown";

/**
 * The model's words go to stdout, or only its answer where that is no terminal. All else goes to stderr. With `folds`,
 * a terminal is shown only the two ends of a long output.
 */
export function textView(caller: Caller, { folds = false } = {}): View {
  const { stdout } = caller.terminal;
  const color = caller.terminal.color && caller.terminal.stderr;
  let printer = new AnswerPrinter(caller);
  let spinner: Spinner | undefined;
  let midLine = false;
  let current = { host: "", heading: "", shown: false, command: false };
  let fold: OutputFold | undefined;
  let folded: string | undefined;
  let shown = 0;

  async function output(text: string): Promise<void> {
    if (folds && caller.terminal.stderr) {
      fold ??= new OutputFold(caller.terminal.columns ?? 80, color);
      return await caller.printError(fold.push(stripControls(text)));
    }
    if (shown > MOST_SHOWN) return;
    shown += text.length;
    await show(text);
    if (shown > MOST_SHOWN) await line(notice(NOT_SHOWN));
  }
  async function show(text: string): Promise<void> {
    const clean = stripControls(text);
    if (!clean) return;
    midLine = !clean.endsWith("\n");
    await caller.printError(clean);
  }
  async function settle(): Promise<void> {
    await printer.end();
    printer = new AnswerPrinter(caller);
    if (midLine) await show("\n");
    const ending = fold?.end();
    folded = fold?.whole ?? folded;
    fold = undefined;
    if (ending) await caller.printError(ending);
  }
  async function line(text: string): Promise<void> {
    await settle();
    if (text) await caller.printError(text);
  }

  return {
    settle,
    output,
    folded: () => folded,
    thinking: (work) => (spinner = new Spinner(caller)).during(work),
    async text(piece) {
      await spinner?.stop();
      if (stdout) await printer.print(piece);
    },
    async said(text, final) {
      if (!stdout) await (final ? printer.print(text) : show(text));
      await settle();
    },
    called({ scope, toolbox }, call) {
      const detail = call.problem ? "" : detailOf(call.arguments, toolbox.directory);
      current = { host: scope.hostName, heading: oneLine(`● ${call.name} ${detail}`), shown: false, command: false };
      shown = 0;
      return settle();
    },
    async started({ call, change, asked }) {
      current = { ...current, shown: true, command: call.access === "run" };
      if (!asked) await line(describeCall(current.host, call, change, color));
    },
    async finished(result) {
      const seen = current.shown || (result.decision === "denied");
      if (!seen) await line(`${paint("bold", current.heading, color)}\n`);
      const lines = stripControls(result.text).trimEnd().split("\n");
      // A command's output has gone by already, and its result ends with how it ended.
      const summary = current.command && !result.thrown ? lines.slice(-1) : result.failed ? lines.slice(0, 5) : [];
      await line(summary.map((text) => `${paint(result.failed ? "red" : "dim", `  ${text}`, color)}\n`).join(""));
    },
    notice: (message) => spinner?.paused(() => line(notice(message))) ?? line(notice(message)),
  };
}

/** One JSON object. C1 and bidirectional controls are escaped too, in case stdout is a terminal. */
export function jsonLine(event: { type: string } & Record<string, unknown>): string {
  const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(event).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, escape)}\n`;
}

export function jsonView(caller: Caller): View {
  const emit = (type: string, fields: Record<string, unknown>) => caller.print(jsonLine({ type, ...fields }));
  const nothing = () => Promise.resolve();
  let current: { id: string; tool: string } | undefined;
  let shown = 0;
  return {
    thinking: (work) => work,
    text: nothing,
    settle: nothing,
    started: nothing,
    folded: () => undefined,
    said: (text) => text ? emit("text", { text }) : nothing(),
    called({ scope }, { id, name, arguments: args }) {
      current = { id, tool: name };
      shown = 0;
      return emit("tool_call", { ...current, host: scope.hostName, arguments: args });
    },
    async output(text) {
      if (shown > MOST_SHOWN) return;
      shown += text.length;
      await emit("tool_output", { ...current, text });
      if (shown > MOST_SHOWN) await emit("notice", { message: NOT_SHOWN });
    },
    finished: ({ text, failed, status, decision }) =>
      emit("tool_result", { ...current, ok: !failed, decision, status, text }),
    notice: (message) => emit("notice", { message }),
  };
}
