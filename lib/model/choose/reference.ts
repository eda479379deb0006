// The names by which a model is chosen: provider, provider/model, variant, provider/variant or group.
import { Failure } from "../../base/failure.ts";
import { nearest } from "../../base/nearest.ts";
import type { Config } from "../../config/config.ts";
import { variable, variableName } from "../../config/environment.ts";
import { KNOWN_PROVIDERS } from "../../config/providers.ts";

export interface Member {
  provider: string;
  variant?: string;
  model?: string;
  weight: number;
}

/** What Dotprompt files written for Genkit call them. */
const ALIASES = new Map([["googleai", "google"], ["gemini", "google"]]);

/** One member, or those of a group. */
export function membersOf(config: Config, reference: string): Member[] {
  const group = config.groups.get(reference);
  if (!group) return [single(config, reference)];
  return group.map(({ name, weight }) => {
    if (name !== reference && config.groups.has(name)) {
      throw new Failure(`the group ${reference} lists ${name}, which is a group`, { hint: "list its members instead" });
    }
    return { ...single(config, name), weight };
  });
}

/** Every name that config.toml gives to a model. */
export function configuredNames(config: Config): string[] {
  const providers = [...config.providers].flatMap(([provider, { variants }]) => [
    provider,
    ...[...variants.keys()].map((variant) => `${provider}/${variant}`),
  ]);
  return [...config.defaultModel ? [config.defaultModel] : [], ...providers, ...config.groups.keys()];
}

function single(config: Config, reference: string): Member {
  const [first = "", ...rest] = reference.trim().split("/");
  const provider = providerNamed(config, first);
  const tail = rest.join("/");
  if (provider && tail) {
    const isVariant = config.providers.get(provider)?.variants.has(tail);
    return isVariant ? { provider, variant: tail, weight: 1 } : { provider, model: tail, weight: 1 };
  }
  if (provider) return { provider, weight: 1 };

  const tables = [...config.providers];
  const variants = tables.filter(([, { variants }]) => variants.has(reference));
  const owners = variants.length ? variants : tables.filter(([, { settings }]) => settings.model === reference);
  if (owners.length > 1) {
    const hint = `say which: ${owners.map(([owner]) => `${owner}/${reference}`).join(" or ")}`;
    throw new Failure(`more than one provider has "${reference}"`, { hint });
  }
  if (owners[0]) return { provider: owners[0][0], variant: variants.length ? reference : undefined, weight: 1 };

  const names = [...KNOWN_PROVIDERS.keys(), ...configuredNames(config).map((name) => name.split("/").at(-1)!)];
  throw new Failure(
    `"${reference.slice(0, 100)}" is no provider, variant or group; the nearest is "${nearest(first, names)}"`,
    {
      hint: "name a model as PROVIDER/MODEL, such as ollama/qwen3",
    },
  );
}

function providerNamed(config: Config, name: string): string | undefined {
  if (config.providers.has(name)) return name;
  const lower = ALIASES.get(name.toLowerCase()) ?? name.toLowerCase();
  if (KNOWN_PROVIDERS.has(lower)) return lower;
  return /^[\w-]+$/.test(name) && variable(variableName(name, "endpoint")) ? name : undefined;
}
