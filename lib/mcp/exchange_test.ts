import assert from "node:assert/strict";
import { Exchanges } from "./exchange.ts";

const leg = (key) => ({ key, signal: new AbortController().signal, onOutput() {} });
const YES = "yes";

Deno.test("an answer counts once, and only for the call that asked", async () => {
  const exchanges = new Exchanges();
  const { state } = await exchanges.start(leg("ls"), true, async ({ elicit }) => ({ text: await elicit({}) }));
  assert.equal(exchanges.resume("made up", leg("ls"), YES), undefined);
  assert.equal(exchanges.resume(state, leg("rm"), YES), undefined);
  const resumed = exchanges.resume(state, leg("ls"), YES);
  assert.equal(exchanges.resume(state, leg("ls"), YES), undefined);
  assert.deepEqual(await resumed, { reply: { text: "yes" } });
});

Deno.test("a question that is still open when the client goes gets no answer", async () => {
  const exchanges = new Exchanges();
  let verdict = YES;
  await exchanges.start(leg("ls"), true, async ({ elicit }) => verdict = await elicit({}));
  await exchanges.close();
  assert.equal(verdict, undefined);
});
