import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Refusal } from "../policy/scope.ts";
import { loadPrompt } from "./file/library.ts";
import { parsePrompt } from "./file/prompt_file.ts";
import { sourceOf } from "./file/source.ts";
import { completeFlags, helpOf, takeName, visibleFlags } from "./flags.ts";
import { parseInvocation } from "./invocation.ts";

const promptOf = (text) => parsePrompt({ name: "p", file: "p.prompt", text });

const PROMPT = promptOf(`---
description: Does things
input:
  schema:
    path: string, The file
    loud: boolean
    color?: boolean
    max_count?: integer
    ratio?: number
    level(enum, How strict)?: [low, high]
    tag?(array): string
    question?!: string, What to ask
  default: { color: true, level: low }
output: { replaces: path }
---
x`);

const parse = (line, prompt = PROMPT, local = true) => parseInvocation(prompt, line.split(" "), local);

Deno.test("flags stand anywhere before --, and take their types and defaults from the schema", () => {
  assert.deepEqual(
    parse("why --path=a=b is --max-count -3 --ratio .5 --tag x --no-color it -5 --tag y --level HIGH -- --loud").input,
    {
      path: "a=b",
      loud: false,
      color: false,
      max_count: -3,
      ratio: 0.5,
      level: "high",
      tag: ["x", "y"],
      question: "why is it -5 --loud",
    },
  );
  const { input, settings, mode } = parse("--path --dry -m terse --config-max-tokens 5 --config-no-stream -r");
  assert.deepEqual([input.path, input.color, input.level, input.question, mode], ["--dry", true, "low", "", "render"]);
  assert.deepEqual(settings, { max_tokens: 5, stream: false, model: "terse" });
});

Deno.test("wrong usage has status 2 and names the mistake", () => {
  for (
    const [line, message, hint = /|/] of [
      ["why", /--path is required/],
      ["--path", /--path needs a value/],
      ["--path a --path b", /--path is given twice/],
      ["--paht a", /unknown flag --paht/, /did you mean --path/],
      ["--path a -mtime 3", /unknown flag -mtime/, /put -- before/],
      ["--path a --level mid", /--level must be one of low, high, not "mid"/],
      ["--path a --max_count 1.5", /must be a whole number/],
      ["--path a --ratio 1,5", /must be a number/],
      ["--path a --config-max-tokens 0", /--config-max-tokens must be a whole number, 1 or more/],
      ["--path a --model=", /--model needs a value/],
      ["--path a --check true", /--check needs --apply/],
      ["--path - --apply", /--apply needs the file's path/],
      ["--path a --json", /--json needs --ssh-dest/],
      ["--path a --ssh-dest h --jobs 0", /--jobs must be 1 or more/],
    ]
  ) {
    assert.throws(() => parse(line), (error) => {
      assert.match(error.message, message);
      assert.match(error.hint ?? "", hint);
      return error.status === 2;
    }, line);
  }
  assert.throws(() => parse("--apply", promptOf("x")), /unknown flag --apply/);
  assert.throws(() => parse("word", promptOf("x")), /unexpected argument "word"/);
});

const builtIn = (name) => loadPrompt(sourceOf(name));

Deno.test("once unquoted free text has begun, only our long flags are flags", () => {
  const explain = (...args) => parseInvocation(builtIn("explain"), args, true);
  for (
    const text of [
      "grep -c foo",
      "crontab -r",
      "df -h",
      "tar -xzf a.tgz",
      "useradd -m -s /bin/sh bob",
      "rsync --dry-run --delete a b",
      "mkdir --mode 755 x",
      "git checkout -- file",
      "curl --json @a --timeout 5",
    ]
  ) {
    const { input, continues, mode, settings } = explain(...text.split(" "));
    assert.deepEqual([input.question, continues, mode, settings], [text, false, "answer", {}]);
  }
  const quoted = explain("what is this", "-c", "-m", "terse");
  assert.deepEqual([quoted.input.question, quoted.continues, quoted.settings], ["what is this", true, {
    model: "terse",
  }]);
  const long = explain("-s", "df", "-h", "--dry");
  assert.deepEqual([long.input.question, long.input.screen, long.mode], ["df -h", true, "dry"]);
  for (const slip of ["--dyr", "--modle", "--contine"]) assert.throws(() => explain("why", slip), /unknown flag/);
});

Deno.test("a server cannot use the local flags, and its help does not offer them", () => {
  for (
    const flag of ["--ssh-dest h", "--config-system=x", "--config_model x", "--config-stream", "--no-config-stream"]
  ) {
    assert.throws(() => parse(`--path a ${flag}`, PROMPT, false), Refusal, flag);
  }
  assert.doesNotMatch(helpOf(PROMPT, false), /ssh-dest|config-/);
});

Deno.test("help comes from the schema, and no mistake hides it", () => {
  assert.equal(parse("--nonsense --level mid -h"), undefined);
  const help = helpOf(PROMPT, true);
  assert.match(help, /^Does things\n\nUsage: p --path PATH \[OPTIONS\] \[QUESTION…\]\n/);
  assert.match(help, /--level LEVEL +How strict \(one of: low, high; default: low\)/);
  assert.match(help, /--\[no-\]color[^]*--apply[^]*--sudo[^]*--ssh-dest HOST/);
});

Deno.test("an input named like a standard flag hides only its long name", () => {
  const { input, settings } = parse(
    "--model T -m terse",
    promptOf("---\ninput: { schema: { model: string } }\n---\nx"),
  );
  assert.deepEqual([input, settings], [{ model: "T" }, { model: "terse" }]);
});

Deno.test("after -c, a prompt that takes no words takes a follow-up question", () => {
  assert.equal(parse("-c and why", promptOf("---\ninput: { schema: { a: string } }\n---\nx")).followUp, "and why");
});

Deno.test("any text arrives as it was, as a value or after --", async () => {
  await fc.assert(
    fc.property(fc.string({ unit: "binary" }), fc.array(fc.string(), { minLength: 1 }), (path, words) => {
      const { input } = parseInvocation(PROMPT, ["--path", path, "--", ...words], false);
      assert.deepEqual([input.path, input.question], [path, words.join(" ")]);
    }),
    { seed: 3 },
  );
});

Deno.test("standard flags may come before the prompt's name", () => {
  assert.deepEqual(takeName(["--ssh-dest", "a", "-r", "ask", "hi"]), {
    name: "ask",
    args: ["--ssh-dest", "a", "-r", "hi"],
  });
});

Deno.test("completion offers flags and choices", () => {
  const complete = (...words) => completeFlags(visibleFlags(PROMPT, false), words);
  assert.deepEqual(complete("--l"), ["--loud", "--level"]);
  assert.deepEqual(complete("--level", ""), ["low", "high"]);
  assert.deepEqual(complete("--level=h"), ["--level=high"]);
  assert.deepEqual(complete("--level", "=", "l"), ["low"]);
  assert.deepEqual([complete("--path", ""), complete("--", "--l"), complete("--ssh")], [[], [], []]);
});
