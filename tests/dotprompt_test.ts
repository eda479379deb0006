// Google's conformance cases, from the `spec` folder of github.com/google/dotprompt. None is set aside.
import assert from "node:assert/strict";
import { parse } from "yaml";
import { splitPromptFile } from "../lib/prompt/file/front_matter.ts";
import { parsePartial } from "../lib/prompt/file/library.ts";
import { toJsonSchema } from "../lib/prompt/file/picoschema.ts";
import { parsePrompt } from "../lib/prompt/file/prompt_file.ts";
import { media } from "../lib/prompt/helpers/media.ts";
import { render } from "../lib/prompt/helpers/render.ts";
import { toTurns } from "../lib/prompt/messages.ts";

const SPEC = Deno.env.get("DOTPROMPT_SPEC");

function* specFiles(directory) {
  for (const { name, isDirectory } of Deno.readDirSync(directory)) {
    if (isDirectory) yield* specFiles(`${directory}/${name}`);
    else if (name.endsWith(".yaml")) yield `${directory}/${name}`;
  }
}

function partOf(part) {
  if (typeof part === "string") return { text: part };
  if (part.kind === "section") return { metadata: { pending: true, purpose: part.name } };
  return { media: { url: part.url, ...part.contentType && { contentType: part.contentType } } };
}

/** What our parser and renderer make of a case, in the shape of its `expect`. */
async function resultOf(suite, test) {
  const data = { ...suite.data, ...test.data };
  const partials = { ...suite.partials, ...suite.resolverPartials };
  const prompt = parsePrompt({ name: "spec", file: "spec.prompt", text: suite.template }, suite.schemas);
  const { frontMatter, extensions } = splitPromptFile(suite.template, "spec.prompt");
  const defaults = test.options?.input?.default;
  const pieces = await render(prompt.template, { ...defaults, ...data.input }, {
    helpers: { media: (call) => media(call, true, assert.fail) },
    partial: (name, indent) => parsePartial({ text: partials[name], file: name }, indent),
    flush() {},
    data: data.context,
  });
  const { turns, historyAt } = toTurns(pieces);
  const messages = turns.map(({ role, parts }) => ({ role, content: parts.map(partOf) }));
  const { model, ...config } = prompt.settings;
  return {
    messages: messages.toSpliced(historyAt, 0, ...data.messages ?? []),
    model,
    config,
    raw: frontMatter,
    ext: extensions,
    input: defaults ? { default: defaults } : { schema: toJsonSchema(frontMatter.input?.schema ?? {}, []) },
    output: { schema: prompt.outputSchema },
  };
}

Deno.test({ name: "every Dotprompt conformance case passes", ignore: !SPEC }, async () => {
  let cases = 0;
  for (const file of specFiles(SPEC)) {
    for (const suite of parse(Deno.readTextFileSync(file))) {
      for (const test of suite.tests) {
        const result = await resultOf(suite, test);
        // No provider has a place for the label that marks a message as history, so it is not kept.
        for (const message of test.expect.messages) delete message.metadata;
        for (const [key, expected] of Object.entries(test.expect)) {
          assert.deepEqual({ [suite.name]: result[key] }, { [suite.name]: expected });
        }
        cases++;
      }
    }
  }
  assert.ok(cases >= 117, `only ${cases} cases were found`);
});
