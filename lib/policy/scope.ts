import type { Config } from "../config/config.ts";
import { matchesGlob } from "../config/glob.ts";
import { DEFAULT_HOST_SETTINGS, type HostSettings } from "../config/host_settings.ts";
import type { Conversation } from "../model/types.ts";
import { Failure } from "../ui/failure.ts";
import { Meter } from "./meter.ts";

export interface ScopeOptions {
  readonly config: Config;
  /** As the log and the messages name it. */
  readonly hostName: string;
  readonly settings: HostSettings;
  /** False when the arguments come from a server. */
  readonly trusted: boolean;
}

/** What one host was given, and what it has used: one per ssh session, local run, fleet host or agent host. */
export interface Scope extends ScopeOptions {
  readonly calls: Meter;
  readonly tokens: Meter;
  /** The last exchange, which `-c` continues. */
  conversation?: Conversation;
}

/** A call that the host's settings do not allow. */
export class Refusal extends Failure {}

export const LOCAL = "local";

export function createScope(options: ScopeOptions): Scope {
  return { ...options, calls: new Meter(60_000), tokens: new Meter(3_600_000) };
}

/** For work on this machine, to which no `[[ssh]]` entry applies. */
export function localScope(config: Config): Scope {
  const settings = { ...DEFAULT_HOST_SETTINGS, max_calls_per_minute: Infinity, max_tokens_per_hour: Infinity };
  return createScope({ config, hostName: LOCAL, settings, trusted: true });
}

export function allowsPrompt({ settings }: Pick<Scope, "settings">, name: string): boolean {
  return settings.prompts.some((pattern) => matchesGlob(pattern, name));
}
