// OpenAI's Responses API, the only one through which its reasoning models take tools.
import type { Response as Result, ResponseStreamEvent } from "openai/resources/responses/responses";
import { type Exchange, originOf, type Reply, textOf, type WireMessage, withImagesMoved } from "./api.ts";
import { reportedError } from "./errors.ts";
import { request } from "./http.ts";
import { openAiClient } from "./openai.ts";
import { withQuirks } from "./quirks.ts";
import type { JsonShape } from "./shape.ts";

const RESULT = {
  output: [{
    call_id: "string",
    name: "string",
    arguments: "string",
    content: [{ text: "string", refusal: "string" }],
  }],
  incomplete_details: { reason: "string" },
} as const;
const EVENT: JsonShape = { ...RESULT, type: "string", response: RESULT };

export function askResponses(exchange: Exchange): Promise<Reply> {
  const { target, messages, tools, json } = exchange;
  const { model, stream = true, temperature, top_p, max_tokens, reasoning_effort, extra_body } = target.settings;
  const body = {
    model,
    input: withImagesMoved(messages).flatMap((message) => toItems(message, originOf(target, "responses"))),
    stream,
    // Nothing is kept at the provider, so the reasoning comes back sealed, for the next request.
    store: false,
    include: tools.length ? ["reasoning.encrypted_content"] : undefined,
    temperature,
    top_p,
    max_output_tokens: max_tokens,
    reasoning: reasoning_effort && { effort: reasoning_effort },
    tools: tools.length ? tools.map((tool) => ({ type: "function", ...tool, strict: false })) : undefined,
    text: json?.schema?.type === "object"
      ? { format: { type: "json_schema", name: "answer", schema: json.schema, strict: false } }
      : undefined,
    ...extra_body,
  };
  return withQuirks(exchange, () => body, (accepted) => receive(exchange, accepted));
}

/** Azure's older addresses, one for each deployment, have only chat completions. */
function baseOf({ target }: Exchange): string {
  return target.settings.endpoint.replace(/\/openai\/deployments\/.*/, "/openai/v1");
}

function toItems(message: WireMessage, origin: string): unknown[] {
  const { role, parts, toolCalls = [], toolCallId, reasoning } = message;
  if (role === "tool") return [{ type: "function_call_output", call_id: toolCallId, output: textOf(message) }];
  if (role !== "assistant") {
    const content = parts.map((part) =>
      part.type === "text" ? { type: "input_text", text: part.text } : { type: "input_image", image_url: part.url }
    );
    return [{ role, content }];
  }
  if (reasoning?.origin === origin) return [...reasoning.items];
  return [
    ...textOf(message) ? [{ role, content: textOf(message) }] : [],
    ...toolCalls.map(({ id, name, arguments: text }) => ({
      type: "function_call",
      call_id: id,
      name,
      arguments: text,
    })),
  ];
}

async function receive(exchange: Exchange, body: unknown): Promise<Reply> {
  let text = "";
  let result: Result | undefined;
  const events = request<ResponseStreamEvent | (Result & { type?: undefined })>(
    exchange,
    EVENT,
    (fetch) => openAiClient(exchange, fetch, baseOf(exchange)).responses.create(body as never).asResponse(),
  );
  for await (const event of events) {
    if (event.type === undefined) result = event;
    else if (event.type === "error") throw reportedError(exchange.target, exchange.key, event);
    else if (/^response\.(completed|incomplete|failed)$/.test(event.type) && "response" in event) {
      result = event.response;
    } else if (event.type === "response.output_text.delta" && typeof event.delta === "string") {
      text += event.delta;
      await exchange.onText(event.delta);
    }
  }
  if (result?.error) throw reportedError(exchange.target, exchange.key, result.error);
  const output = result?.output ?? [];
  const content = output.flatMap((item) => item.type === "message" ? item.content ?? [] : []);
  if (!text) await exchange.onText(text = content.map((part) => part.type === "output_text" ? part.text : "").join(""));
  const reason = result?.incomplete_details?.reason;
  return {
    text,
    toolCalls: output.flatMap((item) =>
      item.type === "function_call" ? [{ id: item.call_id, name: item.name, arguments: item.arguments ?? "" }] : []
    ),
    finish: result?.status === "completed" ? "stop" : reason === "max_output_tokens" ? "length" : reason,
    refusal: content.find((part) => part.type === "refusal")?.refusal,
    usage: result?.usage && {
      inputTokens: result.usage.input_tokens,
      outputTokens: result.usage.output_tokens,
      cachedTokens: result.usage.input_tokens_details?.cached_tokens,
    },
    // Each piece of reasoning must be followed by the item that it led to, so the whole output goes back.
    reasoning: output.some((item) => item.type === "reasoning")
      ? { origin: originOf(exchange.target, "responses"), items: output }
      : undefined,
  };
}
