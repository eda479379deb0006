import { Failure, type FailureOptions } from "../../base/failure.ts";
import { keyHint } from "../choose/key.ts";
import { isAt, type ModelTarget, nameOf } from "../choose/target.ts";

/** A call that failed at the provider, or on the way there. */
export class ProviderError extends Failure {
  /** The HTTP status, if that is how it failed. */
  httpStatus?: number;
  /** The provider's own words, whole and unfit to show. */
  body = "";
  /** Milliseconds after which the same request may well succeed. */
  retryAfter?: number;
  /** The provider did no work, so the call cost no tokens. */
  unspent = false;

  constructor(message: string, options: FailureOptions & Partial<ProviderError> = {}) {
    super(message, { hint: options.hint });
    Object.assign(this, options);
  }
}

const OVERFLOW =
  /context[ _](length|size|window)|exceed_context|(prompt|input|request) (is )?too (long|large)|input (length|token count).{0,40}exceeds|too many (input )?tokens|reduce the length/i;

export function isOverflow({ httpStatus, body }: ProviderError): boolean {
  // A rate limit may be worded alike, and passes.
  return httpStatus === 413 || (httpStatus !== 429 && OVERFLOW.test(body));
}

export function httpError(
  target: ModelTarget,
  key: string | undefined,
  response: Response,
  body: string,
): ProviderError {
  const { status, headers } = response;
  const said = isHtml(response, body) ? "an HTML page" : quoted(target, key, body);
  const isPassing = [408, 409, 429].includes(status) || status >= 500;
  const wait = Number(headers.get("retry-after-ms") ?? Number(headers.get("retry-after") ?? NaN) * 1000);
  return new ProviderError(`${nameOf(target)} answered HTTP ${status}${said && `: ${said}`}`, {
    hint: hintFor(target, status, body),
    httpStatus: status,
    body,
    retryAfter: isPassing && !/insufficient_quota/.test(body) ? (wait >= 0 ? wait : 500) : undefined,
    unspent: true,
  });
}

/** An error that came inside an answer with status 200. */
export function reportedError(target: ModelTarget, key: string | undefined, error: unknown): ProviderError {
  const body = JSON.stringify({ error });
  return new ProviderError(`${nameOf(target)} failed: ${quoted(target, key, body)}`, { body });
}

export function isHtml(response: Response, start: string): boolean {
  return /html/.test(response.headers.get("content-type") ?? "") || start.trimStart().startsWith("<");
}

export function endpointHint({ provider, sources }: ModelTarget): string {
  const usual = provider === "ollama" ? "" : ", which usually ends in /v1";
  return `check the endpoint${usual} (from ${sources.endpoint}), and any proxy on the way`;
}

function hintFor(target: ModelTarget, status: number, body: string): string | undefined {
  if (status === 401 || status === 403 || /api[ _]key/i.test(body)) return keyHint(target);
  if (status === 402 || /insufficient_quota/.test(body)) return `the account at ${target.provider} has no credit left`;
  if (status === 429) return "wait a little, or use a group, which fails over to another provider";
  if (status === 404 && /model/i.test(body)) {
    const pull = target.provider === "ollama" ? `, or run: ollama pull ${target.settings.model}` : "";
    return `check the model's name${pull}`;
  }
  if (status >= 300 && status < 400) return "redirects are not followed: set endpoint to the final address";
  if ((status === 404 || status === 405) && !isAt(target, target.provider)) return endpointHint(target);
}

/** The message in an error's body, on one line, with no credential in it. */
function quoted(target: ModelTarget, key: string | undefined, body: string): string {
  let text = body;
  try {
    const [parsed] = [JSON.parse(body)].flat();
    const message = parsed.error?.message ?? parsed.error ?? parsed.message ?? parsed.detail ?? body;
    text = typeof message === "string" ? message : JSON.stringify(message);
  } catch {
    // Plain text, then.
  }
  const { headers = {}, endpoint } = target.settings;
  const values = [key ?? "", ...Object.values(headers), ...new URL(endpoint).searchParams.values()];
  const secrets = values.flatMap((value) => value.split(" ")).filter((word) => word.length >= 4);
  for (const secret of secrets) text = text.replaceAll(secret, "[hidden]");
  // Providers also quote a part of a key: its start, or its ends with the middle starred out.
  return text.slice(0, 2000).replace(/[\w-]*\*{3,}[\w-]*/g, "[hidden]")
    .replace(/[\w-]{8,}/g, (word) => secrets.some((secret) => secret.includes(word)) ? "[hidden]" : word)
    .replace(/\s+/g, " ").trim().slice(0, 400);
}
