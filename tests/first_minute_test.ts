// A user who has yet to choose a model, and prompts that name one which they lack.
import assert from "node:assert/strict";
import { parseConfig } from "../lib/config/config.ts";
import { withSetting } from "../lib/config/save.ts";
import { makeClient } from "./lab/client.ts";
import { exists } from "./lab/process.ts";
import { echo, startProvider } from "./lab/provider.ts";

const prompts = { say: "Say {{stdin}}" };
const fileOf = (client) => `${client.home}/.config/promptssh/config.toml`;

async function answer(terminal, question, line) {
  await terminal.waitFor(question);
  await terminal.type(line);
}

Deno.test("with no model, a call offers to choose, checks the choice, saves it, and goes on with its input", async () => {
  await using model = startProvider((request) =>
    request.headers.get("authorization") === "Bearer right-key" ? echo(request) : { status: 401, text: "bad key" }
  );
  await using client = makeClient({ prompts });
  const terminal = await client.terminal();
  await terminal.type(`echo piped words | promptssh run say; echo "[exit $?]"`);
  await answer(terminal, /no model is set up.*anthropic.*Which model\?.*\)$/s, "99");
  await terminal.waitFor(/numbers go from 1 to 10\nWhich.*\)$/);
  for (const key of ["wrong-key", "right-key"]) {
    await terminal.type("10");
    await answer(terminal, /Endpoint, .*:$/, model.url);
    await answer(terminal, /API key, .*:$/, key);
    if (key === "right-key") break;
    await terminal.waitFor(/HTTP 401: bad key\n.*\nWhich model.*\)$/);
    assert.ok(!exists(fileOf(client)));
  }
  assert.equal(await terminal.exited(), 0);
  assert.match(await terminal.screen(), /compatible is now the default.*\nSay piped words\n/);
  assert.doesNotMatch(await terminal.screen(), /right-key/);
  assert.equal(Deno.statSync(fileOf(client)).mode & 0o777, 0o600);
  assert.equal((await client.run(["run", "say"], { stdin: "again" })).stdout, "Say again\n");
});

Deno.test("with several, the choice goes into the user's own file, which keeps its comments and its link", async () => {
  await using model = startProvider((request) => request.body.model);
  const table = (name) => `[providers.${name}] # mine\r\nendpoint = "${model.url}"\r\nmodel = "model-${name}"\r\n`;
  const own = table("a") + table("b");
  await using client = makeClient({ prompts: { hi: "Hello" }, files: { "dotfiles/promptssh": own } });
  Deno.symlinkSync(`${client.home}/dotfiles/promptssh`, fileOf(client));
  const terminal = await client.terminal(["run", "hi"]);
  await answer(terminal, /several providers.* 2 +b +set up by \[providers.b\].*Which model.*\)$/s, "");
  assert.equal(await terminal.exited(), 1);
  assert.equal(model.requests.length, 0);
  await terminal.type(`promptssh run hi; echo "[exit $?]"`);
  await answer(terminal, /Which model.*\)$/, "2");
  await terminal.waitFor("\nmodel-b\n[exit 0]");
  await terminal.type("promptssh config model");
  await answer(terminal, /Which model.*\)$/, "a/other");
  await terminal.waitFor("a/other is now the default");
  assert.equal(
    Deno.readTextFileSync(`${client.home}/dotfiles/promptssh`),
    `${own}\r\n[providers]\r\ndefault = "a/other"\r\n`,
  );
  assert.ok(Deno.lstatSync(fileOf(client)).isSymlink);
});

Deno.test("the agent offers it too, and then has its piped task or its keyboard", async () => {
  await using model = startProvider((request) => `Heard: ${echo(request).includes("mend it")}`);
  const config = ["a", "b"].map((name) => `[providers.${name}]\nendpoint = "${model.url}"\n`).join("");
  for (const piped of [true, false]) {
    await using client = makeClient({ config });
    const terminal = await client.terminal();
    await terminal.type(piped ? "echo mend it | promptssh agent local -" : "promptssh agent");
    await answer(terminal, /Which model.*\)$/, "1");
    if (!piped) await answer(terminal, /now the default.*>$/s, "mend it");
    await terminal.waitFor("Heard: true");
  }
});

Deno.test("a provider is asked for what it lacks", async () => {
  await using azure = startProvider(() =>
    Response.json({ type: "message", content: [{ type: "text", text: "OK" }], stop_reason: "end_turn" })
  );
  await using client = makeClient();
  const terminal = await client.terminal(["config", "model"]);
  await answer(terminal, /Which model.*\)$/, "foundry");
  await answer(terminal, /Endpoint:$/, new URL("/anthropic", azure.url).href);
  await answer(terminal, /API key .*:$/, " pasted-key ");
  assert.equal(await terminal.exited(), 0);
  assert.equal(
    parseConfig(Deno.readTextFileSync(fileOf(client))).providers.get("foundry").settings.api_key,
    "pasted-key",
  );
});

Deno.test("a setting replaces only its own table's", () => {
  const text = '[providers]\ntimeout = 5\n[providers.a]\ndefault = "kept"\napi_key = ""\n';
  assert.equal(
    withSetting(withSetting(text, "providers", "default", "a"), "providers.a", "api_key", 'k"\\'),
    '[providers]\ndefault = "a"\ntimeout = 5\n[providers.a]\ndefault = "kept"\napi_key = "k\\"\\\\"\n',
  );
});

Deno.test("a prompt that names a provider which the user lacks says how to run it with theirs", async () => {
  await using model = startProvider();
  const models = ["vertexai/gemini-2.5-pro", "googleai/gemini-2.5-flash", "ollama/qwen3", "bedrock"];
  const prompts = Object.fromEntries(models.map((name, index) => [`p${index}`, `---\nmodel: ${name}\n---\nHello`]));
  await using client = makeClient({ config: model.config, prompts });
  for (const [index, name] of models.entries()) {
    const { status, stderr } = await client.run(["run", `p${index}`]);
    assert.equal(status, 1);
    assert.ok(
      stderr.includes(`hint: the prompt asks for ${name}: add -m openai/scripted to run it with your own`),
      stderr,
    );
  }
  assert.equal((await client.run(["run", "p0", "-m", "openai/scripted"])).status, 0);
});
