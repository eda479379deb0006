import {
  amount,
  anyTable,
  flag,
  integer,
  mapOf,
  Mistake,
  nameOf,
  oneOf,
  rule,
  type Rules,
  text,
  word,
} from "./rules.ts";

/** The APIs that we speak. */
const APIS = ["chat", "responses", "messages", "ollama"] as const;
export type Api = (typeof APIS)[number];

/** What a flag, a prompt's front matter or `[providers]` may set. */
export interface CallSettings {
  temperature?: number;
  max_tokens?: number;
  system?: string;
  /** Seconds for which a whole answer is reused. */
  cache_ttl?: number;
  stream?: boolean;
  top_p?: number;
  reasoning_effort?: string;
  /** Seconds of silence after which a call has stalled. */
  timeout?: number;
}

/** What `[providers.NAME]` and its variants may set. */
export interface ProviderSettings extends CallSettings {
  model?: string;
  endpoint?: string;
  api_key?: string;
  api_key_command?: string;
  api?: Api;
  /** Of Bedrock and Vertex. */
  region?: string;
  /** Of Vertex. */
  project?: string;
  /** The model's context, in tokens. */
  context?: number;
  headers?: Record<string, string>;
  /** More fields for the request's body. */
  extra_body?: Record<string, unknown>;
}

export interface KnownProvider {
  /** A cloud has none, since its address depends on the account. */
  endpoint?: string;
  /** Where its key usually is. */
  keyVariables: readonly string[];
  /** Used when nothing names a model. */
  model?: string;
}

export const CLAUDE = "claude-sonnet-5-6";

export const KNOWN_PROVIDERS: ReadonlyMap<string, KnownProvider> = new Map<string, KnownProvider>([
  ["openai", { endpoint: "https://api.openai.com/v1", keyVariables: ["OPENAI_API_KEY"], model: "gpt-6.1-terra" }],
  ["anthropic", {
    endpoint: "https://api.anthropic.com/v1",
    keyVariables: ["ANTHROPIC_API_KEY"],
    model: CLAUDE,
  }],
  ["google", {
    endpoint: "https://generativelanguage.googleapis.com/v1beta/openai",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    model: "gemini-flash-latest",
  }],
  ["openrouter", {
    endpoint: "https://openrouter.ai/api/v1",
    keyVariables: ["OPENROUTER_API_KEY"],
    model: "openrouter/auto",
  }],
  ["minimax", { endpoint: "https://api.minimax.io/v1", keyVariables: ["MINIMAX_API_KEY"], model: "MiniMax-M3" }],
  ["ollama", { endpoint: "http://127.0.0.1:11434", keyVariables: [] }],
  ["bedrock", { keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"] }],
  ["vertex", { keyVariables: [] }],
  ["foundry", { keyVariables: ["ANTHROPIC_FOUNDRY_API_KEY"] }],
]);

/** Whether it is one of the clouds that serve Claude. */
export function isCloud(provider: string): boolean {
  return KNOWN_PROVIDERS.has(provider) && !KNOWN_PROVIDERS.get(provider)!.endpoint;
}

const endpoint = rule<string>(
  "an http:// or https:// address, with no user or password in it",
  (value) => typeof value === "string" && /^https?:\/\/[^/@]+(\/|$)/i.test(value) && URL.canParse(value),
);
const headerValue = rule<string>("one line of ASCII", (value) => typeof value === "string" && /^[ -~]*$/.test(value));

export const CALL_RULES: Rules<CallSettings> = {
  temperature: amount,
  max_tokens: integer(1),
  system: text,
  cache_ttl: integer(0),
  stream: flag,
  top_p: amount,
  reasoning_effort: word,
  timeout: rule(
    "a number of seconds, up to 86400",
    (value) => typeof value === "number" && value > 0 && value <= 86400,
  ),
};

export const PROVIDER_RULES: Rules<ProviderSettings> = {
  ...CALL_RULES,
  model: word,
  endpoint,
  api_key: text,
  api_key_command: word,
  api: oneOf(APIS),
  region: word,
  project: word,
  context: integer(1),
  headers(value, path) {
    const headers = mapOf(headerValue)(value, path);
    const bad = headers.keys().find((name) => !/^[\w.-]+$/.test(name));
    if (bad !== undefined) throw new Mistake([...path, bad], `a key of ${nameOf(path)} is no name for a header`);
    return Object.fromEntries(headers);
  },
  extra_body: anyTable,
};
