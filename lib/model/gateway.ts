// The one way to a model, for prompts and the agent.
import { pause } from "../base/async.ts";
import { swallow } from "../base/debug.ts";
import { Failure } from "../base/failure.ts";
import { plural } from "../base/units.ts";
import type { Run } from "../policy/run.ts";
import { Refusal, type Scope } from "../policy/scope.ts";
import { REDACTED } from "../privacy/redact.ts";
import { takeDamageNotice } from "../store/database.ts";
import type { CallRecord } from "../store/runs.ts";
import { storeTrouble } from "../store/writer.ts";
import type { Reply } from "./api/api.ts";
import { LONGEST_WAIT, ProviderError } from "./api/errors.ts";
import { attempt, endpointOf, newRecord, withAlternative } from "./attempt.ts";
import { type CacheEntry, cacheEntry } from "./cache.ts";
import { chooseRoute, NoModel } from "./choose/choose.ts";
import { charge, inTurn, noteFailure } from "./choose/group.ts";
import { type ModelTarget, nameOf } from "./choose/target.ts";
import { earlierConversation, keepConversation } from "./conversation.ts";
import { restoreReply } from "./masking.ts";
import { type Outgoing, prepare } from "./outgoing.ts";
import { sizeOf } from "./size.ts";
import { type Answer, type ModelChoice, ModelNeeded, type ModelRequest, TooLarge } from "./types.ts";

export { previewCall } from "./outgoing.ts";

/** Someone waits for a prompt, and can ask again. A task has more to lose. */
const RETRIES = { prompt: 2, task: 4 };

interface ModelCall {
  run: Run;
  request: ModelRequest;
  outgoing: Outgoing;
  /** Whether any of the answer has arrived. */
  started: boolean;
  onText(text: string): Promise<void>;
  onNotice(message: string): Promise<void>;
}

interface ModelResult {
  reply: Reply;
  record: CallRecord;
  /** Where to keep the answer. */
  entry?: CacheEntry;
}

/**
 * Chooses the model, enforces the host's pin and limits, masks, asks the cache or the provider, and restores.
 * Resolves only with a whole answer. Throws a Failure (`TooLarge`, `Refusal`), or the signal's reason.
 */
export async function callModel(run: Run, request: ModelRequest): Promise<Answer> {
  request.signal.throwIfAborted();
  run.admitRequest();
  const outgoing = await prepare(run, request);
  const newRestorer = () => run.masker.restorer({ json: request.json !== undefined, mayQuote: request.mayQuote });
  const restorer = newRestorer();
  let [text, streamed] = ["", 0];
  async function show(restored: string): Promise<void> {
    text += restored;
    if (restored) await request.onText?.(restored);
  }
  const call: ModelCall = {
    run,
    request,
    outgoing,
    started: false,
    onText(piece) {
      call.started ||= /\S/.test(piece);
      streamed += piece.length;
      return show(restorer.push(piece));
    },
    onNotice: async (message) => await request.onNotice?.(message),
  };
  for (const message of noticesFor(call)) await call.onNotice(message);

  const { reply, record, entry } = await fromCache(call) ?? await fromProviders(call);
  await show(restorer.end());
  if (streamed !== reply.text.length) {
    // The start of the stream turned out to be reasoning.
    const again = newRestorer();
    text = again.push(reply.text) + again.end();
    if (request.onText) await call.onNotice("all before </think> was the model's reasoning, and is not its answer");
  }
  await request.check?.(text);
  await entry?.save(reply.text);
  const message = restoreReply(run.masker, reply, text);
  if (request.main) {
    const messages = [...outgoing.messages, message];
    keepConversation(run.scope, request.pane, { messages, masker: run.masker, model: outgoing.route.reference });
  }
  const { model, inputTokens, outputTokens, cached = false } = record;
  return { text, toolCalls: message.toolCalls ?? [], message, model, usage: { inputTokens, outputTokens }, cached };
}

/** Throws what `callModel` would if no model is set up or the choice is not allowed. Gives the model's name. */
export async function checkChoice(scope: Scope, choice?: ModelChoice): Promise<string> {
  try {
    const route = await chooseRoute(scope, choice);
    if (route.members.length > 1) return route.reference;
    return nameOf((await endpointOf(route, route.members[0]!.target, new AbortController().signal)).target);
  } catch (error) {
    throw error instanceof NoModel ? new ModelNeeded(error.message, { hint: error.hint }) : error;
  }
}

const warned = new WeakSet<Scope>();

function* noticesFor({ run, request, outgoing }: ModelCall): Generator<string> {
  if (outgoing.masked) yield `masked ${plural(outgoing.masked, "secret")}`;
  if (request.main && earlierConversation(run)?.redacted) {
    yield `secrets are never stored, so the model sees ${REDACTED} in their place in the earlier conversation`;
  }
  const damage = takeDamageNotice();
  if (damage) yield damage;
  const trouble = warned.has(run.scope) ? undefined : storeTrouble();
  if (trouble) {
    warned.add(run.scope);
    yield `this run is not logged: ${trouble}`;
  }
}

function entryFor({ run, request, outgoing }: ModelCall, target: ModelTarget): Promise<CacheEntry> | undefined {
  if (request.tools?.length || !target.settings.cache_ttl) return undefined;
  return cacheEntry(run.scope.identity, target, outgoing.to(target), request.json);
}

async function fromCache(call: ModelCall): Promise<ModelResult | undefined> {
  const { outgoing: { route }, request: { signal } } = call;
  for (const { target } of route.members) {
    if (!target.settings.cache_ttl) continue;
    // Where the endpoint picks the model, an answer of one that it had before will not do.
    const named = target.settings.model ? target : await endpointOf(route, target, signal).then(
      (endpoint) => endpoint.target,
      (error) => swallow(error) ?? target,
    );
    const text = await (await entryFor(call, named))?.load();
    if (text === undefined) continue;
    const receivedBytes = sizeOf([{ content: text }]).bytes;
    const record = { ...newRecord(named, []), receivedBytes, cached: true };
    call.run.calls.push(record);
    await call.onText(text);
    return { reply: { text, toolCalls: [], finish: "stop" }, record };
  }
}

/**
 * A group fails over until the first byte of an answer. After it, another member would start the answer again.
 * Members are not waited for while another is untried. Once all have failed, those whose fault passes get a second turn.
 */
async function fromProviders(call: ModelCall): Promise<ModelResult> {
  const { request: { tools, signal }, outgoing: { route } } = call;
  const members = inTurn(route);
  const turns = members.map((member) => ({ member, notBefore: 0 }));
  for (let index = 0;; index++) {
    const { member } = turns[index]!;
    const retries = index < members.length - 1 ? 0 : RETRIES[tools?.length ? "task" : "prompt"];
    try {
      return await fromMember(call, member, retries);
    } catch (error) {
      if (call.started || signal.aborted || !(error instanceof Failure) || error instanceof Refusal) throw error;
      if (!retries && error instanceof ProviderError && error.passing && (error.retryAfter ?? 0) <= LONGEST_WAIT) {
        turns.push({ member, notBefore: performance.now() + (error.retryAfter ?? 0) });
      }
      const next = turns[index + 1];
      if (!next) throw withAlternative(route, error);
      if (!(error instanceof TooLarge)) noteFailure(member);
      const wait = next.notBefore - performance.now();
      const when = wait >= 1000 ? ` in ${Math.ceil(wait / 1000)} s` : "";
      await call.onNotice(`${error.message}; trying ${nameOf(next.member)}${when}`);
      if (wait > 0) await pause(wait, signal);
    }
  }
}

async function fromMember(call: ModelCall, member: ModelTarget, retries: number): Promise<ModelResult> {
  const { run, request: { tools = [], json, signal }, outgoing: { route, to }, onText, onNotice } = call;
  const messages = to(member);
  const record = newRecord(member, messages);
  // Charged before the first wait, so that calls which start together are spread too.
  const guess = record.inputTokens;
  charge(route, member, guess);
  try {
    const endpoint = await endpointOf(route, member, signal);
    record.model = nameOf(endpoint.target);
    const reply = await attempt(run, { ...endpoint, messages, tools, json, onText, onNotice }, record, retries);
    return { reply, record, entry: await entryFor(call, endpoint.target) };
  } finally {
    charge(route, member, (run.calls.includes(record) ? record.inputTokens + record.outputTokens : 0) - guess);
  }
}
