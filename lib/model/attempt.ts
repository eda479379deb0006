// One member's try at a request: its key, the host's tokens, the request itself, and the record of it.
import { Failure } from "../base/failure.ts";
import { reserveTokens } from "../policy/limits.ts";
import type { Run } from "../policy/run.ts";
import type { CallRecord } from "../store/runs.ts";
import type { Endpoint, Exchange, Reply, WireMessage } from "./api/api.ts";
import { ask } from "./api/ask.ts";
import { ProviderError } from "./api/errors.ts";
import { LAST_RESORT, noModel, type Route } from "./choose/choose.ts";
import { withModel } from "./choose/discover.ts";
import { keyOf } from "./choose/key.ts";
import { type ModelTarget, nameOf } from "./choose/target.ts";
import { sizeOf } from "./size.ts";
import { MissingSetting, type TokenUsage, TooLarge } from "./types.ts";

/** The member with its key and its model. */
export async function endpointOf(route: Route, target: ModelTarget, signal: AbortSignal): Promise<Endpoint> {
  try {
    const key = await keyOf(target, signal);
    return { target: await withModel({ target, key, signal }), key, signal };
  } catch (error) {
    throw route.source === LAST_RESORT && error instanceof ProviderError ? noModel() : withAlternative(route, error);
  }
}

/** Where a prompt file names a provider that the user lacks, the error also says how to do without it. */
export function withAlternative({ alternative }: Route, error: unknown): unknown {
  const isLacking = error instanceof MissingSetting || (error instanceof ProviderError && error.unavailable);
  return alternative && isLacking ? new Failure(error.message, { hint: `${alternative}; or ${error.hint}` }) : error;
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
  const usages: TokenUsage[] = [];
  function onText(text: string): Promise<void> {
    record.firstTokenMilliseconds ??= elapsed();
    record.receivedBytes += sizeOf([{ content: text }]).bytes;
    return exchange.onText(text);
  }
  try {
    return await ask({ ...exchange, onText }, retries, ({ toolCalls, usage }) => {
      record.receivedBytes += sizeOf([{ parts: [], toolCalls }]).bytes;
      if (isCounted(usage)) usages.push(usage);
    });
  } catch (error) {
    record.failed = true;
    // A call that was cancelled or cut off has been paid for all the same.
    const isFree = error instanceof TooLarge || error instanceof MissingSetting ||
      (error instanceof ProviderError && error.unspent);
    if (isFree && record.receivedBytes === 0) record.inputTokens = 0;
    throw error;
  } finally {
    record.milliseconds = elapsed();
    if (usages.length) Object.assign(record, totalOf(usages));
    else Object.assign(record, { outputTokens: Math.ceil(record.receivedBytes / 4), estimated: true });
    settle(record.inputTokens + record.outputTokens);
  }
}

function isCount(count: number | undefined): count is number {
  return Number.isSafeInteger(count) && count! >= 0;
}

function isCounted(usage: TokenUsage | undefined): usage is TokenUsage {
  const counts = [usage?.inputTokens, usage?.outputTokens];
  return counts.every(isCount) && counts.some(Boolean);
}

function totalOf(usages: readonly TokenUsage[]): TokenUsage {
  const sum = (key: keyof TokenUsage) => usages.map((usage) => usage[key]).filter(isCount).reduce((a, b) => a + b, 0);
  const cachedTokens = sum("cachedTokens");
  return { inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens"), ...cachedTokens && { cachedTokens } };
}
