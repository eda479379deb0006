// deno-lint-ignore-file no-control-regex
import * as fc from "fast-check";
import assert from "node:assert/strict";
import { AnswerPrinter } from "./markdown.ts";

async function printed(chunks, terminal = { stdout: true, color: true }, ends = true) {
  let output = "";
  const printer = new AnswerPrinter({ terminal, print: (text) => Promise.resolve(void (output += text)) });
  for (const chunk of chunks) await printer.print(chunk);
  if (ends) await printer.end();
  return output;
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

Deno.test("styling drops nothing but asterisks, and does not depend on the chunks", async () => {
  const scraps = fc.constantFrom("`", "```", "**", "*", "#", " ", "    ", "\n", "a", "é", "/", "~~~", ">");
  await fc.assert(
    fc.asyncProperty(fc.array(scraps, { maxLength: 30, size: "max" }), async (chunks) => {
      const whole = `${chunks.join("")}\n`;
      const output = await printed([...chunks, "\n"]);
      assert.equal(output.replace(/\x1b\[\d+m|\*/g, ""), whole.replaceAll("*", ""));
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
