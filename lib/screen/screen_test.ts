import * as fc from "fast-check";
import assert from "node:assert/strict";
import { cutAt } from "../../tests/lab/chunks.ts";
import { seededRandom } from "../../tests/lab/random.ts";
import { toBytes, toText } from "./relay/bytes.ts";
import { Recorder } from "./relay/recorder.ts";
import { Screen } from "./screen.ts";

const utf8 = (text) => toText(new TextEncoder().encode(text));

function session(size = { rows: 5, columns: 20 }) {
  const screen = new Screen();
  const recorder = new Recorder(size, (recording) => screen.take(recording));
  return {
    recorder,
    write: (text) => recorder.push(toBytes(utf8(text))),
    state: () => screen.take(recorder.read()),
    read: async (count = 200) => (await screen.take(recorder.read())).lines(count),
  };
}

const CASES = {
  "a progress bar stands in its last state": ["  0%\r 50%\r100% done\r\n", ["100% done"]],
  "several bars are redrawn in place": ["a 1\r\nb 1\r\n\x1b[2Aa 9\r\nb 9\r\n", ["a 9", "b 9"]],
  "wrapped lines are joined": [`${"word ".repeat(12)}end\r\nnext`, [`${"word ".repeat(12)}end`, "next"]],
  "a wide character that did not fit leaves no gap": [`${"x".repeat(19)}日本語`, [`${"x".repeat(19)}日本語`]],
  "colours, titles and links are gone": ["\x1b]0;title\x07\x1b[31mred\x1b]8;;http://x\x1b\\link\x1b[m", ["redlink"]],
  "what was rubbed out is gone": ["secrex\b \bt\r\x1b[Kls", ["ls"]],
  "concealed text is not seen": ["a\x1b[8mhidden\x1b[28mb", ["a      b"]],
  "a cleared screen and history are gone": [`${"old\r\n".repeat(9)}\x1b[H\x1b[2J\x1b[3Jnew`, ["new"]],
  "a full-screen program stands alone": ["$ vim\r\n\x1b[?1049h\x1b[Htext\x1b[3;1Hstatus", ["text", "", "status"]],
  "one that has ended leaves nothing": ["$ vim\r\n\x1b[?1049h\x1b[Htext\x1b[?1049l$ ", ["$ vim", "$"]],
};

for (const [title, [output, lines]] of Object.entries(CASES)) {
  Deno.test(title, () =>
    fc.assert(
      fc.asyncProperty(fc.array(fc.nat()), async (cuts) => {
        const { recorder, read } = session();
        for (const chunk of cutAt(utf8(output), cuts)) recorder.push(toBytes(chunk));
        assert.deepEqual(await read(), lines);
      }),
      { seed: 1, numRuns: 10 },
    ));
}

Deno.test("after a flood the last lines are whole, and memory is bounded", async () => {
  const { recorder, write, read } = session();
  const line = (number) => `${number} ${"é".repeat(30)}`;
  for (let number = 0; number < 60_000; number++) write(`\x1b[32m${line(number)}\x1b[m\r\n`);
  assert.equal(recorder.read().stretches.reduce((sum, { bytes }) => sum + bytes.length, 0), 1 << 20);
  for (const count of [3, 2000]) {
    assert.deepEqual(await read(count), Array.from({ length: count }, (_, index) => line(60_000 - count + index)));
  }
});

Deno.test("output is replayed at the size that it was drawn for", async () => {
  const { recorder, write, read } = session();
  write("\x1b[99Cx\r\n");
  recorder.resize({ rows: 5, columns: 40 });
  write("\x1b[99Cy\r\n");
  assert.deepEqual(await read(), [`${" ".repeat(19)}x`, `${" ".repeat(39)}y`]);
});

Deno.test("a pane that was drawn megabytes ago is still seen, and so is the shell's history afterwards", async () => {
  const { write, read, state } = session();
  write("$ tmux\r\n\x1b[?1049h\x1b[Hthe error");
  for (let number = 0; number < 200_000; number++) write(`\x1b[3Hlog ${number}`);
  assert.deepEqual(await read(), ["the error", "", "log 199999"]);
  assert.equal((await state()).whole, false);
  write("\x1b[?1049l");
  assert.deepEqual(await read(), ["$ tmux"]);
});

Deno.test("modes and an unfinished sequence are known, also where nothing is kept", () => {
  const recorder = new Recorder(undefined, assert.fail);
  recorder.push(toBytes("\x1b[?1049;1000h\x1b[?1002h\x1b[?25l\x1b[2;9r\x1b[>4;2m\x1b[>1u\x1b[4;31mtext\x1b[?20"));
  assert.partialDeepStrictEqual(recorder.modes, {
    alternate: true,
    dec: { 25: false, 1000: false, 1002: true, 2004: false },
    insert: false,
    region: "2;9",
    modifyOtherKeys: 2,
    kittyKeyboard: true,
  });
  assert.equal(toText(recorder.unfinished), "\x1b[?20");
  assert.deepEqual(recorder.read().stretches, []);
});

Deno.test("a count of billions is ignored, and binary output does no harm", async () => {
  const { recorder, write, read } = session();
  write(`x${[..."bSTLMIZ@PX"].map((final) => `\x1b[2147483647${final}`).join("")}\r\n`);
  assert.deepEqual(await read(), ["x"]);
  const random = seededRandom(1);
  recorder.push(
    Uint8Array.from({ length: 200_000 }, () => random(4) ? random(256) : "\x1b[;9?h".charCodeAt(random(6))),
  );
  write("\x18\x1bcafter");
  assert.equal((await read()).at(-1), "after");
});
