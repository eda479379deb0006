// Which model a call goes to, and whether its host may go there.
import { swallow } from "../../base/debug.ts";
import { Failure } from "../../base/failure.ts";
import type { Config } from "../../config/config.ts";
import { variable, variableName } from "../../config/environment.ts";
import { isCloud, KNOWN_PROVIDERS } from "../../config/providers.ts";
import { Refusal, type Scope } from "../../policy/scope.ts";
import type { ModelChoice } from "../types.ts";
import { configuredNames, membersOf } from "./reference.ts";
import { type ModelTarget, namesProvider, resolveModel } from "./target.ts";

export interface Route {
  /** The name that was chosen, and by what. */
  readonly reference: string;
  readonly source: string;
  /** One, or the members of a group. */
  readonly members: readonly { target: ModelTarget; weight: number }[];
  /** Where a prompt file chose it: how to run that prompt with a model that the user has. */
  readonly alternative?: string;
}

/** The source of a route for which nothing was set up. */
export const LAST_RESORT = "no other provider being set up";

/** The user has yet to choose a model: none is set up, or several are. */
export class NoModel extends Failure {}

export function noModel(): Failure {
  return new NoModel("no model is set up", {
    hint: "export ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY on your own machine, " +
      "start Ollama there, or run promptssh config model; in a session, then log in again",
  });
}

/** `earlier` is the model of the conversation that `-c` continues, which stays with it unless a flag says otherwise. */
export async function chooseRoute(scope: Scope, choice: ModelChoice = {}, earlier?: string): Promise<Route> {
  const { config, hostName, settings } = scope;
  const { model: asked, ...flags } = choice.flags ?? {};
  if (!scope.trusted && Object.values(flags).some((value) => value !== undefined)) {
    throw new Refusal("a server cannot change a model's settings");
  }
  const route = (reference: string, source: string) => routeTo(config, reference, source, choice);
  const pins = [
    ...settings.model ? [route(settings.model, `the pin of ${hostName} in [[ssh]]`)] : [],
    ...choice.pin ? [route(choice.pin, "the pin of an earlier host in this conversation")] : [],
  ];
  if (asked !== undefined) {
    const wanted = route(asked, "-m");
    if (!scope.trusted && pins.length === 0) await requireNamed(scope, wanted, choice);
    return pins.reduce(within, wanted);
  }
  if (earlier !== undefined) return pins.reduce(within, route(earlier, "the conversation"));
  if (pins.length) return pins.reduce(within);
  const fromPrompt = choice.frontMatter?.model;
  if (!fromPrompt) return route(...defaultReference(config));
  const own = config.defaultModel ?? providersSetUp(config)[0]?.[0];
  const alternative = own
    ? `the prompt asks for ${
      fromPrompt.slice(0, 100)
    }: add -m ${own} to run it with your own model, or delete its model: line`
    : `the prompt asks for ${
      fromPrompt.slice(0, 100)
    }: add -m PROVIDER/MODEL to run it with another, or delete its model: line`;
  try {
    return { ...route(fromPrompt, "the front matter"), alternative };
  } catch (error) {
    throw error instanceof Failure ? new Failure(error.message, { hint: alternative }) : error;
  }
}

export function routeTo(config: Config, reference: string, source: string, choice?: ModelChoice): Route {
  const members = membersOf(config, reference).map((member) => ({
    target: resolveModel(config, member, config.groups.has(reference) ? `[groups.${reference}]` : source, choice),
    weight: member.weight,
  }));
  return { reference, source, members };
}

/** The name to use when nothing else gives one, and why. */
function defaultReference(config: Config): [reference: string, source: string] {
  if (config.defaultModel) return [config.defaultModel, "default in [providers]"];
  if (namesProvider(config.defaults.model)) return [config.defaults.model!, "model in [providers]"];
  for (const key of ["default", "model"]) {
    const name = variableName("providers", key);
    if (variable(name) && (key === "default" || namesProvider(variable(name)))) return [variable(name)!, `$${name}`];
  }
  const candidates = providersSetUp(config);
  if (candidates.length > 1) {
    const found = candidates.map(([, source]) => source.replace("$", "")).join(", ");
    throw new NoModel(`several providers are set up (${found}), and none is the default`, {
      hint: `choose one on your own machine: run promptssh config model, or set default = "${candidates[0]![0]}" ` +
        "under [providers] in config.toml",
    });
  }
  return candidates[0] ?? ["ollama", LAST_RESORT];
}

/** The providers in config.toml, or else those that the environment has a key for, each with where it was found. */
export function providersSetUp(config: Config): [provider: string, source: string][] {
  if (config.providers.size) return [...config.providers.keys()].map((name) => [name, `[providers.${name}]`]);
  const found = [...KNOWN_PROVIDERS].flatMap(([provider, { keyVariables }]): [string, string][] => {
    const ours = ["api_key", "api_key_command", "endpoint"].map((key) => variableName(provider, key));
    const name = [...ours, ...keyVariables].find(variable);
    return name ? [[provider, `$${name}`]] : [];
  });
  // A cloud's key is often there for other work.
  const direct = found.filter(([provider]) => !isCloud(provider));
  return direct.length ? direct : found;
}

function destination({ provider, settings }: ModelTarget): string {
  return JSON.stringify([provider, settings.endpoint, settings.model]);
}

/** The members of a route that a pin allows. */
function within(route: Route, pin: Route): Route {
  const allowed = new Set(pin.members.map(({ target }) => destination(target)));
  const members = route.members.filter(({ target }) => allowed.has(destination(target)));
  if (members.length) return { ...route, members };
  throw new Refusal(`${route.reference.slice(0, 100)} is not allowed: the model is pinned to ${pin.reference}`, {
    hint: `that is ${pin.source}`,
  });
}

async function requireNamed({ config, hostName }: Scope, route: Route, choice: ModelChoice): Promise<void> {
  const allowed = new Set<string>();
  function allow(name: () => string): boolean {
    try {
      for (const { target } of routeTo(config, name(), "").members) allowed.add(destination(target));
    } catch (error) {
      // A name that leads nowhere allows nothing.
      swallow(error);
    }
    return route.members.every(({ target }) => allowed.has(destination(target)));
  }
  const names = [...configuredNames(config), ...config.ssh.flatMap(({ model }) => model ?? [])];
  if (allow(() => defaultReference(config)[0]) || names.some((name) => allow(() => name))) return;
  if ([...await choice.promptModels?.() ?? []].some((name) => allow(() => name))) return;
  throw new Refusal(
    `${hostName} may not choose ${route.reference.slice(0, 100)}: your config and prompts do not name it`,
    {
      hint: "add it to config.toml on your own machine, as a provider's model or a variant",
    },
  );
}
