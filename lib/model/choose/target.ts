// One provider and model with all its settings, and where each came from.
import { Failure } from "../../base/failure.ts";
import type { Config } from "../../config/config.ts";
import { settingsFromEnvironment, variable, variableName } from "../../config/environment.ts";
import { type Api, CALL_RULES, KNOWN_PROVIDERS, type ProviderSettings } from "../../config/providers.ts";
import type { ModelChoice } from "../types.ts";
import type { Member } from "./reference.ts";

type ApiKeySource = keyof ProviderSettings;

export interface ModelTarget {
  readonly provider: string;
  readonly variant?: string;
  /** Without `model`, the endpoint is asked which it has. */
  readonly settings: ProviderSettings & { endpoint: string };
  readonly sources: Partial<Record<ApiKeySource, string>>;
}

interface Layer {
  settings: ProviderSettings;
  source(key: ApiKeySource): string;
}

const CREDENTIALS: readonly ApiKeySource[] = ["api_key", "api_key_command", "headers"];

/** `provider/model`, as messages and the log name it. */
export function nameOf({ provider, settings }: ModelTarget): string {
  return settings.model ? `${provider}/${settings.model}` : provider;
}

/** Whether it is the provider's own service, as against something compatible under its name. */
export function isAt(target: ModelTarget, provider: string): boolean {
  return originOf(target.settings.endpoint) === originOf(KNOWN_PROVIDERS.get(provider)?.endpoint);
}

export function isLoopback(url: URL): boolean {
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname);
}

export function apiOf(target: ModelTarget, hasTools: boolean): Api {
  const { api, endpoint, model = "" } = target.settings;
  if (api) return api;
  if (target.provider === "ollama" || new URL(endpoint).port === "11434") return "ollama";
  // OpenAI's reasoning models take tools only there.
  return hasTools && isAt(target, "openai") && /^(gpt-[5-9]|o\d)/.test(model) ? "responses" : "chat";
}

/** Precedence: flag, front matter, variant, provider, `[providers]`. At each level the file wins over the environment. */
export function resolveModel(config: Config, member: Member, source: string, choice: ModelChoice = {}): ModelTarget {
  const { provider, variant, model } = member;
  const table = config.providers.get(provider);
  const ofProvider = [...level([provider], table?.settings), ...conventions(provider, table?.settings)];
  const ofVariant = variant === undefined ? [] : level([provider, variant], table?.variants.get(variant));
  const endpoints = [ofVariant, ofProvider].map((layers) => layers.find((each) => each.settings.endpoint));
  const [own, inherited] = endpoints.map((each) => originOf(each?.settings.endpoint));
  const layers = [
    layer(source, { model }),
    layer("a flag", callSettings(choice.flags)),
    layer("the front matter", callSettings(choice.frontMatter)),
    ...ofVariant,
    // A variant that goes to another server takes no credentials along.
    ...own && own !== inherited ? ofProvider.map(withoutCredentials) : ofProvider,
    ...level([], config.defaults).map((each) => ({ ...each, settings: shared(each.settings) })),
    layer("default in [providers]", { model: modelOfDefault(config, provider) }),
  ];

  const settings: ProviderSettings = {};
  const sources: ModelTarget["sources"] = {};
  for (const { settings: given, source } of layers) {
    const hasKey = settings.api_key !== undefined || settings.api_key_command !== undefined;
    for (const [key, value] of Object.entries(given) as [ApiKeySource, never][]) {
      if (value === undefined || key in settings || (key.startsWith("api_key") && (hasKey || value === ""))) continue;
      settings[key] = value;
      sources[key] = source(key);
    }
  }
  if (!settings.endpoint) throw new Failure(`the provider ${provider} has no endpoint`);
  const target = {
    provider,
    variant,
    settings: Object.assign(settings, { endpoint: baseOf(settings.endpoint) }),
    sources,
  };
  const usual = KNOWN_PROVIDERS.get(provider)?.model;
  if (!settings.model && usual && isAt(target, provider)) [settings.model, sources.model] = [usual, "built in"];
  return target;
}

function layer(source: string, settings: ProviderSettings): Layer {
  return { settings, source: () => source };
}

function level(path: readonly string[], settings: ProviderSettings = {}): Layer[] {
  const words = path.length ? path : ["providers"];
  return [
    layer(`[${["providers", ...path].join(".")}]`, settings),
    { settings: settingsFromEnvironment(words), source: (key) => `$${variableName(...words, key)}` },
  ];
}

/** The variables that the provider's own tools read, and then its public address. */
function conventions(provider: string, configured: ProviderSettings = {}): Layer[] {
  const known = KNOWN_PROVIDERS.get(provider);
  if (!known) return [];
  const layers = known.keyVariables.map((name) => layer(`$${name}`, { api_key: variable(name) }));
  const name = provider === "ollama" ? "OLLAMA_HOST" : `${provider.toUpperCase()}_BASE_URL`;
  // Such an address goes with the key beside it in the environment, never with one from the file.
  const address = configured.api_key || configured.api_key_command || configured.endpoint ? undefined : variable(name);
  if (address) layers.push(layer(`$${name}`, { endpoint: endpointFrom(provider, name, address) }));
  return [...layers, layer("built in", { endpoint: known.endpoint })];
}

function endpointFrom(provider: string, name: string, address: string): string {
  const isBare = provider === "ollama" && !address.includes("://");
  const url = URL.parse(isBare ? `http://${address.replace(/^:(?=\d)/, "127.0.0.1:")}` : address);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Failure(`${name} must be an http:// or https:// address, with no user or password in it`);
  }
  if (isBare && !/:\d+(\/|$)/.test(address)) url.port = "11434";
  // Ollama's server reads the same variable, where these mean every interface.
  if (url.hostname === "0.0.0.0" || url.hostname === "[::]") url.hostname = "127.0.0.1";
  if (provider === "anthropic") url.pathname = url.pathname.replace(/(\/v1)?\/*$/, "/v1");
  return url.href;
}

/** People paste the address of the call itself. */
function baseOf(endpoint: string): string {
  return endpoint.replace(/(\/chat\/completions)?\/*(?=\?|$)/, "");
}

function originOf(endpoint: string | undefined): string | undefined {
  return endpoint && new URL(endpoint).origin;
}

function withoutCredentials({ settings, source }: Layer): Layer {
  const kept = Object.entries(settings).filter(([key]) => !CREDENTIALS.includes(key as ApiKeySource));
  return { settings: Object.fromEntries(kept), source };
}

/** A prompt file or a flag never sets an endpoint or a key. */
function callSettings(settings: ProviderSettings = {}): ProviderSettings {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => Object.hasOwn(CALL_RULES, key)));
}

/** A `model` for all providers that names one of them is the default instead. */
function shared(settings: ProviderSettings): ProviderSettings {
  return { ...callSettings(settings), model: namesProvider(settings.model) ? undefined : settings.model };
}

export function namesProvider(model: string | undefined): boolean {
  return KNOWN_PROVIDERS.has(model?.split("/")[0] ?? "");
}

function modelOfDefault({ defaultModel, providers }: Config, provider: string): string | undefined {
  const rest = defaultModel?.startsWith(`${provider}/`) ? defaultModel.slice(provider.length + 1) : undefined;
  return rest && !providers.get(provider)?.variants.has(rest) ? rest : undefined;
}
