import type { WireMessage } from "../model/api/api.ts";
import { maskMessages } from "../model/masking.ts";
import type { Message, ModelChoice, TokenUsage } from "../model/types.ts";
import { Refusal, type Scope } from "../policy/scope.ts";
import { isCredentialFile } from "../privacy/credentials.ts";
import { Masker } from "../privacy/masker.ts";
import { PLACEHOLDER } from "../privacy/placeholder.ts";
import { REDACTED } from "../privacy/redact.ts";
import type { SavedConversation, SavedMessage } from "../store/agent_conversations.ts";
import { locationOf, type Workspace } from "../tools/workspace.ts";
import { describeSituation, systemText } from "./briefing.ts";
import { trim, weightOf } from "./trim.ts";

/** About 100,000 tokens. A model with less room says so, and the budget then shrinks. */
const BUDGET = 400_000;
/** How much is remembered for `/export` after the model has stopped seeing it. */
const MOST_RECORDED = 16_000_000;
const CUT_OFF = "The conversation ended during this call. It may or may not have run.";

/** What has been said, where the work is now, and the model that it must stay with. */
export class AgentConversation {
  /** From `-m` or `/model`. */
  model?: string;
  /** The model that a conversation was held with before this process took it up. A pin or `model` wins. */
  earlierModel?: string;
  usage: TokenUsage = { inputTokens: 0, outputTokens: 0 };
  /** What the model counted in its last request and answer. */
  contextTokens = 0;

  #id: string = crypto.randomUUID();
  #title?: string;
  #place: Workspace;
  /** Every host that has been worked on, for its approvals and its secrets. */
  readonly #known = new Set<Workspace>();
  /** Those of this conversation, the last one at the end. */
  #visited = new Set<Workspace>();
  #earlierPlaces: SavedConversation["places"] = [];
  #messages: Message[] = [];
  /** The same, before trimming and `/compact`. */
  #record: Message[] = [];
  #system?: { basis: string; message: Message };
  #situation?: string;
  #pin?: SavedConversation["pin"];
  #budget = BUDGET;
  /** Placeholders from an earlier process, whose secrets ended with it. */
  readonly #lost = new Set<string>();
  readonly #notes = new WeakSet<Message>();
  /** Knows every host's secrets, even where `[privacy]` masks none, and is never asked to restore one. */
  readonly #scrubber: Masker;
  readonly #scrubbed = new WeakSet<Message>();

  constructor(place: Workspace, model?: string) {
    this.#place = place;
    this.#know(place);
    this.model = model;
    this.#scrubber = new Masker({ patterns: place.scope.config.privacy.patterns });
  }

  get place(): Workspace {
    return this.#place;
  }

  get isEmpty(): boolean {
    return this.#messages.length === 0;
  }

  /** Whether the model has answered in it. Until then it must not take the place of the last one that was kept. */
  get isWorthSaving(): boolean {
    return this.#record.some(({ role }) => role === "assistant") || this.#title !== undefined;
  }

  get choice(): ModelChoice {
    return { flags: { model: this.model }, frontMatter: { model: this.earlierModel }, pin: this.#pin?.model };
  }

  /** From 0 to 1, at which it is trimmed. */
  get fullness(): number {
    return weightOf(this.#messages) / Math.min(this.#budget, this.#place.scope.settings.max_input_bytes);
  }

  /** `from` is the host whose data the message holds. */
  add(message: Message, from: Workspace = this.#place): void {
    this.visit(from);
    // The gateway masks with the current host's masker, which must never learn another host's secrets.
    if (from !== this.#place) maskMessages(from.masker, [message]);
    this.#messages.push(message);
    this.#record.push(message);
  }

  /** Tells the model of something that it did not do itself. */
  note(text: string): Message {
    const message: Message = { role: "user", content: text };
    this.#notes.add(message);
    this.add(message);
    return message;
  }

  clear(): void {
    this.#id = crypto.randomUUID();
    [this.#messages, this.#record, this.#earlierPlaces] = [[], [], []];
    [this.#title, this.#pin, this.#system, this.earlierModel] = [undefined, undefined, undefined, undefined];
    this.#visited = new Set();
    this.usage = { inputTokens: 0, outputTokens: 0 };
    this.contextTokens = 0;
    for (const { always } of this.#known) always.clear();
  }

  /** Throws unless the conversation may hold that host's data. */
  checkPin({ settings: { model }, hostName }: Scope): void {
    if (!this.#pin || !model || model === this.#pin.model) return;
    throw new Refusal(
      `this conversation must stay with ${this.#pin.model}, as ${this.#pin.host} requires, and ${hostName} is pinned to ${model}`,
      { hint: "start another conversation with /new, then connect" },
    );
  }

  /** From now on the conversation holds that host's data, and is bound by its pin. */
  visit(place: Workspace): void {
    const { settings: { model }, hostName } = place.scope;
    this.checkPin(place.scope);
    if (model) this.#pin ??= { model, host: hostName };
    this.#know(place);
    this.#visited.delete(place);
    this.#visited.add(place);
  }

  moveTo(place: Workspace): void {
    if (place === this.#place) return;
    // Whatever has not been sent yet is masked now, by the host it came from.
    maskMessages(this.#place.masker, [...this.#record, ...this.#messages]);
    this.#place = place;
    this.#know(place);
    if (this.isEmpty) return;
    this.note(
      `[The user moved the work to ${locationOf(place)}. What you saw before is from another host, ` +
        "whose placeholders you must not write here.]",
    );
  }

  /** Whether a placeholder is one that the model was given, but that this host's masker cannot restore. */
  mayQuote(placeholder: string): boolean {
    return this.#lost.has(placeholder) || this.#known.values().some(({ masker }) => masker.holdsSecret(placeholder));
  }

  /** Whether a line looks like a secret, or repeats one that this conversation has seen. */
  holdsSecret(line: string): boolean {
    return this.#scrubber.mask(line) !== line;
  }

  lostPlaceholderIn(text: string): string | undefined {
    return text.match(PLACEHOLDER)?.find((placeholder) => this.#lost.has(placeholder));
  }

  /**
   * Brings the model up to date before a task. A provider's cache holds only while a request starts as the last one did,
   * so the system message changes only with the host or the project, and the rest is told in a note.
   */
  brief(others: readonly Workspace[], instructions: string | undefined): void {
    const basis = systemText(this.#place, instructions);
    const situation = describeSituation(this.#place, others);
    if (this.#system?.basis !== basis) {
      this.#system = { basis, message: { role: "system", content: `${basis}\n\n${situation}` } };
    } else if (situation !== this.#situation) this.note(`[Things now stand as follows.]\n${situation}`);
    this.#situation = situation;
  }

  /** Everything for the next request. */
  messages(): Message[] {
    return [...this.#system ? [this.#system.message] : [], ...this.#messages];
  }

  /** Shortens the conversation if it has outgrown its budget, by enough that it need not at every step. */
  fit(task: Message): boolean {
    const { settings: { max_input_bytes: limit }, hostName } = this.#place.scope;
    const budget = Math.min(this.#budget, limit);
    let trimmed = false;
    while (weightOf(this.#messages) > budget && this.#trim(task, budget * 0.75)) trimmed = true;
    if (trimmed) this.#boundRecord();
    if (weightOf(this.#messages) <= limit) return trimmed;
    throw new Refusal(`even trimmed, the conversation is over the limit of ${limit} bytes for ${hostName}`, {
      hint: "raise max_input_bytes under [[ssh]] in config.toml",
    });
  }

  /** For a conversation that a model or a limit refused. False if nothing more can go. */
  shrink(task: Message): boolean {
    const size = weightOf(this.#messages);
    if (!this.#trim(task, size / 2)) return false;
    this.#budget = Math.min(this.#budget, size);
    return true;
  }

  /** Replaces all that the model sees by a summary that it wrote. */
  compact(summary: Message): void {
    const text = textIn(this.asSent([summary])[0]!);
    const note = premasked({ role: "user", content: `[A summary of the conversation so far]\n${text}` });
    this.#notes.add(note);
    this.#messages = [note];
    this.#record.push(note);
    this.#boundRecord();
    this.#system = undefined;
    this.contextTokens = 0;
  }

  /** The messages as the model sees them. */
  asSent(messages: readonly Message[]): WireMessage[] {
    return maskMessages(this.#place.masker, messages);
  }

  /** The whole conversation, as far as it is remembered, with a placeholder for each secret. */
  transcript(): SavedMessage[] {
    return this.#withoutSecrets(this.#record);
  }

  /** What the model sees now, fit to be stored. */
  toSaved(): SavedConversation {
    const messages = this.#withoutSecrets(this.#messages);
    const task = messages.find(({ role, note }) => role === "user" && !note);
    this.#title ??= task?.content.trim().split("\n")[0]?.slice(0, 4000);
    // It is cut last, since half a secret that a later message gave away would not be recognised.
    const title = this.#scrubber.mask(this.#title ?? "").replace(PLACEHOLDER, REDACTED).slice(0, 100).toWellFormed();
    const places = [...new Set([this.#place, ...[...this.#visited].reverse()])].map(({ scope, toolbox }) => (
      { identity: scope.identity, name: scope.hostName, directory: toolbox.directory }
    ));
    const earlier = this.#earlierPlaces.filter(({ identity }) => !places.some((place) => place.identity === identity));
    const model = this.model ?? this.earlierModel;
    return { id: this.#id, title, places: [...places, ...earlier], model, pin: this.#pin, messages };
  }

  /** Takes up a stored conversation in place of this one. Throws if its pin and this host's differ. */
  resume(saved: SavedConversation): void {
    this.clear();
    [this.#id, this.#title, this.#pin, this.#earlierPlaces] = [saved.id, saved.title, saved.pin, saved.places];
    this.earlierModel = saved.model;
    const placeholders = JSON.stringify(saved.messages).match(PLACEHOLDER) ?? [];
    for (const placeholder of placeholders) this.#lost.add(placeholder);
    for (const { note, ...rest } of withEveryResult(saved.messages)) {
      // Masked again, each placeholder would become a secret, and be written to a file as if it were the real one.
      const message = premasked(rest as Message);
      if (note) this.#notes.add(message);
      this.add(message);
    }
    const secrets = " The placeholders above no longer stand for anything: read a file again before you write it.";
    this.note(
      `[The user came back to this conversation later, in ${locationOf(this.#place)}. Things may have changed.` +
        `${placeholders.length > 0 ? secrets : ""}]`,
    );
  }

  /** What a credential file holds must not be stored, even where it is not masked. */
  #know(place: Workspace): void {
    this.#known.add(place);
    place.onFile = (path, text) => {
      if (!isCredentialFile(path)) return;
      this.#scrubber.expectFile(path, text);
      this.#scrubber.mask(text);
    };
  }

  #withoutSecrets(messages: readonly Message[]): SavedMessage[] {
    const sent = this.asSent(messages);
    // A secret that one message gives away may stand bare in an earlier one, which has left as it is.
    const originals = messages.filter((message) => !this.#scrubbed.has(message)).map(({ content }) => content);
    const { texts, calls } = this.#scrubber.maskValue({
      originals: originals.filter((content) => typeof content === "string"),
      texts: sent.map(textIn),
      calls: sent.map(({ toolCalls }) => toolCalls?.map((call) => JSON.parse(call.arguments))),
    });
    for (const message of messages) this.#scrubbed.add(message);
    return sent.map(({ role, toolCalls, toolCallId }, index) => ({
      role: role as SavedMessage["role"],
      content: texts[index]!,
      note: this.#notes.has(messages[index]!) || undefined,
      toolCalls: toolCalls?.map(({ id, name }, at) => ({ id, name, arguments: calls[index]![at] })),
      toolCallId,
    }));
  }

  #trim(task: Message, budget: number): boolean {
    const shorter = trim(this.#messages, task, budget);
    if (shorter === this.#messages) return false;
    this.#messages = [...shorter];
    // The note that told it may have gone.
    this.#situation = undefined;
    return true;
  }

  #boundRecord(): void {
    for (let excess = weightOf(this.#record) - MOST_RECORDED; excess > 0;) excess -= weightOf([this.#record.shift()!]);
  }
}

const NO_MASKING = new Masker({ enabled: false });

/** Marks a message whose text is masked already, so that it leaves as it is. */
export function premasked(message: Message): Message {
  maskMessages(NO_MASKING, [message]);
  return message;
}

export function textIn({ parts }: WireMessage): string {
  return parts.map((part) => part.type === "text" ? part.text : "[an image]").join("\n");
}

/** Providers accept no call without a result, and a process that was killed has stored none. */
function withEveryResult(messages: readonly SavedMessage[]): SavedMessage[] {
  const step = messages.slice(Math.max(messages.findLastIndex(({ role }) => role === "assistant"), 0));
  const open = step[0]?.toolCalls?.filter(({ id }) => !step.some(({ toolCallId }) => toolCallId === id)) ?? [];
  return [...messages, ...open.map(({ id }) => ({ role: "tool", toolCallId: id, content: CUT_OFF } as const))];
}
