import * as fc from "fast-check";
import assert from "node:assert/strict";
import { cutAt } from "../../tests/lab/chunks.ts";
import { GreetingFilter, toBytes, toText } from "./greeting.ts";

const noise = fc.string({ unit: fc.constantFrom("\x1b", "_", "a", "b", "\x07", "\n", "\xff") });

Deno.test("the greeting is taken out wherever the chunks are cut, and nothing else is", async () => {
  await fc.assert(
    fc.property(noise, noise, fc.boolean(), fc.array(fc.nat()), (before, after, greets, cuts) => {
      const greeting = greets ? toText(new TextEncoder().encode("\x1b_abc/tmp/é\x07")) : "";
      const filter = new GreetingFilter("abc");
      const shown = cutAt(before + greeting + after, cuts).map((chunk) => filter.push(chunk)).join("") + filter.end();
      assert.equal(shown, before + after);
      assert.equal(filter.directory, greets ? "/tmp/é" : undefined);
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("a question that waits for an answer is not held back", () => {
  assert.equal(new GreetingFilter("abc").push("\x1b[1mCode: "), "\x1b[1mCode: ");
});

Deno.test("every byte survives as text", () => {
  const bytes = Uint8Array.from({ length: 20_000 }, (_, index) => index);
  assert.deepEqual(toBytes(toText(bytes)), bytes);
});
