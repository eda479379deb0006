// One request to a provider. The vendors' clients word it; the `fetch` here sends it, times it and bounds its answer.
import { APIError } from "openai/core/error";
import { Stream } from "openai/core/streaming";
import { unlessAborted } from "../../base/async.ts";
import { debug, swallow } from "../../base/debug.ts";
import { isLoopback, type ModelTarget, nameOf } from "../choose/target.ts";
import type { Endpoint } from "./api.ts";
import { connectionError, endpointHint, httpError, isHtml, ProviderError, reportedError } from "./errors.ts";
import { httpClientFor } from "./network.ts";
import { conforms, type JsonShape } from "./shape.ts";

export type Fetch = (url: string | URL | Request, init?: RequestInit) => Promise<Response>;

/** The clients stop timing once a stream starts and log to ssh's terminal. `ask` knows better what to try again. */
export const CLIENT_OPTIONS = { maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: "off" } as const;

const MEGABYTE = 1_048_576;
const MOST_BYTES = 256 * MEGABYTE;
const MOST_EVENT_BYTES = 4 * MEGABYTE;
/** Of what stays in memory: text, reasoning and calls. It is over 200,000 tokens. */
const MOST_KEPT_BYTES = 8 * MEGABYTE;
const MOST_ERROR_BYTES = 65_536;
/** Keep-alives rightly cover a queue or a model's silent thinking, but a gateway sends them for a dead model too. */
const TIMEOUTS_KEPT_ALIVE = 5;

/** Whoever has answered once is expected back, so a failure to connect to them is taken to pass. */
const reached = new Set<string>();

/**
 * Yields the JSON that answers what `send` sends: server-sent events, lines, or one whole value, each of that shape.
 * Throws a ProviderError, or the signal's reason. Leaving the loop early cancels the request.
 */
export async function* request<Event>(
  endpoint: Endpoint,
  shape: JsonShape,
  send: (fetch: Fetch) => Promise<Response>,
): AsyncGenerator<Event> {
  const { target, key } = endpoint;
  endpoint.signal.throwIfAborted();
  using transfer = new Transfer(endpoint);
  try {
    const response = await transfer.timed(send(transfer.fetch));
    for await (const event of eventsOf(endpoint, response)) {
      if (!event) continue;
      if (event.error) throw reportedError(target, key, event.error);
      // vLLM's form, and Zhipu's.
      if (event.object === "error" || event.success === false) throw reportedError(target, key, event);
      if (!conforms(event, shape)) {
        throw new ProviderError(`${nameOf(target)} answered in a form that is not its API's`);
      }
      transfer.count(event);
      yield event as Event;
    }
    transfer.finish();
  } catch (error) {
    transfer.signal.throwIfAborted();
    throw error;
  }
}

export async function requestOne<Value>(...args: Parameters<typeof request>): Promise<Partial<Value>> {
  return (await Array.fromAsync(request<Value>(...args)))[0] ?? {};
}

/** All that a provider is told beside the body: its own key, and the headers that the user set for it. */
export function headersFor({ target, key }: Endpoint, more: Record<string, string | undefined> = {}): Headers {
  const headers = new Headers({ "content-type": "application/json", "user-agent": "promptssh" });
  for (const each of [{ authorization: key && `Bearer ${key}` }, more, target.settings.headers ?? {}]) {
    for (const [name, value] of Object.entries(each)) if (value) headers.set(name, value);
  }
  return headers;
}

/** The parts of an event in which the APIs carry an answer. */
interface AnyEvent {
  type?: string;
  error?: unknown;
  object?: unknown;
  success?: unknown;
  choices?: { delta?: object }[];
  delta?: unknown;
  message?: unknown;
}

/** Only the libraries' decoders run in here, so whatever is thrown is the fault of the bytes. */
async function* eventsOf({ target, key }: Endpoint, response: Response): AsyncGenerator<AnyEvent | null> {
  try {
    yield* decode(response);
  } catch (error) {
    if (error instanceof APIError) throw reportedError(target, key, error.error);
    swallow(error);
    // A proxy that loses its upstream ends the body cleanly, in the middle of a value or before the first.
    const passing = /json|event-stream/.test(response.headers.get("content-type") ?? "");
    throw error instanceof SyntaxError
      ? new ProviderError(`${nameOf(target)} answered with invalid JSON`, { hint: endpointHint(target), passing })
      : new ProviderError(`the answer was cut off: the stream of ${nameOf(target)} is damaged`, { passing: true });
  }
}

async function* decode(response: Response): AsyncGenerator<AnyEvent | null> {
  const type = response.headers.get("content-type") ?? "";
  if (/ndjson/.test(type)) yield* Stream.fromReadableStream<AnyEvent>(response.body!, new AbortController());
  else if (/event-stream/.test(type)) {
    yield* Stream.fromSSEResponse<AnyEvent>(response, new AbortController(), CLIENT_OPTIONS as never);
  } else {
    // One value, or lines of them from a server that did not say so.
    const text = (await response.text()).trim();
    for (const value of /^\{.*\}\r?\n\{/.test(text) ? text.split("\n") : [text]) yield* [JSON.parse(value)].flat();
  }
}

/** The bytes of one request and its answer. Whatever goes wrong with them becomes the reason of `signal`. */
class Transfer {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #started = performance.now();
  readonly #cancel = () => this.#controller.abort(this.endpoint.signal.reason);
  #reader?: ReadableStreamDefaultReader<Uint8Array>;
  #finished = false;
  #bytes = 0;
  #bytesAtLastEvent = 0;
  #keptBytes = 0;
  /** Seconds spent waiting since the model last produced anything. */
  #waited = 0;

  constructor(private readonly endpoint: Endpoint) {
    endpoint.signal.addEventListener("abort", this.#cancel);
  }

  readonly fetch: Fetch = async (address, { method, headers, body } = {}) => {
    const { target, key } = this.endpoint;
    const url = new URL(String(address));
    // A redirect would take the input and any custom key header to an address that the user never named.
    const options = { method, headers, body, signal: this.signal, redirect: "manual" as const };
    const response = await fetch(url, { ...options, client: httpClientFor(url) }).catch((error) =>
      this.#fail(connectionError(target, error, reached.has(target.settings.endpoint)))
    );
    reached.add(target.settings.endpoint);
    this.#debug(`${method} ${url.pathname.replace(/.*[/:]/, "…/").slice(0, 40)}: HTTP ${response.status}`);
    this.#reader = (response.body ?? new Blob().stream()).getReader();
    const first = await this.#read() ?? new Uint8Array();
    if (!response.ok) this.#fail(httpError(target, key, response, await this.#errorText(first)));
    const start = new TextDecoder().decode(first.subarray(0, 200)).trimStart();
    if (isHtml(response, start) && !/^(data:|\{)/.test(start)) {
      const hint = endpointHint(target);
      this.#fail(new ProviderError(`${nameOf(target)} answered with an HTML page`, { hint, unspent: true }));
    }
    return new Response(this.#bodyFrom(first), { headers: { "content-type": contentTypeOf(response, start) } });
  };

  /** Fails if the provider stalls. Only the waits for it are timed, and not a slow reader of the answer. */
  timed<T>(waiting: Promise<T>): Promise<T> {
    const { target } = this.endpoint;
    const [started, seconds] = [performance.now(), timeoutOf(target)];
    const left = seconds * TIMEOUTS_KEPT_ALIVE - this.#waited;
    const stall = () => {
      const sent = left < seconds
        ? `only keep-alives for ${seconds * TIMEOUTS_KEPT_ALIVE} s`
        : `nothing for ${seconds} s`;
      const hint = `try again, or raise timeout under [providers.${target.provider}] in config.toml`;
      this.#controller.abort(new ProviderError(`${nameOf(target)} stalled: it sent ${sent}`, { hint }));
    };
    // Under a flood of keep-alives no timer would get to fire.
    if (left <= 0) stall();
    const timer = setTimeout(stall, Math.min(left, seconds) * 1000);
    return unlessAborted(waiting, this.signal).finally(() => {
      clearTimeout(timer);
      this.#waited += (performance.now() - started) / 1000;
    });
  }

  count(event: AnyEvent): void {
    this.#bytesAtLastEvent = this.#bytes;
    if (!isKeepAlive(event)) this.#waited = 0;
    this.#keptBytes += 16 + weightOf(event.choices?.[0]?.delta ?? event.delta ?? event.message ?? event);
    if (this.#keptBytes > MOST_KEPT_BYTES) this.#failEndless();
  }

  /** A connection is kept for the next call only if its body was read to the end. */
  finish(): void {
    this.signal.throwIfAborted();
    this.#finished = true;
    const timer = setTimeout(() => this.#controller.abort(), 1000);
    (async () => {
      while (!(await this.#reader!.read()).done);
    })().catch(swallow).finally(() => clearTimeout(timer));
  }

  [Symbol.dispose](): void {
    this.endpoint.signal.removeEventListener("abort", this.#cancel);
    this.#debug(`${this.#finished ? "ended" : "broke off"} after ${this.#bytes} bytes`);
    if (this.#finished) return;
    this.#controller.abort();
    // Now and then the abort alone leaves Deno's connection open, and the model would write on at the user's cost.
    this.#reader?.cancel().catch(swallow);
  }

  /** Cancelling this, as the decoder does at `[DONE]`, leaves the connection alone. */
  #bodyFrom(first: Uint8Array): ReadableStream<Uint8Array> {
    return new ReadableStream({
      start: (controller) => controller.enqueue(first),
      pull: async (controller) => {
        const chunk = await this.timed(this.#read());
        chunk ? controller.enqueue(chunk) : controller.close();
      },
    }, { highWaterMark: 0 });
  }

  async #read(): Promise<Uint8Array | undefined> {
    const { value } = await this.#reader!.read().catch((error) => {
      if (!this.signal.aborted) swallow(error);
      const message = `the answer was cut off: the connection to ${nameOf(this.endpoint.target)} broke`;
      return this.#fail(new ProviderError(message, { passing: true }));
    });
    this.#bytes += value?.length ?? 0;
    if (this.#bytes > MOST_BYTES || this.#bytes - this.#bytesAtLastEvent > MOST_EVENT_BYTES) this.#failEndless();
    return value;
  }

  async #errorText(first: Uint8Array): Promise<string> {
    const decoder = new TextDecoder();
    let text = decoder.decode(first, { stream: true });
    for (let chunk; text.length < MOST_ERROR_BYTES && (chunk = await this.#read());) {
      text += decoder.decode(chunk, { stream: true });
    }
    return text.slice(0, MOST_ERROR_BYTES);
  }

  #failEndless(): never {
    this.#fail(new ProviderError(`the answer of ${nameOf(this.endpoint.target)} has no end`));
  }

  /** A client wraps what its `fetch` throws, so the error also goes round it. */
  #fail(error: Error): never {
    this.#controller.abort(error);
    throw this.signal.reason;
  }

  #debug(event: string): void {
    debug(`request to ${this.endpoint.target.provider}, ${Math.round(performance.now() - this.#started)} ms: ${event}`);
  }
}

function timeoutOf({ provider, settings: { timeout, stream, endpoint } }: ModelTarget): number {
  // A model on the user's own hardware may take minutes to load and to read its input.
  const isSlow = stream === false || provider === "ollama" || isLoopback(new URL(endpoint));
  return timeout ?? (isSlow ? 600 : 120);
}

/** Compatible servers stream when they were not asked to, and the reverse, and label either wrongly. */
function contentTypeOf(response: Response, start: string): string {
  const type = response.headers.get("content-type") ?? "";
  if (/^(data|event)?:/.test(start)) return "text/event-stream";
  return /event-stream/.test(type) && /^[[{]/.test(start) ? "application/json" : type;
}

/** A ping, or a chunk that adds nothing. Comments and blank lines never become events. */
function isKeepAlive({ type, choices }: AnyEvent): boolean {
  if (!Array.isArray(choices)) return type === "ping" || type === "keepalive";
  return choices.every((choice) =>
    Object.entries(choice?.delta ?? {}).every(([key, value]) => key === "role" || !value || value.length === 0)
  );
}

/** About the memory that a value takes, less its keys. */
function weightOf(value: unknown, depth = 0): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || !value) return 1;
  if (depth > 100) return Infinity;
  return Object.values(value).reduce((sum: number, each) => sum + weightOf(each, depth + 1), 16);
}
