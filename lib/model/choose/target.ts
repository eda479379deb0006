// One provider and model with all its settings, and where each came from.
import { Failure } from "../../base/failure.ts";
import type { Config } from "../../config/config.ts";
import { settingsFromEnvironment, variable, variableName } from "../../config/environment.ts";
import {
  type Api,
  CALL_RULES,
  isCloud,
  KNOWN_PROVIDERS,
  PROVIDER_RULES,
  type ProviderSettings,
} from "../../config/providers.ts";
import type { ModelChoice } from "../types.ts";
import { cloudConventions, cloudDefaults } from "./clouds.ts";
import type { Member } from "./reference.ts";

type SettingName = keyof ProviderSettings;

export interface ModelTarget {
  readonly provider: string;
  readonly variant?: string;
  /** Without `model`, the endpoint is asked which it has. */
  readonly settings: ProviderSettings & { endpoint: string };
  readonly sources: Partial<Record<SettingName, string>>;
}

interface Layer {
  settings: ProviderSettings;
  source(key: SettingName): string;
}

/** The source of a setting that the user never made. */
export const BUILT_IN = "built in";

const CREDENTIALS: readonly SettingName[] = ["api_key", "api_key_command", "headers"];

/** `provider/model`, as messages and the log name it. */
export function nameOf({ provider, settings }: ModelTarget): string {
  return settings.model ? `${provider}/${settings.model}` : provider;
}

/** Whether it is the provider's own service, as against something compatible under its name. */
export function isAt(target: ModelTarget, provider: string): boolean {
  return originOf(target.settings.endpoint) === originOf(KNOWN_PROVIDERS.get(provider)?.endpoint);
}

/** OpenAI in any region, or its models on Azure. */
export function isOpenAis({ settings }: ModelTarget): boolean {
  return /(^|\.)api\.openai\.com$|\.azure\.(com|us)$/.test(new URL(settings.endpoint).hostname);
}

export function isLoopback(url: URL): boolean {
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname);
}

/** The API to try first. */
export function apiOf(target: ModelTarget, hasTools: boolean): Api {
  const { api, endpoint, model = "" } = target.settings;
  if (api) return api;
  if (target.provider === "ollama" || new URL(endpoint).port === "11434") return "ollama";
  if (target.provider === "anthropic" || isAt(target, "anthropic") || isClaudeCloud(target.provider, endpoint)) {
    return "messages";
  }
  // OpenAI's reasoning models take tools only there.
  return hasTools && isOpenAis(target) && /^(gpt-[5-9]|o\d)/.test(model) ? "responses" : "chat";
}

/** The clouds also serve other models through chat completions, at addresses that say so. */
export function isClaudeCloud(provider: string, endpoint: string | undefined): boolean {
  const compatible = provider === "vertex" ? /\/open(ai|api)\b/ : /\/open(ai|api)\b|(?<!anthropic)\/v1\/*$/;
  return isCloud(provider) && !(endpoint && compatible.test(new URL(endpoint).pathname));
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
    for (const [key, value] of Object.entries(given) as [SettingName, never][]) {
      if (value === undefined || key in settings || (key.startsWith("api_key") && (hasKey || value === ""))) continue;
      settings[key] = value;
      sources[key] = source(key);
    }
  }
  if (isClaudeCloud(provider, settings.endpoint)) {
    for (const [key, value] of Object.entries(cloudDefaults(provider, settings)) as [SettingName, never][]) {
      if (!(key in settings)) [settings[key], sources[key]] = [value, BUILT_IN];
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
  if (!settings.model && usual && isAt(target, provider)) [settings.model, sources.model] = [usual, BUILT_IN];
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
  // A gateway that merely has a cloud's name gets none of that cloud's variables.
  if (isCloud(provider) && !isClaudeCloud(provider, configured.endpoint)) return [];
  const layers = known.keyVariables.map((name) => layer(`$${name}`, { api_key: variable(name) }));
  const prefix = `${isCloud(provider) ? "ANTHROPIC_" : ""}${provider.toUpperCase()}`;
  const name = provider === "ollama" ? "OLLAMA_HOST" : `${prefix}_BASE_URL`;
  // Such an address goes with the key beside it in the environment, never with one from the file.
  const address = configured.api_key || configured.api_key_command || configured.endpoint ? undefined : variable(name);
  if (address) layers.push(layer(`$${name}`, { endpoint: endpointFrom(provider, name, address) }));
  for (const [source, settings] of cloudConventions(provider)) layers.push(layer(source, settings));
  return [...layers, layer(BUILT_IN, { endpoint: known.endpoint })];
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
  return endpoint.replace(/(\/chat\/completions|(?<=\/v1)\/(messages|responses))?\/*(?=\?|$)/, "");
}

function originOf(endpoint: string | undefined): string | undefined {
  return endpoint && new URL(endpoint).origin;
}

function withoutCredentials({ settings, source }: Layer): Layer {
  const kept = Object.entries(settings).filter(([key]) => !CREDENTIALS.includes(key as SettingName));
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

export interface ShownSetting {
  key: string;
  value: string;
  source: string;
}

const HIDDEN = "(hidden)";
const ORDER = new Set(["model", "endpoint", "api_key", "api_key_command", ...Object.keys(PROVIDER_RULES)]);

/** A target's settings with no credential among them. */
export function shownSettings({ settings, sources }: ModelTarget): ShownSetting[] {
  return ([...ORDER] as SettingName[]).filter((key) => settings[key] !== undefined).map((key) => (
    { key, value: shownValue(key, settings[key]), source: sources[key]! }
  ));
}

function shownValue(key: SettingName, value: unknown): string {
  if (key === "api_key" || key === "api_key_command") return HIDDEN;
  if (key === "endpoint") return String(value).replace(/\?.*/, `?${HIDDEN}`);
  if (key === "headers" || key === "extra_body") return Object.keys(value as object).join(", ");
  return key === "system" ? JSON.stringify(value) : String(value);
}
