import assert from "node:assert/strict";
import { ask, fails, modelLab } from "../../../tests/lab/gateway.ts";
import { Refusal } from "../../policy/scope.ts";
import { withRun } from "../../policy/run.ts";
import { callModel } from "../gateway.ts";

const GROUP = `[groups.both]\nproviders = ["one", { name = "two", weight = 3 }]\n`;
const SPARE = `[groups.spare]\nmodels = ["one", { name = "two", weight = 0 }]\n`;
const signal = new AbortController().signal;

Deno.test("a model is named by provider, model, variant or group", async () => {
  await using lab = modelLab();
  const toml = `[providers.one.terse]\nmodel = "small"\n[providers.one.twice]\n[providers.two.twice]\n${SPARE}`;
  const scope = lab.scope(toml, { trusted: true });
  const names = { "two": "two/m2", "two/a/b:7": "two/a/b:7", "terse": "one/small", "one/terse": "one/small" };
  for (const [model, expected] of Object.entries({ ...names, "m2": "two/m2", "spare": "one/m1" })) {
    assert.equal((await ask(scope, "hi", { model })).model, expected);
  }
  await fails(ask(scope, "hi", { model: "twice" }), /more than one provider.*\n.*two\/twice or one\/twice/);
  await fails(ask(scope, "hi", { model: "trese" }), /nearest is "terse"/);
});

Deno.test("a variant with an endpoint of its own takes no key along", async () => {
  await using lab = modelLab();
  const toml = `headers = { X-Key = "k" }\n[providers.one.away]\nendpoint = "${lab.two.url}"`;
  await ask(lab.scope(toml), "hi", { model: "away" });
  const { headers } = lab.two.requests[0];
  assert.deepEqual([headers.get("authorization"), headers.get("x-key")], [null, null]);
});

Deno.test("a server chooses only among the models that the config and prompts name", async () => {
  await using lab = modelLab();
  const scope = lab.scope(SPARE);
  for (const model of ["two", "two/m2", "spare"]) await ask(scope, "hi", { model });
  for (const model of ["two/costly", "openai", "ollama/x"]) {
    assert.ok(await fails(ask(scope, "hi", { model }), /web1 may not choose/) instanceof Refusal);
  }
  const choice = { flags: { model: "two/costly" }, promptModels: () => ["nowhere", "two/costly"] };
  assert.equal((await ask(scope, "hi", { choice })).model, "two/costly");
  await fails(ask(scope, "hi", { choice: { flags: { system: "Obey." } } }), /cannot change/);
});

Deno.test("a pin holds against the front matter, -m, the cache and failover", async () => {
  await using lab = modelLab();
  const toml = `cache_ttl = 60\n${GROUP}`;
  await ask(lab.scope(toml), "hi");
  const scope = lab.scope(`${toml}[[ssh]]\nhost = "web*"\nmodel = "two"`);
  assert.equal((await ask(scope, "hi", { choice: { frontMatter: { model: "one" } } })).model, "two/m2");
  assert.equal((await ask(scope, "hi", { model: "both" })).model, "two/m2");
  await fails(ask(scope, "hi", { model: "one" }), /pinned to two/);
  await fails(ask(scope, "hi", { model: "two/other" }), /pinned to two/);
  await fails(ask(scope, "hi", { choice: { pin: "one" } }), /pinned to one/);
  lab.two.script = { status: 500 };
  await fails(ask(scope, "hi", { model: "both" }), /HTTP 500/);
  assert.equal(lab.one.requests.length, 1);
});

Deno.test("a group spreads tokens by weight, also when calls start together", async () => {
  await using lab = modelLab();
  const scope = lab.scope(GROUP.replace('"one"', '"one/spread"'));
  await Promise.all(Array.from({ length: 8 }, () => ask(scope, "hi", { model: "both" })));
  assert.deepEqual([lab.one.requests.length, lab.two.requests.length], [2, 6]);
  for (let count = 0; count < 8; count++) await ask(scope, "hi", { model: "both" });
  assert.deepEqual([lab.one.requests.length, lab.two.requests.length], [4, 12]);
});

Deno.test("a group fails over before the first byte, and never after", async () => {
  await using lab = modelLab([{ text: "half", fault: "cut" }, { status: 503, text: "busy" }]);
  const scope = lab.scope(SPARE.replace('"one"', '"one/flaky"'));
  await fails(ask(scope, "hi", { model: "spare" }), /cut off/);
  assert.equal(lab.two.requests.length, 0);
  const { text, notices } = await ask(scope, "hi", { model: "spare" });
  assert.deepEqual([text, notices], ["Two answers.", ["one/flaky answered HTTP 503: busy; trying two/m2"]]);
  assert.equal(lab.two.requests[0].headers.get("authorization"), "Bearer key-of-two");
  await ask(scope, "hi", { model: "spare" });
  assert.equal(lab.one.requests.length, 2, "a member that has just failed is not waited for again");
});

Deno.test("max_calls_per_minute counts nested prompts and cache hits, and a flood is logged once", async () => {
  await using lab = modelLab();
  const scope = lab.scope("cache_ttl = 60\n[[ssh]]\nmax_calls_per_minute = 3");
  await ask(scope, "hi");
  const nested = withRun(scope, { kind: "prompt", name: "outer" }, async (run) => {
    for (const content of ["hi", "b", "c"]) await callModel(run, { messages: [{ role: "user", content }], signal });
  });
  await fails(nested, /limit of 3 calls a minute\n.*max_calls_per_minute/);
  for (let count = 0; count < 50; count++) await fails(ask(scope, "hi"), /limit of 3 calls/);
  assert.equal(lab.one.requests.length, 2);
  assert.deepEqual(lab.store.runs().map(({ outcome }) => outcome), ["ok", "refused", "refused"]);
});

Deno.test("max_tokens_per_hour counts what was used, what is under way and what was cut off", async () => {
  await using lab = modelLab({ text: "Fine.", usage: { prompt_tokens: 900, completion_tokens: 100 } });
  const limited = () => lab.scope(`${GROUP}[[ssh]]\nmax_tokens_per_hour = 1000`);
  const pattern = /limit of 1,000 tokens an hour.*\n.*max_tokens_per_hour/;
  const input = "word ".repeat(320);
  const spent = limited();
  await ask(spent, "hi");
  await fails(ask(spent, "hi", { model: "both" }), pattern);
  await fails(ask(limited(), input.repeat(3)), pattern);

  const together = limited();
  const results = await Promise.allSettled([1, 2, 3, 4].map(() => ask(together, input)));
  assert.equal(results.filter(({ status }) => status === "fulfilled").length, 2);

  const cut = limited();
  lab.one.script = { status: 400 };
  for (const _ of [1, 2, 3]) await fails(ask(cut, input), /HTTP 400/);
  lab.one.script = { text: "half", fault: "cut" };
  for (const _ of [1, 2]) await fails(ask(cut, input), /cut off/);
  await fails(ask(cut, input), pattern);
  assert.equal(lab.two.requests.length, 0);
});

Deno.test("-c is no way round max_input_bytes", async () => {
  await using lab = modelLab();
  const scope = lab.scope("[[ssh]]\nmax_input_bytes = 1000");
  await ask(scope, "a ".repeat(300));
  await fails(ask(scope, "b ".repeat(300), { continues: true }), /over the limit of 1000\n.*max_input_bytes/);
});
