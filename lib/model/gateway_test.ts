import assert from "node:assert/strict";
import { manualClock } from "../../tests/lab/clock.ts";
import { ask, events, fails, modelLab, scopeOf, temporaryStore } from "../../tests/lab/gateway.ts";
import { freePort, until } from "../../tests/lab/process.ts";
import { Failure } from "../base/failure.ts";
import { TooLarge } from "./types.ts";

const piece = (content, finish_reason = null) => ({ choices: [{ delta: { content }, finish_reason }] });

Deno.test("the answer streams before it is complete, and no unset field is sent", async () => {
  const seen = Promise.withResolvers();
  await using lab = modelLab({ chunks: ["one ", seen.promise, "two ✓"] });
  const answer = await ask(lab.scope(), "hi", { onText: () => seen.resolve() });
  assert.deepEqual([answer.text, answer.model, answer.usage], ["one two ✓", "one/m1", {
    inputTokens: 10,
    outputTokens: 5,
  }]);
  assert.deepEqual(lab.one.requests[0].body, {
    model: "m1",
    messages: [{ role: "user", content: "hi" }],
    stream: true,
    stream_options: { include_usage: true },
  });
});

Deno.test("settings, headers and the key reach their own provider only", async () => {
  await using lab = modelLab();
  const scope = lab.scope(`temperature = 0\nmax_tokens = 7\nstream = false\nsystem = "Be brief."
    headers = { X-Team = "ops" }\nextra_body = { seed = 3 }`);
  const messages = [{ role: "system", content: "Audit." }, { role: "user", content: "hi" }];
  assert.equal((await ask(scope, messages)).text, "The server looks healthy.");
  await ask(scope, "hi", { model: "two" });
  const [[first], [second]] = [lab.one.requests, lab.two.requests];
  assert.deepEqual(first.body, {
    model: "m1",
    messages: [{ role: "system", content: "Be brief.\n\nAudit." }, messages[1]],
    stream: false,
    temperature: 0,
    max_tokens: 7,
    seed: 3,
  });
  assert.deepEqual([first.headers.get("authorization"), first.headers.get("x-team")], ["Bearer key-of-one", "ops"]);
  assert.deepEqual([second.headers.get("authorization"), second.headers.get("x-team")], ["Bearer key-of-two", null]);
});

Deno.test("the connection is kept between calls", async () => {
  await using lab = modelLab();
  const scope = lab.scope();
  for (let count = 0; count < 20; count++) await ask(scope, "hi");
  // A call may start before the last one's body has been drained.
  assert.ok(new Set(lab.one.requests.map(({ port }) => port)).size < 20);
});

Deno.test("a partial answer never passes for a whole one", async (test) => {
  await using lab = modelLab();
  const html = new Response("<!doctype html><title>Sign in</title>", { headers: { "content-type": "text/html" } });
  const cases = {
    "a cut stream": [{ text: "half", fault: "cut" }, /cut off: one\/m1 ended its stream/],
    "[DONE] without a finish reason": [events(piece("half"), "[DONE]"), /cut off/],
    "a length stop": [{ text: "half", finish: "length" }, /cut off: one\/m1 reached its length limit\n.*max_tokens/],
    "a filter": [{ text: "half", finish: "content_filter" }, /refused to answer \(content_filter\)/],
    "a refusal": [
      events({ choices: [{ delta: { refusal: "No." }, finish_reason: "stop" }] }),
      /refused to answer: No\./,
    ],
    "an unknown stop": [{ text: "half", finish: "error" }, /stopped with "error"/],
    "an error in mid-stream": [{ text: "half", fault: "error" }, /one\/m1 failed: scripted failure/],
    "an error under status 200": [Response.json({ error: { code: 404, message: "no route" } }), /failed: no route/],
    "an HTML page": [html, /answered with an HTML page\ncheck the endpoint/],
    "an HTML error": [new Response("<html>Bad</html>", { status: 403 }), /HTTP 403: an HTML page/],
    "an invalid event": [events(piece("half"), "{oops", piece("", "stop")), /invalid JSON/],
    "an invalid body": [new Response("Welcome!"), /invalid JSON/],
    "JSON of another shape": [events({ choices: [{ delta: { tool_calls: 5 } }] }), /not its API's/],
    "no body": [new Response(null, { status: 204 }), /invalid JSON|cut off/],
    "an empty answer": ["", /empty answer/],
    "Google's array": [Response.json([{ error: { message: "Bad field" } }], { status: 400 }), /HTTP 400: Bad field/],
    "no credit": [{ status: 402 }, /no credit/],
  };
  for (const [name, [step, pattern]] of Object.entries(cases)) {
    await test.step(name, async () => {
      lab.one.script = [step];
      assert.equal((await fails(ask(lab.scope(), "hi"), pattern)).status, 1);
    });
  }
  assert.equal(lab.one.requests.length, Object.keys(cases).length, "none was sent twice");
});

/** A provider whose streams the test writes, a piece at a time. */
function labOfStreams() {
  const [streams, open] = [[], new Set()];
  const lab = modelLab(() => {
    let queue;
    const body = new ReadableStream({
      start: (controller) => void (queue = controller),
      cancel: () => void open.delete(stream),
    });
    const stream = {
      send: (text) => queue.enqueue(new TextEncoder().encode(text)),
      close: () => open.delete(stream) && queue.close(),
      isOpen: () => open.has(stream),
    };
    open.add(stream);
    streams.push(stream);
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  });
  return {
    scope: lab.scope,
    nextStream: () => until(() => streams.shift()),
    async [Symbol.asyncDispose]() {
      // The server waits for its answers to end.
      for (const stream of open) stream.close();
      await lab[Symbol.asyncDispose]();
    },
  };
}

const event = (value) => `data: ${JSON.stringify(value)}\n\n`;
const LAST_EVENTS = `${event(piece("Done.", "stop"))}data: [DONE]\n\n`;

Deno.test("a stall fails, before or within the answer, and cancels the request", async () => {
  await using lab = labOfStreams();
  using clock = manualClock();
  for (const start of ["", event(piece("half"))]) {
    const failure = fails(ask(lab.scope("timeout = 100"), "hi"), /stalled: it sent nothing for 100 s\n.*timeout/);
    const stream = await lab.nextStream();
    if (start) await clock.whenWaiting(() => stream.send(start));
    clock.advance(100);
    await failure;
    await until(() => !stream.isOpen());
  }
});

Deno.test("keep-alives prolong the wait for a model, but not for ever", async () => {
  await using lab = labOfStreams();
  using clock = manualClock();
  async function sendEvery90Seconds(text, count) {
    const stream = await lab.nextStream();
    while (count-- > 0) {
      await clock.whenWaiting(() => stream.send(text));
      clock.advance(90);
    }
    return stream;
  }
  for (const text of [": waiting\n\n", "\n", event({ type: "ping" }), event(piece(""))]) {
    const failure = fails(
      ask(lab.scope("timeout = 100"), "hi"),
      /stalled: it sent only keep-alives for 500 s\n.*timeout/,
    );
    await sendEvery90Seconds(text, 6);
    await failure;
  }
  for (
    const [text, count] of [[": waiting\n\n", 5], [event({ choices: [{ delta: { reasoning_content: "hm" } }] }), 8]]
  ) {
    const answer = ask(lab.scope("timeout = 100"), "hi");
    const stream = await sendEvery90Seconds(text, count);
    stream.send(LAST_EVENTS);
    stream.close();
    assert.equal((await answer).text, "Done.");
  }
});

Deno.test("a slow reader is no stall", async () => {
  await using lab = modelLab({ chunks: ["a", "b"] });
  using clock = manualClock();
  assert.equal((await ask(lab.scope("timeout = 100"), "hi", { onText: () => clock.advance(1000) })).text, "ab");
});

Deno.test("an abort, or a reader that went away, cancels the request", async () => {
  await using lab = modelLab({ text: "half", fault: "stall" });
  const controller = new AbortController();
  const onText = () => controller.abort(new Failure("interrupted", { status: 130 }));
  await fails(ask(lab.scope(), "hi", { signal: controller.signal, onText }), /^interrupted/);
  await fails(ask(lab.scope(), "hi", { onText: () => Promise.reject(new Failure("gone", { status: 141 })) }), /^gone/);
  await until(() => lab.one.requests.every(({ cancelled }) => cancelled));
  assert.deepEqual(lab.store.runs().map(({ outcome }) => outcome), ["cancelled", "cancelled"]);
});

Deno.test("a connection that closes unanswered is tried again, and one that breaks in mid-answer is not", async () => {
  using _store = temporaryStore();
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const half = `HTTP/1.1 200 OK\r\ncontent-length: 999\r\n\r\n${await events(piece("half")).text()}`;
  const serving = (async () => {
    for (const reply of ["", half]) {
      using connection = await listener.accept();
      await connection.read(new Uint8Array(65_536));
      await connection.write(new TextEncoder().encode(reply));
      await connection.closeWrite();
      while (await connection.read(new Uint8Array(65_536)));
    }
  })();
  const scope = scopeOf(`[providers.own]\nendpoint = "http://127.0.0.1:${listener.addr.port}"\nmodel = "m"`);
  await fails(ask(scope, "hi"), /cut off: the connection to own\/m broke/);
  await serving;
});

Deno.test("no error shows a key", async () => {
  await using lab = modelLab({ status: 401, text: "Bad key key-of-one (key-****one), header hdr-secret" });
  const error = await fails(
    ask(lab.scope(`headers = { X-Key = "hdr-secret" }`), "hi"),
    /HTTP 401.*\n.*\[providers.one\]/,
  );
  assert.equal(error.message, "one/m1 answered HTTP 401: Bad key [hidden] ([hidden]), header [hidden]");
  const down = scopeOf(`[providers.x]\nendpoint = "http://127.0.0.1:${freePort()}/v1?key=in-query"\nmodel = "m"`);
  const { message } = await fails(ask(down, "hi"), /^cannot reach x\/m at http:\/\/127.0.0.1:\d+: .*refused/i);
  assert.doesNotMatch(message, /in-query/);
});

Deno.test("a redirect is not followed", async () => {
  await using lab = modelLab(() => Response.redirect(`${lab.two.url}/chat/completions`, 307));
  await fails(ask(lab.scope(), "hi"), /HTTP 307\nredirects are not followed/);
  assert.equal(lab.two.requests.length, 0);
});

Deno.test("an input too large for the model says so, with its size", async () => {
  await using lab = modelLab();
  const messages = [
    "This model's maximum context length is 8192 tokens.",
    "prompt is too long: 210000 tokens > 200000 maximum",
    "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
  ];
  for (const step of [...messages.map((text) => ({ status: 400, text })), { status: 413 }]) {
    lab.one.script = step;
    const pattern = /input \(40.0 KB, about 10,240 tokens\) is too large for one\/m1.*\n.*analyze-logs/;
    assert.ok(await fails(ask(lab.scope(), "x".repeat(40_960)), pattern) instanceof TooLarge);
  }
});

Deno.test("a field that the model refuses is left out or renamed, once", async () => {
  await using lab = modelLab(({ body }) => {
    if (body.temperature) return { status: 400, text: "Unsupported value: 'temperature' does not support 0.2" };
    if (body.max_tokens) {
      return { status: 400, text: "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'." };
    }
    return "Fine.";
  });
  const scope = lab.scope("temperature = 0.2\nmax_tokens = 50");
  assert.deepEqual((await ask(scope, "hi")).notices, ["one/m1 takes no temperature, so it is left out"]);
  await ask(scope, "hi");
  assert.deepEqual(lab.one.requests.map(({ body }) => body.max_completion_tokens), [undefined, undefined, 50, 50]);
});

Deno.test("Azure's empty chunks, comments and thinking are passed over", async () => {
  const thinking = { choices: [{ delta: { reasoning_content: "hmm" } }] };
  const text = await events({ choices: [] }, { choices: [{}] }, thinking, piece("Fine.", "stop"), "[DONE]").text();
  await using lab = modelLab(
    new Response(`: waiting\n\n${text}`, { headers: { "content-type": "text/event-stream" } }),
  );
  assert.equal((await ask(lab.scope(), "12345678")).text, "Fine.");
  const { inputTokens, outputTokens, estimated } = lab.store.runs()[0].calls[0];
  assert.deepEqual([inputTokens, outputTokens, estimated], [2, 2, true]);
});

Deno.test("each provider is asked in its own way", async () => {
  await using lab = modelLab();
  const bodyFor = async (provider, request) => {
    const toml = `[providers.${provider}]\nendpoint = "${lab.one.url}/"\nmodel = "m"\napi_key = "k"\nmax_tokens = 9`;
    await ask(scopeOf(toml), "hi", request);
    assert.equal(lab.one.requests.at(-1).path, "/v1/chat/completions");
    return lab.one.requests.at(-1).body;
  };
  assert.equal((await bodyFor("openai")).max_completion_tokens, 9);
  assert.equal((await bodyFor("minimax")).max_tokens, 9);
  assert.deepEqual((await bodyFor("openrouter", { tools: [{ name: "ls" }] })).cache_control, { type: "ephemeral" });
  assert.deepEqual((await bodyFor("openrouter")).plugins, [{ id: "context-compression", enabled: false }]);
  const schema = { type: "object", properties: { ok: { type: "boolean" } } };
  const { response_format, messages } = await bodyFor("google", { json: { schema } });
  assert.deepEqual(response_format.json_schema.schema, schema);
  assert.ok(messages[0].content.includes(JSON.stringify(schema)));
});

Deno.test("an endpoint with one model needs no name for it", async () => {
  await using lab = modelLab();
  assert.equal((await ask(scopeOf(`[providers.own]\nendpoint = "${lab.one.url}"`), "hi")).model, "own/scripted");
});

Deno.test("an error that quotes the start of the key does not show it", async () => {
  await using lab = modelLab({ status: 401, text: "the key key-of-o... is unknown" });
  await fails(ask(lab.scope(), "hi"), /HTTP 401: the key \[hidden\]\.\.\. is unknown/);
});

Deno.test("a factory password is masked, and the model is told that it is one", async () => {
  await using lab = modelLab();
  await ask(lab.scope(), "requirepass foobared\n");
  const [system, user] = lab.one.requests[0].body.messages;
  assert.ok(system.content.endsWith(`default values: ${/^requirepass (PSSH_\w+)\n$/.exec(user.content)[1]}.`));
});
