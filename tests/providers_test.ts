// Choosing a provider from the environment, and the commands that show settings and records.
import assert from "node:assert/strict";
import { makeClient } from "./lab/client.ts";
import { startProvider } from "./lab/provider.ts";

const prompts = { hi: "Hello" };

async function resolved(client, args, env) {
  const { stdout, stderr } = await client.run(["resolve", "--json", ...args], { env });
  assert.equal(stderr, "");
  return Object.fromEntries(
    JSON.parse(stdout).members[0].settings.map(({ key, value, source }) => [key, `${value} < ${source}`]),
  );
}

Deno.test("with no config", async (test) => {
  await using model = startProvider();
  await using client = makeClient({ prompts });
  const hi = (env, ...args) => client.run(["run", "hi", ...args], { env });

  await test.step("and no provider, a call says how to set one up, and --render works", async () => {
    const { status, stderr } = await hi({ OPENAI_API_KEY: "" });
    assert.equal(status, 1);
    assert.match(stderr, /^promptssh: no model is set up\npromptssh: hint: export ANTHROPIC_API_KEY.*Ollama/);
    assert.equal((await hi({}, "--render")).stdout, "Hello\n");
  });
  await test.step("the one key that is set chooses the provider", async () => {
    const keys = {
      OPENAI: "api.openai.com",
      ANTHROPIC: "api.anthropic.com",
      GEMINI: "googleapis",
      OPENROUTER: "openrouter.ai",
    };
    for (const [name, host] of Object.entries(keys)) {
      const { endpoint, api_key } = await resolved(client, [], { [`${name}_API_KEY`]: "k" });
      assert.ok(endpoint.includes(host));
      assert.equal(api_key, `(hidden) < $${name}_API_KEY`);
    }
  });
  const env = {
    OPENAI_API_KEY: "for-openai\r\n",
    OPENAI_BASE_URL: model.url,
    OPENAI_ORG_ID: "for-openai",
    OPENAI_CUSTOM_HEADERS: "X-Key: for-openai\nno name: 1",
    OPENAI_LOG: "debug",
    ANTHROPIC_CUSTOM_HEADERS: "Authorization: for-a-gateway",
    ANTHROPIC_AUTH_TOKEN: "for-a-gateway",
    ANTHROPIC_API_KEY: "for-anthropic",
    PROMPTSSH_ANTHROPIC_ENDPOINT: model.url,
  };
  await test.step("several keys are no reason to guess", async () => {
    const { status, stderr } = await hi(env);
    assert.deepEqual([status, model.requests.length], [1, 0]);
    assert.match(stderr, /several providers.*OPENAI_API_KEY.*ANTHROPIC.*\n.*default = /);
  });
  await test.step("and each goes to its own provider only", async () => {
    await hi(env, "-m", "openai");
    await hi({ ...env, PROMPTSSH_PROVIDERS_DEFAULT: "anthropic" });
    await hi({ ...env, PROMPTSSH_OWN_ENDPOINT: model.url }, "-m", "own");
    const sent = model.requests.map(({ headers }) => [...headers.values()].filter((value) => value.includes("for-")));
    assert.deepEqual(sent, [
      ["Bearer for-openai"],
      ["Bearer for-anthropic", "for-anthropic"],
      ["Bearer for-anthropic"],
      [],
    ]);
  });
  await test.step("a running Ollama is used, with no model that it would forward", async () => {
    const models = [{ name: "big:cloud", remote_host: "elsewhere" }, { name: "nomic-embed-text" }, {
      name: "small:1b",
    }];
    const line = { message: { content: "From Ollama." }, done: true };
    await using ollama = startProvider(({ path }) => Response.json(path === "/api/chat" ? line : { models }));
    assert.equal((await hi({ OLLAMA_HOST: `0.0.0.0:${new URL(ollama.url).port}` })).stdout, "From Ollama.\n");
    const { model, truncate, shift } = ollama.requests.at(-1).body;
    assert.deepEqual([model, truncate, shift], ["small:1b", false, false]);
  });
  await test.step("a proxy is used, but not for a model on this machine", async () => {
    await using proxy = startProvider("Through the proxy.");
    const through = { HTTP_PROXY: new URL(proxy.url).origin, no_proxy: "other.invalid", PROMPTSSH_OWN_MODEL: "m" };
    const ask = async (endpoint) => (await hi({ ...through, PROMPTSSH_OWN_ENDPOINT: endpoint }, "-m", "own")).stdout;
    assert.equal(await ask("http://model.invalid/v1"), "Through the proxy.\n");
    assert.equal(await ask(model.url), "The server looks healthy.\n");
  });
});

Deno.test("precedence: flag, front matter, variant, provider, [providers]; the file before the environment", async () => {
  await using model = startProvider();
  const config = `[providers]\ntemperature = 0.1\ncache_ttl = 1\ntimeout = 11\nstream = true\ntop_p = 0.1
    [providers.openai]\nendpoint = "${model.url}"\napi_key = "hush"\nmodel = "m"\ntemperature = 0.2\ncache_ttl = 2\nmax_tokens = 2
    [providers.openai.terse]\ntemperature = 0.3\nmax_tokens = 3
    [[ssh]]\nhost = "db"\nmodel = "openai/pinned"`;
  const tuned = "---\nmodel: terse\nconfig: { temperature: 0.4 }\n---\nHello";
  await using client = makeClient({ config, prompts: { tuned } });
  const env = {
    PROMPTSSH_OPENAI_CACHE_TTL: "9",
    PROMPTSSH_OPENAI_TIMEOUT: "99",
    PROMPTSSH_OPENAI_TERSE_TOP_P: "0.9",
    PROMPTSSH_PROVIDERS_SYSTEM: "Hi",
    PROMPTSSH_PROVIDERS_STREAM: "false",
    OPENAI_API_KEY: "other",
  };
  assert.deepEqual(await resolved(client, ["tuned"], env), {
    model: "m < [providers.openai]",
    endpoint: `${model.url} < [providers.openai]`,
    api_key: "(hidden) < [providers.openai]",
    temperature: "0.4 < the front matter",
    max_tokens: "3 < [providers.openai.terse]",
    top_p: "0.9 < $PROMPTSSH_OPENAI_TERSE_TOP_P",
    cache_ttl: "2 < [providers.openai]",
    timeout: "99 < $PROMPTSSH_OPENAI_TIMEOUT",
    stream: "true < [providers]",
    system: '"Hi" < $PROMPTSSH_PROVIDERS_SYSTEM',
  });
  await client.run(["run", "tuned", "--config-temperature", "0.5"], { env });
  assert.equal(model.requests[0].body.temperature, 0.5);
  assert.equal((await resolved(client, ["tuned", "--host", "db"])).model, "pinned < the pin of db in [[ssh]]");
  assert.match((await client.run(["resolve", "terse"])).stdout, /^ {2}temperature +0.3 +\[providers.openai.terse\]$/m);
  const { stderr } = await client.run(["resolve"], { env: { PROMPTSSH_OPENAI_TOP_P: "warm" } });
  assert.match(stderr, /PROMPTSSH_OPENAI_TOP_P must be a number/);
});

Deno.test("config edit creates a private file, and keeps an edit that has a mistake", async () => {
  await using client = makeClient();
  const file = (await client.run(["config", "path"])).stdout.trim();
  const edit = (line) => client.run(["config", "edit"], { env: { EDITOR: `printf '${line}\\n' >>` } });
  assert.equal((await edit('[providers.openai]\\napi_key = "hush"')).status, 0);
  assert.equal(Deno.statSync(file).mode & 0o777, 0o600);
  assert.equal((await client.run(["config"])).stdout, `# ${file}\n[providers.openai]\napi_key = "(hidden)"\n`);
  const { status, stderr } = await edit("modle = 1");
  assert.equal(status, 1);
  assert.match(stderr, /config.toml:\d+: unknown key "modle".*"model"/);
  assert.match(Deno.readTextFileSync(file), /hush.*modle/s);
});

Deno.test("a state directory that cannot be made locks nobody out", async () => {
  await using model = startProvider();
  await using client = makeClient({ config: model.config, prompts, files: { ".local": "a file" } });
  const { status, stdout, stderr } = await client.run(["run", "hi"]);
  assert.deepEqual([status, stdout], [0, "The server looks healthy.\n"]);
  assert.match(stderr, /this run is not logged: cannot open/);
});
