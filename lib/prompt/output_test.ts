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
  ) assert.equal(await shapeAnswer(prompt, fenced(answer)), fenced(expected));
  await assert.rejects(shapeAnswer(prompt, "```\n```"), /empty/);
});

Deno.test("an answer that stands for a file loses nothing to a guess", async () => {
  const prompt = promptOf("input: { schema: { path: string } }\noutput: { replaces: path }");
  const file = fenced("a: |\n  '''\n  one\n  '''\nb: 2\n");
  assert.equal(await shapeAnswer(prompt, file, file), file);
  assert.equal(await shapeAnswer(prompt, `\`\`\`yaml\n${file}\`\`\`\n`, file), file);
  assert.equal(await shapeAnswer(prompt, fenced("Here:\n'''\na=1\n'''\nDone.")), "a=1\n");
  await assert.rejects(shapeAnswer(prompt, fenced("'''\na\n'''\nand\n'''\nb\n'''")), /2 code blocks/);
  // Neither the talk nor half of the file may pass for the file.
  await assert.rejects(shapeAnswer(prompt, `Here:\n\`\`\`yaml\n${file}\`\`\`\nDone.`, file), /cannot be told/);
});

Deno.test("JSON is checked against the schema, and printed as the model wrote it", async () => {
  const prompt = promptOf(
    "output:\n  schema:\n    id: integer\n    tags?(array): string\n    state?(enum): [up, down]",
  );
  assert.equal(await shapeAnswer(prompt, '```json\n{"id": 1.0, "state": null}\n```'), '{"id": 1.0, "state": null}');
  for (
    const [answer, expected] of [
      ['{"id": 1', /not valid JSON/],
      ["{}", /does not fit output.schema at id/],
      ['{"id": 1.5}', /at id/],
      ['{"id": 1, "tags": [2]}', /at tags/],
      ['{"id": 1, "state": "gone"}', /at state/],
      ['{"id": 1, "more": 2}', /more/],
    ]
  ) await assert.rejects(shapeAnswer(prompt, answer), expected);
});

Deno.test("half a block, a refusal or talk is never code or a file", async () => {
  const [code, file] = [
    promptOf("output: { format: code }"),
    promptOf("input: { schema: { path: string } }\noutput: { replaces: path }"),
  ];
  for (const prompt of [code, file]) {
    await assert.rejects(shapeAnswer(prompt, "```sh\nrm -rf /srv/app", "a=1\n"), /ends inside a code block/);
    await assert.rejects(shapeAnswer(prompt, "I can't help with that file.", "a=1\n"), /I can't help/);
  }
  await assert.rejects(shapeAnswer(file, "That file looks fine to me.", "a=1\n"), /did not answer with a file/);
  assert.equal(await shapeAnswer(file, "The server is down.", "Der Server ist aus.\n"), "The server is down.");
});

Deno.test("a command comes without a prompt sign or a sentence around it", async () => {
  const prompt = promptOf("output: { format: command }");
  for (
    const answer of [
      "$ du -sh .",
      "<file>\ndu -sh .\n</file>",
      "'du -sh .'",
      "Use 'du -sh .' for that.",
      "You can run 'du -sh .'",
      "'''\n$ du -sh .\n'''",
    ]
  ) {
    assert.equal((await shapeAnswer(prompt, fenced(answer))).trim(), "du -sh .", answer);
  }
  for (const command of ["echo 'date'", "TZ=UTC echo 'date'", "$HOME/bin/x", "kill 'cat pid' 'cat other'"]) {
    assert.equal(await shapeAnswer(prompt, fenced(command)), fenced(command));
  }
});
