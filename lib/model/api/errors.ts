// What a provider's failure means: its words for the user, and whether the same request could yet succeed.
import { Failure, type FailureOptions, messageOf } from "../../base/failure.ts";
import { variable } from "../../config/environment.ts";
import { keyHint } from "../choose/key.ts";
import { BUILT_IN, isAt, type ModelTarget, nameOf } from "../choose/target.ts";
import { parseJson } from "./api.ts";
import { certificatesIn } from "./network.ts";

/** A call that failed at the provider, or on the way there. */
export class ProviderError extends Failure {
  /** The HTTP status, if that is how it failed. */
  httpStatus?: number;
  /** The status that an error inside a 200 names, or stands for. */
  reportedStatus?: number;
  /** The provider's own words, whole and unfit to show. */
  body = "";
  /** The same request may well succeed a little later. */
  passing = false;
  /** Milliseconds that the provider asked us to wait. */
  retryAfter?: number;
  /** The provider did no work, so the call cost no tokens. */
  unspent = false;
  /** The user does not have this provider: nothing answers there, or there are no credentials for it. */
  unavailable = false;

  constructor(message: string, options: FailureOptions & Partial<ProviderError> = {}) {
    super(message, { hint: options.hint });
    Object.assign(this, options);
  }
}

export const LONGEST_WAIT = 60_000;

const OVERFLOW =
  /context[ _](length|size|window|limit)|exceed_context|(prompt|input|request)[ _](is )?too[ _](long|large)|input (length|token count).{0,40}exceeds|too many (input )?tokens(?!,? (please wait|per ))|reduce the length/i;
const NO_CREDIT = /insufficient[ _](quota|balance|credits)|credit balance|billing_hard_limit|spend(ing)? limit/i;
const LONG_QUOTA = /per[ _]?(day|month)|\b[RT]PD\b/i;
/** The kinds of error that stand for a 4xx where a stream has no status left to give. */
const REJECTED =
  /invalid[ _]?(request|argument|param|prompt|api)|authenticat|authoriz|permission|not[ _]?found|validation|content[ _](filter|policy)|moderation|safety|login fail/i;
const NO_SUCH_MODEL =
  /model.{0,200}(not[ _]found|not exist|not available|no longer|deprecated|retired|decommissioned|end of (its )?life|invalid)|(unknown|invalid|not a valid) model|not_found_error/is;

export function isOverflow(error: Pick<ProviderError, "httpStatus" | "reportedStatus" | "body">): boolean {
  const [status, { body }] = [error.httpStatus ?? error.reportedStatus, error];
  // A rate limit may be worded alike, and passes, unless this one request is over what a whole minute allows.
  return status === 413 || (status === 429 ? /request too large/i : OVERFLOW).test(body);
}

export function httpError(
  target: ModelTarget,
  key: string | undefined,
  response: Response,
  body: string,
): ProviderError {
  const { status, headers } = response;
  const said = isHtml(response, body) ? "an HTML page" : quoted(target, key, body);
  const retryAfter = delayInHeaders(headers) ?? delayInBody(body);
  return new ProviderError(`${nameOf(target)} answered HTTP ${status}${said && `: ${said}`}`, {
    hint: hintFor(target, status, body, retryAfter),
    httpStatus: status,
    body,
    passing: passes(status, body) && headers.get("x-should-retry") !== "false",
    retryAfter,
    unspent: true,
  });
}

/** An error that came inside an answer with status 200. */
export function reportedError(target: ModelTarget, key: string | undefined, error: unknown): ProviderError {
  const body = JSON.stringify({ error }).slice(0, 65_536);
  const code = Number(/"(?:code|status|http_code)":"?([45]\d\d)\b/.exec(body)?.[1]);
  const status = code || (/rate[ _]limit|throttl/i.test(body) ? 429 : REJECTED.test(body) ? 400 : 500);
  const retryAfter = delayInBody(body);
  return new ProviderError(`${nameOf(target)} failed: ${quoted(target, key, body)}`, {
    hint: hintFor(target, status, body, retryAfter),
    reportedStatus: status,
    body,
    passing: passes(status, body),
    retryAfter,
  });
}

/** A failure of `fetch` itself. `wasReached` says whether the endpoint has answered this process before. */
export function connectionError(target: ModelTarget, error: Error, wasReached: boolean): ProviderError {
  // The whole message holds the address, with any key in its query.
  const chain = messageOf(error?.cause ?? error).replace(/\(?\bhttps?:\/\/\S+/g, "");
  const cause = chain.split(": ").slice(-2).join(": ").replace(/ \(os error \d+\)/, "");
  const [isDown, isUntrusted] = [/\(Connect\)|port \d+ are blocked/.test(chain), /certificate/i.test(chain)];
  return new ProviderError(`cannot reach ${nameOf(target)} at ${new URL(target.settings.endpoint).origin}: ${cause}`, {
    hint: isUntrusted
      ? certificateHint()
      : target.provider === "ollama"
      ? "start Ollama on your own machine, or check OLLAMA_HOST"
      : endpointHint(target),
    passing: !isUntrusted && (!isDown || wasReached),
    // Most often a kept connection that the provider had closed.
    retryAfter: isDown ? undefined : 0,
    unspent: true,
    unavailable: isDown,
  });
}

export function isHtml(response: Response, start: string): boolean {
  return /html/.test(response.headers.get("content-type") ?? "") || start.trimStart().startsWith("<");
}

export function endpointHint({ provider, sources }: ModelTarget): string {
  if (sources.endpoint === BUILT_IN) return "check your own machine's network, and any proxy on the way";
  const usual = ["ollama", "bedrock", "foundry"].includes(provider) ? "" : ", which usually ends in /v1";
  return `check the endpoint${usual} (from ${sources.endpoint}), and any proxy on the way`;
}

function certificateHint(): string {
  const file = variable("SSL_CERT_FILE");
  return file && certificatesIn(file).length === 0
    ? "SSL_CERT_FILE, on your own machine, names no readable file of PEM certificates"
    : "for a private certificate authority, set SSL_CERT_FILE=FILE or DENO_TLS_CA_STORE=system on your own machine";
}

function passes(httpStatus: number, body: string): boolean {
  const mayPass = [408, 409, 429].includes(httpStatus) || (httpStatus >= 500 && ![501, 505].includes(httpStatus));
  return mayPass && !NO_CREDIT.test(body) && !isLasting(body) && !isOverflow({ httpStatus, body });
}

/** No wait of a minute mends these. */
function isLasting(body: string): boolean {
  // OpenAI's and Groq's daily quotas fill up again all the time, and say when there is enough. Google's delay is idle.
  const isUsedUp = LONG_QUOTA.test(body) && !/try again in \d/i.test(body);
  return isUsedUp || /\blimit: 0\b|requires more system memory/i.test(body);
}

function delayInHeaders(headers: Headers): number | undefined {
  const after = headers.get("retry-after") || NaN;
  const delays = [
    Number(headers.get("retry-after-ms") || NaN),
    Number(after) * 1000,
    Math.max(Date.parse(String(after)) - Date.now(), 0),
  ];
  return delays.find((delay) => delay >= 0);
}

/** Google's `"retryDelay": "34s"`, OpenAI's "try again in 1m2.5s", Azure's "retry after 20 seconds". */
function delayInBody(body: string): number | undefined {
  const span = /(?:retryDelay\\?": ?\\?"|(?:try again|retry) (?:in|after) )((?:[\d.]+ ?[hms][a-z]*)+)/i.exec(body)?.[1];
  if (!span) return undefined;
  const unitOf = (name: string) => /^(ms|milli)/.test(name) ? 1 : { h: 3_600_000, m: 60_000 }[name[0]!] ?? 1000;
  return [...span.toLowerCase().matchAll(/([\d.]+) ?([a-z]+)/g)]
    .reduce((sum, [, count, name]) => sum + (parseFloat(count!) || 0) * unitOf(name!), 0);
}

function hintFor(target: ModelTarget, status: number, body: string, retryAfter = 0): string | undefined {
  const { provider, settings, sources } = target;
  const lacksModel = [400, 403, 404, 410].includes(status) && NO_SUCH_MODEL.test(body) && !/parameter/i.test(body);
  if (lacksModel && sources.model === BUILT_IN) {
    return `${settings.model} is promptssh's default, and may have been retired: name another with ` +
      `-m ${provider}/MODEL, or with model = "MODEL" under [providers.${provider}] in config.toml`;
  }
  if (status === 401 || status === 403 || /api[ _]key/i.test(body)) return keyHint(target);
  if (status === 402 || NO_CREDIT.test(body)) return `the account at ${provider} has no credit left`;
  if (status === 429) {
    const wait = isLasting(body)
      ? "its quota is used up: raise it"
      : retryAfter > LONGEST_WAIT
      ? `wait ${Math.ceil(retryAfter / 60_000)} minutes, as it asks`
      : "wait a little";
    return `${wait}, or use a group, which fails over to another provider`;
  }
  if (lacksModel || (status === 404 && /model/i.test(body))) {
    const pull = provider === "ollama" ? `, or run: ollama pull ${settings.model}` : "";
    return `check the model's name (from ${sources.model})${pull}`;
  }
  if (status >= 300 && status < 400) return "redirects are not followed: set endpoint to the final address";
  if ((status === 404 || status === 405) && !isAt(target, provider)) return endpointHint(target);
}

/** The message in an error's body, on one line, with no credential in it. */
function quoted(target: ModelTarget, key: string | undefined, body: string): string {
  const [parsed] = [parseJson(body)].flat() as (Record<string, { message?: unknown; msg?: unknown }> | undefined)[];
  const message = parsed?.error?.message ?? parsed?.error?.msg ?? parsed?.error ?? parsed?.message ?? parsed?.Message ??
    parsed?.detail;
  let text = typeof message === "string" ? message : JSON.stringify(message) ?? body;
  const { headers = {}, endpoint } = target.settings;
  const values = [key ?? "", ...Object.values(headers), ...new URL(endpoint).searchParams.values()];
  const secrets = values.flatMap((value) => value.split(" ")).filter((word) => word.length >= 4);
  for (const secret of secrets) text = text.replaceAll(secret, "[hidden]");
  // AWS follows a bad signature with the request that it expected, session token and all.
  return text.slice(0, 2000).replace(/The Canonical String.*/s, "")
    // Providers also quote a part of a key: its start, or its ends with the middle starred out.
    .replace(/[\w-]*\*{3,}[\w-]*/g, "[hidden]")
    .replace(/[\w-]{8,}/g, (word) => secrets.some((secret) => secret.includes(word)) ? "[hidden]" : word)
    .replace(/\s+/g, " ").trim().slice(0, 400);
}
