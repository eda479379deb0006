import { Failure } from "../base/failure.ts";
import { PROVIDER_RULES, type ProviderSettings } from "./providers.ts";
import { Mistake } from "./rules.ts";

const TEXTS = [
  "model",
  "endpoint",
  "api_key",
  "api_key_command",
  "api",
  "system",
  "reasoning_effort",
  "region",
  "project",
] as const;
const VALUES = ["temperature", "max_tokens", "cache_ttl", "stream", "top_p", "timeout", "context"] as const;

/** A variable's value. An empty one counts as unset, and a line ending that came along from a file is dropped. */
export function variable(name: string): string | undefined {
  return Deno.env.get(name)?.trim() || undefined;
}

/** `PROMPTSSH_OPENAI_TERSE_SYSTEM` for `openai`, `terse` and `system`. */
export function variableName(...words: readonly string[]): string {
  return ["promptssh", ...words].join("_").toUpperCase().replace(/\W/g, "_");
}

/** The settings that the environment gives to `providers`, to one provider, or to one of its variants. */
export function settingsFromEnvironment(level: readonly string[]): ProviderSettings {
  const settings: Record<string, unknown> = {};
  const prefix = variableName(...level, "");
  for (const key of [...TEXTS, ...VALUES]) {
    const name = prefix + key.toUpperCase();
    const text = variable(name);
    if (text === undefined) continue;
    try {
      settings[key] = PROVIDER_RULES[key](TEXTS.includes(key as never) ? text : typed(text), [name]);
    } catch (error) {
      throw error instanceof Mistake ? new Failure(error.message) : error;
    }
  }
  return settings;
}

function typed(text: string): boolean | number {
  return /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : Number(text);
}
