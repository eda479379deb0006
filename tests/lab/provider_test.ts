import assert from "node:assert/strict";
import { run, until } from "./process.ts";
import { startProvider } from "./provider.ts";

Deno.test("the provider notes a client that leaves, before the answer or during it, and no other", async () => {
  await using provider = startProvider();
  for (const stream of [true, false]) {
    const post = async (signal) =>
      (await fetch(provider.url, { method: "POST", body: JSON.stringify({ stream }), signal })).text();
    provider.script = { text: "whole", delay: 1 };
    assert.match(await post(), /whole/);
    for (const script of [{ delay: 600_000 }, { chunks: ["first"], fault: "stall" }]) {
      provider.script = script;
      const [leaving, index] = [new AbortController(), provider.requests.length];
      const left = assert.rejects(post(leaving.signal));
      const request = await until(() => provider.requests[index]);
      leaving.abort();
      await left;
      await until(() => request.cancelled);
    }
  }
  assert.deepEqual(provider.requests.map(({ cancelled }) => cancelled), [false, true, true, false, true, true]);
});

Deno.test("the provider makes Deno print no warning", async () => {
  const script = `
    import { startProvider } from "./provider.ts";
    await using provider = startProvider();
    await (await fetch(provider.url, { method: "POST", body: '{"stream":true}' })).text();`;
  const { status, stderr } = await run([Deno.execPath(), "run", "-A", "-"], {
    stdin: script,
    cwd: import.meta.dirname,
  });
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
});
