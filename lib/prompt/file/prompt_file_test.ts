import * as fc from "fast-check";
import assert from "node:assert/strict";
import { render } from "../helpers/render.ts";
import { FileError } from "./place.ts";
import { parsePrompt } from "./prompt_file.ts";
import { decodeText } from "./source.ts";

const parse = (text) => parsePrompt({ name: "p", file: "p.prompt", text });

const CLEAN = `---
description: Greet
model: terse
config: { temperature: 0.2, max_tokens: 9 }
input:
  schema:
    name: string, Who, exactly
    level(enum, How)?: [low, high]
  default: { level: low }
output: { format: code }
---
Hello {{name}}
{{#if level}}
{{level}}
{{/if}}
Bye
`;

async function meaningOf(text) {
  const { description, settings, fields, format, template } = parse(text);
  const pieces = await render(template, { name: "N", level: "L" }, { helpers: {}, flush() {} });
  return { description, settings, fields, format, text: pieces.join("") };
}

Deno.test("a file means the same however it was saved", async () => {
  const clean = await meaningOf(CLEAN);
  assert.deepEqual([clean.text, clean.settings], ["Hello N\nL\nBye", {
    temperature: 0.2,
    max_tokens: 9,
    model: "terse",
  }]);
  for (
    const variant of [
      `\ufeff${CLEAN}`,
      CLEAN.replaceAll("\n", "\r\n"),
      CLEAN.replaceAll("\n", "\r"),
      `\n\n${CLEAN}\n\n`,
      CLEAN.trimEnd(),
      CLEAN.replaceAll("  ", "\u00a0\u00a0"),
      CLEAN.replaceAll("---", "--- \t"),
      `#!/usr/bin/env promptssh\n${CLEAN}`,
      `\ufeff#!/usr/bin/env promptcmd\r\n# A licence\r\n\r\n${CLEAN}`,
      CLEAN.replace("model", "Model").replace("input", "INPUT").replace("string", "String").replace("code", "Code"),
      CLEAN.replace("max_tokens", "maxOutputTokens").replace("level(enum, How)?", "level?(enum, How)"),
    ]
  ) assert.deepEqual(await meaningOf(variant), clean, variant);
});

Deno.test("front matter may be empty or absent, and a rule in the text is not front matter", async () => {
  for (
    const [text, expected] of [
      ["---\n---\nHi", "Hi"],
      ["---\n# nothing\n---\nHi\n---\nthere", "Hi\n---\nthere"],
      ["#!/bin/promptssh\nHi\n", "Hi\n"],
      ["# Title\n---\nText\n---\n", "# Title\n---\nText\n---\n"],
    ]
  ) assert.equal((await meaningOf(text)).text, expected);
});

Deno.test("every fault is given with its line and its cause", () => {
  const schema = (line) => `---\ninput:\n  schema:\n    ${line}\n---\nx`;
  for (
    const [text, expected] of [
      ["---\nmodel: a\nText", /:1: the front matter has no closing ---/],
      ["---\nmodel: a\ndescription: a: b\n---\n", /:3: invalid YAML/],
      ["---\ninput:\n\tschema: 1\n---\n", /:3: invalid YAML: Tabs/],
      ["---\nmodel: a\nmodel: b\n---\n", /:3: invalid YAML: Map keys must be unique/],
      ["---\na: &x [*x]\n---\n", /:2: invalid YAML/],
      ["---\n- a\n---\n", /:2: the front matter must be/],
      ["---\n\nmodle: a\n---\n", /:3: unknown key "modle"/],
      ["---\nConfig:\n  system: a\n  Temperature: hot\n---\n", /:4: config.temperature must be a number/],
      ["---\nconfig:\n  temprature: 1\n---\n", /:3: unknown key "temprature"/],
      ["---\nconfig:\n  model: ollama\n---\n", /:3: model does not belong here/],
      ["---\nconfig.temperature: 1\n---\n", /:2: unknown key "config.temperature"/],
      ["---\noutput:\n  format: xml\n---\n", /:3: output.format must be one of text, code, command/],
      ["---\noutput:\n  replaces: path\n---\n", /:3: output.replaces must name/],
      [schema("n: int"), /:4: unknown type "int"/],
      [schema("n:"), /:4: n needs a type/],
      [schema("n(enum): 3"), /:4: n needs a list of choices/],
      [schema("two words: string"), /:4: an input cannot be named "two words"/],
      [schema("n: integer\n  default:\n    n: many"), /:6: the default of n must be a whole number/],
      ["#!x\r\n---\r\n---\r\n\r\n\r\na\r\n{{exce 'x'}}", /:7: unknown helper "exce"/],
      ["---\n---\n{{#if a}}\n{{#each b}}\n{{/each}}\nx\n", /:3: {{#if}} has no {{\/if}}/],
      ["a\n{{#if a}}\n{{/each}}", /:2: invalid template: {{#if}} is closed by {{\/each}}/],
      ["a\nb\n{{/if}}", /:3: invalid template: a block is closed/],
      ["a\n{{name}\n", /:2: invalid template: a {{…}} is malformed/],
      ["\n{{#if no}}{{cat}}{{/if}}", /:2: too few arguments for cat/],
      ["{{head 'a' line=3}}", /:1: head has no option "line"/],
      ["{{#if a b}}{{/if}}", /:1: too many arguments for if/],
      ["\n\n{{role 'boss'}}", /:3: unknown role "boss"/],
    ]
  ) {
    assert.throws(
      () => parse(text),
      (error) => /^p\.prompt:/.test(error.message) && !assert.match(error.message, expected),
      text,
    );
  }
});

Deno.test("text that is not UTF-8 is refused at its line", () => {
  assert.throws(() => decodeText(Uint8Array.of(65, 10, 0xe9, 10), "p.prompt"), /p.prompt:2: this is not UTF-8/);
  assert.throws(() => decodeText(Uint8Array.of(0xff, 0xfe, 65, 0), "p.prompt"), /p.prompt:1: this is not UTF-8/);
});

Deno.test("inputs come from JSON Schema too, and one may be named type", () => {
  const fields = (schema) =>
    parse(`---\ninput:\n  schema: ${schema}\n---\nx`).fields.map((each) => [each.name, each.required]);
  assert.deepEqual(fields("{ type: object, properties: { a: { type: integer }, b: {} }, required: [a] }"), [
    ["a", true],
    ["b", false],
  ]);
  assert.deepEqual(fields("{ type: string }"), [["type", true]]);
  assert.deepEqual(fields("{ type: string, name: string }"), [["type", true], ["name", true]]);
});

Deno.test("a damaged file gives a prompt or a FileError, and nothing else", async () => {
  const scraps = fc.constantFrom(
    "",
    "{{",
    "}}",
    "\n",
    ":",
    "[",
    "(",
    "---\n",
    "*a",
    "? ",
    "null",
    "{{#",
    "{{>",
    "'",
    "  ",
  );
  const edit = fc.tuple(fc.nat(CLEAN.length), fc.nat(12), scraps);
  await fc.assert(
    fc.property(fc.array(edit, { maxLength: 4 }), (edits) => {
      try {
        parse(edits.reduce((text, [at, cut, scrap]) => text.slice(0, at) + scrap + text.slice(at + cut), CLEAN));
      } catch (error) {
        assert.ok(error instanceof FileError && error.place.line >= 1, error);
      }
    }),
    { seed: 2, numRuns: 1500 },
  );
});

Deno.test("a choice or a default that looks like a number stays as it was written", () => {
  const schema = "{ python(enum): [3.9, 3.10], mode: string, ratio: number }";
  const { fields } = parse(
    `---\ninput:\n  schema: ${schema}\n  default: { python: 3.10, mode: 0644, ratio: 1.50 }\n---\nx`,
  );
  assert.deepEqual(fields.map((field) => field.default), ["3.10", "0644", 1.5]);
  assert.deepEqual(fields[0].choices, [3.9, "3.10"]);
});
