import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { applyEdits, encodeLike } from "./replace.ts";

/** Files are written here with one character for each byte. */
const edit = (file, ...pairs) =>
  Buffer.from(applyEdits(Buffer.from(file, "latin1"), pairs.map(([oldText, newText]) => ({ oldText, newText })), "f"))
    .toString("latin1");

Deno.test("every byte outside the match is kept", async () => {
  const bytes = fc.array(fc.constantFrom(..."ab\r\n\0\xe9\xc3\xa9\xff$&")).map((list) => list.join(""));
  const keeps = (before, after) => assert.equal(edit(`${before}<old>${after}`, ["<old>", "$&"]), `${before}$&${after}`);
  await fc.assert(fc.property(bytes, bytes, keeps), { seed: 1 });
});

Deno.test("new lines end as their neighbours do", () => {
  assert.equal(edit("a\r\nb\r\n", ["a", "a\nx"]), "a\r\nx\r\nb\r\n");
  assert.equal(edit("a\r\nb", ["b", "b\nc"]), "a\r\nb\r\nc");
  assert.equal(edit("a\r\nb\r\n", ["\nb\n", "\n"]), "a\r\n");
  assert.equal(edit("a\nb\r\nc\n", ["a\nb\nc", "1\n2\n3"]), "1\n2\r\n3\n");
  assert.equal(edit("a\nb\n", ["a\r\nb", "c"]), "c\n");
});

Deno.test("line ends that are spelt out are changed as asked", () => {
  assert.equal(edit("#!/bin/sh\r\nls\r\n", ["sh\r\n", "sh\n"]), "#!/bin/sh\nls\r\n");
});

Deno.test("text is matched and written in the file's encoding", () => {
  assert.equal(edit("caf\xe9", ["café", "thé"]), "th\xe9");
  assert.equal(edit("\xef\xbb\xbfcaf\xc3\xa9", ["café", "thé"]), "\xef\xbb\xbfth\xc3\xa9");
  assert.equal(edit("a\xe9\nb\xc3\xa9", ["aé", "è"], ["bé", "è"]), "\xe8\n\xc3\xa8");
  assert.throws(() => edit("caf\xe9 x", ["x", "€"]), /Latin-1/);
  assert.deepEqual([...encodeLike("é", Uint8Array.of(0xe9))], [0xe9]);
  assert.deepEqual([...encodeLike("é", undefined)], [0xc3, 0xa9]);
});

Deno.test("edits are matched against the file as it was", () => {
  assert.equal(edit("a b", ["b", "a"], ["a", "b"]), "b a");
});

Deno.test("a missing, repeated or overlapping match is refused", () => {
  assert.throws(() => edit("abc", ["x", ""]), /is not in f/);
  assert.throws(() => edit("aaa", ["aa", ""]), /more than once/);
  assert.throws(() => edit("a\r\nb a\nb", ["a\nb", ""]), /more than once/);
  assert.throws(() => edit("abc", ["ab", ""], ["bc", ""]), /overlap/);
});
