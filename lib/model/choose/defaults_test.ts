// An SDK that is updated brings its vendor's word on which models are going away.
import assert from "node:assert/strict";
import { ask, fails, modelLab, scopeOf } from "../../../tests/lab/gateway.ts";
import { KNOWN_PROVIDERS } from "../../config/providers.ts";
import { cloudDefaults } from "./clouds.ts";

const read = (module, path) => Deno.readTextFileSync(new URL(path, import.meta.resolve(module)));

Deno.test("OpenAI's default is a model that its SDK lists, with no date of shutdown", () => {
  const [, notes, models] = /^(.*?)export type ChatModel = (.*?);/s.exec(read("openai", "resources/shared.d.ts"));
  const { model } = KNOWN_PROVIDERS.get("openai");
  assert.match(notes, /"gpt-4".*shutdown date/s, "the notes are still where this test looks");
  assert.ok(models.includes(`'${model}'`));
  assert.ok(!notes.includes(`"${model}"`));
});

Deno.test("Claude's default is the newest Sonnet that its SDK lists, and is not deprecated", () => {
  const [models] = /export type Model = .*/.exec(read("@anthropic-ai/sdk", "resources/messages/messages.d.ts"));
  const { model } = KNOWN_PROVIDERS.get("anthropic");
  assert.equal(model, /claude-sonnet[\w-]*/.exec(models)[0]);
  assert.ok(!read("@anthropic-ai/sdk", "internal/data/deprecated-models.mjs").includes(`'${model}'`));
});

Deno.test("each cloud's default has the name that its package documents", () => {
  const settings = { region: "ap-south-1", endpoint: "http://127.0.0.1:1" };
  for (const cloud of ["bedrock", "vertex", "foundry"]) {
    assert.ok(
      read(`@anthropic-ai/${cloud}-sdk`, "README.md").includes(`'${cloudDefaults(cloud, settings).model}'`),
      cloud,
    );
  }
});

Deno.test("a default that is gone says how to choose another, and a name of the user's own does not", async () => {
  await using lab = modelLab();
  const scope = (toml = "") => scopeOf(`[providers.openai]\nendpoint = "${lab.one.url}/proxy"\napi_key = "k"\n${toml}`);
  for (const [status, text] of [[404, "The model `x` does not exist"], [400, "The model `x` has been deprecated"]]) {
    lab.one.script = ({ path }) => path.endsWith("/models") ? { status: 404 } : { status, text };
    await fails(
      ask(scope(), "hi"),
      /\n\S+ is promptssh's default, and may have been retired.*-m openai\/MODEL.*\[providers.openai\]/,
    );
    await fails(ask(scope(`model = "x"`), "hi"), /\ncheck the model's name \(from \[providers.openai\]\)/);
  }
});
