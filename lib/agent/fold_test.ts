import * as fc from "fast-check";
import assert from "node:assert/strict";
import { OutputFold } from "./fold.ts";

/** What a terminal is left showing, where a carriage return starts the line again. */
const shown = (printed) => printed.split("\n").map((line) => line.split("\r").at(-1)).join("\n");

Deno.test("output is shown whole, or else folded to a few rows and kept whole, however it arrives", () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom("a", "\n", "b".repeat(50)), maxLength: 30 }));
  fc.assert(
    fc.property(chunks, (pieces) => {
      const fold = new OutputFold(80, false);
      const screen = shown(pieces.map((piece) => fold.push(piece)).join("") + fold.end());
      const text = pieces.join("");
      assert.ok(screen.split("\n").length <= 22 && /^$|\n$/.test(screen));
      if (fold.whole === undefined) assert.equal(screen.replaceAll("\n", ""), text.replaceAll("\n", ""));
      else assert.deepEqual([fold.whole.trimEnd(), /folded/.test(screen)], [text.trimEnd(), true]);
    }),
    { seed: 1 },
  );
});
