import * as fc from "fast-check";
import assert from "node:assert/strict";
import { run } from "../../tests/lab/process.ts";
import { callScript } from "../../channels/install.ts";
import { BUILT_IN_NAMES } from "../prompt/file/names.ts";
import { abbreviate, EXPANDER } from "./abbreviate.ts";
import { BOOTSTRAP_LIMIT, buildBootstrap, CALL_RESERVE } from "./bootstrap.ts";

const options = {
  nonce: "0123456789",
  directory: "promptssh.0123456789abcd.0123456789ab",
  shell: undefined,
  motd: true,
};
const names = (count, length) => Array.from({ length: count }, (_, n) => `${n}`.padStart(length, "a"));

Deno.test("a login fits Dropbear's limit however many prompts there are, in words that every shell reads alike", () => {
  fc.assert(
    fc.property(fc.nat(2000), fc.integer({ min: 4, max: 100 }), (count, length) => {
      const { command, late } = buildBootstrap({ ...options, names: names(count, length), command: undefined }, true);
      assert.ok(command.length <= BOOTSTRAP_LIMIT);
      assert.doesNotMatch(command, /[^ -~]|!|\\\\|\\'/);
      assert.equal("start" in late, "names" in late);
    }),
    { seed: 1, numRuns: 30 },
  );
});

Deno.test("with the built-in prompts and ten more, the expected shell needs nothing but the remote command", () => {
  const all = ["promptssh", ...BUILT_IN_NAMES, ...names(10, 12)];
  for (const wanted of [undefined, ".zshenv", "rc.fish", ".tcshrc"]) {
    const { late } = buildBootstrap({ ...options, names: all, command: undefined, wanted }, true);
    assert.ok(!("start" in late) && !((wanted ?? "rc") in late), wanted);
  }
});

Deno.test("with a few prompts of the user's own, so does a server without /proc", () => {
  const all = ["promptssh", ...BUILT_IN_NAMES, ...names(3, 10)];
  assert.ok(!("listing" in buildBootstrap({ ...options, names: all, command: undefined }, true).late));
});

Deno.test("with 100 prompts, a login still fits the ten packets that TCP sends at once", () => {
  const { command, overflow } = buildBootstrap({ ...options, names: names(109, 12), command: undefined }, true);
  assert.ok(overflow && command.length + overflow.length < 14_000);
});

Deno.test("a server that takes long commands gets every file in one, up to a packet's size", () => {
  const build = (count, command) =>
    buildBootstrap({ ...options, names: names(count, 12), command, wanted: "all" }, true);
  assert.deepEqual([build(1000).late, build(1000).overflow], [{}, ""]);
  assert.ok(build(2000).command.length <= BOOTSTRAP_LIMIT);
  assert.ok(build(1000, "say it").command.length <= BOOTSTRAP_LIMIT);
});

Deno.test("a command that fits Dropbear only by itself goes without a bootstrap, unless it names a prompt", () => {
  const command = "x".repeat(8500);
  assert.equal(buildBootstrap({ ...options, names: [], command }, false), undefined);
  assert.ok(buildBootstrap({ ...options, names: [], command }, true).command.includes(command));
  assert.ok(buildBootstrap({ ...options, names: [], command: "x".repeat(5020) }, false));
  assert.equal(buildBootstrap({ ...options, names: [], command: "x".repeat(130_000) }, true), undefined);
});

Deno.test("the script of a call fits the room that the login reserves for it", () => {
  assert.ok(callScript(2 ** 31).length < CALL_RESERVE);
});

Deno.test("sed gives back any text that was abbreviated", async () => {
  const pieces = [
    ..."`JQX@%\n\\',!^*é",
    "`a",
    "e",
    "xec ",
    "exec ",
    "&&",
    "_P",
    ">/dev/null",
    "xit",
    "S_",
    "ENV",
    "in",
  ];
  const texts = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 300, size: "max" });
  await fc.assert(
    fc.asyncProperty(texts, texts, async (first, second) => {
      const { texts: [one, other, end], rules } = abbreviate([first, second, "."]);
      const { stdout } = await run(["sh", "-c", `printf %b "$0" | ${EXPANDER}`, other + one + end, `r:${rules}`]);
      assert.equal(stdout.trimEnd(), `${second}${first}.`);
    }),
    { seed: 1, numRuns: 60 },
  );
});
