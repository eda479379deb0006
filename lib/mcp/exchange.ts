// A call that may pause to ask. The protocol ends the request with a question and has the client repeat it with the
// answer. The call itself waits here meanwhile, so that what runs is exactly what the user was shown.
import { Failure } from "../base/failure.ts";
import type { CallContext, ToolReply } from "./calls.ts";
import type { Form, FormAnswer } from "./forms.ts";

/** `state` names the waiting call, and is good for one answer. */
export type ExchangeStep = { reply: ToolReply } | { form: Form; state: string };

/** One request of a call. */
export interface Leg {
  /** The tool and its arguments, which each request of a call must repeat. */
  key: string;
  signal: AbortSignal;
  onOutput: CallContext["onOutput"];
}

export const PATIENCE_MS = 600_000;

interface PendingCall {
  leg: Leg;
  next: PromiseWithResolvers<ExchangeStep>;
  readonly cancel: AbortController;
}

export class Exchanges {
  readonly #waiting = new Map<string, { call: PendingCall; answer(entered: FormAnswer): void }>();
  readonly #running = new Map<PendingCall, Promise<void>>();

  start(leg: Leg, canAsk: boolean, work: (context: CallContext) => Promise<ToolReply>): Promise<ExchangeStep> {
    const call: PendingCall = { leg, next: Promise.withResolvers(), cancel: new AbortController() };
    const step = this.#follow(call, leg);
    const running = work({
      signal: call.cancel.signal,
      elicit: canAsk ? (form) => this.#pause(call, form) : undefined,
      onOutput: (text, masker) => call.leg.onOutput(text, masker),
    }).then((reply) => call.next.resolve({ reply }), (error) => call.next.reject(error));
    this.#running.set(call, running.finally(() => this.#running.delete(call)));
    return step;
  }

  /** Undefined if no such call is waiting: an answer is never taken for a question that was not put. */
  resume(state: string, leg: Leg, entered: FormAnswer): Promise<ExchangeStep> | undefined {
    const waiting = this.#waiting.get(state);
    if (waiting?.call.leg.key !== leg.key) return undefined;
    const step = this.#follow(waiting.call, leg);
    waiting.answer(entered);
    return step;
  }

  async close(): Promise<void> {
    for (const call of this.#running.keys()) call.cancel.abort(new Failure("the client has gone"));
    await Promise.all(this.#running.values());
  }

  #follow(call: PendingCall, leg: Leg): Promise<ExchangeStep> {
    call.leg = leg;
    call.next = Promise.withResolvers();
    const cancel = () => call.cancel.abort(new Failure("cancelled by the client"));
    if (leg.signal.aborted) cancel();
    leg.signal.addEventListener("abort", cancel);
    return call.next.promise;
  }

  async #pause(call: PendingCall, form: Form): Promise<FormAnswer> {
    const { signal } = call.cancel;
    signal.throwIfAborted();
    const state = crypto.randomUUID();
    const { promise, resolve } = Promise.withResolvers<FormAnswer>();
    const giveUp = () => resolve(undefined);
    const timer = setTimeout(giveUp, PATIENCE_MS);
    signal.addEventListener("abort", giveUp);
    const answer = (entered: FormAnswer) => void (this.#waiting.delete(state) && resolve(entered));
    this.#waiting.set(state, { call, answer });
    call.next.resolve({ form, state });
    return await promise.finally(() => {
      clearTimeout(timer);
      this.#waiting.delete(state);
    });
  }
}
