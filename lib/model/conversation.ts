// What `-c` continues: the last conversation of a pane. A session keeps it in memory.
// `promptssh run` ends after one call, so it stores it too.
import { Failure } from "../base/failure.ts";
import type { Run } from "../policy/run.ts";
import { Refusal, type Scope } from "../policy/scope.ts";
import { createMasker, REDACTED, withoutSecrets } from "../privacy/redact.ts";
import { loadConversation, MOST_CONVERSATION_BYTES, saveConversation } from "../store/conversations.ts";
import { textOf } from "./api/api.ts";
import { partsOf, sizeOf } from "./size.ts";
import type { Conversation, Message, ModelRequest } from "./types.ts";

/** A server names its panes, so it could name any number. */
const MOST_PANES = 32;

/** By pane, the one that was used last at the end. */
const latest = new WeakMap<Scope, Map<string | undefined, Conversation>>();
const followed = new WeakMap<Run, Conversation>();

function isStored({ trusted, config }: Scope): boolean {
  return trusted && config.privacy.history;
}

/** `-c`: makes the run follow the pane's last conversation, or fails if there is none. */
export function continueLast(run: Run, pane?: string): void {
  const conversation = lastConversation(run.scope, pane);
  followed.set(run, conversation);
  run.masker = conversation.masker;
}

export function earlierConversation(run: Run): Conversation | undefined {
  return followed.get(run);
}

/** The pane's last conversation, with its secrets and their masker. Fails if there is none. */
export function lastConversation(scope: Scope, pane: string | undefined): Conversation {
  const kept = latest.get(scope)?.get(pane);
  if (kept) return kept;
  const stored = isStored(scope)
    ? loadConversation(scope.identity, pane) ?? loadConversation(scope.hostName)
    : undefined;
  const hint = scope.trusted && !isStored(scope)
    ? "history is off under [privacy]"
    : "each terminal and tmux pane has its own conversation: run a prompt here without -c first";
  if (!stored) throw new Failure("there is no earlier answer to continue", { hint });
  if (stored.messages.length === 0) {
    throw new Failure("the last conversation was too large to keep", {
      hint: "ask again, with the input and without -c",
    });
  }
  const redacted = stored.messages.some(({ content }) => content.includes(REDACTED));
  return { ...stored, masker: createMasker(scope.config), redacted };
}

export function keepConversation(scope: Scope, pane: string | undefined, conversation: Conversation): void {
  const panes = latest.get(scope) ?? new Map();
  panes.delete(pane);
  latest.set(scope, panes.set(pane, conversation));
  if (panes.size > MOST_PANES) panes.delete(panes.keys().next().value);
  if (!isStored(scope)) return;
  const texts = conversation.messages.map((message) => textOf({ parts: partsOf(message.content) }));
  const fits = texts.reduce((length, text) => length + text.length, 0) <= MOST_CONVERSATION_BYTES;
  const messages = withoutSecrets(scope.config, conversation.masker, fits ? texts : []).map((content, index) => {
    const { role } = conversation.messages[index]!;
    return { role: role === "tool" ? "user" as const : role, content };
  });
  saveConversation(scope.identity, { model: conversation.model, messages }, pane);
}

/** The earlier messages and the new ones. Together they are one input, or `-c` would be a way round the limit. */
export function continued(scope: Scope, earlier: readonly Message[], request: ModelRequest): Message[] {
  const isSystem = ({ role }: Message) => role === "system";
  const { messages, historyAt = Math.max(messages.findIndex((message) => !isSystem(message)), 0) } = request;
  const all = [
    // The instructions of the prompt that continues replace those of the one before.
    ...messages.some(isSystem) ? [] : earlier.filter(isSystem),
    ...messages.slice(0, historyAt),
    ...earlier.filter((message) => !isSystem(message)),
    ...messages.slice(historyAt),
  ];
  const { bytes } = sizeOf(all);
  const limit = scope.settings.max_input_bytes;
  if (bytes <= limit) return all;
  throw new Refusal(`with the earlier conversation the input is ${bytes} bytes, over the limit of ${limit}`, {
    hint: "start afresh without -c, or raise max_input_bytes under [[ssh]] in config.toml",
  });
}
