// Ollama's own API. Its /v1 drops the start of an input that exceeds a small default context, and reports success.
import { Failure } from "../../base/failure.ts";
import { formatCount } from "../../base/units.ts";
import { sizeOf } from "../size.ts";
import {
  type Endpoint,
  type Exchange,
  imagesOf,
  newCallId,
  type Reply,
  textOf,
  type WireCall,
  type WireMessage,
  withImagesMoved,
} from "./api.ts";
import { isOverflow, ProviderError } from "./errors.ts";
import { type Fetch, headersFor, request, requestOne } from "./http.ts";
import type { JsonShape } from "./shape.ts";

interface OllamaChunk {
  message?: { content?: string; tool_calls?: { id?: string; function?: { name: string; arguments?: unknown } }[] };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
}

const CHUNK: JsonShape = {
  message: { content: "string", tool_calls: [{ id: "string", function: { name: "string" } }] },
  done_reason: "string",
};

const SMALLEST_CONTEXT = 8192;
const ROOM_TO_ANSWER = 4096;
/** Another size reloads the model, so one is kept for as long as Ollama keeps the model. */
const KEPT_FOR = 5 * 60_000;

const loaded = new Map<string, { size: number; limit: number; at: number }>();

export async function askOllama(exchange: Exchange): Promise<Reply> {
  const { endpoint, model, max_tokens, context } = exchange.target.settings;
  const id = JSON.stringify([endpoint, model, context]);
  let last = loaded.get(id);
  if (!last || Date.now() - last.at > KEPT_FOR) {
    last = { size: SMALLEST_CONTEXT, limit: Math.min(context ?? Infinity, await contextOf(exchange)), at: 0 };
  }
  const { limit } = last;
  // Logs take more tokens a byte than prose, and an answer may be as long as the file that it corrects.
  const input = 4 / 3 * sizeOf(exchange.messages).tokens + JSON.stringify(exchange.tools).length / 3;
  const wanted = input + (max_tokens ?? Math.max(ROOM_TO_ANSWER, Math.min(input, 4 * ROOM_TO_ANSWER)));
  let size = context ?? last.size;
  while (size < wanted && size < limit) size = nextSize(size);
  for (;; size = nextSize(size)) {
    size = Math.min(size, limit);
    try {
      const reply = await receive(exchange, size);
      loaded.set(id, { size, limit, at: Date.now() });
      return reply;
    } catch (error) {
      if (!(error instanceof ProviderError) || !isOverflow(error) || !error.unspent) throw error;
      if (size < limit) continue;
      error.message += ` (its context is ${formatCount(limit)} tokens)`;
      throw error;
    }
  }
}

/** 8, 16, 32, 48, 64, 96, 128 thousand tokens, and so on. Each thousand takes some 150 MB for a model of 8B. */
function nextSize(size: number): number {
  const power = 2 ** Math.floor(Math.log2(size));
  return size + (size < 32_768 ? power : power / 2);
}

/** The models that it has, newest first, without those for embeddings and those that it would forward to its cloud. */
export async function listOllamaModels(endpoint: Endpoint): Promise<string[]> {
  type Tags = { models: { name: string; remote_host?: string; details?: { family?: string } }[] };
  const { models } = await requestOne<Tags>(endpoint, { models: [{ name: "string" }] }, sender(endpoint, "/api/tags"));
  return (models ?? [])
    .filter(({ name, remote_host, details }) =>
      name && !remote_host && !/embed|bert|[:-]cloud /i.test(`${name} ${details?.family}`)
    )
    .map(({ name }) => name);
}

function sender(endpoint: Endpoint, path: string, body?: unknown): (fetch: Fetch) => Promise<Response> {
  const url = new URL(endpoint.target.settings.endpoint);
  // Ollama's own API stands beside its /v1.
  url.pathname = url.pathname.replace(/(\/v1|\/api)?\/*$/, path);
  const method = body === undefined ? "GET" : "POST";
  return (fetch) => fetch(url, { method, headers: headersFor(endpoint), body: JSON.stringify(body) });
}

async function contextOf(endpoint: Endpoint): Promise<number> {
  const show = sender(endpoint, "/api/show", { model: endpoint.target.settings.model });
  const shown = await requestOne<{ model_info: Record<string, unknown> }>(endpoint, {}, show).catch((error) => {
    // A proxy in front of Ollama may pass only /api/chat, which will report a model that is missing.
    if (error instanceof ProviderError && error.httpStatus === 404) return { model_info: undefined };
    throw error;
  });
  const info = shown.model_info ?? {};
  const key = Object.keys(info).find((key) => /^[^.]+\.context_length$/.test(key)) ?? "";
  return Number(info[key]) || (endpoint.target.settings.context ?? 131_072);
}

async function receive(exchange: Exchange, size: number): Promise<Reply> {
  const { target, messages, tools, json } = exchange;
  const { model, stream = true, temperature, top_p, max_tokens, reasoning_effort, extra_body } = target.settings;
  const body = {
    model,
    messages: withImagesMoved(messages).map((message) => toMessage(message, messages)),
    stream,
    tools: tools.length ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
    format: json && (json.schema ?? "json"),
    think: reasoning_effort === "none" ? false : reasoning_effort,
    ...extra_body,
    options: { temperature, top_p, num_predict: max_tokens, ...extra_body?.options as object, num_ctx: size },
    truncate: false,
    shift: false,
  };
  const toolCalls: WireCall[] = [];
  const reply: Reply = { text: "", toolCalls, finish: undefined };
  for await (const line of request<OllamaChunk>(exchange, CHUNK, sender(exchange, "/api/chat", body))) {
    if (line.message?.content) {
      reply.text += line.message.content;
      await exchange.onText(line.message.content);
    }
    for (const { id, function: call } of line.message?.tool_calls ?? []) {
      toolCalls.push({
        id: id || newCallId(),
        name: call?.name ?? "",
        arguments: JSON.stringify(call?.arguments ?? {}),
      });
    }
    if (!line.done) continue;
    reply.finish = line.done_reason ?? "stop";
    reply.usage = { inputTokens: line.prompt_eval_count!, outputTokens: line.eval_count! };
  }
  // A release that does not know `truncate` cuts the input to exactly the context.
  if (reply.usage && reply.usage.inputTokens >= size) {
    throw new ProviderError(`the input filled Ollama's context of ${size} tokens`, { body: "context length" });
  }
  return reply;
}

function toMessage(message: WireMessage, all: readonly WireMessage[]): Record<string, unknown> {
  const { role, toolCalls, toolCallId } = message;
  const images = imagesOf(message).map((url) => {
    const start = /^data:[^,]*;base64,/.exec(url)?.[0];
    if (!start) throw new Failure("Ollama takes no image by its address", { hint: "give the path of a file instead" });
    return url.slice(start.length);
  });
  return {
    role,
    content: textOf(message),
    images: images.length ? images : undefined,
    tool_calls: toolCalls?.length
      ? toolCalls.map(({ id, name, arguments: text }) => ({ id, function: { name, arguments: JSON.parse(text) } }))
      : undefined,
    tool_call_id: toolCallId,
    tool_name: toolCallId && all.flatMap((each) => each.toolCalls ?? []).findLast(({ id }) => id === toolCallId)?.name,
  };
}
