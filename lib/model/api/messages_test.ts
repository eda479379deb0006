import assert from "node:assert/strict";
import { claudeAnswer, claudeError, claudeEvents, claudeStream } from "../../../tests/lab/claude.ts";
import { ask, fails, modelLab, scopeOf } from "../../../tests/lab/gateway.ts";
import { createMasker } from "../../privacy/redact.ts";
import { statsOf } from "../../store/stats.ts";
import { TooLarge } from "../types.ts";

const tools = [{ name: "bash", description: "Runs a command.", parameters: { type: "object" } }];
const IMAGE = { type: "image", url: "data:image/png;base64,AAAA" };
const IMAGE_BLOCK = { type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } };
const CACHED = { cache_control: { type: "ephemeral" } };
const THINKING = { type: "thinking", thinking: "Perhaps rm -rf /var.", signature: "c2ln" };
const call = (id) => ({ type: "tool_use", id, name: "bash", input: { command: "df" } });

function claude(lab, toml = "") {
  return scopeOf(`[providers.anthropic]\nendpoint = "${lab.one.url}"\nmodel = "claude"\napi_key = "hush"\n${toml}`);
}

/** A task: each of the model's calls gets the next result, until it makes none. */
async function runTask(scope, results) {
  const messages = [{ role: "system", content: "You mend servers." }, { role: "user", content: "The disk is full." }];
  const options = { tools, main: false, masker: createMasker(scope.config) };
  while (true) {
    const answer = await ask(scope, messages, options);
    if (answer.toolCalls.length === 0) return answer;
    const content = () => results.shift() ?? "done";
    messages.push(
      answer.message,
      ...answer.toolCalls.map(({ id }) => ({ role: "tool", toolCallId: id, content: content() })),
    );
  }
}

Deno.test("Anthropic is asked through its Messages API, and its thinking is no part of the answer", async () => {
  const usage = { input_tokens: 10, cache_creation_input_tokens: 200, cache_read_input_tokens: 3000 };
  await using lab = modelLab(claudeAnswer([THINKING, "Run du. ✓"], { usage }));
  const question = { role: "user", content: [{ type: "text", text: "What is this?" }, IMAGE] };
  const { text, pieces } = await ask(claude(lab, `system = "Be brief."`), [question]);
  assert.deepEqual([text, pieces.length], ["Run du. ✓", 2]);
  const [{ path, headers, body }] = lab.one.requests;
  assert.deepEqual([path, headers.get("x-api-key"), headers.get("authorization")], [
    "/v1/messages",
    "hush",
    "Bearer hush",
  ]);
  assert.match(headers.get("anthropic-version"), /^20\d\d-/);
  assert.deepEqual(body, {
    model: "claude",
    max_tokens: 16_000,
    system: [{ type: "text", text: "Be brief.", ...CACHED }],
    messages: [{ role: "user", content: [question.content[0], { ...IMAGE_BLOCK, ...CACHED }] }],
    stream: true,
  });
  const { inputTokens, cachedTokens, outputTokens } = statsOf(lab.store.runs()).total;
  assert.deepEqual([inputTokens, cachedTokens, outputTokens], [3210, 3000, 5]);
});

Deno.test("thinking goes back unchanged with its calls, and their results are one turn", async () => {
  const sealed = { type: "redacted_thinking", data: "sealed" };
  await using lab = modelLab([
    claudeAnswer([THINKING, sealed, "Looking.", call("a"), call("b")]),
    claudeAnswer(["Done."]),
  ]);
  assert.equal((await runTask(claude(lab), [[IMAGE], ""])).text, "Done.");
  const { messages, tools: sent } = lab.one.requests[1].body;
  assert.deepEqual(sent, [{ name: "bash", description: "Runs a command.", input_schema: { type: "object" } }]);
  assert.deepEqual(messages.slice(1), [
    { role: "assistant", content: [THINKING, sealed, { type: "text", text: "Looking." }, call("a"), call("b")] },
    {
      role: "user",
      content: [
        { type: "tool_result", tool_use_id: "a", content: [IMAGE_BLOCK] },
        { type: "tool_result", tool_use_id: "b", content: "(no output)", ...CACHED },
      ],
    },
  ]);
});

Deno.test("each step of a task starts with all that the step before had cached, also once a secret turns up", async () => {
  await using lab = modelLab((_, step) => claudeAnswer(step < 12 ? [THINKING, call(`c${step}`)] : ["Done."]));
  await runTask(claude(lab), ["a", "b", "DB_PASSWORD=hunter2-Zq81x", "REDIS_PASSWORD=foobared"]);
  assert.match(JSON.stringify(lab.one.requests[4].body.messages.at(-1)), /well-known default values/);
  const unmarked = ({ body: { tools, system, messages } }) =>
    JSON.stringify([tools, system, ...messages], (key, value) => key === "cache_control" ? undefined : value).slice(
      0,
      -1,
    );
  for (const [step, request] of lab.one.requests.slice(1).entries()) {
    assert.ok(unmarked(request).startsWith(unmarked(lab.one.requests[step])), `step ${step}`);
    assert.ok(request.body.messages.at(-1).content.at(-1).cache_control);
    assert.equal(JSON.stringify(request.body).match(/cache_control/g).length, 3, "four is the most allowed");
  }
  assert.doesNotMatch(unmarked(lab.one.requests.at(-1)), /hunter2/);
});

Deno.test("thinking whose signature no longer holds is left out", async () => {
  await using lab = modelLab(({ body }, index) => {
    if (index === 0) return claudeAnswer([THINKING, call("a")]);
    const refusal = claudeError(
      400,
      "invalid_request_error",
      "messages.1.content.0: Invalid `signature` in `thinking` block",
    );
    return JSON.stringify(body).includes("c2ln") ? refusal : claudeAnswer(["Done."]);
  });
  assert.equal((await runTask(claude(lab), [])).text, "Done.");
  assert.deepEqual(lab.one.requests[2].body.messages[1].content, [call("a")]);
});

Deno.test("max_tokens leaves room for the whole file, within the model's own limit", async () => {
  const refusal = (asked) => `max_tokens: ${asked} > 32000, which is the maximum allowed number of output tokens`;
  await using lab = modelLab(({ body: { max_tokens } }) =>
    max_tokens > 32_000 ? claudeError(400, "invalid_request_error", refusal(max_tokens)) : claudeAnswer(["Ok."])
  );
  for (const _ of [1, 2]) await ask(claude(lab), "x ".repeat(50_000));
  assert.deepEqual(lab.one.requests.map(({ body }) => body.max_tokens), [56_000, 32_000, 32_000]);
  assert.doesNotMatch(JSON.stringify(lab.one.requests[0].body), /cache_control/, "caching it would only cost more");
  await fails(ask(claude(lab, "max_tokens = 40000"), "hi"), /40000 > 32000/);
});

Deno.test("a max_tokens of our own choosing never makes an input too large", async () => {
  let input;
  await using lab = modelLab(({ body: { max_tokens } }) => {
    const refusal = `input length and \`max_tokens\` exceed context limit: ${input} + ${max_tokens} > 200000`;
    return input + max_tokens > 200_000 ? claudeError(400, "invalid_request_error", refusal) : claudeAnswer(["Ok."]);
  });
  for (input of [190_000, 10]) await ask(claude(lab), "hi");
  assert.deepEqual(lab.one.requests.map(({ body }) => body.max_tokens), [16_000, 10_000, 16_000]);
  input = 199_900;
  assert.ok(await fails(ask(claude(lab), "hi"), /too large/) instanceof TooLarge);
});

Deno.test("a temperature reaches a model that takes one, and reasoning_effort turns thinking on", async () => {
  await using lab = modelLab(({ body }) =>
    body.model === "new" && "temperature" in body
      ? claudeError(400, "invalid_request_error", "`temperature` is deprecated for this model.")
      : claudeAnswer(["Ok."])
  );
  await ask(claude(lab, "temperature = 0"), "hi");
  const { notices } = await ask(claude(lab, `temperature = 0\nreasoning_effort = "high"\nnew.model = "new"`), "hi", {
    model: "anthropic/new",
  });
  assert.deepEqual(notices, ["anthropic/new takes no temperature, so it is left out"]);
  const [first, , last] = lab.one.requests;
  assert.deepEqual([first.body.temperature, first.headers.get("anthropic-version")], [0, "2023-06-01"]);
  assert.deepEqual([last.body.thinking, last.body.output_config], [{ type: "adaptive" }, { effort: "high" }]);
});

Deno.test("overload within the stream is tried again before the first word, and fails after it", async () => {
  const overloaded = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
  const until = (block) => claudeStream([...claudeEvents([block]).slice(0, -3), overloaded]);
  await using lab = modelLab([
    until(THINKING),
    claudeError(529, "overloaded_error", "Overloaded"),
    claudeAnswer(["Ok."]),
    until("half"),
  ]);
  assert.deepEqual((await ask(claude(lab), "hi")).pieces, ["O", "k."]);
  await fails(ask(claude(lab), "hi"), /anthropic\/claude failed: Overloaded/);
  assert.equal(lab.one.requests.length, 4);
});

Deno.test("a cut, refused or oversized message fails, and one that is not streamed is read", async () => {
  await using lab = modelLab();
  const scope = claude(lab);
  const answerTo = (step) => (lab.one.script = [step], ask(scope, "hi"));
  await fails(answerTo(claudeStream(claudeEvents(["half"]).slice(0, -2))), /ended its stream/);
  await fails(answerTo(claudeAnswer(["half"], { stop: "max_tokens" })), /length limit/);
  await fails(answerTo(claudeAnswer([], { stop: "refusal" })), /refused to answer/);
  const tooLong = claudeError(400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum");
  assert.ok(await fails(answerTo(tooLong), /too large/) instanceof TooLarge);
  const whole = { type: "message", content: [THINKING, { type: "text", text: "Whole." }], stop_reason: "end_turn" };
  assert.equal((await answerTo(Response.json(whole))).text, "Whole.");
  assert.ok(lab.one.requests.every(({ path }) => path === "/v1/messages"));
});

Deno.test("a gateway under Anthropic's name that has only chat completions keeps working", async () => {
  for (const refusal of [{ status: 404 }, { status: 403 }, { status: 400 }, "in chat's form"]) {
    await using lab = modelLab(({ path }) => path === "/v1/chat/completions" ? "From chat." : refusal);
    for (const _ of [1, 2]) assert.equal((await ask(claude(lab), "hi")).text, "From chat.");
    assert.equal(lab.one.requests.length, 3, "it is remembered");
  }
  await using lab = modelLab({ status: 404 });
  await fails(ask(claude(lab, `api = "messages"`), "hi"), /HTTP 404/);
  assert.equal(lab.one.requests.length, 1);
});

Deno.test("so does a compatible endpoint that was named after a cloud", async () => {
  await using lab = modelLab("From chat.");
  for (const [name, path] of [["bedrock", "/v1"], ["foundry", "/openai/v1"], ["vertex", "/v1/endpoints/openapi"]]) {
    const endpoint = new URL(path, lab.one.url);
    const scope = scopeOf(`[providers.${name}]\nendpoint = "${endpoint}"\nmodel = "m"\napi_key = "k"`);
    assert.equal((await ask(scope, "hi")).text, "From chat.");
    assert.equal(lab.one.requests.at(-1).path, `${path}/chat/completions`);
  }
  assert.equal(lab.one.requests.length, 3);
});
