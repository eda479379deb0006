// The first minute: lets the user pick a model, has it answer, and makes it the default in config.toml.
import type { Caller } from "../base/caller.ts";
import { swallow } from "../base/debug.ts";
import { Failure } from "../base/failure.ts";
import { type Config, parseConfig, readConfigText } from "../config/config.ts";
import { variable } from "../config/environment.ts";
import { configFile } from "../config/paths.ts";
import { isCloud, KNOWN_PROVIDERS } from "../config/providers.ts";
import { saveConfig, withSetting } from "../config/save.ts";
import starter from "../config/starter.toml" with { type: "text" };
import { endpointOf } from "../model/attempt.ts";
import { providersSetUp, routeTo } from "../model/choose/choose.ts";
import { listModels } from "../model/choose/discover.ts";
import { nameOf } from "../model/choose/target.ts";
import { greet } from "../model/describe.ts";
import { MissingSetting } from "../model/types.ts";
import { oneLine } from "../terminal/controls.ts";
import { notice, report } from "../terminal/report.ts";
import { definitions } from "../terminal/table.ts";

type ModelOffer = [reference: string, remark: string];

/** The name that an endpoint of the user's own gets. */
const OWN = "compatible";
const MOST_LOCAL_MODELS = 5;

const QUESTIONS: Record<MissingSetting["key"], string> = {
  api_key: "API key (not shown; it is saved in config.toml, which only you can read)",
  endpoint: "Endpoint",
  region: "Region",
  project: "Project",
  model: "Model",
};

/** Resolves with whether a model was saved. Nothing is written before it has answered. */
export async function chooseModel(caller: Caller): Promise<boolean> {
  const text = readConfigText() ?? starter;
  const offers = await offersFor(parseConfig(text, configFile()), caller.signal);
  const rows = offers.map(([name, remark], index) => [`${String(index + 1).padStart(3)}  ${name}`, remark] as const);
  await caller.printError(`\n${definitions(rows)}\n`);
  while (true) {
    const typed = (await caller.ask("Which model? (a number or PROVIDER/MODEL; Enter leaves) "))?.trim();
    if (!typed) return false;
    try {
      const reference = /^\d+$/.test(typed) ? offers[Number(typed) - 1]?.[0] : typed;
      if (!reference) throw new Failure(`the numbers go from 1 to ${offers.length}`);
      const changed = await setUp(caller, text, reference);
      if (changed === undefined) continue;
      if ((readConfigText() ?? starter) !== text) throw new Failure("config.toml has changed meanwhile: start again");
      await saveConfig(changed);
      await caller.printError(notice(`${reference} is now the default, in ${configFile()}`));
      return true;
    } catch (error) {
      if (!(error instanceof Failure) || caller.signal.aborted) throw error;
      await caller.printError(report(error));
    }
  }
}

/** What is ready for use comes first. */
async function offersFor(config: Config, signal: AbortSignal): Promise<ModelOffer[]> {
  const ready = new Map(providersSetUp(config).map(([name, source]) => [name, `set up by ${source}`]));
  const others: ModelOffer[] = [];
  const local = await localModels(config, signal).catch(swallow) ?? [];
  for (const model of local) ready.set(`ollama/${oneLine(model)}`, "on this machine");
  for (const [name, { keyVariables }] of KNOWN_PROVIDERS) {
    const found = keyVariables.find(variable);
    if (ready.has(name) || (name === "ollama" && local.length)) continue;
    if (found) ready.set(name, `set up by $${found}`);
    else if (name === "ollama") others.push([name, "on this machine, once it runs and has a model"]);
    else others.push([name, isCloud(name) ? "Claude, in your own cloud account" : "asks for an API key"]);
  }
  if (!ready.has(OWN)) others.push([OWN, "llama.cpp, vLLM, LM Studio, Azure OpenAI or a gateway"]);
  return [...ready, ...others];
}

async function localModels(config: Config, signal: AbortSignal): Promise<string[] | undefined> {
  const { target } = routeTo(config, "ollama", "").members[0]!;
  return (await listModels({ target, key: undefined, signal }))?.slice(0, MOST_LOCAL_MODELS);
}

/** The config's text with that default, and whatever it lacked. Undefined if the user would not say. */
async function setUp(caller: Caller, text: string, reference: string): Promise<string | undefined> {
  const [provider = ""] = reference.split("/");
  async function askFor(table: string, key: MissingSetting["key"], question = QUESTIONS[key]): Promise<boolean> {
    const value = (await caller.ask(`${question}: `, { secret: key === "api_key" }))?.trim();
    if (value) text = withSetting(text, `providers.${table}`, key, value);
    return !!value;
  }
  if (provider === OWN && !parseConfig(text).providers.has(OWN)) {
    if (!await askFor(OWN, "endpoint", "Endpoint, such as http://127.0.0.1:8080/v1")) return undefined;
    await askFor(OWN, "api_key", "API key, if it needs one (not shown; it is saved in config.toml)");
  }
  text = withSetting(text, "providers", "default", reference);
  for (const asked = new Set<string>();;) {
    try {
      await check(caller, parseConfig(text), reference);
      return text;
    } catch (error) {
      if (!(error instanceof MissingSetting) || asked.has(error.key)) throw error;
      asked.add(error.key);
      await caller.printError(notice(error.message));
      if (!await askFor(error.provider, error.key)) return undefined;
    }
  }
}

async function check(caller: Caller, config: Config, reference: string): Promise<void> {
  const route = routeTo(config, reference, "your choice");
  for (const { target } of route.members) {
    const endpoint = await endpointOf(route, target, caller.signal);
    await caller.printError(notice(`asking ${nameOf(endpoint.target)} for one word`));
    await greet(endpoint);
  }
}
