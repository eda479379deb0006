import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { FrameReader } from "./frames.ts";

const MARK = "<<end>";

Deno.test("frames are the same wherever the chunks end", async () => {
  const frame = fc.array(fc.constantFrom("<", "<<en", "d", "x", "\0")).map((parts) => parts.join(""));
  const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
  const survives = async (frames, sizes) => {
    let [rest, turn] = [Buffer.from(frames.map((text) => text + MARK).join("")), 0];
    const reader = new FrameReader(() => {
      const chunk = rest.subarray(0, sizes[turn++ % sizes.length]);
      rest = rest.subarray(chunk.length);
      return Promise.resolve(chunk.length ? chunk : undefined);
    });
    for (const expected of frames) {
      let text = "";
      assert.ok(await reader.until(Buffer.from(MARK), (chunk) => void (text += chunk)));
      assert.equal(text, expected);
    }
    assert.equal(await reader.until(Buffer.from(MARK), assert.fail), false);
  };
  await fc.assert(fc.asyncProperty(fc.array(frame), sizes, survives), { seed: 1 });
});

Deno.test("a mark may be one byte", async () => {
  const chunks = [Buffer.from("a\nb\n")];
  const [reader, lines] = [new FrameReader(() => Promise.resolve(chunks.shift())), []];
  while (await reader.until(Buffer.from("\n"), (chunk) => void lines.push(`${chunk}`)));
  assert.deepEqual(lines, ["a", "b"]);
});
