import assert from "node:assert/strict";
import { parseConfig } from "./config.ts";
import { withSetting } from "./save.ts";

Deno.test("a setting is added to a table that dotted keys have made, or changed there", () => {
  const endpoint = 'endpoint = "http://127.0.0.1:1/v1"';
  for (
    const text of [
      `providers.a.${endpoint}\n[[ssh]]\nhost = "web1"\n`,
      `providers.default = "ollama"\nproviders."a".${endpoint}\n`,
      `[providers]\na.${endpoint}\na.model = "old"\n`,
      `[providers.a]\n${endpoint}\n`,
    ]
  ) {
    const config = parseConfig(
      withSetting(withSetting(text, "providers", "default", "a"), "providers.a", "model", "m"),
    );
    assert.deepEqual([config.defaultModel, config.providers.get("a").settings.model], ["a", "m"], text);
  }
});
