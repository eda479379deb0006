// A scripted model on loopback. It speaks OpenAI's chat completions, as every compatible provider does.
// deno-lint-ignore-file no-explicit-any

export interface ScriptedCall {
  name: string;
  /** An object is sent as JSON, a string as it is. */
  arguments: unknown;
  id?: string;
  /** More fields for the call, such as Google's `extra_content`. */
  extra?: Record<string, unknown>;
}

export interface ScriptedReply {
  text?: string;
  /** In place of `text`: one event each. A promise holds the stream back until it settles, and sends its text if any. */
  chunks?: Iterable<string | Promise<string | void>>;
  /** Milliseconds before the response starts. */
  delay?: number;
  /** Milliseconds between chunks. */
  interval?: number;
  toolCalls?: ScriptedCall[];
  /** The finish reason: `stop` or `tool_calls` by default. */
  finish?: string;
  /** Null sends no usage figures. */
  usage?: { prompt_tokens: number; completion_tokens: number } | null;
  /** After the chunks: end without a finish reason, hang until cancelled, or send an error event. */
  fault?: "cut" | "stall" | "error";
  /** An HTTP error, with `text` as its message. */
  status?: number;
}

export interface RecordedRequest {
  path: string;
  headers: Headers;
  body: any;
  /** The text of all its messages, joined by newlines. */
  text: string;
  /** The client went away before the reply ended. */
  cancelled: boolean;
  /** The client's port, which tells connections apart. */
  port: number;
}

/** A string is the whole answer. A Response is sent as it is. */
export type Step = string | ScriptedReply | Response;
/** One step for every request, a list taken in order (its last repeats), or a function. */
export type Script = Step | Step[] | ((request: RecordedRequest, index: number) => Step | Promise<Step>);

export interface Provider extends AsyncDisposable {
  /** Ends in /v1. */
  readonly url: string;
  /** A config.toml that makes this the default model, `openai/scripted`. Append `[[ssh]]` and other tables to it. */
  readonly config: string;
  readonly requests: RecordedRequest[];
  /** May be replaced between calls. */
  script: Script;
  close(): Promise<void>;
}

export const API_KEY = "scripted-key-0123456789";

/** A script that answers with the text of the last message. */
export function echo(request: RecordedRequest): string {
  return textOf(request.body.messages.at(-1));
}

export function startProvider(script: Script = "The server looks healthy."): Provider {
  const closing = new AbortController();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request, info) => {
    const path = new URL(request.url).pathname;
    if (request.method === "GET" && path === "/v1/models") return Response.json({ data: [{ id: "scripted" }] });
    const body = await request.json().catch(() => ({}));
    const text = (body.messages ?? []).map(textOf).join("\n");
    const recorded = {
      path,
      headers: new Headers(request.headers),
      body,
      text,
      cancelled: false,
      port: info.remoteAddr.port,
    };
    const step = await stepFor(provider.script, recorded, provider.requests.push(recorded) - 1);
    if (step instanceof Response) return step;
    return respond(typeof step === "string" ? { text: step } : step, recorded, request.signal, closing.signal);
  });
  const url = `http://127.0.0.1:${server.addr.port}/v1`;
  const provider: Provider = {
    url,
    config: `[providers]\ndefault = "openai/scripted"\n\n[providers.openai]\napi_key = "${API_KEY}"\n` +
      `endpoint = "${url}"\nmodel = "scripted"\n`,
    requests: [],
    script,
    async close() {
      if (closing.signal.aborted) return;
      closing.abort();
      await server.shutdown();
    },
    [Symbol.asyncDispose]: () => provider.close(),
  };
  return provider;
}

function stepFor(script: Script, request: RecordedRequest, index: number): Step | Promise<Step> {
  if (typeof script === "function") return script(request, index);
  const step = Array.isArray(script) ? script[Math.min(index, script.length - 1)]! : script;
  return step instanceof Response ? step.clone() : step;
}

function textOf(message: any): string {
  const content = message.content ?? "";
  return typeof content === "string" ? content : content.map((part: any) => part.text ?? "").join("");
}

async function respond(
  reply: ScriptedReply,
  request: RecordedRequest,
  dropped: AbortSignal,
  closing: AbortSignal,
): Promise<Response> {
  const gone = Promise.withResolvers<void>();
  let over = false;
  function stop(cancelled: boolean): void {
    if (over) return;
    over = true;
    request.cancelled = cancelled;
    closing.removeEventListener("abort", finish);
    gone.resolve();
  }
  const finish = () => stop(false);
  closing.addEventListener("abort", finish);
  dropped.addEventListener("abort", () => stop(true));
  if (dropped.aborted || closing.aborted) stop(dropped.aborted);

  async function pause(milliseconds: number | undefined): Promise<void> {
    if (!milliseconds) return;
    const elapsed = Promise.withResolvers<void>();
    const timer = setTimeout(elapsed.resolve, milliseconds);
    await Promise.race([elapsed.promise, gone.promise]);
    clearTimeout(timer);
  }
  async function* texts(): AsyncGenerator<string> {
    for (const chunk of reply.chunks ?? [reply.text ?? ""]) {
      const text = typeof chunk === "string" ? chunk : await Promise.race([chunk, gone.promise]);
      if (over) return;
      if (text) yield text;
      await pause(reply.interval);
    }
    if (reply.fault === "stall") await gone.promise;
  }

  await pause(reply.delay);
  if (reply.status) {
    finish();
    const error = { message: reply.text ?? "scripted failure" };
    return Response.json({ error }, { status: reply.status, headers: { "retry-after-ms": "1" } });
  }
  const calls = reply.toolCalls?.map((call, index) => ({
    index,
    id: call.id ?? `call_${crypto.randomUUID().slice(0, 8)}`,
    type: "function",
    function: {
      name: call.name,
      arguments: typeof call.arguments === "string" ? call.arguments : JSON.stringify(call.arguments),
    },
    ...call.extra,
  }));
  const finish_reason = reply.finish ?? (calls?.length ? "tool_calls" : "stop");
  const usage = reply.usage === undefined ? { prompt_tokens: 10, completion_tokens: 5 } : reply.usage;

  if (!request.body.stream) {
    const message = { role: "assistant", content: (await Array.fromAsync(texts())).join(""), tool_calls: calls };
    finish();
    return Response.json({ choices: [{ message, finish_reason: reply.fault ? null : finish_reason }], usage });
  }

  const event = (data: unknown) => `data: ${JSON.stringify(data)}\n\n`;
  const delta = (delta: unknown) => event({ choices: [{ index: 0, delta, finish_reason: null }] });
  function ending(): string {
    if (reply.fault) return reply.fault === "error" ? event({ error: { message: "scripted failure" } }) : "";
    return (calls ?? []).map((call) => delta({ tool_calls: [call] })).join("") +
      event({ choices: [{ index: 0, delta: {}, finish_reason }] }) +
      (usage ? event({ choices: [], usage }) : "") + "data: [DONE]\n\n";
  }
  const source = texts();
  const body = new ReadableStream<string>({
    async pull(controller) {
      const { done, value } = await source.next();
      if (request.cancelled) return;
      if (!done) return controller.enqueue(delta({ content: value }));
      if (!over) controller.enqueue(ending());
      finish();
      controller.close();
    },
    cancel: () => stop(true),
  });
  return new Response(body.pipeThrough(new TextEncoderStream()), { headers: { "content-type": "text/event-stream" } });
}
