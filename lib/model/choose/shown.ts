import { PROVIDER_RULES, type ProviderSettings } from "../../config/providers.ts";
import type { ModelTarget } from "./target.ts";

export interface ShownSetting {
  key: string;
  value: string;
  source: string;
}

const HIDDEN = "(hidden)";
const ORDER = new Set(["model", "endpoint", "api_key", "api_key_command", ...Object.keys(PROVIDER_RULES)]);

/** A target's settings with no credential among them. */
export function shownSettings({ settings, sources }: ModelTarget): ShownSetting[] {
  return ([...ORDER] as (keyof ProviderSettings)[]).filter((key) => settings[key] !== undefined).map((key) => (
    { key, value: shownValue(key, settings[key]), source: sources[key]! }
  ));
}

function shownValue(key: keyof ProviderSettings, value: unknown): string {
  if (key === "api_key" || key === "api_key_command") return HIDDEN;
  if (key === "endpoint") return String(value).replace(/\?.*/, `?${HIDDEN}`);
  if (key === "headers" || key === "extra_body") return Object.keys(value as object).join(", ");
  return key === "system" ? JSON.stringify(value) : String(value);
}
