import assert from "node:assert/strict";
import { Emulator } from "./emulator.ts";

const [OTHER, OWN] = ["── another part of the window ──", "── the pane with the cursor ──"];

/** Each row is placed by itself, as a full-screen program does it. The cursor stays after the last. */
async function draw(rows, end = "") {
  const emulator = new Emulator(0);
  const output = rows.map((row, y) => `\x1b[${y + 1}H${row}`).join("") + end;
  await emulator.play([{ size: { rows: 12, columns: 33 }, bytes: new TextEncoder().encode(output) }]);
  return emulator;
}

const beside = (left, right, border = "│") =>
  left.map((row, y) => `${row}\x1b[17G${right[y]?.startsWith("─") ? "├" : border}${right[y] ?? ""}`);

Deno.test("panes are read one by one, the cursor's last, whatever draws their border", async () => {
  for (const border of ["│", "\x1b[7m|\x1b[m", "\x1b[7m \x1b[m"]) {
    const rows = beside(["PASS=abcdefghijk", "lmnop", "$"], ["one", "two", "db=# "], border);
    const emulator = await draw([...rows, "[0] 0:bash*"], "\x1b[3;23H");
    assert.deepEqual(emulator.panes(), [
      ...[OTHER, "PASS=abcdefghijklmnop", "$"],
      ...[OTHER, "[0] 0:bash*"],
      ...[OWN, "one", "two", "db=#"],
    ]);
    assert.equal(emulator.beforeCursor(), "db=# ");
  }
});

Deno.test("a pane's row goes on in the next unless something says that it is full by chance", async () => {
  const cases = [
    [["the requirepass", "marmalade"], ["the requirepass marmalade"]],
    [["some requirepass", " marmalade"], ["some requirepass marmalade"]],
    [["x日本語日本語日", "本語"], ["x日本語日本語日本語"]],
    [["  1 PASS=abcdefg", "    hijk"], ["  1 PASS=abcdefghijk"]],
    [["fourteen chars", "next"]],
    [["fifteen letters", "password: x"]],
    [["fifteen letters", "web1$ ls"]],
    [["top - 10:00 up 3", "Tasks: 11"]],
    [["100 abcdefghijkl", "101 next"]],
    [["sixteen letters!", "────────────────"]],
  ];
  for (const [rows, lines = rows] of cases) {
    const emulator = await draw(beside(["$", "", ""], [...rows, "~"]));
    assert.deepEqual(emulator.panes(), [OTHER, "$", OWN, ...lines, "~"]);
  }
});

Deno.test("a line that less or vim wraps loses the gutter in its middle", async () => {
  const first = `      7 PASS=${"a".repeat(20)}`;
  for (const gutter of ["      7 ", "        "]) {
    assert.deepEqual((await draw([first, `${gutter}bcd`, "      8 x"])).panes(), [`${first}bcd`, "      8 x"]);
  }
});

Deno.test("tables, trees and boxes stay as they stand", async () => {
  const pictures = [
    [" name        │ role", "─────────────┼─────", " anna        │ dba", " ben         │ dev"],
    ["1001-anna-x|dba", "1002-bent-x|dev", "1003-carl-x|ops"],
    ["│Name       │Size│", "│etc        │4096│", "│var        │4096│"],
    ["         ┌────┐", "         │Yes │", "         │No  │", "         │Help│", "         └────┘"],
    ["         ├─nginx", "         │ └─worker", "         ├─sshd", "         │ └─bash"],
  ];
  for (const rows of pictures) assert.deepEqual((await draw(rows)).panes(), rows);
});
