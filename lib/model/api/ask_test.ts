// Faults that pass, and those that do not.
import assert from "node:assert/strict";
import { manualClock } from "../../../tests/lab/clock.ts";
import { ask, events, fails, modelLab, scopeOf } from "../../../tests/lab/gateway.ts";
import { until } from "../../../tests/lab/process.ts";
import { Failure } from "../../base/failure.ts";
import { createMasker } from "../../privacy/redact.ts";
import { TooLarge } from "../types.ts";

const tools = [{ name: "bash", description: "Runs a command.", parameters: { type: "object" } }];
const CALL = { id: "c1", name: "bash", arguments: {} };
const delta = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] });
const refusal = (status, error, headers) => Response.json({ error }, { status, headers });
const labelled = (type, text) => new Response(text, { headers: { "content-type": type } });

async function twoSteps(scope, options) {
  const task = { role: "user", content: "Look." };
  options = { ...options, tools, main: false, masker: createMasker(scope.config) };
  const { message } = await ask(scope, [task], options);
  return await ask(scope, [task, message, { role: "tool", toolCallId: "c1", content: "done" }], options);
}

Deno.test("a fault before the first word is tried again, and leaves no trace in the answer", async () => {
  const faults = [
    events({ error: { code: 502, message: "Provider returned error" } }),
    events(delta({ content: "\n" }), { choices: [{ error: { message: "overloaded" }, finish_reason: "error" }] }),
    Response.json({ error: { type: "server_error", message: "try later" } }),
    Response.json({ base_resp: { status_code: 1002, status_msg: "rate limit" } }),
    events({ error: { code: 429, message: "Tokens per minute limit exceeded - too many tokens processed." } }),
    events({ object: "error", code: 500, message: "engine died" }),
    refusal(429, { message: "Rate limit reached on tokens per day (TPD). Please try again in 20ms." }),
    labelled("text/event-stream", 'data: {"choices":[{"del'),
    labelled("text/event-stream", "event: error\ndata: upstream timed out\n\n"),
    labelled("application/json", "\n \n"),
    { text: "<think>so far", fault: "cut" },
    { text: "", finish: "function_call_filter: MALFORMED_FUNCTION_CALL" },
    { text: "", finish: "insufficient_system_resource" },
  ];
  await using lab = modelLab(({ text }) =>
    lab.one.requests.filter((each) => each.text === text).length > 1 ? "Fine." : faults[text]
  );
  const answers = await Promise.all(faults.map((_, index) => ask(lab.scope(), String(index), { tools: [] })));
  assert.deepEqual(answers.map(({ pieces }) => pieces), faults.map(() => ["Fine."]));
});

Deno.test("what cannot succeed is sent once", async () => {
  await using lab = modelLab();
  const daily = [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel-FreeTier" }, { retryDelay: "3s" }];
  const cases = [
    [refusal(429, { code: "insufficient_quota", message: "Check your plan" }), /no credit/],
    [refusal(429, { message: "You exceeded your quota", details: daily }), /quota is used up/],
    [refusal(429, { message: "Slow down" }, { "retry-after": "600" }), /wait 10 minutes, as it asks/],
    [refusal(429, { message: "Please try again in 1m30.5s." }), /wait 2 minutes/],
    [refusal(500, { message: "No" }, { "x-should-retry": "false" }), /HTTP 500/],
    [refusal(500, "model requires more system memory (9 GiB) than is available"), /more system memory/],
    [refusal(501, { message: "Not implemented" }), /HTTP 501/],
    [refusal(401, { message: "Bad key" }), /check the key/],
    [events({ error: { code: 402, message: "Pay" } }), /no credit/],
    [events({ error: { type: "invalid_request_error", message: "Bad" } }), /failed: Bad/],
    [events({ object: "error", code: 400, message: "No such role" }), /failed: No such role/],
    [Response.json({ success: false, code: 401, msg: "token expired" }), /failed: token expired\ncheck the key/],
    [refusal(429, { message: "Limit on requests per day (RPD). Please try again in 7m12s." }), /wait 8 minutes/],
    [{ text: "half", fault: "error" }, /scripted failure/],
  ];
  for (const [step, pattern] of cases) {
    lab.one.script = [step];
    await fails(ask(lab.scope(), "hi"), pattern);
  }
  lab.one.script = [refusal(429, { message: "Request too large for gpt on tokens per min (TPM): Limit 30000" })];
  assert.ok(await fails(ask(lab.scope(), "hi"), /too large/) instanceof TooLarge);
  assert.equal(lab.one.requests.length, cases.length + 1);
});

Deno.test("a rate limit's delay is waited out with a notice, wherever it is named", async () => {
  await using lab = modelLab();
  using clock = manualClock();
  const limits = [
    [60, refusal(429, { message: "Slow" }, { "retry-after": "60" })],
    [34, Response.json([{ error: { message: "Slow", details: [{ retryDelay: "34s" }] } }], { status: 429 })],
    [21, refusal(429, { message: "Rate limit reached. Please try again in 20.5s." })],
    [45, refusal(429, { message: "Please retry after 45 seconds." })],
    [9, events({ error: { code: "rate_limit_exceeded", message: "Please try again in 9s." } })],
  ];
  for (const [seconds, limit] of limits) {
    [lab.one.script, lab.one.requests.length] = [[limit, "Fine."], 0];
    const notices = [];
    const answer = ask(lab.scope(), "hi", { onNotice: (notice) => void notices.push(notice) });
    await until(() => notices.length);
    assert.match(notices[0], new RegExp(`^one/m1 .*; trying again in ${seconds} s$`));
    clock.advance(seconds + 1);
    assert.equal((await answer).text, "Fine.");
  }
});

Deno.test("Ctrl-C ends the wait", async () => {
  await using lab = modelLab(refusal(429, { message: "Slow" }, { "retry-after": "50" }));
  const controller = new AbortController();
  const onNotice = () => void setTimeout(() => controller.abort(new Failure("interrupted")));
  await fails(ask(lab.scope(), "hi", { signal: controller.signal, onNotice }), /^interrupted/);
  assert.equal(lab.one.requests.length, 1);
});

Deno.test("a prompt is tried twice more, and a task's step four times", async () => {
  await using lab = modelLab({ status: 503, text: "down" });
  await fails(ask(lab.scope(), "hi"), /HTTP 503: down/);
  assert.equal(lab.one.requests.length, 3);
  await fails(ask(lab.scope(), "hi", { tools }), /HTTP 503: down/);
  assert.equal(lab.one.requests.length, 8);
});

Deno.test("a key that has expired is fetched again, once for all the calls that it failed", async () => {
  let valid = "key1";
  await using lab = modelLab(({ headers }) =>
    headers.get("authorization") === `Bearer ${valid}` ? "Fine." : { status: 401 }
  );
  const count = `${lab.store.directory}.count`;
  const scopeWith = (command) =>
    scopeOf(`[providers.own]\nendpoint = "${lab.one.url}"\nmodel = "m"\napi_key_command = '${command}'`);
  const scope = scopeWith(`echo >>${count}; echo key$(grep -c "" ${count}); echo user: me`);
  for (valid of ["key1", "key2"]) await Promise.all([ask(scope, "a"), ask(scope, "b"), ask(scope, "c")]);
  assert.equal(Deno.readTextFileSync(count), "\n\n");
  lab.one.requests.length = 0;
  valid = "none";
  await fails(ask(scope, "d"), /401/);
  await fails(ask(scopeWith("echo same"), "e"), /401/);
  assert.deepEqual(lab.one.requests.map(({ headers }) => headers.get("authorization").slice(7)), [
    "key2",
    "key3",
    "same",
  ]);
  await fails(ask(scopeWith("echo hush; exit 3"), "f"), /^the api_key_command of own exited 3\n/);
});

Deno.test("a model that asks for the Responses API gets it from then on, at Azure's addresses too", async () => {
  const answer = {
    status: "completed",
    output: [{ type: "message", content: [{ type: "output_text", text: "Fine." }] }],
  };
  const cases = [
    [
      "/v1",
      400,
      "Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses instead.",
    ],
    ["/openai/v1", 404, "This model is only supported in v1/responses and not in v1/chat/completions."],
    ["/openai/deployments/d?api-version=1", 400, "The chatCompletion operation does not work with the specified model"],
  ];
  for (const [base, status, text] of cases) {
    await using lab = modelLab(({ path }) =>
      /^(\/openai)?\/v1\/responses$/.test(path) ? Response.json(answer) : { status, text }
    );
    const scope = scopeOf(`[providers.azure]\nendpoint = "${new URL(base, lab.one.url)}"\nmodel = "d"`);
    for (const _ of [1, 2]) assert.equal((await ask(scope, "hi", { tools })).text, "Fine.");
    assert.equal(lab.one.requests.length, 3);
  }
});

Deno.test("a task fails over to Gemini, and from it", async () => {
  const signature = { extra_content: { google: { thought_signature: "c2ln" } } };
  for (const name of ["google", "gateway"]) {
    await using lab = modelLab([{ toolCalls: [CALL] }, { status: 503 }]);
    lab.two.script = ({ body }) =>
      body.messages.at(-2).tool_calls[0].extra_content?.google.thought_signature === "skip_thought_signature_validator"
        ? "From Gemini."
        : { status: 400, text: "Function call is missing a thought_signature in functionCall parts." };
    const scope = lab.scope(`[providers.${name}]\nendpoint = "${lab.two.url}"\nmodel = "g"\napi_key = "k"
      [providers.one.${name}1]\nmodel = "${name}"\n[groups.g]\nproviders = ["${name}1", { name = "${name}", weight = 0 }]`);
    assert.equal((await twoSteps(scope, { model: "g" })).text, "From Gemini.");
    assert.equal(lab.two.requests.length, name === "google" ? 1 : 2);
  }
  await using lab = modelLab([{ toolCalls: [{ ...CALL, extra: signature }] }, { status: 503 }]);
  await twoSteps(lab.scope(`[groups.g]\nproviders = ["one/gemini", { name = "two", weight = 0 }]`), { model: "g" });
  assert.doesNotMatch(JSON.stringify(lab.two.requests[0].body), /extra_content/);
});

Deno.test("a task fails over to a provider that takes only its own form of a call's id", async () => {
  await using lab = modelLab([{ toolCalls: [CALL] }, { status: 400 }]);
  lab.two.script = ({ body: { messages } }) => {
    const [{ id }] = messages.at(-2).tool_calls;
    return /^[a-z\d]{9}$/i.test(id) && id === messages.at(-1).tool_call_id
      ? "From Mistral."
      : { status: 400, text: `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.` };
  };
  const scope = lab.scope(`[groups.g]\nproviders = ["one/before-mistral", { name = "two/mistral", weight = 0 }]`);
  assert.equal((await twoSteps(scope, { model: "g" })).text, "From Mistral.");
});

Deno.test("a call's id is never one that the conversation has already", async () => {
  const piece = (text) => delta({ tool_calls: [{ index: 0, id: "c1", function: { name: "bash", arguments: text } }] });
  await using lab = modelLab(events(piece('{"n"'), piece(":1}"), delta({}, "tool_calls")));
  const { toolCalls } = await twoSteps(lab.scope());
  assert.deepEqual(toolCalls.map((call) => [call.id === "c1", call.arguments]), [[false, { n: 1 }]]);
});

Deno.test("a group whose spare fails too goes back to a member whose fault passes, when that asked", async () => {
  await using lab = modelLab([refusal(400, { message: "No" })]);
  lab.two.script = { status: 401 };
  const group = (model) => lab.scope(`[groups.g]\nproviders = ["one/${model}", { name = "two/${model}", weight = 0 }]`);
  await fails(ask(group("lasting"), "hi", { model: "g" }), /^two\/lasting answered HTTP 401/);
  assert.equal(lab.one.requests.length, 1);

  using clock = manualClock();
  const limit = refusal(429, { message: "Please try again in 55s." });
  lab.one.script = (_, index) => index === 1 ? limit : "Fine.";
  const notices = [];
  const answer = ask(group("passing"), "hi", { model: "g", onNotice: (notice) => void notices.push(notice) });
  await until(() => notices.length === 2);
  assert.match(notices[1], /^two\/passing answered HTTP 401.*; trying one\/passing in 55 s$/);
  clock.advance(56);
  assert.equal((await answer).text, "Fine.");
});

Deno.test("a server that picks the model may restart in the middle of a task", async () => {
  let loading = 0;
  await using lab = modelLab(({ path }) => {
    if (loading-- > 0) return { status: 503, text: "Loading model" };
    return path.endsWith("/models") ? Response.json({ data: [{ id: "only" }] }) : "Fine.";
  });
  const scope = scopeOf(`[providers.llama]\nendpoint = "${lab.one.url}/llama"`);
  await ask(scope, "hi", { tools });
  loading = 2;
  const { text, model } = await ask(scope, "hi", { tools });
  assert.deepEqual([text, model], ["Fine.", "llama/only"]);
});

Deno.test("DeepSeek gets its reasoning back, and the field on what another model said", async () => {
  const call = { tool_calls: [{ index: 0, id: "c1", function: { name: "bash", arguments: "{}" } }] };
  await using lab = modelLab(({ body }, index) => {
    if (index === 0) {
      return events(delta({ reasoning_content: "Hm" }), delta({ reasoning_content: "m." }), delta(call, "tool_calls"));
    }
    return body.messages.some(({ role, reasoning_content }) => role === "assistant" && reasoning_content === undefined)
      ? { status: 400, text: "The `reasoning_content` in the thinking mode must be passed back to the API." }
      : "Done.";
  });
  assert.equal((await twoSteps(lab.scope())).text, "Done.");
  assert.equal(lab.one.requests[1].body.messages.at(-2).reasoning_content, "Hmm.");
  const foreign = ["user", "assistant", "user"].map((role) => ({ role, content: "x" }));
  assert.equal((await ask(lab.scope(), foreign, { tools })).text, "Done.");
});

Deno.test("a bug of ours is not laid at the provider's door", async () => {
  await using lab = modelLab();
  await assert.rejects(ask(lab.scope(), "hi", { onText: (text) => text.nothing() }), TypeError);
});

Deno.test("JSON of any other shape is the provider's fault", async () => {
  await using lab = modelLab();
  const shapes = {
    chat: [
      5,
      { choices: 5 },
      { choices: [null] },
      delta({ content: [null] }),
      delta({ tool_calls: [null] }),
      delta({}, 5),
    ],
    responses: [{ output: 5 }, { type: "response.completed", response: { output: [{ content: 5 }] } }],
    messages: [{ type: "message", content: [null] }, { type: "message_delta", delta: { stop_reason: 5 } }],
    ollama: [{ message: { content: 5 } }, { message: { tool_calls: 5 } }],
  };
  for (const [api, values] of Object.entries(shapes)) {
    for (const value of values) {
      lab.one.script = () => events(value);
      await fails(ask(lab.scope(`api = "${api}"`), "hi"), /not its API's/);
    }
  }
});
