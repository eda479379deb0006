// What the session and `doctor` ask about the model without calling it.
import { swallow } from "../base/debug.ts";
import { Failure } from "../base/failure.ts";
import type { Config } from "../config/config.ts";
import { countOtherProcesses } from "../policy/limits.ts";
import { localScope, type Scope } from "../policy/scope.ts";
import { createMasker } from "../privacy/redact.ts";
import { storeTrouble } from "../store/writer.ts";
import type { Endpoint, Reply, WireMessage } from "./api/api.ts";
import { APIS, ask } from "./api/ask.ts";
import { endpointOf } from "./attempt.ts";
import { chooseRoute, type Route } from "./choose/choose.ts";
import { listModels } from "./choose/discover.ts";
import { apiOf, isClaudeCloud, type ModelTarget, nameOf } from "./choose/target.ts";
import { maskMessages } from "./masking.ts";
import type { ModelChoice } from "./types.ts";

/** One line, with no secret, on where this host's calls go. Throws a Failure if they go nowhere. */
export async function describeModel(scope: Scope, choice?: ModelChoice): Promise<string> {
  const route = await chooseRoute(scope, choice);
  const pinned = scope.settings.model ? " (pinned)" : "";
  const [first, ...others] = route.members.map(({ target }) => target);
  if (others.length) return `${route.reference}: ${[first!, ...others].map(nameOf).join(", ")}${pinned}`;
  const named = first!.settings.model ? first! : (await endpointOf(route, first!, new AbortController().signal)).target;
  return nameOf(named) + pinned;
}

/**
 * Asks the default provider for its list of models, which costs nothing. A cloud has none, and is greeted.
 * Throws a Failure with the fix.
 */
export async function checkProvider(
  config: Config,
  signal: AbortSignal = new AbortController().signal,
): Promise<string> {
  const route = await chooseRoute(localScope(config));
  const lines: string[] = [];
  for (const { target } of route.members) lines.push(await checkMember(route, target, signal));
  return lines.join("; ");
}

async function checkMember(route: Route, member: ModelTarget, signal: AbortSignal): Promise<string> {
  const endpoint = await endpointOf(route, member, signal);
  const { endpoint: address, model } = endpoint.target.settings;
  const reached = `${nameOf(endpoint.target)} at ${new URL(address).origin}`;
  if (isClaudeCloud(member.provider, address)) return await greet(endpoint).then(() => reached);
  const models = await listModels(endpoint);
  if (!models) return `${reached}, which has no list of models to check against`;
  if (models.some((name) => [model, `${model}:latest`, `models/${model}`].includes(name))) return reached;
  // Elsewhere, aliases and deployments are not listed.
  if (apiOf(endpoint.target, false) !== "ollama" || /cloud$/.test(model!)) {
    return `${reached}, which does not list that model`;
  }
  throw new Failure(`Ollama has no model ${model}`, { hint: `run: ollama pull ${model}` });
}

/** Has the model begin an answer, for a few tokens. Nothing of the user's is sent. */
export async function greet(endpoint: Endpoint): Promise<void> {
  const heard = new AbortController();
  const signal = AbortSignal.any([endpoint.signal, heard.signal]);
  const question: WireMessage = { role: "user", parts: [{ type: "text", text: "Answer with the one word OK." }] };
  await askAside({ ...endpoint, signal }, [question], () => heard.abort()).catch((error) => {
    if (!heard.signal.aborted) throw error;
  });
}

/** Does what would otherwise slow the first call. Sends nothing, and never throws. */
export async function warmUp(scope: Scope): Promise<void> {
  await import("./gateway.ts");
  storeTrouble();
  countOtherProcesses(scope);
  const target = (await chooseRoute(scope).catch(swallow))?.members[0]?.target;
  const api = target ? apiOf(target, false) : "ollama";
  await APIS[api]();
  if (api === "messages") await import("@anthropic-ai/sdk/client");
  // A regular expression is compiled on its second use.
  for (const _ of [1, 2]) await rehearse(scope.config, api === "chat" ? api : "ollama").catch(swallow);
}

/** A whole exchange with a `data:` address, which needs no network. One event serves both APIs. */
export function rehearse(config: Config, api: "chat" | "ollama" = "chat"): Promise<Reply> {
  const message = { content: "Ready." };
  const event = JSON.stringify({ choices: [{ delta: message, finish_reason: "stop" }], message, done: true });
  const endpoint = `data:text/event-stream,${encodeURIComponent(`data: ${event}\n\ndata: [DONE]\n\n`)}`;
  const target = { provider: "rehearsal", settings: { endpoint, api }, sources: {} };
  const messages = maskMessages(createMasker(config), [{ role: "user", content: "password=rehearsal-0" }]);
  return askAside({ target, key: undefined, signal: new AbortController().signal }, messages);
}

function askAside(endpoint: Endpoint, messages: readonly WireMessage[], onText?: () => void): Promise<Reply> {
  const listeners = { onText: () => Promise.resolve(onText?.()), onNotice: () => Promise.resolve() };
  return ask({ ...endpoint, messages, tools: [], json: undefined, ...listeners }, 0);
}
