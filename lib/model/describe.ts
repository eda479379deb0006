// What the session and `doctor` ask about the model without calling it.
import { Failure, messageOf } from "../base/failure.ts";
import type { Config } from "../config/config.ts";
import { countOtherProcesses } from "../policy/limits.ts";
import { localScope, type Scope } from "../policy/scope.ts";
import { createMasker } from "../privacy/redact.ts";
import { storeTrouble } from "../store/writer.ts";
import type { Reply } from "./api/api.ts";
import { ask } from "./api/ask.ts";
import { ProviderError } from "./api/errors.ts";
import { endpointOf } from "./attempt.ts";
import { chooseRoute, type Route } from "./choose/choose.ts";
import { listModels } from "./choose/discover.ts";
import { apiOf, type ModelTarget, nameOf } from "./choose/target.ts";
import { maskMessages } from "./masking.ts";

/** One line, with no secret, on where this host's calls go. Never throws. */
export async function describeModel(scope: Scope): Promise<string> {
  try {
    const route = await chooseRoute(scope);
    const pinned = scope.settings.model ? " (pinned)" : "";
    const [first, ...others] = route.members.map(({ target }) => target);
    if (others.length) return `${route.reference}: ${[first!, ...others].map(nameOf).join(", ")}${pinned}`;
    const named = first!.settings.model
      ? first!
      : (await endpointOf(route, first!, new AbortController().signal)).target;
    return nameOf(named) + pinned;
  } catch (error) {
    return messageOf(error);
  }
}

/** Asks the default provider for its list of models, which costs nothing. Throws a Failure with the fix. */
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
  const link = await endpointOf(route, member, signal);
  const { endpoint, model } = link.target.settings;
  const reached = `${nameOf(link.target)} at ${new URL(endpoint).origin}`;
  let models: string[];
  try {
    models = await listModels(link);
  } catch (error) {
    if (!(error instanceof ProviderError) || ![404, 405].includes(error.httpStatus!)) throw error;
    return `${reached}, which has no list of models to check against`;
  }
  if (models.some((name) => [model, `${model}:latest`, `models/${model}`].includes(name))) return reached;
  // Elsewhere, aliases and deployments are not listed.
  if (apiOf(link.target, false) !== "ollama" || /cloud$/.test(model!)) {
    return `${reached}, which does not list that model`;
  }
  throw new Failure(`Ollama has no model ${model}`, { hint: `run: ollama pull ${model}` });
}

/** Does what would otherwise slow the first call. Sends nothing, and never throws. */
export async function warmUp(scope: Scope): Promise<void> {
  await import("./gateway.ts");
  storeTrouble();
  countOtherProcesses(scope);
  await chooseRoute(scope).catch(() => {});
  // A regular expression is compiled on its second use.
  for (const _ of [1, 2]) await rehearse(scope.config).catch(() => {});
}

/** A whole exchange with a `data:` address, which needs no network. */
export function rehearse(config: Config): Promise<Reply> {
  const event = JSON.stringify({ choices: [{ delta: { content: "Ready." }, finish_reason: "stop" }] });
  const endpoint = `data:text/event-stream,${encodeURIComponent(`data: ${event}\n\ndata: [DONE]\n\n`)}`;
  const messages = maskMessages(createMasker(config), [{ role: "user", content: "password=rehearsal-0" }]);
  const ignore = () => Promise.resolve();
  return ask({
    target: { provider: "rehearsal", settings: { endpoint }, sources: {} },
    key: undefined,
    messages,
    tools: [],
    json: undefined,
    signal: new AbortController().signal,
    onText: ignore,
    onNotice: ignore,
  }, 0);
}
