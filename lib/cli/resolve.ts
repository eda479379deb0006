import type { Caller } from "../caller/caller.ts";
import { type Config, loadConfig } from "../config/config.ts";
import { chooseRoute, LAST_RESORT, type Route } from "../model/choose.ts";
import { linkTo } from "../model/attempt.ts";
import { membersOf } from "../model/reference.ts";
import { shownSettings } from "../model/shown.ts";
import { nameOf, type Target } from "../model/target.ts";
import type { ModelChoice } from "../model/types.ts";
import { createScope, localScope, type Scope } from "../policy/scope.ts";
import { loadPrompt } from "../prompt/library.ts";
import { findSource, isPath, sourceOf } from "../prompt/source.ts";
import { resolveTarget } from "../ssh/target.ts";
import { table } from "../ui/table.ts";
import { parseOptions } from "./options.ts";

const HELP = `Usage: promptssh resolve [NAME] [--host HOST] [--json]

Shows which model NAME stands for, its settings, and where each came from. Keys are never shown.
NAME is a provider, provider/model, variant, group or prompt. Without it, the default is shown.

  --host HOST   as a call from HOST would find it, with its pin
  --json        as one JSON object
`;

export async function main(caller: Caller): Promise<void> {
  const options = { host: { type: "string" }, json: { type: "boolean" } } as const;
  const { values, positionals: [name] } = parseOptions("resolve", caller.args, options, 1);
  if (values.help) return await caller.print(HELP);
  const config = loadConfig();
  const route = await chooseRoute(await scopeOf(config, values.host), choiceOf(config, name));
  const members = await Promise.all(route.members.map(async ({ target, weight }) => {
    const named = await withKnownModel(route, target, caller.signal);
    const settings = shownSettings(named).map((each) => ({ ...each, source: worded(each.source) }));
    return { model: nameOf(named), variant: target.variant, weight, settings };
  }));
  const source = worded(route.source);
  if (values.json) return await caller.print(`${JSON.stringify({ name: route.reference, source, members })}\n`);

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

async function withKnownModel(route: Route, target: Target, signal: AbortSignal): Promise<Target> {
  if (target.settings.model) return target;
  try {
    return (await linkTo(route, target, signal)).target;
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
