// Requests to a provider. Only the streaming decoder of the `openai` package is used: its client reads OPENAI_* by itself
// and sends what it finds to any endpoint, stops timing once a stream starts, and takes 20 MB.
import { APIError } from "openai/core/error";
import { Stream } from "openai/core/streaming";
import { Failure, messageOf } from "../../base/failure.ts";
import { variable } from "../../config/environment.ts";
import { isAt, isLoopback, type ModelTarget, nameOf } from "../choose/target.ts";
import type { Exchange } from "./api.ts";
import { endpointHint, httpError, isHtml, ProviderError, reportedError } from "./errors.ts";
import { isKeepAlive, Watchdog } from "./watchdog.ts";

export type Endpoint = Pick<Exchange, "target" | "key" | "signal">;

const MOST_BYTES = 256 * 1_048_576;
const MOST_ERROR_BYTES = 65_536;

/**
 * Sends `body` (or a GET without it), and yields the JSON that comes back: server-sent events, lines, or one whole value.
 * Throws a ProviderError, or the signal's reason. Leaving the loop early cancels the request.
 */
export async function* request<Event>(link: Endpoint, path: string, body?: unknown): AsyncGenerator<Event> {
  const { target, key, signal } = link;
  const controller = new AbortController();
  const cancel = () => controller.abort(signal.reason);
  const watchdog = new Watchdog(target, controller);
  let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  let complete = false;
  signal.throwIfAborted();
  signal.addEventListener("abort", cancel);
  try {
    const response = await watchdog.time(send(link, path, body, controller.signal));
    const source = reader = (response.body ?? new Blob().stream()).getReader();
    const read = () => watchdog.time(source.read());
    const first = (await read()).value ?? new Uint8Array();
    const bytes = replay(target, first, read);
    if (!response.ok) throw httpError(target, key, response, await textOf(bytes, MOST_ERROR_BYTES));
    const start = new TextDecoder().decode(first.subarray(0, 200)).trimStart();
    if (isHtml(response, start) && !/^(data:|\{)/.test(start)) {
      throw new ProviderError(`${nameOf(target)} answered with an HTML page`, {
        hint: endpointHint(target),
        unspent: true,
      });
    }
    for await (const event of decode(response, start, bytes)) {
      const error = (event as { error?: unknown } | null)?.error;
      if (error) throw reportedError(target, key, error);
      if (!event) continue;
      if (!isKeepAlive(event)) watchdog.progressed();
      yield event as Event;
    }
    controller.signal.throwIfAborted();
    complete = true;
  } catch (error) {
    throw controller.signal.aborted ? controller.signal.reason : explain(link, error, reader !== undefined);
  } finally {
    signal.removeEventListener("abort", cancel);
    if (complete) release(reader!, controller);
    else controller.abort();
  }
}

export async function requestOne<Value>(link: Endpoint, path: string, body?: unknown): Promise<Partial<Value>> {
  return (await Array.fromAsync(request<Value>(link, path, body)))[0] ?? {};
}

async function* decode(response: Response, start: string, bytes: ReadableStream<Uint8Array>): AsyncGenerator<unknown> {
  const type = response.headers.get("content-type") ?? "";
  if (/ndjson/.test(type)) yield* Stream.fromReadableStream(bytes, new AbortController());
  else if (/^(data|event)?:/.test(start) || (/event-stream/.test(type) && !/^[[{]/.test(start))) {
    // The package would log a bad event to the console, which belongs to ssh.
    const quiet = { logLevel: "off" } as never;
    yield* Stream.fromSSEResponse(new Response(bytes), new AbortController(), quiet);
  } else yield* parseValues(await textOf(bytes, MOST_BYTES));
}

/** One value, or lines of them from a server that did not say so. */
function parseValues(text: string): unknown[] {
  try {
    return [JSON.parse(text)].flat();
  } catch {
    return text.trim().split("\n").map((line) => JSON.parse(line));
  }
}

function send({ target, key }: Endpoint, path: string, body: unknown, signal: AbortSignal): Promise<Response> {
  const url = new URL(target.settings.endpoint);
  // Ollama's own API stands beside its /v1.
  url.pathname = url.pathname.replace(path.startsWith("/api/") ? /(\/v1|\/api)?\/*$/ : /\/*$/, path);
  const headers = new Headers({ "content-type": "application/json", "user-agent": "promptssh" });
  if (key) headers.set("authorization", `Bearer ${key}`);
  if (isAt(target, "openai")) {
    const ids = { "openai-organization": variable("OPENAI_ORG_ID"), "openai-project": variable("OPENAI_PROJECT_ID") };
    for (const [name, value] of Object.entries(ids)) if (value) headers.set(name, value);
  }
  if (key && body === undefined && isAt(target, "anthropic")) {
    // Its list of models is not part of its compatible API.
    headers.delete("authorization");
    headers.set("x-api-key", key);
    headers.set("anthropic-version", "2023-06-01");
  }
  for (const [name, value] of Object.entries(target.settings.headers ?? {})) headers.set(name, value);
  const method = body === undefined ? "GET" : "POST";
  // A redirect would take the input and any custom key header to an address that the user never named.
  return fetch(url, { method, headers, body: JSON.stringify(body), signal, redirect: "manual", client: direct(url) });
}

let directClient: Deno.HttpClient | undefined;

/** `fetch` honours the proxy variables. What is meant for a model on this machine must not leave through them. */
function direct(url: URL): Deno.HttpClient | undefined {
  const hasProxy = () =>
    ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].some((name) => variable(name) ?? variable(name.toLowerCase()));
  if (!isLoopback(url) || !hasProxy()) return undefined;
  if (directClient) return directClient;
  // A client has no option for this, and reads the variable once, as it is made.
  const before = Deno.env.get("NO_PROXY");
  Deno.env.set("NO_PROXY", "localhost,127.0.0.0/8,::1");
  try {
    return directClient = Deno.createHttpClient({});
  } finally {
    if (before === undefined) Deno.env.delete("NO_PROXY");
    else Deno.env.set("NO_PROXY", before);
  }
}

/** The body from its first chunk on. Cancelling this, as the decoder does at `[DONE]`, leaves the connection alone. */
function replay(
  target: ModelTarget,
  first: Uint8Array,
  read: () => Promise<ReadableStreamReadResult<Uint8Array>>,
): ReadableStream<Uint8Array> {
  let size = 0;
  return new ReadableStream({
    start: (controller) => controller.enqueue(first),
    async pull(controller) {
      const { done, value } = await read();
      if (done) return controller.close();
      if ((size += value.length) > MOST_BYTES) throw new ProviderError(`the answer of ${nameOf(target)} has no end`);
      controller.enqueue(value);
    },
  }, { highWaterMark: 0 });
}

async function textOf(bytes: ReadableStream<Uint8Array>, most: number): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  for await (const chunk of bytes) {
    if ((text += decoder.decode(chunk, { stream: true })).length > most) break;
  }
  return text;
}

/** A connection is kept for the next call only if its body was read to the end. */
function release(reader: ReadableStreamDefaultReader<Uint8Array>, controller: AbortController): void {
  const timer = setTimeout(() => controller.abort(), 1000);
  (async () => {
    while (!(await reader.read()).done);
  })().catch(() => {}).finally(() => clearTimeout(timer));
}

function explain({ target, key }: Endpoint, error: unknown, answered: boolean): Error {
  const name = nameOf(target);
  if (error instanceof Failure) return error;
  if (error instanceof APIError) return reportedError(target, key, error.error);
  if (error instanceof SyntaxError) {
    return new ProviderError(`${name} answered with invalid JSON`, { hint: endpointHint(target) });
  }
  if (answered) return new ProviderError(`the answer was cut off: the connection to ${name} broke`);
  // The whole message holds the address, with any key in its query.
  const chain = messageOf((error as Error).cause ?? error).replace(/\(?\bhttps?:\/\/\S+/g, "");
  const cause = chain.split(": ").slice(-2).join(": ").replace(/ \(os error \d+\)/, "");
  const isDown = /\(Connect\)/.test(chain);
  return new ProviderError(`cannot reach ${name} at ${new URL(target.settings.endpoint).origin}: ${cause}`, {
    hint: /certificate/i.test(chain)
      ? "for a private certificate authority, set DENO_CERT=FILE or DENO_TLS_CA_STORE=system on your own machine"
      : target.provider === "ollama"
      ? "start Ollama on your own machine, or check OLLAMA_HOST"
      : endpointHint(target),
    // Most often a kept connection that the provider had closed.
    retryAfter: isDown ? undefined : 0,
    unspent: true,
  });
}
