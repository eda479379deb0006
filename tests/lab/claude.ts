// Answers in the form of Anthropic's Messages API, for a scripted provider.
import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";

/** The events of a whole answer. A string among the blocks is text. */
export function claudeEvents(blocks, { usage = { input_tokens: 10 }, stop } = {}) {
  const stop_reason = stop ?? (blocks.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn");
  return [
    { type: "message_start", message: { content: [], usage: { ...usage, output_tokens: 1 } } },
    { type: "ping" },
    ...blocks.flatMap((block, index) => {
      const [content_block, ...deltas] = piecesOf(block);
      return [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
    }),
    { type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, output_tokens: 5 } },
    { type: "message_stop" },
  ];
}

function piecesOf(block) {
  const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
  if (typeof block === "string") {
    return [{ type: "text", text: "" }, ...halves(block).map((text) => ({ type: "text_delta", text }))];
  }
  if (block.type === "tool_use") {
    const deltas = halves(JSON.stringify(block.input)).map((partial_json) => ({
      type: "input_json_delta",
      partial_json,
    }));
    return [{ ...block, input: {} }, ...deltas];
  }
  if (block.type !== "thinking") return [block];
  return [
    { type: "thinking", thinking: "", signature: "" },
    ...halves(block.thinking).map((thinking) => ({ type: "thinking_delta", thinking })),
    { type: "signature_delta", signature: block.signature },
  ];
}

export function claudeStream(events) {
  const text = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
  return new Response(text, { headers: { "content-type": "text/event-stream" } });
}

export function claudeAnswer(blocks, options) {
  return claudeStream(claudeEvents(blocks, options));
}

export function claudeError(status, type, message) {
  return Response.json({ type: "error", error: { type, message } }, { status, headers: { "retry-after-ms": "1" } });
}

/** The same events in the binary frames of AWS. One with an `exception` is sent as that. */
export function bedrockStream(events) {
  const frames = events.map(({ exception, ...event }) =>
    exception
      ? frame({ ":message-type": "exception", ":exception-type": exception }, event)
      : frame({ ":message-type": "event", ":event-type": "chunk" }, { bytes: btoa(JSON.stringify(event)) })
  );
  return new Response(Buffer.concat(frames), { headers: { "content-type": "application/vnd.amazon.eventstream" } });
}

function frame(fields, payload) {
  const STRING = 7;
  const word = (number) => Buffer.from(number.toString(16).padStart(8, "0"), "hex");
  const checked = (bytes) => Buffer.concat([bytes, word(crc32(bytes))]);
  const headers = Buffer.concat(
    Object.entries({ ...fields, ":content-type": "application/json" }).map(([name, value]) =>
      Buffer.from([name.length, ...Buffer.from(name), STRING, 0, value.length, ...Buffer.from(value)])
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = checked(Buffer.concat([word(16 + headers.length + body.length), word(headers.length)]));
  return checked(Buffer.concat([prelude, headers, body]));
}
