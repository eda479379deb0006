import assert from "node:assert/strict";
import { shareCost } from "./together.ts";

Deno.test("the hosts' shares of a request add up to it, cached tokens included", () => {
  const call = { sentBytes: 4000, receivedBytes: 20, inputTokens: 1000, cachedTokens: 800, outputTokens: 5 };
  const host = (...calls) => ({ run: { calls, scope: { tokens: { add() {} } }, saveAgain() {} } });
  const hosts = [host({ ...call }), host(), host()];
  shareCost(hosts[0], hosts, [...hosts[0].run.calls]);
  for (const [key, whole] of Object.entries(call)) {
    assert.equal(hosts.reduce((sum, { run }) => sum + run.calls[0][key], 0), whole, key);
  }
});
