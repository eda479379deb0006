import assert from "node:assert/strict";
import { parsePrompt } from "./file/prompt_file.ts";
import { shapeAnswer } from "./output.ts";

const promptOf = (yaml) => parsePrompt({ name: "p", file: "p.prompt", text: `---\n${yaml}\n---\nx` });
const fenced = (text) => text.replaceAll("'", "`");

Deno.test("code comes without its fence and the talk around it", async () => {
  const prompt = promptOf("output: { format: code }");
  for (
    const [answer, expected] of [
      ["'''sh\nls\n\n  pwd\n'''", "ls\n\n  pwd\n"],
      ["Try this:\r\n~~~\r\nls\r\n~~~\r\nIt lists.", "ls\r\n"],
      ["echo 'date'", "echo 'date'"],
      ["'''md\n# A\n'''sh\nls\n'''\nend\n'''\n", "# A\n'''sh\nls\n'''\nend\n"],
      ["''''\n'''\nls\n'''\n''''", "'''\nls\n'''\n"],
      ["1. Run\n   '''sh\n   ls\n     -l\n   '''", "ls\n  -l\n"],
    ]
  ) assert.equal(await shapeAnswer(prompt, fenced(answer), 0), fenced(expected));
  await assert.rejects(shapeAnswer(prompt, "```\n```", 0), /empty/);
});

Deno.test("an answer that stands for a file loses nothing to a guess", async () => {
  const prompt = promptOf("input: { schema: { path: string } }\noutput: { replaces: path }");
  const file = fenced("a: |\n  '''\n  one\n  '''\nb: 2\n");
  assert.equal(await shapeAnswer(prompt, file, 2), file);
  assert.equal(await shapeAnswer(prompt, `\`\`\`yaml\n${file}\`\`\`\n`, 2), file);
  assert.equal(await shapeAnswer(prompt, fenced("Here:\n'''\na=1\n'''\nDone."), 0), "a=1\n");
  await assert.rejects(shapeAnswer(prompt, fenced("'''\na\n'''\nand\n'''\nb\n'''"), 0), /2 code blocks/);
  // Neither the talk nor half of the file may pass for the file.
  await assert.rejects(shapeAnswer(prompt, `Here:\n\`\`\`yaml\n${file}\`\`\`\nDone.`, 2), /cannot be told/);
});

Deno.test("JSON is checked against the schema, and printed as the model wrote it", async () => {
  const prompt = promptOf(
    "output:\n  schema:\n    id: integer\n    tags?(array): string\n    state?(enum): [up, down]",
  );
  assert.equal(await shapeAnswer(prompt, '```json\n{"id": 1.0, "state": null}\n```', 0), '{"id": 1.0, "state": null}');
  for (
    const [answer, expected] of [
      ['{"id": 1', /not valid JSON/],
      ["{}", /does not fit output.schema at id/],
      ['{"id": 1.5}', /at id/],
      ['{"id": 1, "tags": [2]}', /at tags/],
      ['{"id": 1, "state": "gone"}', /at state/],
      ['{"id": 1, "more": 2}', /more/],
    ]
  ) await assert.rejects(shapeAnswer(prompt, answer, 0), expected);
});
