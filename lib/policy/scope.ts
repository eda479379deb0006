import { Failure } from "../base/failure.ts";
import { matchesGlob } from "../base/glob.ts";
import type { Config } from "../config/config.ts";
import { DEFAULT_HOST_SETTINGS, type HostSettings } from "../config/hosts.ts";
import { hostIdentity, LOCAL, serverIdentity } from "./identity.ts";

export interface ScopeOptions {
  readonly config: Config;
  /** As messages name it. */
  readonly hostName: string;
  /** The machine that the name leads to, from `resolveHost`. */
  readonly address?: string;
  readonly settings: HostSettings;
  /** False when the arguments come from a server. */
  readonly trusted: boolean;
}

/** What one host was given, and what it has used: one per ssh session, local run, fleet host or agent host. */
export interface Scope extends ScopeOptions {
  /** The key of all that is stored for the host. */
  readonly identity: string;
  readonly calls: Meter;
  readonly tokens: Meter;
}

/** A call that the host's settings do not allow. */
export class Refusal extends Failure {}

/** By address: a fleet or an agent may reach one machine under two names. */
const meters = new Map<string, Pick<Scope, "calls" | "tokens">>();

export function createScope(options: ScopeOptions): Scope {
  const { hostName, address } = options;
  const fresh = { calls: new Meter(60_000), tokens: new Meter(3_600_000) };
  if (address === undefined) return { ...options, identity: hostIdentity(hostName), ...fresh };
  if (!meters.has(address)) meters.set(address, fresh);
  return { ...options, identity: serverIdentity(hostName), ...meters.get(address)! };
}

/** For work on this machine, to which no `[[ssh]]` entry applies. */
export function localScope(config: Config): Scope {
  const settings = { ...DEFAULT_HOST_SETTINGS, max_calls_per_minute: Infinity, max_tokens_per_hour: Infinity };
  return createScope({ config, hostName: LOCAL, settings, trusted: true });
}

export function allowsPrompt({ settings }: Pick<Scope, "settings">, name: string): boolean {
  return settings.prompts.some((pattern) => matchesGlob(pattern, name));
}

/** A total over a sliding window of time. It keeps no timer, and one slot for each 600th of the window. */
export class Meter {
  readonly #slots = new Map<number, number>();
  readonly #step: number;

  constructor(readonly milliseconds: number) {
    this.#step = milliseconds / 600;
  }

  /** A negative amount, with the time of an earlier one, corrects it. */
  add(amount: number, at: number = Date.now()): void {
    const slot = Math.ceil(at / this.#step) * this.#step;
    this.#slots.set(slot, (this.#slots.get(slot) ?? 0) + amount);
  }

  total(now: number = Date.now()): number {
    let total = 0;
    for (const [slot, amount] of this.#slots) {
      if (slot <= now - this.milliseconds) this.#slots.delete(slot);
      else total += amount;
    }
    return total;
  }
}
