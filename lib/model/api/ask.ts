// One request to one model, through whichever API it has. Only a whole answer comes back.
import { pause } from "../../base/async.ts";
import { formatBytes, formatCount } from "../../base/units.ts";
import { forgetKey } from "../choose/key.ts";
import { apiOf, nameOf } from "../choose/target.ts";
import { sizeOf } from "../size.ts";
import { TooLarge } from "../types.ts";
import type { Exchange, Reply } from "./api.ts";
import { askChat, OllamaInDisguise } from "./chat.ts";
import { isOverflow, ProviderError } from "./errors.ts";
import { askOllama } from "./ollama.ts";
import { askResponses } from "./responses.ts";

const LONGEST_WAIT = 20_000;
const WHOLE = ["stop", "tool_calls", "function_call", "end_turn", "stop_sequence", "tool_use", "eos", "eos_token"];

const disguised = new Set<string>();

/** Tries again up to `retries` times after a fault that passes, which is always before any of the answer. */
export async function ask(exchange: Exchange, retries: number): Promise<Reply> {
  for (let attempt = 0;; attempt++) {
    try {
      return await askOnce(exchange);
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      if (isOverflow(error)) throw tooLarge(exchange, error);
      if (error.httpStatus === 401) forgetKey(exchange.target);
      if (attempt >= retries || error.retryAfter === undefined || error.retryAfter > LONGEST_WAIT) throw error;
      await pause(error.retryAfter * (1 + attempt + Math.random() / 4), exchange.signal);
    }
  }
}

async function askOnce(exchange: Exchange): Promise<Reply> {
  const { provider, settings: { endpoint, api: chosen } } = exchange.target;
  const api = !chosen && disguised.has(endpoint) ? "ollama" : apiOf(exchange.target, exchange.tools.length > 0);
  if (api === "ollama") return await askOllama(exchange);
  if (api === "responses") return await askResponses(exchange);
  try {
    return await askChat(exchange);
  } catch (error) {
    if (!(error instanceof OllamaInDisguise)) throw error;
  }
  const reply = await askOllama(exchange).catch((error) => {
    if (![403, 404, 405].includes(error?.httpStatus)) throw error;
    throw new ProviderError(
      `${provider} is Ollama's /v1, which silently cuts long inputs, and its /api/chat is closed`,
      {
        hint: `open /api/chat too, or accept that with api = "chat" under [providers.${provider}]`,
      },
    );
  });
  disguised.add(endpoint);
  return reply;
}

/** Throws unless the model said that it had finished, and had something to say. */
export function requireWhole({ target, tools }: Exchange, { finish, refusal, text, toolCalls }: Reply): void {
  const name = nameOf(target);
  const reason = finish?.toLowerCase();
  if (refusal) throw new ProviderError(`${name} refused to answer: ${refusal.slice(0, 400)}`);
  if (reason === undefined) {
    throw new ProviderError(`the answer was cut off: ${name} ended its stream before it had finished`, {
      hint: "try again",
    });
  }
  if (/length|max_tokens|context/.test(reason)) {
    const { max_tokens } = target.settings;
    throw new ProviderError(`the answer was cut off: ${name} reached its length limit`, {
      hint: max_tokens
        ? `raise max_tokens, which is ${max_tokens} (from ${target.sources.max_tokens})`
        : "send less, set a higher max_tokens, or choose a model with a larger context",
    });
  }
  if (/filter|refusal|safety|prohibited|recitation/.test(reason)) {
    throw new ProviderError(`${name} refused to answer (${reason.slice(0, 80)})`);
  }
  if (!WHOLE.includes(reason)) {
    throw new ProviderError(`the answer was cut off: ${name} stopped with "${reason.slice(0, 80)}"`);
  }
  if (toolCalls.length && !tools.length) throw new ProviderError(`${name} asked for a tool, and a prompt has none`);
  // After a tool's result, a model may rightly have nothing to add.
  if (!text.trim() && !tools.length) throw new ProviderError(`${name} gave an empty answer`, { hint: "try again" });
}

function tooLarge({ target, messages }: Exchange, error: ProviderError): TooLarge {
  const { bytes, tokens } = sizeOf(messages);
  const size = `${formatBytes(bytes)}, about ${formatCount(tokens)} tokens`;
  const said = error.message.replace(`${nameOf(target)} `, "it ");
  return new TooLarge(`the input (${size}) is too large for ${nameOf(target)}: ${said}`, {
    hint: "send less (tail, grep), use analyze-logs for a log of any size, or choose a larger model with -m",
  });
}
