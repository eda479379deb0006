import { PLACEHOLDER, PREFIX } from "../privacy/placeholder.ts";
import { loadAnswer, saveAnswer, slotFor } from "../store/answers.ts";
import type { WireMessage } from "./api/api.ts";
import type { ModelTarget } from "./choose/target.ts";

export interface CacheEntry {
  load(): Promise<string | undefined>;
  save(text: string): Promise<void>;
}

/**
 * Where the masked answer to this request is kept. Each conversation has placeholders
 * of its own, so they are stored by their order in the request, and a hit gets the secrets of the present input.
 */
export async function cacheEntry(
  host: string,
  target: ModelTarget,
  messages: readonly WireMessage[],
  json: unknown,
): Promise<CacheEntry> {
  const { cache_ttl = 0, model, endpoint, temperature, max_tokens, top_p, reasoning_effort, extra_body } =
    target.settings;
  const numbers = new Map<string, string>();
  const numbered = (text: string) =>
    text.replace(PLACEHOLDER, (placeholder) => {
      if (!numbers.has(placeholder)) numbers.set(placeholder, PREFIX + numbers.size.toString(16).padStart(8, "0"));
      return numbers.get(placeholder)!;
    });
  const settings = [target.provider, endpoint, model, temperature, max_tokens, top_p, reasoning_effort, extra_body];
  const slot = await slotFor(numbered(JSON.stringify([host, settings, json, messages.map((m) => [m.role, m.parts])])));
  const placeholders = new Map([...numbers].map(([placeholder, number]) => [number, placeholder]));
  return {
    load: async () => (await loadAnswer(slot, cache_ttl))?.replace(PLACEHOLDER, (n) => placeholders.get(n) ?? n),
    save: (text) => saveAnswer(slot, cache_ttl, numbered(text)),
  };
}
