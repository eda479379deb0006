import assert from "node:assert/strict";
import { renderDiff } from "./diff.ts";

const plain = { path: "a.conf", color: false };

Deno.test("a diff is unified, and coloured on request", () => {
  assert.equal(renderDiff("a\nb\n", "a\nc\n", plain), "--- a.conf\n+++ a.conf\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n");
  assert.ok(renderDiff("b\n", "c\n", { ...plain, color: true }).endsWith("\x1b[31m-b\x1b[0m\n\x1b[32m+c\x1b[0m\n"));
  assert.equal(renderDiff("a\n", "a\n", plain), "");
});

Deno.test("nothing in a change can hide from the reader", () => {
  assert.match(renderDiff("a\n", "evil\r\x1b[2Ka\u200b\n", plain), /^\+evil<CR><ESC>\[2Ka<U\+200B>$/m);
  assert.match(renderDiff("a\r\n", "a\n", plain), /^-a<CR>\n\+a$/m);
  assert.match(renderDiff("a\r\n", "b\r\n", plain), /^-a\n\+b$/m);
});

Deno.test("a file that is rewritten throughout is shown in full", () => {
  const lines = (mark) => Array.from({ length: 3000 }, (_, index) => `${mark}${index}\n`).join("");
  const diff = renderDiff(lines("a"), lines("b"), plain);
  assert.ok(diff.endsWith(lines("-a") + lines("+b")));
});
