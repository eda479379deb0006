import { Failure } from "../../base/failure.ts";
import { type Endpoint, requestOne } from "../api/http.ts";
import { apiOf, type ModelTarget } from "./target.ts";

interface ModelList {
  data: { id: string }[];
  models: { name: string; remote_host?: string; details?: { family?: string } }[];
}

/** The models that the endpoint offers. Ollama's come newest first, without those that it would forward to its cloud. */
export async function listModels({ target, key, signal }: Endpoint): Promise<string[]> {
  const link = { target: { ...target, settings: { ...target.settings, timeout: 10 } }, key, signal };
  if (apiOf(target, false) !== "ollama") {
    return ((await requestOne<ModelList>(link, "/models")).data ?? []).map(({ id }) => id);
  }
  const { models = [] } = await requestOne<ModelList>(link, "/api/tags");
  return models
    .filter(({ name, remote_host, details }) =>
      !remote_host && !/embed|bert|[:-]cloud /i.test(`${name} ${details?.family}`)
    )
    .map(({ name }) => name);
}

/** Where no model is named: Ollama's newest, or the only one that another endpoint has. */
export async function withModel(link: Endpoint): Promise<ModelTarget> {
  const { target } = link;
  if (target.settings.model) return target;
  const isOllama = apiOf(target, false) === "ollama";
  const hint = `set model under [providers.${target.provider}] in config.toml`;
  const models = await listModels(link).catch((error) => {
    if (!isOllama && [404, 405].includes(error?.httpStatus)) return [];
    throw error;
  });
  if (isOllama && models.length === 0) {
    throw new Failure("Ollama is running, but has no model", {
      hint: "get one on your own machine: ollama pull qwen3",
    });
  }
  if (!isOllama && models.length !== 1) {
    const offer = models.length
      ? `; it has ${models.slice(0, 5).join(", ")}${models.length > 5 ? " and more" : ""}`
      : "";
    throw new Failure(`no model is named for ${target.provider}${offer}`, { hint });
  }
  const source = isOllama ? "the newest that Ollama has" : "the only one that the endpoint has";
  return {
    ...target,
    settings: { ...target.settings, model: models[0] },
    sources: { ...target.sources, model: source },
  };
}
