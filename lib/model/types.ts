import { Failure } from "../base/failure.ts";
import type { CallSettings } from "../config/providers.ts";
import type { Masker } from "../privacy/masker.ts";

/** An image's `url` is a `data:` URL, or an address that the provider may fetch. We never fetch it. */
export type Part = { type: "text"; text: string } | { type: "image"; url: string };
export type Content = string | readonly Part[];

/**
 * Messages hold real text and are never changed: the gateway masks each once, and remembers that by its identity.
 * So a message from before a change of masker keeps its old placeholders, which the new masker will not restore.
 */
export type Message = PlainMessage | AssistantMessage | ToolMessage;

export interface PlainMessage {
  readonly role: "system" | "user";
  readonly content: Content;
  /** Adds what would hide a secret from the masker, such as a number before each line. */
  afterMasking?(text: string): string;
}

export interface AssistantMessage {
  readonly role: "assistant";
  readonly content: Content;
  readonly toolCalls?: readonly ToolRequest[];
  /** The model's sealed reasoning, which only the endpoint that gave it gets back. */
  readonly reasoning?: { readonly origin: string; readonly items: readonly unknown[] };
}

export interface ToolMessage {
  readonly role: "tool";
  readonly toolCallId: string;
  readonly content: Content;
}

export interface Tool {
  readonly name: string;
  readonly description: string;
  /** A JSON Schema. */
  readonly parameters: Record<string, unknown>;
}

export interface ToolRequest {
  readonly id: string;
  readonly name: string;
  /** Parsed, with secrets restored. */
  readonly arguments: Record<string, unknown>;
  /** Whether a masked secret was restored in the arguments. */
  readonly holdsSecret?: boolean;
  /** Why the call must not run: its arguments are not JSON, or hold an unknown placeholder. Tell the model. */
  readonly problem?: string;
  /** Google's thought signature, which goes back unchanged. */
  readonly extra?: unknown;
}

/** Who asked for which model and settings. The host's pin, the config and the environment come from the scope. */
export interface ModelChoice {
  /** From `-m` and `--config-*`. */
  flags?: CallSettings & { model?: string };
  /** From the prompt's front matter. */
  frontMatter?: CallSettings & { model?: string };
  /** A pin that a conversation brought along from another host. */
  pin?: string;
  /** The models that prompt files name. A server's `-m` may choose among these and those in the config. */
  promptModels?(): Iterable<string> | Promise<Iterable<string>>;
}

export interface ModelRequest {
  /** What is new. The gateway puts the run's conversation, the `system` setting and its own notes before it. */
  messages: readonly Message[];
  /** How many of `messages` stand before the conversation that `-c` continues. Its system messages by default. */
  historyAt?: number;
  choice?: ModelChoice;
  tools?: readonly Tool[];
  /** Asks for JSON, by an instruction and by the provider's own means. `check` must still validate it. */
  json?: { schema?: Record<string, unknown> };
  /** Whether a placeholder from elsewhere may stand in the answer's text as it is. In a tool call it never may. */
  mayQuote?(placeholder: string): boolean;
  /** True for a prompt's own call, as against a nested one: it follows what `-c` continues, and is kept for the next. */
  main?: boolean;
  /** `Caller.pane`: whose conversation a main call becomes. */
  pane?: string;
  signal: AbortSignal;
  /** The answer as it arrives, with secrets restored. The provider is not read until a returned promise settles. */
  onText?(text: string): void | Promise<void>;
  /** A line for stderr, not yet passed through `notice`: secrets masked, a failover, a log that cannot be written. */
  onNotice?(message: string): void | Promise<void>;
  /** Sees the whole restored text, and throws to fail the call. What it rejects is neither cached nor kept. */
  check?(text: string): void | Promise<void>;
}

/** What `-c` continues. */
export interface Conversation {
  readonly messages: readonly Message[];
  readonly masker: Masker;
  /** The model or group that it was held with. */
  readonly model: string;
  /** Whether it was read back from disk without its secrets. */
  readonly redacted?: boolean;
}

export interface TokenUsage {
  inputTokens: number;
  outputTokens: number;
  /** Those of the input that the provider had cached, and charges less for. */
  cachedTokens?: number;
}

export interface Answer {
  /** With secrets restored, and without reasoning, even where a missing tag let some through to `onText`. */
  text: string;
  toolCalls: readonly ToolRequest[];
  /** The same, to append to the conversation as it is. */
  message: AssistantMessage;
  /** `provider/model`, of the member that answered if it was a group. */
  model: string;
  usage: TokenUsage;
  cached: boolean;
}

/** The input does not fit the model's context. The agent may shorten its conversation and try again. */
export class TooLarge extends Failure {}

/** The user has yet to choose a model, and the call has read and run nothing, so it can start again once they have. */
export class ModelNeeded extends Failure {}

/** A provider cannot be used without this setting. */
export class MissingSetting extends Failure {
  constructor(
    readonly provider: string,
    readonly key: "api_key" | "endpoint" | "region" | "project" | "model",
    message: string,
    hint: string,
  ) {
    super(message, { hint });
  }
}
