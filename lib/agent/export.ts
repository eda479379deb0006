// A conversation as Markdown, for a ticket.
import { PLACEHOLDER } from "../privacy/placeholder.ts";
import { REDACTED } from "../privacy/redact.ts";
import type { SavedConversation, SavedMessage } from "../store/agent_conversations.ts";
import { oneLine, stripControls } from "../terminal/controls.ts";
import { renderDiff } from "../terminal/diff.ts";

type SavedCall = NonNullable<SavedMessage["toolCalls"]>[number];

export function asMarkdown({ title, places }: SavedConversation, messages: readonly SavedMessage[], at: Date): string {
  const blocks = [
    `# ${oneLine(title) || "A conversation with promptssh agent"}`,
    `Exported from promptssh agent at ${at.toISOString().slice(0, 16).replace("T", " ")} UTC. ` +
    `Worked in ${places.map(({ name, directory }) => code(`${name}:${directory}`)).reverse().join(", ")}.`,
  ];
  let speaker = "";
  let calls: SavedCall[] = [];
  function speak(name: string, ...texts: string[]): void {
    if (name !== speaker) blocks.push(`## ${speaker = name}`);
    blocks.push(...texts.filter((text) => text.trim()));
  }
  for (const { role, content, note, toolCalls = [], toolCallId } of messages) {
    if (role === "assistant") {
      calls = [...toolCalls];
      speak("Agent", withFencesClosed(content));
    } else if (role === "tool") {
      // Some providers give every call the same id.
      const [call] = calls.splice(Math.max(calls.findIndex(({ id }) => id === toolCallId), 0), 1);
      speak("Agent", ...call ? describeCall(call) : [], fenced(content));
    } else if (note) {
      const [, heading = "", body = ""] = /^\[(.*)\](?:\n([^]*))?$/.exec(content) ?? [, "", content];
      blocks.push(...[heading && `> ${heading}`, body && fenced(body)].filter(Boolean));
    } else speak("User", content.includes("\n") ? fenced(content) : content);
  }
  return `${stripControls(blocks.map((block) => block.trimEnd()).join("\n\n")).replace(PLACEHOLDER, REDACTED)}\n`;
}

function describeCall({ name, arguments: { command, content, edits, ...rest } }: SavedCall): string[] {
  const details = Object.entries(rest).filter(([, value]) => value !== null)
    .map(([key, value]) => `${key} ${code(typeof value === "string" ? value : JSON.stringify(value))}`);
  const diffs = (Array.isArray(edits) ? edits : []).map((edit) =>
    renderDiff(`${edit?.oldText}\n`, `${edit?.newText}\n`, { path: "", color: false }).split("\n").slice(3).join("\n")
  );
  return [
    `**${oneLine(name)}** ${details.join(", ")}`,
    typeof command === "string" ? fenced(command, "sh") : "",
    typeof content === "string" ? fenced(content) : "",
    ...diffs.map((diff) => fenced(diff, "diff")),
  ];
}

/** More backticks than the text has in a row, so that it stays text. */
function backticksFor(text: string, fewest: number): string {
  return "`".repeat(text.matchAll(/`+/g).reduce((most, [run]) => Math.max(most, run.length + 1), fewest));
}

function code(text: string): string {
  const marks = backticksFor(text, 1);
  return marks.length > 1 ? `${marks} ${oneLine(text)} ${marks}` : `\`${oneLine(text)}\``;
}

function fenced(text: string, language = "text"): string {
  const clean = stripControls(text).replace(/\n$/, "");
  const fence = backticksFor(clean, 3);
  return `${fence}${language}\n${clean}\n${fence}`;
}

/** A fence that the model left open would swallow the rest of the document. */
function withFencesClosed(text: string): string {
  let open = "";
  for (const [, fence, rest] of text.matchAll(/^ {0,3}(`{3,}|~{3,})(.*)$/gm)) {
    if (!open) open = fence!;
    else if (fence!.startsWith(open) && !rest!.trim()) open = "";
  }
  return open ? `${text.trimEnd()}\n${open}` : text;
}
