import { Failure } from "../base/failure.ts";
import type { Message, Part } from "../model/types.ts";
import { PREFIX } from "../privacy/placeholder.ts";
import type { Structure } from "./helpers/helpers.ts";
import type { Piece } from "./helpers/render.ts";

export interface Turn {
  role: "system" | "user" | "model";
  parts: (string | Extract<Structure, { kind: "media" | "section" }>)[];
}

export interface Turns {
  turns: Turn[];
  /** How many turns come before the conversation that `-c` continues. */
  historyAt: number;
}

/** As in Dotprompt, text between two markers is dropped if it is only white space. */
export function toTurns(pieces: readonly Piece[]): Turns {
  const turns: Turn[] = [];
  let turn: Turn = { role: "user", parts: [] };
  let text = "";
  let historyAt: number | undefined;

  function endText(): void {
    if (/\S/.test(text)) turn.parts.push(text);
    text = "";
  }
  function startTurn(role: Turn["role"]): void {
    if (turn.parts.length) turns.push(turn);
    turn = { role, parts: [] };
  }
  for (const piece of pieces) {
    if (typeof piece === "string") {
      text += piece;
      continue;
    }
    endText();
    const { structure } = piece;
    if (structure.kind === "role") startTurn(structure.role);
    else if (structure.kind !== "history") turn.parts.push(structure);
    else {
      startTurn("user");
      historyAt ??= turns.length;
    }
  }
  endText();
  startTurn("user");
  return { turns, historyAt: historyAt ?? turns.length - (turns.at(-1)?.role === "user" ? 1 : 0) };
}

/** `restore` gives a masked line's own text. */
export function toMessage({ role, parts }: Turn, restore?: (masked: string) => string): Message {
  const content = parts.flatMap((part): Part[] => {
    if (typeof part === "string") return [{ type: "text", text: part }];
    if (part.kind === "section") return [];
    const type = part.contentType ?? /^data:([^;,]*)/.exec(part.url)?.[1] ?? "image/";
    if (!type.startsWith("image/")) throw new Failure(`media of type ${type} cannot be sent; only images can`);
    return [{ type: "image", url: part.url }];
  });
  const texts = content.flatMap((part) => part.type === "text" ? part.text : []);
  return {
    role: role === "model" ? "assistant" : role,
    content: texts.length === content.length ? texts.join("") : content,
    ...texts.some((text) => NUMBERED.test(text)) && { afterMasking: (text: string) => withLineNumbers(text, restore) },
  };
}

const NUMBERED = /^<config lines="(\d+)">$/m;

/** Numbers what `config` marked. A masked key of many lines takes one, and the numbers after it must still be the file's. */
function withLineNumbers(text: string, restore: (masked: string) => string = String): string {
  let [number, last] = [1, 0];
  return text.split("\n").map((line) => {
    if (number > last) {
      [number, last] = [1, Number(NUMBERED.exec(line)?.[1] ?? 0)];
      return line;
    }
    const numbered = `${number}: ${line}`;
    number += line.includes(PREFIX) ? restore(line).split("\n").length : 1;
    return numbered;
  }).join("\n");
}

/** The text of `--render`. Roles are labelled only if there is more than the user's one message. */
export function showTurns(turns: readonly Turn[]): string {
  const labelled = turns.length > 1 || turns.some(({ role }) => role !== "user");
  return turns.map(({ role, parts }) => {
    const text = parts.map((part) => {
      if (typeof part === "string") return withLineNumbers(part);
      return part.kind === "section" ? "" : `[image: ${part.url.replace(/^(data:[^,]*,).*/s, "$1…")}]`;
    }).join("");
    const body = labelled ? `[${role}]\n${text.replace(/^\n+/, "")}` : text;
    return body.endsWith("\n") ? body : `${body}\n`;
  }).join("\n");
}
