import * as fc from "fast-check";
import assert from "node:assert/strict";
import { cutAt } from "../../../tests/lab/chunks.ts";
import { toBytes } from "./bytes.ts";
import { controlCharacter, KeyFinder } from "./keys.ts";

function finds(chunks, key = "ctrl-]") {
  const finder = new KeyFinder(controlCharacter(key));
  return chunks.some((chunk) => finder.find(toBytes(chunk), 0));
}

Deno.test("the key is found in each encoding, and other keys are not", () => {
  for (const key of ["\x1d", "a\x1d", "\x1b[93;5u", "\x1b[93;5:1u", "\x1b[93;133u", "\x1b[27;5;93~"]) {
    assert.ok(finds([key]), JSON.stringify(key));
  }
  for (const key of ["]", "\x1b[93u", "\x1b[93;5:3u", "\x1b[93;7u", "\x1b[27;3;93~", "\x1b[?5u"]) {
    assert.ok(!finds([key]), JSON.stringify(key));
  }
  assert.ok(finds(["\x1b[54;6u"], "ctrl-^") && finds(["\x1b[103;5u"], "ctrl-g"));
});

Deno.test("the key is never found in a paste or in a terminal's reply, wherever they are cut", async () => {
  for (const text of ["\x1b[200~a\x07b\x1b[103;5u\x1b[201~", "\x1b]11;rgb:0/0/0\x07"]) {
    await fc.assert(
      fc.property(fc.array(fc.nat()), (cuts) => {
        assert.ok(!finds(cutAt(text, cuts), "ctrl-g"));
        assert.ok(finds([...cutAt(text, cuts), "\x07"], "ctrl-g"));
      }),
      { seed: 1, numRuns: 300 },
    );
  }
});

Deno.test("a file that is sent through the terminal holds no key", () => {
  assert.ok(!finds([`\x1d${"x".repeat(1000)}`, "\x1d"]));
});

Deno.test("Esc and P in vim do not hide the key that follows", () => {
  const finder = new KeyFinder("\x1d");
  assert.deepEqual(["\x1b", "P", "\x1d"].map((key, index) => finder.find(toBytes(key), index * 300)).at(-1), {
    start: 0,
    end: 1,
  });
});
