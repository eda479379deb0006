import { isLoopback, type ModelTarget, nameOf } from "../choose/target.ts";
import { ProviderError } from "./errors.ts";

/** Keep-alives rightly cover a queue or a model's silent thinking, but a gateway sends them for a dead model too. */
const TIMEOUTS_KEPT_ALIVE = 5;

/** Aborts a request that has stalled. It times the waits for the provider, and not a slow reader of the answer. */
export class Watchdog {
  readonly #seconds: number;
  /** Since the model last produced anything. */
  #waited = 0;

  constructor(private readonly target: ModelTarget, private readonly controller: AbortController) {
    const { timeout, stream, endpoint } = target.settings;
    // A model on the user's own hardware may take minutes to load and to read its input.
    const isSlow = stream === false || target.provider === "ollama" || isLoopback(new URL(endpoint));
    this.#seconds = timeout ?? (isSlow ? 600 : 120);
  }

  time<T>(waiting: Promise<T>): Promise<T> {
    const started = performance.now();
    const longest = this.#seconds * TIMEOUTS_KEPT_ALIVE;
    const left = longest - this.#waited;
    const sent = left < this.#seconds ? `only keep-alives for ${longest} s` : `nothing for ${this.#seconds} s`;
    // Under a flood of keep-alives no timer would get to fire.
    if (left <= 0) this.#stall(sent);
    const timer = setTimeout(() => this.#stall(sent), Math.min(left, this.#seconds) * 1000);
    return waiting.finally(() => {
      clearTimeout(timer);
      this.#waited += (performance.now() - started) / 1000;
    });
  }

  progressed(): void {
    this.#waited = 0;
  }

  #stall(sent: string): void {
    const hint = `try again, or raise timeout under [providers.${this.target.provider}] in config.toml`;
    this.controller.abort(new ProviderError(`${nameOf(this.target)} stalled: it sent ${sent}`, { hint }));
  }
}

/** A ping, or a chunk that adds nothing. Comments and blank lines never become events. */
export function isKeepAlive({ type, choices }: { type?: string; choices?: { delta?: object }[] }): boolean {
  if (!Array.isArray(choices)) return type === "ping" || type === "keepalive";
  return choices.every((choice) =>
    Object.entries(choice?.delta ?? {}).every(([key, value]) => key === "role" || !value || value.length === 0)
  );
}
