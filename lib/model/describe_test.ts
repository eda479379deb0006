import assert from "node:assert/strict";
import { fails, modelLab, scopeOf } from "../../tests/lab/gateway.ts";
import { freePort } from "../../tests/lab/process.ts";
import { checkProvider, describeModel, rehearse, warmUp } from "./describe.ts";

Deno.test("warming up rehearses a call, and sends and logs nothing", async () => {
  await using lab = modelLab();
  assert.equal((await rehearse(lab.scope().config)).text, "Ready.");
  await warmUp(lab.scope());
  assert.deepEqual([lab.one.requests, lab.store.runs()], [[], []]);
});

Deno.test("the model is described in one line, or else why there is none", async () => {
  await using lab = modelLab();
  assert.equal(await describeModel(lab.scope()), "one/m1");
  const pinned = lab.scope(`[groups.g]\nproviders = ["one", "two"]\n[[ssh]]\nmodel = "g"`);
  assert.equal(await describeModel(pinned), "g: one/m1, two/m2 (pinned)");
  await assert.rejects(describeModel(scopeOf("[providers.openai]\n[providers.google]")), /several providers/);
});

Deno.test("a provider is checked by its list of models", async () => {
  await using lab = modelLab({ status: 401 });
  const check = (url, model) =>
    checkProvider(scopeOf(`[providers.own]\nendpoint = "${url}"\nmodel = "${model}"`).config);
  assert.match(await check(lab.one.url, "scripted"), /^own\/scripted at http:\/\/127.0.0.1:\d+$/);
  assert.match(await check(lab.one.url, "other"), /does not list that model/);
  await fails(check(`${lab.one.url}/locked`, "m"), /HTTP 401.*\n.*api_key under \[providers.own\]/);
  await fails(check(`http://127.0.0.1:${freePort()}`, "m"), /cannot reach/);
});
