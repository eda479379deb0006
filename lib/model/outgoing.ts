// Exactly what leaves for a model. `--dry` shows it, and a call sends it.
import { swallow } from "../base/debug.ts";
import { formatBytes, formatCount, plural } from "../base/units.ts";
import type { Run } from "../policy/run.ts";
import { type Masker, MASKING_NOTE } from "../privacy/masker.ts";
import { PREFIX } from "../privacy/placeholder.ts";
import { imagesOf, textOf, type WireMessage } from "./api/api.ts";
import { endpointOf } from "./attempt.ts";
import { chooseRoute, LAST_RESORT, type Route } from "./choose/choose.ts";
import { inTurn } from "./choose/group.ts";
import { type ModelTarget, nameOf, shownSettings } from "./choose/target.ts";
import { continued, earlierConversation } from "./conversation.ts";
import { maskMessages } from "./masking.ts";
import { sizeOf } from "./size.ts";
import type { Message, ModelRequest } from "./types.ts";

export interface Outgoing {
  route: Route;
  /** The whole conversation, with its secrets. */
  messages: readonly Message[];
  /** How many secrets were masked that had not been before in this run. */
  masked: number;
  /** The masked messages, with the member's own `system` setting. */
  to(target: ModelTarget): WireMessage[];
}

export async function prepare(run: Run, request: ModelRequest): Promise<Outgoing> {
  const { scope, masker } = run;
  const earlier = request.main ? earlierConversation(run) : undefined;
  const route = await chooseRoute(scope, request.choice, earlier?.model);
  const messages = earlier ? continued(scope, earlier.messages, request) : request.messages;
  const systems = [...new Set(route.members.map(({ target }) => target.settings.system ?? ""))];
  const all = maskMessages(masker, [...messages, ...systems.map(asSystem)], run.placeholders);
  const wire = all.slice(0, messages.length);
  // Text that only looked like a placeholder has one too, and is no secret.
  const masked = Math.max(Math.min(run.placeholders.size, masker.count) - run.masked, 0);
  run.masked += masked;

  const start = wire.findIndex((message) => message.role !== "system" || imagesOf(message).length);
  const opening = wire.slice(0, start < 0 ? undefined : start);
  const isTask = !!request.tools?.length;
  // A task has the note from its first step: a start that changed later would miss the provider's cache.
  const hasPlaceholders = scope.config.privacy.mask &&
    (isTask || all.some((message) => textOf(message).includes(PREFIX)));
  // For the same reason, what a task learns of a placeholder stands where that turns up.
  const rest = wire.slice(opening.length).map((message) => isTask ? withNoteOnDefaults(masker, message) : message);
  const noted = isTask ? [...opening, ...all.slice(messages.length)] : all;
  const notes = [
    request.json && jsonNote(request.json.schema),
    hasPlaceholders && MASKING_NOTE,
    hasPlaceholders && masker.noteOnDefaults(noted.map(textOf).join("\n")),
  ];
  function to(target: ModelTarget): WireMessage[] {
    const setting = all[messages.length + systems.indexOf(target.settings.system ?? "")]!;
    // Many models take one system message, and only at the start.
    const text = [textOf(setting), ...opening.map(textOf), ...notes].filter(Boolean).join("\n\n");
    const role = start < 0 ? "user" : "system";
    return [...text ? [{ role, parts: [{ type: "text", text }] } as const] : [], ...rest];
  }
  return { route, messages, masked, to };
}

function withNoteOnDefaults(masker: Masker, message: WireMessage): WireMessage {
  const note = message.role !== "assistant" && masker.noteOnDefaults(textOf(message));
  if (!note) return message;
  return { ...message, parts: [...message.parts, { type: "text", text: `\n\n[promptssh: ${note}]` }] };
}

function asSystem(content: string): Message {
  return { role: "system", content };
}

function jsonNote(schema: unknown): string {
  const shape = schema ? ` It must match this JSON Schema: ${JSON.stringify(schema)}` : "";
  return `Answer with one JSON value and nothing else, with no code fence.${shape}`;
}

/** The text of `--dry`: the model, its settings, the size, and the messages exactly as they would leave. */
export async function previewCall(run: Run, request: ModelRequest): Promise<string> {
  const { route, to } = await prepare(run, request);
  run.detail = "--dry: nothing was sent";
  const [member, ...spares] = inTurn(route);
  const named = member!.settings.model ? member! : await endpointOf(route, member!, request.signal).then(
    ({ target }) => target,
    (error) => swallow(error) ?? member!,
  );
  const messages = to(named);
  const { bytes, tokens } = sizeOf(messages);
  const model = named.settings.model ? nameOf(named) : route.source === LAST_RESORT ? "none is set up" : named.provider;
  // Where the keys are and what the headers are called is no business of a server's.
  const settings = shownSettings(named).filter(({ key }) =>
    !/^(model|system|api_key|project|headers|extra_body)/.test(key)
  );
  const lines = [
    `model: ${model}`,
    ...spares.length ? [`fails over to: ${spares.map(nameOf).join(", ")}`] : [],
    ...settings.map(({ key, value }) => `${key}: ${value}`),
    `size: ${formatBytes(bytes)}, about ${formatCount(tokens)} tokens`,
    `masked: ${run.scope.config.privacy.mask ? plural(run.masked, "secret") : "nothing, since [privacy] turns it off"}`,
  ];
  return `${lines.join("\n")}\n${messages.map(shown).join("")}`;
}

function shown({ role, parts }: WireMessage): string {
  const text = parts.map((part) => {
    if (part.type === "text") return part.text;
    const type = /^data:([^;,]*)/.exec(part.url)?.[1];
    return `[image: ${type === undefined ? part.url : `${type}, ${formatBytes(part.url.length)} as text`}]`;
  }).join("");
  return `\n--- ${role} ---\n${text}${text.endsWith("\n") ? "" : "\n"}`;
}
