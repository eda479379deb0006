import assert from "node:assert/strict";
import { ask, fails, modelLab } from "../../tests/lab/gateway.ts";
import { echo } from "../../tests/lab/provider.ts";
import { callModel, previewCall } from "./gateway.ts";
import { withRun } from "../policy/run.ts";

const [SECRET, OTHER] = ["hunter2-Zq81x", "0ther-Pw77k"];
const ENV = `DB_PASSWORD=${SECRET}\nDEBUG=1\n`;
const byCharacter = (request) => ({ chunks: [...echo(request)] });
const signal = new AbortController().signal;

Deno.test("a secret stays home, and comes back in an answer that streams by the character", async () => {
  await using lab = modelLab(byCharacter);
  const answer = await ask(lab.scope(), ENV);
  assert.deepEqual([answer.pieces.join(""), answer.text, answer.notices], [ENV, ENV, ["masked 1 secret"]]);
  assert.doesNotMatch(JSON.stringify(lab.one.requests[0].body), /hunter2/);
  assert.match(lab.one.requests[0].body.messages[0].content, /placeholder/);
});

Deno.test("a placeholder from another conversation fails the call", async () => {
  await using lab = modelLab(() => echo(lab.one.requests[0]));
  const scope = lab.scope();
  await ask(scope, ENV);
  await fails(ask(scope, `DB_PASSWORD=${OTHER}`), /no placeholder/);
});

Deno.test("[privacy] adds patterns, or turns masking off", async () => {
  await using lab = modelLab(echo);
  assert.equal((await ask(lab.scope(`[privacy]\npatterns = ['(?i)cust-\\d+']`), "for CUST-991")).text, "for CUST-991");
  assert.doesNotMatch(lab.one.requests[0].text, /CUST-991/);
  assert.deepEqual((await ask(lab.scope("[privacy]\nmask = false"), ENV)).notices, []);
  assert.equal(lab.one.requests[1].text, ENV);
});

Deno.test("a secret in a nested prompt's answer is masked again, and counted once", async () => {
  await using lab = modelLab((request) => `it is ${/PSSH_SECRET_\w+/.exec(echo(request))[0]} indeed`);
  await withRun(lab.scope(), { kind: "prompt", name: "outer" }, async (run) => {
    const inner = await callModel(run, { messages: [{ role: "user", content: ENV }], signal });
    const outer = await callModel(run, { messages: [{ role: "user", content: `Judge: ${inner.text}` }], signal });
    assert.equal(outer.text, `it is ${SECRET} indeed`);
  });
  assert.doesNotMatch(lab.one.requests[1].text, /hunter2/);
  assert.equal(lab.store.runs()[0].masked, 1);
});

Deno.test("the preview is what a call sends, and sends nothing", async () => {
  await using lab = modelLab();
  const request = { messages: [{ role: "user", content: ENV }], signal };
  await withRun(lab.scope(`system = "Be brief."\ntemperature = 0.5`), { kind: "prompt", name: "ask" }, async (run) => {
    const preview = await previewCall(run, request);
    assert.equal(lab.one.requests.length, 0);
    await callModel(run, request);
    const [system, user] = lab.one.requests[0].body.messages.map(({ content }) => content);
    assert.ok(preview.endsWith(`\n--- system ---\n${system}\n\n--- user ---\n${user}`));
    assert.match(preview, /^model: one\/m1\n.*temperature: 0.5\nsize: \d+ B.*masked: 1 secret\n/s);
    assert.doesNotMatch(preview, /key-of-one|hunter2/);
  });
});

Deno.test("no secret reaches the store, even with masking off", async () => {
  for (const toml of ["", "[privacy]\nmask = false"]) {
    await using lab = modelLab(echo);
    const scope = lab.scope(`cache_ttl = 60\n${toml}`, { trusted: true });
    await ask(scope, ENV);
    await withRun(scope, { kind: "tool", name: "bash", detail: `psql postgres://app:${SECRET}@db/shop` }, (run) => {
      run.read("command", `env DB_PASSWORD=${SECRET} app`);
      throw new Error(`bad line: API_TOKEN=${SECRET}`);
    }).catch(() => {});
    assert.doesNotMatch(lab.store.text(), /hunter2|key-of-one/);
    assert.equal(lab.store.runs()[1].detail, "psql postgres://app:[redacted]@db/shop");
  }
});

Deno.test("with masking off, a secret that the answer repeats is not stored either", async () => {
  await using lab = modelLab(`I would not choose ${SECRET} myself.`);
  await ask(lab.scope("[privacy]\nmask = false", { trusted: true }), ENV);
  assert.match(lab.store.text(), /not choose \[redacted\] myself/);
  assert.doesNotMatch(lab.store.text(), /hunter2/);
});

Deno.test("a cached answer gets the secrets of the present input", async () => {
  await using lab = modelLab(echo);
  const scope = lab.scope("cache_ttl = 60");
  await ask(scope, ENV);
  const { text, cached } = await ask(scope, ENV.replace(SECRET, OTHER));
  assert.deepEqual([text, cached, lab.one.requests.length], [ENV.replace(SECRET, OTHER), true, 1]);
});

Deno.test("the cache keeps whole, accepted answers, for one host, input and model, for its time", async () => {
  await using lab = modelLab([
    { text: "half", fault: "cut" },
    { text: "half", finish: "length" },
    "rejected",
    "Whole.",
  ]);
  const scope = lab.scope("cache_ttl = 60");
  await fails(ask(scope, "hi"), /cut off/);
  await fails(ask(scope, "hi"), /cut off/);
  await assert.rejects(ask(scope, "hi", { check: (text) => void JSON.parse(text) }));
  const isHit = async (...args) => (await ask(...args)).cached;
  assert.deepEqual([await isHit(scope, "hi"), await isHit(scope, "hi")], [false, true]);
  assert.doesNotMatch(lab.store.text(), /Whole/);
  assert.deepEqual((await ask(scope, "hi")).pieces, ["Whole."]);
  assert.equal(await isHit(scope, "hi!"), false);
  assert.equal(await isHit(lab.scope("cache_ttl = 60", { host: "web2" }), "hi"), false);
  assert.equal(await isHit(lab.scope("cache_ttl = 60\ntemperature = 1"), "hi"), false);
  assert.equal(await isHit(lab.scope(), "hi"), false);
  const now = Date.now;
  Date.now = () => now() + 61_000;
  assert.equal(await isHit(scope, "hi").finally(() => Date.now = now), false);
});

Deno.test("-c continues with the same model and secrets, on this host only", async () => {
  await using lab = modelLab();
  lab.two.script = () => echo(lab.two.requests[0]);
  const scope = lab.scope();
  await fails(ask(scope, "and?", { continues: true }), /no earlier answer/);
  await ask(scope, [{ role: "system", content: "Old." }, { role: "user", content: ENV }], { model: "two" });
  const next = [{ role: "system", content: "New." }, { role: "user", content: "and?" }];
  assert.equal((await ask(scope, next, { continues: true })).text, ENV);
  const { messages } = lab.two.requests[1].body;
  assert.deepEqual(messages.map(({ role }) => role), ["system", "user", "assistant", "user"]);
  assert.match(messages[0].content, /^New\./);
  assert.doesNotMatch(lab.two.requests[1].text, /hunter2|Old/);

  await ask(lab.scope("", { host: "web2", trusted: true }), "from a fleet run");
  await fails(ask(lab.scope("", { host: "web2" }), "and?", { continues: true }), /no earlier answer/);
});

Deno.test("-c in a later process has the conversation without its secrets, and says so", async () => {
  await using lab = modelLab(echo);
  await ask(lab.scope("", { trusted: true }), ENV);
  const { notices } = await ask(lab.scope("", { trusted: true }), "and?", { continues: true });
  assert.equal(lab.one.requests[1].body.messages[0].content, "DB_PASSWORD=[redacted]\nDEBUG=1\n");
  assert.match(notices.join(), /never stored/);
  await ask(lab.scope("[privacy]\nhistory = false", { trusted: true }), "off the record");
  assert.doesNotMatch(lab.store.text(), /off the record/);
  await ask(lab.scope("", { trusted: true }), "x ".repeat(600_000));
  await fails(ask(lab.scope("", { trusted: true }), "and?", { continues: true }), /too large to keep/);
});
