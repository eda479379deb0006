import { swallow } from "../../base/debug.ts";
import { Failure } from "../../base/failure.ts";
import { KNOWN_PROVIDERS } from "../../config/providers.ts";
import type { Endpoint } from "../api/api.ts";
import { ProviderError } from "../api/errors.ts";
import { type Fetch, requestOne } from "../api/http.ts";
import { MissingSetting } from "../types.ts";
import { apiOf, BUILT_IN, isAt, type ModelTarget } from "./target.ts";

/** The models that the endpoint offers, Ollama's newest first. Undefined if it has no such list. */
export async function listModels({ target, key, signal }: Endpoint): Promise<string[] | undefined> {
  const endpoint = { target: { ...target, settings: { ...target.settings, timeout: 10 } }, key, signal };
  if (apiOf(target, false) === "ollama") return await (await import("../api/ollama.ts")).listOllamaModels(endpoint);
  const send = async (fetch: Fetch) =>
    isAt(target, "anthropic") || target.settings.api === "messages"
      ? await (await import("../api/anthropic.ts")).sendToAnthropic(endpoint, fetch, "/v1/models?limit=1000")
      : await (await import("../api/openai.ts")).openAiClient(endpoint, fetch).models.list().asResponse();
  try {
    const { data } = await requestOne<{ data: { id?: string }[] }>(endpoint, { data: [{ id: "string" }] }, send);
    return (data ?? []).flatMap(({ id }) => id ?? []);
  } catch (error) {
    if (!(error instanceof ProviderError) || ![404, 405].includes(error.httpStatus!)) throw error;
  }
}

/** By provider and endpoint: the model that it was last found to have. */
const found = new Map<string, ModelTarget>();

/** Where no model is named: Ollama's newest, the only one that another endpoint has, or behind a proxy the usual one. */
export async function withModel(endpoint: Endpoint): Promise<ModelTarget> {
  const { target } = endpoint;
  if (target.settings.model) return target;
  const id = `${target.provider} ${target.settings.endpoint}`;
  try {
    const named = await withListedModel(endpoint);
    found.set(id, named);
    return named;
  } catch (error) {
    // A server that restarts, or a key that expires, must not end a task here: the request itself is tried again.
    const last = found.get(id);
    if (!last || !(error instanceof ProviderError)) throw error;
    swallow(error);
    return withNamed(target, last.settings.model!, last.sources.model!);
  }
}

async function withListedModel(endpoint: Endpoint): Promise<ModelTarget> {
  const { target } = endpoint;
  const isOllama = apiOf(target, false) === "ollama";
  const hint = `set model under [providers.${target.provider}] in config.toml`;
  const listed = await listModels(endpoint);
  const models = listed ?? [];
  const usual = KNOWN_PROVIDERS.get(target.provider)?.model;
  if (usual && (listed?.includes(usual) ?? true)) return withNamed(target, usual, BUILT_IN);
  if (isOllama && models.length === 0) {
    throw new Failure("Ollama is running, but has no model", {
      hint: "get one on your own machine: ollama pull qwen3",
    });
  }
  if (!isOllama && models.length !== 1) {
    const offer = models.length
      ? `; it has ${models.slice(0, 5).join(", ")}${models.length > 5 ? " and more" : ""}`
      : "";
    throw new MissingSetting(target.provider, "model", `no model is named for ${target.provider}${offer}`, hint);
  }
  return withNamed(target, models[0]!, isOllama ? "the newest that Ollama has" : "the only one that the endpoint has");
}

function withNamed(target: ModelTarget, model: string, source: string): ModelTarget {
  return { ...target, settings: { ...target.settings, model }, sources: { ...target.sources, model: source } };
}
