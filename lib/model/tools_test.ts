import assert from "node:assert/strict";
import { ask, events, fails, modelLab, scopeOf } from "../../tests/lab/gateway.ts";
import { createMasker } from "../privacy/redact.ts";
import { routeTo } from "./choose/choose.ts";
import { apiOf } from "./choose/target.ts";

const tools = [{ name: "bash", description: "Runs a command.", parameters: { type: "object" } }];
const task = { role: "user", content: "DB_PASSWORD=hunter2-Zq81x" };
const calling = (...tool_calls) => ({ choices: [{ delta: { tool_calls } }] });
const stop = { choices: [{ delta: {}, finish_reason: "stop" }] };
const placeholderIn = (body) => /PSSH_SECRET_[0-9a-f]{8}/.exec(JSON.stringify(body))[0];
const IMAGE = { type: "image", url: "data:image/png;base64,AAAA" };

/** Two steps of an agent: the task, then a result for each call. */
async function twoSteps(scope, content = "done") {
  const options = { tools, main: false, masker: createMasker(scope.config) };
  const first = await ask(scope, [task], options);
  const results = first.toolCalls.map(({ id }) => ({ role: "tool", toolCallId: id, content }));
  return [first, await ask(scope, [task, first.message, ...results], options)];
}

Deno.test("a tool call gets its secrets back, and neither it nor its result carries them out", async () => {
  await using lab = modelLab(({ body }, index) =>
    index
      ? "Done."
      : { toolCalls: [{ id: "c1", name: "bash", arguments: { command: `login ${placeholderIn(body)}` } }] }
  );
  const [{ toolCalls: [call] }, last] = await twoSteps(lab.scope(), [
    { type: "text", text: "bad hunter2-Zq81x" },
    IMAGE,
  ]);
  assert.deepEqual([call.arguments, call.holdsSecret, last.text], [{ command: "login hunter2-Zq81x" }, true, "Done."]);
  const { body } = lab.one.requests[1];
  assert.doesNotMatch(JSON.stringify(body), /hunter2/);
  assert.deepEqual(body.tools, [{ type: "function", function: tools[0] }]);
  assert.deepEqual(body.messages[3], { role: "tool", tool_call_id: "c1", content: `bad ${placeholderIn(body)}` });
  assert.deepEqual(body.messages[4].content[1], { type: "image_url", image_url: { url: IMAGE.url } });
});

Deno.test("a call with broken arguments or an invented placeholder is marked, and a cut one never arrives", async () => {
  const toolCalls = ['{"command":', "[]", { command: "PSSH_SECRET_00000000" }].map((each) => ({
    name: "bash",
    arguments: each,
  }));
  await using lab = modelLab([{ toolCalls }, "Done.", { toolCalls, finish: "length" }]);
  const [first] = await twoSteps(lab.scope());
  assert.deepEqual(first.toolCalls.map(({ problem }) => /JSON|placeholder/.exec(problem)[0]), [
    "JSON",
    "JSON",
    "placeholder",
  ]);
  assert.equal(lab.one.requests[1].body.messages[2].tool_calls[0].function.arguments, "{}");
  await fails(ask(lab.scope(), "hi", { tools }), /cut off/);
});

Deno.test("calls that arrive in interleaved pieces are put together", async () => {
  await using lab = modelLab(events(
    calling({ index: 0, id: "a", function: { name: "bash", arguments: '{"n"' } }),
    calling({ index: 1, id: "b", function: { name: "ls", arguments: "" } }),
    calling({ index: 0, function: { arguments: ":1}" } }),
    stop,
  ));
  const { toolCalls } = await ask(lab.scope(), "hi", { tools });
  assert.deepEqual(toolCalls.map((call) => [call.id, call.name, call.arguments]), [["a", "bash", { n: 1 }], [
    "b",
    "ls",
    {},
  ]]);
});

Deno.test("Google's calls, without an index or an id, keep their thought signature", async () => {
  const extra_content = { google: { thought_signature: "c2ln" } };
  const call = (n) => ({ id: "", function: { name: "bash", arguments: `{"n":${n}}` } });
  const sameIndex = [1, 2].map((n) => calling({ ...call(n), index: 0, ...n === 1 && { extra_content } }));
  for (const chunks of [[calling({ ...call(1), extra_content }, call(2))], sameIndex]) {
    await using lab = modelLab([events(...chunks, stop), "Done."]);
    const [{ toolCalls }] = await twoSteps(lab.scope());
    assert.deepEqual(toolCalls.map((each) => each.arguments), [{ n: 1 }, { n: 2 }]);
    const [first, second] = lab.one.requests[1].body.messages[2].tool_calls;
    assert.deepEqual(first.extra_content, extra_content);
    assert.ok(first.id && first.id !== second.id);
  }
});

Deno.test("OpenRouter's reasoning goes back whole", async () => {
  const part = (more) => ({
    choices: [{ delta: { reasoning_details: [{ type: "reasoning.text", index: 0, ...more }] } }],
  });
  const call = calling({ index: 0, id: "a", function: { name: "bash", arguments: "{}" } });
  await using lab = modelLab([
    events(part({ text: "a" }), part({ text: "b" }), part({ signature: "s" }), call, stop),
    "Ok",
  ]);
  await twoSteps(lab.scope());
  assert.deepEqual(lab.one.requests[1].body.messages[2].reasoning_details, [
    { type: "reasoning.text", index: 0, text: "ab", signature: "s" },
  ]);
});

Deno.test("the Responses API is for tools with reasoning models, at OpenAI itself only", () => {
  const api = (toml, name, hasTools) => {
    const { config } = scopeOf(`[providers.openai]\napi_key = "k"\n${toml}`);
    return apiOf(routeTo(config, name, "").members[0].target, hasTools);
  };
  assert.equal(api("", "openai/gpt-5.4", true), "responses");
  assert.equal(api("", "openai/gpt-5.4", false), "chat");
  assert.equal(api("", "openai/gpt-4o", true), "chat");
  assert.equal(api(`endpoint = "http://127.0.0.1:1/v1"`, "openai/gpt-5.4", true), "chat");
});

Deno.test("through the Responses API, calls and sealed reasoning go back, and a cut answer fails", async () => {
  const output = [
    { type: "reasoning", id: "rs_1", encrypted_content: "sealed", summary: [] },
    { type: "function_call", id: "fc_1", call_id: "c1", name: "bash", arguments: '{"command":"ls"}' },
  ];
  const delta = { type: "response.output_text.delta", delta: "Done." };
  const usage = { input_tokens: 7, output_tokens: 3 };
  const completed = (output) => ({ type: "response.completed", response: { status: "completed", output, usage } });
  const incomplete = { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } };
  await using lab = modelLab([
    events(completed(output)),
    events(delta, completed([])),
    events(delta),
    events(delta, { type: "response.incomplete", response: incomplete }),
    events({ type: "response.failed", response: { error: { message: "overloaded" } } }),
  ]);
  const scope = lab.scope(`api = "responses"`);
  const [first, last] = await twoSteps(scope);
  assert.deepEqual([first.toolCalls[0].arguments, last.text, last.usage.inputTokens], [{ command: "ls" }, "Done.", 7]);
  const { path, body } = lab.one.requests[1];
  assert.deepEqual([path, body.store, body.tools[0].name], ["/v1/responses", false, "bash"]);
  assert.deepEqual(body.input.slice(2), [...output, { type: "function_call_output", call_id: "c1", output: "done" }]);
  for (const pattern of [/ended its stream/, /length limit/, /overloaded/]) await fails(ask(scope, "hi"), pattern);
});

Deno.test("Ollama's calls and images take its own form", async () => {
  const line = (message) => new Response(`${JSON.stringify({ message, done: true, done_reason: "stop" })}\n`);
  const call = { function: { name: "bash", arguments: { command: "ls" } } };
  await using lab = modelLab([Response.json({}), line({ tool_calls: [call] }), line({ content: "Done." })]);
  const [first, last] = await twoSteps(lab.scope(`api = "ollama"`), [IMAGE]);
  assert.deepEqual([first.toolCalls[0].arguments, last.text], [{ command: "ls" }, "Done."]);
  const { path, body: { messages } } = lab.one.requests[2];
  assert.deepEqual([path, messages[2].tool_calls[0].function], ["/api/chat", call.function]);
  assert.deepEqual([messages[3].tool_name, messages[4].images], ["bash", ["AAAA"]]);
});

Deno.test("Ollama's context grows in steps that a laptop can hold", async () => {
  let least = 0;
  await using lab = modelLab(({ path, body }) => {
    if (path === "/api/show") return Response.json({ model_info: { "llama.context_length": 262_144 } });
    if (body.options.num_ctx < least) return { status: 400, text: "the input length exceeds the context length" };
    return Response.json({ message: { content: "Ok." }, done: true });
  });
  for (const kilobytes of [1, 20, 45]) await ask(lab.scope(`api = "ollama"`), "x ".repeat(512 * kilobytes));
  least = 60_000;
  await ask(lab.scope(`api = "ollama"`), "dense");
  const sizes = lab.one.requests.flatMap(({ body }) => body.options?.num_ctx ?? []);
  assert.deepEqual(sizes, [8192, 16_384, 32_768, 32_768, 49_152, 65_536]);
});
