import * as fc from "fast-check";
import assert from "node:assert/strict";
import { BOOTSTRAP_LIMIT, buildBootstrap } from "./bootstrap.ts";

const options = {
  nonce: "0123456789",
  directory: "promptssh.0123456789abcd.0123456789ab",
  shell: undefined,
  motd: true,
};
const names = (count, length) => Array.from({ length: count }, (_, n) => `${n}`.padStart(length, "a"));

Deno.test("a login fits Dropbear's limit however many prompts there are, and loses none", async () => {
  await fc.assert(
    fc.property(fc.nat(2000), fc.integer({ min: 4, max: 100 }), (count, length) => {
      const { command, late } = buildBootstrap({ ...options, names: names(count, length), command: undefined }, true);
      assert.ok(command.length <= BOOTSTRAP_LIMIT);
      assert.ok((late.names ?? command).includes(names(count, length).join(" ")));
      for (const file of [".tcshrc", "rc.fish", ".zshenv", "rc"]) {
        assert.notEqual(file in late, command.includes(`'${file}'`));
      }
    }),
    { seed: 1, numRuns: 30 },
  );
});

Deno.test("with 100 prompts, bash starts without waiting for the channel", () => {
  const { late } = buildBootstrap({ ...options, names: names(100, 20), command: undefined }, true);
  assert.ok(!("start" in late));
});

Deno.test("a command that fits Dropbear only by itself goes without a bootstrap, unless it names a prompt", () => {
  const command = "x".repeat(8500);
  assert.equal(buildBootstrap({ ...options, names: [], command }, false), undefined);
  assert.ok(buildBootstrap({ ...options, names: [], command }, true).command.includes(command));
  assert.equal(buildBootstrap({ ...options, names: [], command: "x".repeat(130_000) }, true), undefined);
});
