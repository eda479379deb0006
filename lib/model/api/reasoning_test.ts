import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ask, events, fails, modelLab } from "../../../tests/lab/gateway.ts";
import { ReasoningFilter } from "./reasoning.ts";

const DRAFT = "Maybe:\n```sh\nrm -rf /var/log\n```\nNo. İ\n";
const ANSWER = "```sh\ndu -sh /var/log\n```\n";

function filtered(text, cuts, input = "") {
  const filter = new ReasoningFilter((part) => input.includes(part));
  const starts = [0, ...cuts.map((cut) => cut % (text.length + 1)).sort((a, b) => a - b)];
  return starts.map((start, index) => filter.push(text.slice(start, starts[index + 1]))).join("") + filter.end();
}

function assertGives(text, answer, input) {
  const check = (cuts) => assert.equal(filtered(text, cuts, input), answer);
  check([...Array(text.length).keys()]);
  fc.assert(fc.property(fc.array(fc.nat()), check), { seed: 1, numRuns: 30 });
}

Deno.test("each kind of reasoning is taken out, wherever the stream is cut", () => {
  for (
    const block of [
      `<think>${DRAFT}</think>`,
      `\n<think>\n${DRAFT}</think>\n\n`,
      `<THINK>${DRAFT}</THINK> `,
      `<think></think>\r\n\r\n`,
      `<think>a</think>\n<thinking>${DRAFT}</thinking>\n`,
      `<thought>${DRAFT}</thought>`,
      `<reasoning>${DRAFT}</reasoning>`,
      `<seed:think>${DRAFT}</seed:think>`,
      `[THINK]${DRAFT}[/THINK]`,
      `◁think▷${DRAFT}◁/think▷`,
      `<|channel>thought\n${DRAFT}<channel|>`,
      `<|start|>assistant<|channel|>analysis<|message|>${DRAFT}<|end|><|start|>assistant<|channel|>final<|message|>`,
      `<|channel|>analysis<|message|>${DRAFT}<|end|><|start|>assistant<|channel|>final<|message|>`,
    ]
  ) assertGives(block + ANSWER, ANSWER);
  assertGives(`First.\n<think>${DRAFT}</think>\nSecond.`, "First.\nSecond.");
  assertGives("<think>a</think>\n\n    indented;\n", "    indented;\n");
});

Deno.test("an answer that only has such tags keeps them", () => {
  for (
    const text of [
      "Strip the <think> and </think> tags.",
      "```\n<think>\nx\n</think>\n```",
      "[Unit]\n<th",
      "<a>\n<reasoning>x</reasoning>",
    ]
  ) {
    assertGives(text, text);
  }
  const file = "<reasoning>\n  <rule name='first'/>\n  <rule name='second'/>\n</reasoning>\n";
  assertGives(file, file, `Mend this:\n${file}`);
  assertGives(`<think>${DRAFT}</think>${ANSWER}`, ANSWER, "A log with <think> in it");
});

Deno.test("any text without a tag passes unchanged", () => {
  const text = fc.string({
    unit: fc.constantFrom("a", " ", "\n", "\r", "\t", "<", "think", "[", "`", "```", "~", "é"),
  });
  fc.assert(fc.property(text, fc.array(fc.nat()), (text, cuts) => assert.equal(filtered(text, cuts), text)), {
    seed: 1,
  });
});

Deno.test("reasoning is neither streamed, checked, cached nor continued", async () => {
  await using lab = modelLab({ chunks: ["<thi", `nk>${DRAFT} PSSH_SECRET_00000000</th`, "ink>\n\n", ANSWER] });
  const scope = lab.scope("cache_ttl = 60");
  for (const cached of [false, true]) {
    const answer = await ask(scope, "hi", { check: (text) => assert.equal(text, ANSWER) });
    assert.deepEqual([answer.pieces.join(""), answer.cached], [ANSWER, cached]);
  }
  await ask(scope, "more", { continues: true });
  assert.doesNotMatch(lab.one.requests.at(-1).text, /rm -rf/);
});

Deno.test("a model that stops in its reasoning has given no answer", async () => {
  await using lab = modelLab([`<think>${DRAFT}`, `<think>${DRAFT}</think>`]);
  await fails(ask(lab.scope(), "hi", { onText: assert.fail }), /stopped in its reasoning/);
  await fails(ask(lab.scope(), "hi", { onText: assert.fail }), /empty answer/);
});

Deno.test("without its opening tag, reasoning is cut from the answer, and from later streams too", async () => {
  await using lab = modelLab({ chunks: [DRAFT, "</think", ">\n\n", ANSWER] });
  const { text, notices } = await ask(lab.scope(), "hi");
  assert.equal(text, ANSWER);
  assert.match(notices.join(), /before <\/think> was the model's reasoning/);
  assert.equal((await ask(lab.scope(), "hi")).pieces.join(""), ANSWER);
  assert.equal(
    (await ask(lab.scope(`distilled.model = "DeepSeek-R1-Distill-Qwen-7B"`), "hi", { model: "distilled" })).pieces.join(
      "",
    ),
    ANSWER,
  );
});

Deno.test("a closing tag alone ends reasoning in each of its forms, unless it is spoken of or quoted", () => {
  function answerOf(text, { input = "", known = false } = {}) {
    const filter = new ReasoningFilter((part) => input.includes(part), known);
    const streamed = [...text].map((each) => filter.push(each)).join("") + filter.end();
    if (known) assert.equal(streamed, filter.answer());
    return filter.answer();
  }
  for (const end of ["So be it.</think>", "</mm:think>\n", "</seed:think>", "[/THINK]", "◁/think▷"]) {
    for (const known of [false, true]) assert.equal(answerOf(DRAFT + end + ANSWER, { known }), ANSWER, end);
  }
  for (const text of ["Cut at </think> first.", "Use `.*?</think>` for it."]) assert.equal(answerOf(text), text);

  const file = "The template ends its thoughts with\n</think>\nand then it gives the answer.\n";
  for (const known of [false, true]) assert.equal(answerOf(file, { input: file, known }), file);
  assert.equal(answerOf(`${DRAFT}</think>\n${file}`, { input: file, known: true }), file);
  assert.equal(answerOf(`It has no <think> tag. ${DRAFT}</think>\n${ANSWER}`, { known: true }), ANSWER);
});

Deno.test("such a model still streams where the server separates its reasoning", async () => {
  const delta = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] });
  await using lab = modelLab(
    events(delta({ reasoning_content: DRAFT }), delta({ content: "a" }), delta({ content: "b" }, "stop")),
  );
  assert.deepEqual((await ask(lab.scope(`qwq.model = "qwq"`), "hi", { model: "qwq" })).pieces, ["a", "b"]);
});
