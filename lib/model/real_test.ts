// Against real servers, with a tiny model that always gives the same answer and takes about one token a byte.
import assert from "node:assert/strict";
import { ask, fails, scopeOf, temporaryStore } from "../../tests/lab/gateway.ts";
import { MODEL_SERVERS, startModelServer } from "../../tests/lab/model_server.ts";
import { must } from "../../tests/lab/process.ts";
import { writeTinyModel } from "../../tests/lab/tiny_model.ts";
import { TOOLS } from "../tools/definitions.ts";
import { checkProvider } from "./describe.ts";
import { TooLarge } from "./types.ts";

const ignore = !MODEL_SERVERS;
const ANSWER = /^ ?The server looks healthy ✓$/;

function startServer(program, context, options) {
  return startModelServer(program, { ...options, prepare: (home) => writeTinyModel(`${home}/tiny.gguf`, context) });
}

Deno.test("llama-server", { ignore }, async (test) => {
  using _store = temporaryStore();
  await using server = await startServer("llama-server", 2048, {
    args: (
      port,
    ) => ["-m", "tiny.gguf", "--host", "127.0.0.1", "--port", String(port), "-c", "2048", "-np", "1", "-t", "1"],
    ready: "/health",
  });
  const scope = (toml = "") =>
    scopeOf(`[providers.openai]\nendpoint = "${server.url}/v1"\napi_key = "k"\ntemperature = 0\ntimeout = 90\n${toml}`);

  await test.step("streams an answer from its only model, with its usage", async () => {
    const { text, pieces, model, usage } = await ask(scope(), "How is it?");
    assert.match(text, ANSWER);
    assert.deepEqual([pieces.length, model, usage.outputTokens], [5, "openai/tiny.gguf", 6]);
  });
  await test.step("speaks the Messages and Responses APIs as well, with tools, calls and results", async () => {
    const tools = [{ name: "bash", description: "Runs it.", parameters: { type: "object", properties: {} } }];
    const task = [
      { role: "system", content: "Mend it." },
      { role: "user", content: "Look." },
      { role: "assistant", content: "", toolCalls: [{ id: "c1", name: "bash", arguments: { command: "ls" } }] },
      { role: "tool", toolCallId: "c1", content: "a b" },
    ];
    for (const api of ["messages", "responses"]) {
      for (const stream of [true, false]) {
        const { text, usage } = await ask(scope(`api = "${api}"\nstream = ${stream}`), task, { tools });
        assert.match(text, ANSWER);
        assert.equal(usage.outputTokens, 6);
      }
    }
  });
  await test.step("a length stop fails", async () => {
    await fails(ask(scope("max_tokens = 2"), "How is it?"), /cut off.*\nraise max_tokens, which is 2/);
  });
  await test.step("an overflow names the size", async () => {
    await fails(ask(scope(), "x".repeat(4096)), /input \(4.0 KB.* too large.*2048/);
  });
});

Deno.test("Ollama", { ignore }, async (test) => {
  using _store = temporaryStore();
  await using server = await startServer("ollama", 20_000, { args: () => ["serve"], ready: "/api/tags" });
  const scope = (toml = "", name = "ollama", path = "") =>
    scopeOf(`[providers.${name}]\nendpoint = "${server.url}${path}"\ntemperature = 0\ntimeout = 90\n${toml}`);

  await test.step("without a model, it says how to get one", async () => {
    await fails(ask(scope(), "hi"), /has no model\n.*ollama pull/);
    await fails(ask(scope(`model = "absent"`), "hi"), /HTTP 404.*\n.*ollama pull absent/);
  });
  const template = "{{ .Tools }}{{ range .Messages }}{{ .Content }}{{ .ToolCalls }}{{ end }}:";
  const modelfile = `FROM ./tiny.gguf\nPARAMETER num_thread 1\nTEMPLATE "${template}"\n`;
  Deno.writeTextFileSync(`${server.home}/Modelfile`, modelfile);
  await must([`${MODEL_SERVERS}/ollama`, "create", "tiny"], { cwd: server.home, env: server.env });

  await test.step("streams an answer from the model that it has", async () => {
    const { text, pieces, model } = await ask(scope(), "How is it?");
    assert.match(text, ANSWER);
    assert.deepEqual([pieces.length, model], [5, "ollama/tiny:latest"]);
    assert.match(await checkProvider(scope(`model = "tiny"`).config), /^ollama\/tiny at http/);
  });
  await test.step("takes the agent's tools, calls and results", async () => {
    const tools = TOOLS.map(({ name, description, parameters }) => ({ name, description, parameters }));
    const { text } = await ask(scope(), [
      { role: "user", content: "Look." },
      { role: "assistant", content: "", toolCalls: [{ id: "c1", name: "bash", arguments: { command: "ls" } }] },
      { role: "tool", toolCallId: "c1", content: "a b" },
    ], { tools });
    assert.match(text, ANSWER);
  });
  await test.step("an input beyond the first context is read whole", async () => {
    const { text, usage } = await ask(scope(), "x".repeat(8500));
    assert.match(text, ANSWER);
    assert.ok(usage.inputTokens > 8500, `it read ${usage.inputTokens} tokens`);
  });
  await test.step("so it is when the endpoint is Ollama's /v1, under another name", async () => {
    const { usage } = await ask(scope(`model = "tiny"`, "compatible", "/v1"), "x".repeat(8500));
    assert.ok(usage.inputTokens > 8500, `it read ${usage.inputTokens} tokens`);
  });
  await test.step("an input or a conversation beyond the model's limit is refused", async () => {
    const pattern = /too large for ollama\/tiny.*20,000 tokens/;
    assert.ok(await fails(ask(scope(), "x".repeat(21_000)), pattern) instanceof TooLarge);
    const turns = ["user", "assistant", "user"].map((role) => ({ role, content: "x".repeat(7000) }));
    await fails(ask(scope(), turns), pattern);
  });
  await test.step("a length stop fails", async () => {
    await fails(ask(scope("max_tokens = 2"), "How is it?"), /cut off/);
  });
});
