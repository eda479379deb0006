import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Transcript } from "./transcript.ts";

function transcribe(output, size = 65_536) {
  const [transcript, bytes] = [new Transcript("\x1eMARK"), Buffer.from(output)];
  for (let at = 0; at < bytes.length; at += size) transcript.push(bytes.subarray(at, at + size));
  return transcript;
}

Deno.test("reports are taken out wherever the chunks end", () => {
  for (let size = 1; size < 20; size++) {
    const transcript = transcribe("é\x1eMA\x1eMARKdirectory /a b\0more\x1eMARKstatus 3\0a daemon", size);
    assert.equal(`${transcript}`, "é\x1eMAmore\n");
    assert.deepEqual([...transcript.reports].map((pair) => pair.map(String)), [["directory", "/a b"], ["status", "3"]]);
  }
});

Deno.test("text that grows when it is decoded still stays under 50 KB", () => {
  for (const size of [40_000, 400_000]) {
    assert.ok(Buffer.byteLength(`${transcribe(Buffer.alloc(size, "\xe9\xe9\xe9\n", "latin1"))}`) < 50_000);
  }
});

Deno.test("NUL-separated words are text, and a program is not", () => {
  assert.match(`${transcribe("./file\0".repeat(20))}`, /^\.\/file␀\.\/file␀/);
  assert.equal(`${transcribe("\x7fELF\x02\x01\0\0\0".repeat(20))}`, "[180 bytes of binary output]\n");
});
