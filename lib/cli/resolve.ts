import { readUsage, type Usage } from "../args/usage.ts";
import type { Caller } from "../base/caller.ts";
import { type Config, loadConfig } from "../config/config.ts";
import { endpointOf } from "../model/attempt.ts";
import { chooseRoute, LAST_RESORT, type Route } from "../model/choose/choose.ts";
import { membersOf } from "../model/choose/reference.ts";
import { type ModelTarget, nameOf, shownSettings } from "../model/choose/target.ts";
import type { ModelChoice } from "../model/types.ts";
import { createScope, localScope, type Scope } from "../policy/scope.ts";
import { loadPrompt } from "../prompt/file/library.ts";
import { findSource, isPath, sourceOf } from "../prompt/file/source.ts";
import { resolveTarget } from "../ssh/target.ts";
import { table } from "../terminal/table.ts";

export const USAGE: Usage = {
  line: "resolve [NAME] [--host HOST] [--json]",
  about: "Shows which model NAME stands for, its settings, and where each came from. Keys are never shown.\n" +
    "NAME is a provider, provider/model, variant, group or prompt. Without it, the default is shown.",
  flags: [
    {
      name: "host",
      type: "string",
      value: "HOST",
      description: "As a call from this host would find it, with its pin",
    },
    { name: "json", type: "boolean", description: "As one JSON object" },
  ],
  words: [0, 1],
};

export async function main(caller: Caller): Promise<void> {
  const usage = await readUsage(caller, USAGE);
  if (!usage) return;
  const { flags, words: [name] } = usage;
  const config = loadConfig();
  const route = await chooseRoute(await scopeOf(config, flags.host as string | undefined), choiceOf(config, name));
  const members = await Promise.all(route.members.map(async ({ target, weight }) => {
    const named = await withKnownModel(route, target, caller.signal);
    const settings = shownSettings(named).map((each) => ({ ...each, source: worded(each.source) }));
    return { model: nameOf(named), variant: target.variant, weight, settings };
  }));
  const source = worded(route.source);
  if (flags.json) return await caller.print(`${JSON.stringify({ name: route.reference, source, members })}\n`);

  const blocks = members.map(({ model, variant, weight, settings }) => {
    const facts = [...variant ? [`variant ${variant}`] : [], ...members.length > 1 ? [`weight ${weight}`] : []];
    const rows = settings.map(({ key, value, source }) => [`  ${key}`, shorten(value), source]);
    return `\n${[model, ...facts].join(", ")}\n${table(rows)}`;
  });
  await caller.print(`${route.reference}, chosen by ${source}\n${blocks.join("")}`);
}

async function scopeOf(config: Config, host: string | undefined): Promise<Scope> {
  if (host === undefined) return localScope(config);
  const { settings } = await resolveTarget(config, host);
  return createScope({ config, hostName: host, settings, trusted: true });
}

/** A model's name wins over a prompt's. */
function choiceOf(config: Config, name: string | undefined): ModelChoice {
  if (name === undefined) return {};
  try {
    membersOf(config, name);
    return { flags: { model: name } };
  } catch (error) {
    const source = name.endsWith(".prompt") && isPath(name) ? sourceOf(name) : findSource(name);
    if (!source) throw error;
    return { frontMatter: loadPrompt(source).settings };
  }
}

async function withKnownModel(route: Route, target: ModelTarget, signal: AbortSignal): Promise<ModelTarget> {
  if (target.settings.model) return target;
  try {
    return (await endpointOf(route, target, signal)).target;
  } catch (error) {
    if (route.source === LAST_RESORT) throw error;
    return target;
  }
}

function worded(source: string): string {
  return source === "-m" ? "the name given" : source;
}

function shorten(value: string): string {
  return value.length > 60 ? `${value.slice(0, 59)}…` : value;
}
