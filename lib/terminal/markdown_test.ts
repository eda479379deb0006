// deno-lint-ignore-file no-control-regex
import * as fc from "fast-check";
import assert from "node:assert/strict";
import { until } from "../../tests/lab/process.ts";
import { AnswerPrinter } from "./markdown.ts";
import { widthOf } from "./width.ts";

async function printed(chunks, terminal = { stdout: true, color: true }, ends = true) {
  let output = "";
  const printer = new AnswerPrinter({ terminal, print: (text) => Promise.resolve(void (output += text)) });
  for (const chunk of chunks) await printer.print(chunk);
  const early = output;
  await printer.end();
  return ends ? output : early;
}

/** Bold as <b:…>, dim as <d:…> and code as <c:…>. */
function marked(output) {
  const names = { 1: "b", 2: "d", 36: "c" };
  return output.replace(
    /(?:\x1b\[(\d+)m)([^\x1b]*)\x1b\[0m(?:\x1b\[\1m([^\x1b]*)\x1b\[0m)*/g,
    (run, code) => `<${names[code]}:${run.replace(/\x1b\[\d+m/g, "")}>`,
  );
}

const ANSWER =
  "## Title\nA **bold** word, `a **b** c`, **/*.log and 2 ** 3 ** 4.\n```sh\n# **not** `this`\n\tls *\n```\n    x **y** z\nend";
const STYLED =
  "<b:## Title>\nA <b:bold> word, <c:`a **b** c`>, **/*.log and 2 ** 3 ** 4.\n<d:```sh>\n<c:# **not** `this`>\n" +
  "<c:\tls *>\n<d:```>\n    x **y** z\nend\n";

Deno.test("prose is styled and code stays exact, however the answer is cut into chunks", async () => {
  assert.equal(marked(await printed([ANSWER])), STYLED);
  assert.equal(marked(await printed([...ANSWER])), STYLED);
});

Deno.test("styling drops nothing but asterisks and indents, and does not depend on the chunks", async () => {
  const scraps = fc.constantFrom("`", "```", "**", "*", "#", " ", "    ", "\n", "a", "é", "/", "~~~", ">");
  await fc.assert(
    fc.asyncProperty(fc.array(scraps, { maxLength: 30, size: "max" }), async (chunks) => {
      const whole = `${chunks.join("")}\n`;
      const output = await printed([...chunks, "\n"]);
      assert.equal(output.replace(/\x1b\[\d+m|[*>\s]/g, ""), whole.replace(/[*>\s]/g, ""));
      assert.equal(marked(output), marked(await printed([whole])));
    }),
    { seed: 4, numRuns: 3000 },
  );
});

Deno.test("text is shown before its line ends", async () => {
  assert.equal(await printed(["The disk", " is"], undefined, false), "The disk is");
  assert.ok((await printed(["a `", "x".repeat(400)], undefined, false)).length > 400);
});

Deno.test("a terminal gets no control sequence of the model's, even in pieces, and no colour under NO_COLOR", async () => {
  const chunks = ["**a**\x1b", "[2", "Jb\x1b]52;c;", "ZXZpbA==\x07c\r\x9b\x1b"];
  assert.equal(await printed(chunks, { stdout: true, color: false }), "**a**bc\n");
  assert.equal(await printed(chunks, { stdout: false, color: true }), `${chunks.join("")}\n`);
  assert.equal(await printed(["a\n"], { stdout: false }), "a\n");
});

const narrow = (columns, color = false) => ({ stdout: true, color, columns });

async function assertLaidOut(lines, columns, expected) {
  const text = lines.join("\n");
  for (const chunks of [[text], [...text]]) {
    assert.deepEqual((await printed(chunks, narrow(columns))).split("\n"), [...expected, ""]);
  }
}

Deno.test("prose wraps at words, under the start of its item or quotation", async () => {
  await assertLaidOut(
    [
      "The disk is full because the journal has no limit.",
      "10. Remove the old archives from the journal",
      "    - and then set a limit on its size too",
      "",
      "    Afterwards, look at the disk once more.",
      "> A quotation that is too long for one row",
    ],
    30,
    [
      "The disk is full because the",
      "journal has no limit.",
      "10. Remove the old archives",
      "    from the journal",
      "    - and then set a limit on",
      "      its size too",
      "",
      "    Afterwards, look at the",
      "    disk once more.",
      "> A quotation that is too long",
      "> for one row",
    ],
  );
});

Deno.test("a command is never broken: in a fence, in backticks or bare", async () => {
  const command = "find /var/log -name '*.gz' -mtime +30 -delete";
  const lines = ["```", command, "```", command, `$ ${command}`, `    ${command}`, `Run \`${command}\``];
  await assertLaidOut(lines, 30, lines);
  await assertLaidOut(["First of all you run `du -sh /var`."], 30, ["First of all you run", "`du -sh /var`."]);
});

Deno.test("code in a list loses the list's indent and keeps its own", async () => {
  await assertLaidOut(
    [
      "1. Write:",
      "   ```sh",
      "   cat <<END",
      "     - a: 1",
      "   END",
      "   ```",
      "2. ```",
      "   ls",
      "   ```",
      "- Or:",
      "",
      "      if a; then",
      "        b",
      "      fi",
    ],
    80,
    [
      "1. Write:",
      "```sh",
      "cat <<END",
      "  - a: 1",
      "END",
      "```",
      "2.",
      "```",
      "ls",
      "```",
      "- Or:",
      "",
      "if a; then",
      "  b",
      "fi",
    ],
  );
});

Deno.test("a table is aligned, wrapped if it must be, and listed if even that cannot fit", async () => {
  const table = [
    "| Unit | Size | Fix |",
    "|---|--:|:--|",
    "| 日本 | 5 | `a | b` |",
    "| nginx | 120 | Rotate its logs each day |",
    "Done.",
  ];
  await assertLaidOut(table, 80, [
    "Unit   Size  Fix",
    "─────  ────  ────────────────────────",
    "日本      5  `a | b`",
    "nginx   120  Rotate its logs each day",
    "Done.",
  ]);
  await assertLaidOut(table, 28, [
    "Unit   Size  Fix",
    "─────  ────  ───────────────",
    "日本      5  `a | b`",
    "",
    "nginx   120  Rotate its logs",
    "             each day",
    "Done.",
  ]);
  await assertLaidOut(table, 22, [
    "Unit: 日本",
    "Size: 5",
    "Fix: `a | b`",
    "",
    "Unit: nginx",
    "Size: 120",
    "Fix: Rotate its logs",
    "  each day",
    "Done.",
  ]);
  await assertLaidOut(["| grep x", "| sort", "end"], 80, ["| grep x", "| sort", "end"]);
});

Deno.test("wrapped prose and tables fit, and lose no word", async () => {
  const word = fc.constantFrom("A", "disk", "**very full**", "`df -h`", "日本語", "journald.conf", "✅", "-x");
  const words = fc.array(word, { minLength: 1, maxLength: 25, size: "max" }).map((all) => all.join(" "));
  const block = fc.oneof(
    fc.tuple(fc.constantFrom("The ", "- ", "1. ", "## "), words).map((parts) => parts.join("")),
    fc.tuple(words, words).map(([a, b]) => `\n| | |\n|-|-|\n| ${a} | ${b} |\n`),
  );
  const letters = (text) => [...text.replace(/\x1b\[\d+m|[\s*|─:-]/g, "")].sort().join("");
  await fc.assert(
    fc.asyncProperty(
      fc.array(block),
      fc.integer({ min: 24, max: 90 }),
      fc.boolean(),
      async (blocks, columns, color) => {
        const text = blocks.join("\n");
        const output = await printed([...text], narrow(columns, color));
        assert.deepEqual(output.split("\n").filter((row) => widthOf(row) > columns), []);
        assert.equal(letters(output), letters(text));
      },
    ),
    { seed: 2, numRuns: 150 },
  );
});

Deno.test("the last word of a stream that pauses is shown", async () => {
  let output = "";
  const printer = new AnswerPrinter({ terminal: narrow(80), print: (text) => Promise.resolve(void (output += text)) });
  await printer.print("The disk is fu");
  await until(() => output === "The disk is fu");
  await printer.print("ll.");
  await printer.end();
  assert.equal(output, "The disk is full.\n");
});
