import * as fc from "fast-check";
import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { Masker } from "../privacy/masker.ts";
import { LiveOutput } from "./live_output.ts";

const SECRET = "Zk8vQ2pX7wLm4Tn9";
const KEY = generateKeyPairSync("ec", { namedCurve: "P-384" }).privateKey.export({ type: "pkcs8", format: "pem" });
const OUTPUT = `start\n\x1b[1mpassword\x1b[0m = ${SECRET}\r\n${KEY}10%\r100%\nagain ${SECRET} here\nthe end`;

Deno.test("however the output is cut, no part of a secret and no escape leaves, and the other lines do", () => {
  fc.assert(
    fc.property(fc.array(fc.nat(OUTPUT.length), { maxLength: 40 }), (cuts) => {
      const [live, masker] = [new LiveOutput(), new Masker()];
      let [shown, from] = ["", 0];
      for (const cut of [...cuts.sort((a, b) => a - b), OUTPUT.length]) {
        live.push(OUTPUT.slice(from, from = cut), masker);
        shown += live.take();
      }
      shown += live.take(true);
      for (const part of [SECRET, "\x1b", ...KEY.split("\n").slice(1, -2)]) assert.ok(!shown.includes(part), shown);
      assert.match(shown, /^start\npassword = PSSH_\w+\n[^]*\n10%\n100%\nagain PSSH_\w+ here\nthe end$/);
    }),
    { seed: 1 },
  );
});

Deno.test("a flood is skipped, and its end still shows", () => {
  const [live, masker] = [new LiveOutput(), new Masker()];
  for (let chunk = 0; chunk < 500; chunk++) live.push("y\n".repeat(10_000), masker);
  live.push("done\n", masker);
  const shown = live.take();
  assert.ok(shown.length < 600_000 && shown.startsWith("[some output") && shown.endsWith("y\ndone\n"));
  live.push(`password = ${"x".repeat(600_000)}`, masker);
  live.push("rest-of-it\nnext\n", masker);
  assert.equal(live.take(), "[some output is left out here]\nnext\n");
});

Deno.test("a table's column of passwords stays masked, however long the table and whatever is skipped", () => {
  for (const [prefix, rows, rowsAtOnce] of [["", 3000, 500], ["db-1  | ", 3000, 500], ["", 60_000, 60_000]]) {
    const [live, masker] = [new LiveOutput(), new Masker()];
    live.push(`start\n${prefix}username,password,shell\n`, masker);
    let shown = "";
    for (let row = 1; row <= rows; row++) {
      live.push(`${prefix}u${row},hunter${row}x,/bin/sh\n`, masker);
      if (row % rowsAtOnce === 0) shown += live.take();
    }
    assert.ok(!shown.includes("hunter") && shown.includes(`u${rows},PSSH_`), `${prefix}${rows}`);
  }
});

Deno.test("a secret of several lines is not shown while it grows, and hides no line after it", () => {
  const cases = [
    ['A_PASSWORD="part one\n', "part two\n", "part three\n", 'part four"\nok 1\nok 2\n'],
    ["password: |\n  part one\n", "  part two\n", "  part three\nok 1\nok 2\n"],
    [...KEY.split(/(?<=\n)/).slice(0, -1), `${KEY.split("\n").at(-2)}\nok 1\nok 2\n`],
  ];
  for (const pieces of cases) {
    const [live, masker] = [new LiveOutput(), new Masker()];
    const shown = pieces.map((piece) => (live.push(piece, masker), live.take())).join("");
    assert.ok(!shown.includes("part") && shown.endsWith("\nok 1\nok 2\n"), shown);
  }
});
