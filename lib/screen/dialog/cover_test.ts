import assert from "node:assert/strict";
import { toBytes } from "../relay/bytes.ts";
import { Recorder } from "../relay/recorder.ts";
import { Cover } from "./cover.ts";

function modesAfter(output) {
  const recorder = new Recorder(undefined, assert.fail);
  recorder.push(toBytes(output));
  return recorder.modes;
}

// tmux, which the other tests look through, shows none of these modes.
Deno.test("the keyboard's modes are plain in the dialog, and as they were after it", () => {
  for (const screen of ["", "\x1b[?1049h"]) {
    const program = `${screen}\x1b[>1u\x1b[>4;2m\x1b[?1004h\x1b[?2026h`;
    const cover = new Cover(modesAfter(program));
    const [opening, closing] = [cover.open(24), cover.close(24, false, undefined)];
    assert.partialDeepStrictEqual(modesAfter(program + opening), {
      modifyOtherKeys: 0,
      dec: { 1004: false, 2004: true, 2026: false },
    });
    assert.deepEqual(modesAfter(program + opening + closing), modesAfter(program));
    assert.ok(opening.includes("\x1b[>0u") && closing.includes("\x1b[<u"));
  }
});

Deno.test("a terminal hears nothing of a protocol that no program has used", () => {
  const cover = new Cover(modesAfter("text"));
  assert.doesNotMatch(cover.open(24) + cover.close(24, false, undefined), /\[[<>]/);
});
