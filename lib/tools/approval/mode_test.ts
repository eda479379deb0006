import assert from "node:assert/strict";
import { modeFor } from "./mode.ts";

const mode = (agent, flag, trusted = true) => modeFor({ settings: { agent }, hostName: "web1", trusted }, flag);

Deno.test("a flag lowers any mode, and raises only one that the host leaves unset", () => {
  assert.equal(mode(undefined, undefined), "ask");
  assert.equal(mode(undefined, "auto"), "auto");
  assert.equal(mode("auto", undefined), "auto");
  assert.equal(mode("auto", "read-only"), "read-only");
  assert.equal(mode("ask", "auto"), "ask");
  assert.equal(mode("read-only", "ask"), "read-only");
  assert.throws(() => mode("off", "auto"), /turned off for web1/);
});

Deno.test("a server gets auto only from the host's own setting", () => {
  assert.equal(mode(undefined, "auto", false), "ask");
  assert.equal(mode("auto", undefined, false), "auto");
});
