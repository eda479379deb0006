import * as fc from "fast-check";
import assert from "node:assert/strict";
import { cutAt } from "../../../tests/lab/chunks.ts";
import { toBytes, toText } from "./bytes.ts";
import { OutputFilter } from "./filter.ts";

const noise = fc.string({ unit: fc.constantFrom("\x1b", "_", "a", "b", "\x07", "\n", "\xff") });
const push = (filter, text) => toText(filter.push(toBytes(text)));

Deno.test("messages are taken out wherever the chunks are cut, and nothing else is", async () => {
  const message = toText(new TextEncoder().encode("\x1b_abc/tmp/é\x07"));
  await fc.assert(
    fc.property(fc.array(noise, { minLength: 1 }), fc.array(fc.nat()), (parts, cuts) => {
      const heard = [];
      const filter = new OutputFilter("abc", (text) => heard.push(text));
      const shown = cutAt(parts.join(message), cuts).map((chunk) => push(filter, chunk)).join("");
      assert.equal(shown + toText(filter.flush()), parts.join(""));
      assert.deepEqual(heard, parts.slice(1).map(() => "/tmp/é"));
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("a question that waits for an answer is not held back", () => {
  assert.equal(push(new OutputFilter("abc", assert.fail), "\x1b[1mCode: "), "\x1b[1mCode: ");
});

Deno.test("a message that never ends is shown", () => {
  const text = `\x1b_abc${"x".repeat(5000)}`;
  assert.equal(push(new OutputFilter("abc", assert.fail), text), text);
});

Deno.test("an expected complaint is dropped once", () => {
  const filter = new OutputFilter("abc", assert.fail);
  filter.expect(1, /refused\r?\n/);
  assert.equal(push(filter, "a\nrefused\r\nb") + push(filter, "refused\n"), "a\nbrefused\n");
});

Deno.test("every byte survives as text", () => {
  const bytes = Uint8Array.from({ length: 20_000 }, (_, index) => index);
  assert.deepEqual(toBytes(toText(bytes)), bytes);
});
