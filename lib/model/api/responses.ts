// OpenAI's Responses API, the only one through which its reasoning models take tools.
import type { Response as Result, ResponseStreamEvent } from "openai/resources/responses/responses";
import { type Exchange, type Reply, textOf, type WireMessage, withImagesMoved } from "./api.ts";
import { reportedError } from "./errors.ts";
import { request } from "./http.ts";
import { withAcceptedFields } from "./quirks.ts";

export function askResponses(exchange: Exchange): Promise<Reply> {
  const { target, messages, tools, json } = exchange;
  const { model, stream = true, temperature, top_p, max_tokens, reasoning_effort, extra_body } = target.settings;
  const body = {
    model,
    input: withImagesMoved(messages).flatMap((message) => toItems(message, originOf(exchange))),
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
  return withAcceptedFields(exchange, body, (accepted) => receive(exchange, accepted));
}

function originOf({ target: { settings } }: Exchange): string {
  return `responses ${settings.endpoint} ${settings.model}`;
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
  for await (
    const event of request<ResponseStreamEvent | (Result & { type?: undefined })>(exchange, "/responses", body)
  ) {
    if (event.type === undefined) result = event;
    else if (event.type === "error") throw reportedError(exchange.target, exchange.key, event);
    else if (/^response\.(completed|incomplete|failed)$/.test(event.type) && "response" in event) {
      result = event.response;
    } else if (event.type === "response.output_text.delta") {
      text += event.delta;
      await exchange.onText(event.delta);
    }
  }
  if (result?.error) throw reportedError(exchange.target, exchange.key, result.error);
  const output = result?.output ?? [];
  const content = output.flatMap((item) => item.type === "message" ? item.content : []);
  if (!text) await exchange.onText(text = content.map((part) => part.type === "output_text" ? part.text : "").join(""));
  const reason = result?.incomplete_details?.reason;
  return {
    text,
    toolCalls: output.flatMap((item) =>
      item.type === "function_call" ? [{ id: item.call_id, name: item.name, arguments: item.arguments }] : []
    ),
    finish: result?.status === "completed" ? "stop" : reason === "max_output_tokens" ? "length" : reason,
    refusal: content.find((part) => part.type === "refusal")?.refusal,
    usage: result?.usage && { inputTokens: result.usage.input_tokens, outputTokens: result.usage.output_tokens },
    // Each piece of reasoning must be followed by the item that it led to, so the whole output goes back.
    reasoning: output.some((item) => item.type === "reasoning")
      ? { origin: originOf(exchange), items: output }
      : undefined,
  };
}
