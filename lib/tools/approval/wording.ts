// How a call is put before the user. Nothing in it is left out, and nothing in it can act on a terminal.
import { oneLine, paint, showHidden } from "../../terminal/controls.ts";
import { renderDiff } from "../../terminal/diff.ts";
import type { Change, ToolCall } from "../types.ts";
import type { Question } from "./question.ts";

/** The call, and its change or its command in full. */
export function describeCall(host: string, call: ToolCall, change: Change | undefined, color: boolean): string {
  const words = [call.sudo ? "sudo" : "", call.tool, call.pattern === undefined ? "" : `${call.pattern} in`];
  if (call.source !== undefined) words.push(`${call.source} to`);
  if (call.job) words.push(call.job.action, call.job.id ?? "");
  const link = change && change.path !== call.path ? `, which is ${change.path}` : "";
  const place = call.job ? `on ${host}` : `${call.command === undefined ? "" : "in "}${host}:${call.path}${link}`;
  const heading = oneLine([...words, place, call.background ? "(in the background)" : ""].filter(Boolean).join(" "));
  const body = call.command === undefined ? change ? describeChange(change, color) : "" : describeCommand(call.command);
  return `${paint("bold", `● ${heading}`, color)}\n${body}`;
}

export function describeQuestion(host: string, { call, change, cautions }: Question, color: boolean): string {
  // The start of a long command may have scrolled out of sight.
  const lines = call.command?.replace(/\n$/, "").split("\n").length ?? 0;
  const notes = [...lines > 10 ? [`the command is ${lines} lines long`] : [], ...cautions];
  return describeCall(host, call, change, color) +
    notes.map((note) => `${paint("yellow", `  ! ${oneLine(note)}`, color)}\n`).join("");
}

export function describeChange({ path, before, after }: Change, color: boolean): string {
  const diff = renderDiff(before ?? "", after ?? "", { path, color });
  if (before === undefined) return `  (a new file)\n${diff}`;
  return after === undefined ? `  (the file is removed)\n${diff}` : diff || "  (no change)\n";
}

// Every line is marked, so that none can pass for our own words.
function describeCommand(command: string): string {
  const lines = showHidden(command.replace(/\n$/, "")).replaceAll("\t", "<TAB>").split("\n");
  return lines.map((line, index) => `  ${index ? ">" : "$"} ${line}\n`).join("");
}
