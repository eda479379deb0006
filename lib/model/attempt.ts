// One member's try at a request: its key, the host's tokens, the request itself, and the record of it.
import { Failure } from "../base/failure.ts";
import { reserveTokens } from "../policy/limits.ts";
import type { Run } from "../policy/run.ts";
import type { CallRecord } from "../store/runs.ts";
import type { Exchange, Reply, WireMessage } from "./api/api.ts";
import { ask, requireWhole } from "./api/ask.ts";
import { ProviderError } from "./api/errors.ts";
import type { Endpoint } from "./api/http.ts";
import { LAST_RESORT, noModel, type Route } from "./choose/choose.ts";
import { withModel } from "./choose/discover.ts";
import { keyOf } from "./choose/key.ts";
import { type ModelTarget, nameOf } from "./choose/target.ts";
import { sizeOf } from "./size.ts";
import { type TokenUsage, TooLarge } from "./types.ts";

/** The member with its key and its model. */
export async function endpointOf(route: Route, target: ModelTarget, signal: AbortSignal): Promise<Endpoint> {
  const key = await keyOf(target, signal);
  try {
    return { target: await withModel({ target, key, signal }), key, signal };
  } catch (error) {
    throw route.source === LAST_RESORT && error instanceof ProviderError ? noModel() : error;
  }
}

export function newRecord(target: ModelTarget, messages: readonly WireMessage[]): CallRecord {
  const { bytes, tokens } = sizeOf(messages);
  const model = nameOf(target);
  return { model, sentBytes: bytes, receivedBytes: 0, inputTokens: tokens, outputTokens: 0, milliseconds: 0 };
}

/** Gives a whole reply or throws. Either way, what it cost is counted against the host and stands in `record`. */
export async function attempt(run: Run, exchange: Exchange, record: CallRecord, retries: number): Promise<Reply> {
  const settle = reserveTokens(run.scope, record.inputTokens);
  const started = performance.now();
  const elapsed = () => Math.round(performance.now() - started);
  run.calls.push(record);
  run.save();
  let reply: Reply | undefined;
  try {
    reply = await ask({
      ...exchange,
      onText(text) {
        record.firstTokenMilliseconds ??= elapsed();
        record.receivedBytes += sizeOf([{ content: text }]).bytes;
        return exchange.onText(text);
      },
    }, retries);
    record.receivedBytes += sizeOf([{ parts: [], toolCalls: reply.toolCalls }]).bytes;
    requireWhole(exchange, reply);
    return reply;
  } catch (error) {
    record.failed = true;
    // A call that was cancelled or cut off has been paid for all the same.
    const isFree = error instanceof TooLarge || (error instanceof ProviderError && error.unspent);
    if (isFree && record.receivedBytes === 0) record.inputTokens = 0;
    if (error instanceof Failure || exchange.signal.aborted) throw error;
    throw new ProviderError(`${record.model} answered in a form that is not its API's`);
  } finally {
    record.milliseconds = elapsed();
    if (isCounted(reply?.usage)) Object.assign(record, reply.usage);
    else Object.assign(record, { outputTokens: Math.ceil(record.receivedBytes / 4), estimated: true });
    settle(record.inputTokens + record.outputTokens);
  }
}

function isCounted(usage: TokenUsage | undefined): usage is TokenUsage {
  const counts = [usage?.inputTokens, usage?.outputTokens];
  return counts.every((count) => Number.isSafeInteger(count) && count! >= 0) && counts.some(Boolean);
}
