// One request to one model, through whichever API it has, and again after a fault that passes.
// Only a whole answer comes back, and none of the model's reasoning.
import { pause } from "../../base/async.ts";
import { debug } from "../../base/debug.ts";
import { formatBytes, formatCount } from "../../base/units.ts";
import { type Api, isCloud } from "../../config/providers.ts";
import { renewedKey } from "../choose/key.ts";
import { apiOf, BUILT_IN, isAt, type ModelTarget, nameOf } from "../choose/target.ts";
import { sizeOf } from "../size.ts";
import { TooLarge } from "../types.ts";
import { type Exchange, OllamaInDisguise, type Reply, textOf } from "./api.ts";
import { isOverflow, LONGEST_WAIT, ProviderError } from "./errors.ts";
import { ReasoningFilter } from "./reasoning.ts";

/** Each brings a vendor's client along, so only those in use are loaded. */
export const APIS: Record<Api, () => Promise<(exchange: Exchange) => Promise<Reply>>> = {
  chat: async () => (await import("./chat.ts")).askChat,
  responses: async () => (await import("./responses.ts")).askResponses,
  messages: async () => (await import("./messages.ts")).askMessages,
  ollama: async () => (await import("./ollama.ts")).askOllama,
};

const FIRST_WAIT = 500;
/** A longer wait would look like a hang. */
const LONGEST_SILENT_WAIT = 900;
const WHOLE = ["stop", "tool_calls", "function_call", "end_turn", "stop_sequence", "tool_use", "eos", "eos_token"];
const WANTS_RESPONSES = /v1\/responses|responses (api|endpoint)|chatCompletion operation does not work/i;
/** Models whose chat template opens the reasoning for them. */
const OPENS_NO_TAG = /deepseek-r1|r1-distill|qwq|thinking/i;

/** By `idOf`: the API that a model turned out to have, and the models that were seen to leave out the opening tag. */
const foundApis = new Map<string, Api>();
const unopened = new Set<string>();

function idOf({ settings }: ModelTarget): string {
  return `${settings.endpoint} ${settings.model}`;
}

/**
 * Tries again up to `retries` times, but never once a word of the answer has been passed on.
 * `onReply` sees each reply that was paid for, whole or not.
 */
export async function ask(exchange: Exchange, retries: number, onReply?: (reply: Reply) => void): Promise<Reply> {
  const { target, signal, onNotice } = exchange;
  let { key } = exchange;
  let [started, failures, renewed] = [false, 0, false];
  function onText(text: string): Promise<void> {
    started ||= /\S/.test(text);
    return exchange.onText(text);
  }
  while (true) {
    try {
      const reply = await askWithoutReasoning({ ...exchange, key, onText });
      onReply?.(reply);
      requireWhole(exchange, reply);
      return reply;
    } catch (error) {
      if (!(error instanceof ProviderError) || signal.aborted) throw error;
      if (isOverflow(error)) throw tooLarge(exchange, error);
      if (started) throw error;
      const status = error.httpStatus ?? error.reportedStatus;
      if (!renewed && (status === 401 || (status === 403 && /expired/i.test(error.body)))) {
        const refused = key;
        [key, renewed] = [await renewedKey(target, refused, signal), true];
        // Without a key, a cloud's client fetches its credentials anew.
        if (key !== refused || (!key && isCloud(target.provider))) continue;
      }
      const wait = error.retryAfter ?? FIRST_WAIT * 3 ** failures;
      if (!error.passing || failures++ >= retries || wait > LONGEST_WAIT) throw error;
      debug(`${target.provider} is asked again in ${Math.round(wait)} ms`);
      if (wait > LONGEST_SILENT_WAIT) await onNotice(`${error.message}; trying again in ${Math.ceil(wait / 1000)} s`);
      // The hosts of a fleet should not all come back at once.
      await pause(wait + Math.random() * Math.min(wait / 4, 1000), signal);
    }
  }
}

async function askWithoutReasoning(exchange: Exchange): Promise<Reply> {
  const { target, messages } = exchange;
  const expectsUnopened = unopened.has(idOf(target)) ||
    (apiOf(target, false) === "chat" && OPENS_NO_TAG.test(target.settings.model ?? ""));
  const inputHas = (text: string) => messages.some((message) => textOf(message).includes(text));
  const filter = new ReasoningFilter(inputHas, expectsUnopened);
  const pass = async (text: string) => void (text && await exchange.onText(text));
  const reply = await askThroughItsApi({
    ...exchange,
    onText: (text) => pass(filter.push(text)),
    onSeparateReasoning: () => filter.expectsUnopened = false,
  });
  // What was held back from an answer that broke off may be reasoning, and would forbid another try.
  if (WHOLE.includes(reply.finish?.toLowerCase() ?? "") || !filter.expectsUnopened) await pass(filter.end());
  const text = filter.answer();
  if (filter.unopened) unopened.add(idOf(target));
  // A model may call a tool in the middle of a thought.
  const isCut = filter.unclosed && reply.finish === "stop" && reply.toolCalls.length === 0;
  return { ...reply, text, finish: isCut ? "reasoning" : reply.finish };
}

/** Unless the user has set `api`, moves to the one that the endpoint turns out to have, or the model to want. */
async function askThroughItsApi(exchange: Exchange): Promise<Reply> {
  const { target, tools } = exchange;
  const through = async (api: Api) => await (await APIS[api]())(exchange);
  if (target.settings.api) return await through(target.settings.api);
  const id = `${idOf(target)} ${target.provider} ${tools.length > 0}`;
  const first = foundApis.get(id) ?? apiOf(target, tools.length > 0);
  try {
    const reply = await through(first);
    if (first === "messages") foundApis.set(id, first);
    return reply;
  } catch (error) {
    const second = first === "messages" && foundApis.has(id) ? undefined : otherApi(target, first, error);
    if (!second) throw error;
    debug(`${target.provider} is asked through ${second} in place of ${first}`);
    // Ollama's /v1 may stand under any name.
    const reply = await through(second).catch((next) => {
      if (next instanceof OllamaInDisguise) return through("ollama");
      throw moreTelling(target, error, next);
    });
    if (!(error as ProviderError).passing) foundApis.set(id, second);
    return reply;
  }
}

function otherApi(target: ModelTarget, api: Api, error: unknown): Api | undefined {
  if (error instanceof OllamaInDisguise) return "ollama";
  if (!(error instanceof ProviderError) || isOverflow(error)) return undefined;
  const { httpStatus = 0, unspent, unavailable, body } = error;
  if (api === "chat") return [400, 404].includes(httpStatus) && WANTS_RESPONSES.test(body) ? "responses" : undefined;
  // A gateway under Anthropic's name may have only chat completions, and say so in any way.
  const isGateway = target.sources.endpoint !== BUILT_IN && !isAt(target, "anthropic") &&
    (target.provider === "anthropic" || httpStatus === 404);
  const isRefused = (unspent && !unavailable && httpStatus !== 429 && httpStatus !== 529) || httpStatus === 404;
  const isAnthropics = httpStatus !== 404 && /"type": ?"error"/.test(body);
  return api === "messages" && isGateway && isRefused && !isAnthropics ? "chat" : undefined;
}

/** Of the errors of two APIs. "Not found" tells least. */
function moreTelling({ provider }: ModelTarget, first: unknown, second: unknown): unknown {
  if (!(second instanceof ProviderError) || ![403, 404, 405].includes(second.httpStatus!)) return second;
  if (!(first instanceof OllamaInDisguise)) return second.httpStatus === 403 ? second : first;
  return new ProviderError(
    `${provider} is Ollama's /v1, which silently cuts long inputs, and its /api/chat is closed`,
    {
      hint: `open /api/chat too, or accept that with api = "chat" under [providers.${provider}]`,
    },
  );
}

/** Throws unless the model said that it had finished, and had something to say. */
function requireWhole({ target, tools }: Exchange, { finish, refusal, text, toolCalls }: Reply): void {
  const name = nameOf(target);
  const reason = finish?.toLowerCase();
  const passing = { hint: "try again", passing: true };
  if (refusal) throw new ProviderError(`${name} refused to answer: ${refusal.slice(0, 400)}`);
  if (reason === undefined) {
    throw new ProviderError(`the answer was cut off: ${name} ended its stream before it had finished`, passing);
  }
  // Gemini's, which it words as if a filter had stopped it.
  if (/malformed/.test(reason)) throw new ProviderError(`${name} made a malformed call of a tool`, passing);
  if (reason === "reasoning") {
    throw new ProviderError(`the answer was cut off: ${name} stopped in its reasoning`, { hint: "try again" });
  }
  if (/length|max_tokens|context/.test(reason)) {
    const { max_tokens } = target.settings;
    const setting = apiOf(target, false) === "ollama" ? "context" : "max_tokens";
    throw new ProviderError(`the answer was cut off: ${name} reached its length limit`, {
      hint: max_tokens
        ? `raise max_tokens, which is ${max_tokens} (from ${target.sources.max_tokens})`
        : `send less, set a higher ${setting}, or choose a model with a larger context`,
    });
  }
  if (/filter|refusal|safety|prohibited|recitation/.test(reason)) {
    throw new ProviderError(`${name} refused to answer (${reason.slice(0, 80)})`);
  }
  if (!WHOLE.includes(reason)) {
    throw new ProviderError(`the answer was cut off: ${name} stopped with "${reason.slice(0, 80)}"`, {
      passing: /error|resource/.test(reason),
    });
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
