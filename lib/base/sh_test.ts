import * as fc from "fast-check";
import assert from "node:assert/strict";
import { run, which } from "../../tests/lab/process.ts";
import { escape, quote, remoteCommand } from "./sh.ts";

const text = fc.string({
  unit: fc.oneof(fc.constantFrom(..."'\"\\!$`\n\t %*~#01c-"), fc.constantFrom("é", "😀", "\x01", "\x7f")),
});
const words = await fc.sample(text, { seed: 1, numRuns: 200 });
const env = { PATH: "/usr/bin:/bin", HOME: "/dev/null" };
const ended = (list) => list.map((word) => `${word}\0`).join("");

for (const shell of ["bash", "dash", "ksh", "mksh", "zsh"]) {
  Deno.test(`${shell} takes quoted words literally`, async () => {
    assert.equal(
      (await run([which(shell), "-c", `printf '%s\\000' ${quote(...words)}`], { env })).stdout,
      ended(words),
    );
  });
  Deno.test(`${shell} turns an escaped line back into its bytes`, async () => {
    const bytes = (await fc.sample(fc.uint8Array({ minLength: 5000, maxLength: 5000 }), { seed: 1, numRuns: 1 }))[0];
    assert.match(escape(bytes), /^[ "-&(-~]*$/);
    assert.deepEqual((await run([which(shell), "-c", 'printf %b "$0"', escape(bytes)], { env })).bytes, bytes);
  });
}

for (const shell of ["bash", "dash", "ksh", "mksh", "zsh", "fish", "tcsh", "yash"]) {
  Deno.test(`a remote command passes through ${shell} unchanged`, async () => {
    const command = remoteCommand("for word; do\nprintf '%b\\000' \"$word\"; done # !", ...words);
    assert.equal(
      (await run([which(shell), "-c", command], { env })).stdout,
      ended(words),
    );
  });
}

Deno.test("a NUL in a word is refused, since no argv can hold one", () => {
  assert.throws(() => quote("a\0b"), /NUL/);
});
