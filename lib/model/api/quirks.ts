// What a model takes and what it insists on is known only from its refusals.
import { debug } from "../../base/debug.ts";
import { nameOf } from "../choose/target.ts";
import type { Exchange } from "./api.ts";
import { ProviderError } from "./errors.ts";

type RequestBody = Record<string, unknown>;

interface QuirkRule {
  /** Matches the refusal. */
  pattern: RegExp;
  /** The user's setting that is lost by it. */
  setting?: string;
  /** It tells nothing of the next request. */
  once?: boolean;
}

function unsupported(words: string): RegExp {
  const refused = "support|deprecated|unknown|unrecognized|not (allowed|permitted)|both|only";
  return new RegExp(`^(?=.*(${words}))(?=.*(${refused}))`, "is");
}

/** A quirk that has a field's name leaves that field out, or renames it. The APIs' modules look for the others. */
const RULES = {
  temperature: { pattern: unsupported("temperature"), setting: "temperature" },
  top_p: { pattern: unsupported("top_p"), setting: "top_p" },
  stream_options: { pattern: unsupported("stream_options") },
  response_format: { pattern: /response_format/, once: true },
  max_tokens: { pattern: unsupported("max_tokens") },
  max_completion_tokens: { pattern: unsupported("max_completion_tokens") },
  cache_control: { pattern: /cache_control|prompt caching/i },
  // The conversation was shortened since, or it comes from another account.
  "stale thinking": { pattern: /^(?=.*thinking)(?=.*(invalid .?signature|cannot be modified))/is, once: true },
  thinking: { pattern: unsupported("thinking"), setting: "thinking" },
  output_config: { pattern: unsupported("output_config|effort"), setting: "reasoning_effort" },
  "wants signatures": { pattern: /thought_signature/ },
  "wants reasoning": { pattern: /^(?=.*reasoning_content)(?=.*(missing|passed back|required))/is },
  // Mistral takes nine letters or digits and OpenAI at most 40 characters, whichever model made the call.
  "wants short ids": { pattern: /tool call id was.*must be|(tool_calls\[\d+\]\.id|tool_call_id)': string too long/is },
  "refuses reasoning": { pattern: unsupported("reasoning_content") },
} satisfies Record<string, QuirkRule>;

type Quirk = keyof typeof RULES;

/** With less, the input is better called too large. */
const LEAST_ROOM_TO_ANSWER = 4096;

const SYNONYMS: Record<string, string> = { max_tokens: "max_completion_tokens", max_completion_tokens: "max_tokens" };

export class Quirks extends Set<Quirk> {
  /** The highest `max_tokens` that the model takes. */
  mostTokens = Infinity;
  /** What this request's input leaves of the context. */
  tokensLeft = Infinity;
}

const known = new Map<string, Quirks>();

/** Sends the body, and again in another form for as long as a refusal says which. Later calls start from that form. */
export async function withQuirks<T>(
  { target, onNotice }: Exchange,
  bodyOf: (quirks: Quirks) => RequestBody,
  send: (body: RequestBody) => Promise<T>,
): Promise<T> {
  const id = `${target.settings.endpoint} ${target.settings.model}`;
  const quirks = new Quirks(known.get(id));
  quirks.mostTokens = known.get(id)?.mostTokens ?? Infinity;
  const shaped = () => withoutRefused(bodyOf(quirks), quirks);

  /** Learns from the refusal of `sent`, if anything in it would change the request. */
  async function learn(refusal: string, sent: string): Promise<boolean> {
    const most = mostTokensIn(refusal);
    if (most && quirks.mostTokens === Infinity) {
      quirks.mostTokens = most;
      return JSON.stringify(shaped()) !== sent;
    }
    const left = tokensLeftIn(refusal);
    if (left && quirks.tokensLeft === Infinity) {
      quirks.tokensLeft = left;
      return JSON.stringify(shaped()) !== sent;
    }
    for (const [quirk, { pattern, setting }] of Object.entries(RULES) as [Quirk, QuirkRule][]) {
      if (quirks.has(quirk) || !pattern.test(refusal)) continue;
      quirks.add(quirk);
      if (JSON.stringify(shaped()) === sent) {
        quirks.delete(quirk);
        continue;
      }
      debug(`${target.provider} refused a request, which is sent again: ${quirk}`);
      if (setting) await onNotice(`${nameOf(target)} takes no ${setting}, so it is left out`);
      return true;
    }
    return false;
  }

  while (true) {
    const body = shaped();
    try {
      const result = await send(body);
      for (const quirk of quirks) if ((RULES[quirk] as QuirkRule).once) quirks.delete(quirk);
      known.set(id, quirks);
      return result;
    } catch (error) {
      const isRefusal = error instanceof ProviderError && [400, 422].includes(error.httpStatus!);
      if (!isRefusal || !await learn(error.body.slice(0, 4000), JSON.stringify(body))) throw error;
    }
  }
}

function withoutRefused(body: RequestBody, quirks: Quirks): RequestBody {
  return Object.fromEntries(
    Object.entries(body).flatMap(([key, value]) =>
      !quirks.has(key as Quirk) ? [[key, value]] : key in SYNONYMS ? [[SYNONYMS[key], value]] : []
    ),
  );
}

/** As Anthropic and Bedrock name a model's limit. */
function mostTokensIn(refusal: string): number | undefined {
  const match = /max_tokens: \d+ (?:>|\\u003e) (\d+)|maximum tokens you requested exceeds the model limit of (\d+)/
    .exec(refusal);
  return match ? Number(match[1] ?? match[2]) : undefined;
}

/** Some of Claude's models refuse an input that fits, if the longest answer allowed would not fit behind it. */
function tokensLeftIn(refusal: string): number | undefined {
  const [, input, context] = /exceed context limit: (\d+) \+ \d+ (?:>|\\u003e) (\d+)/.exec(refusal) ?? [];
  const left = Number(context) - Number(input);
  return left >= LEAST_ROOM_TO_ANSWER ? left : undefined;
}
