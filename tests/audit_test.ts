// What a session leaves on record, and what a server can get of a model.
import assert from "node:assert/strict";
import { must } from "./lab/process.ts";
import { startLab } from "./lab/session.ts";

const ENV = "DB_PASSWORD=hunter2-Zq81x\nDEBUG=1\n";

Deno.test("the log and the stats of a session", async (test) => {
  await using lab = await startLab({
    ssh: `prompts = ["say", "survey"]`,
    server: { files: { "app.env": ENV } },
    client: { prompts: { survey: `{{cat "app.env"}}{{exec "echo" "postgres://app:s3cret-Kw9@db/shop"}}` } },
  });
  const log = async (...args) =>
    (await lab.client.run(["log", "--json", ...args])).stdout.split("\n").filter(Boolean).map((line) =>
      JSON.parse(line)
    );

  await test.step("are empty at first", async () => {
    assert.deepEqual(await log(), []);
    assert.match((await lab.client.run(["stats"])).stderr, /no runs/);
  });
  await test.step("a call is masked, restored and on record", async () => {
    const { stdout, stderr } = await lab.run("survey");
    assert.deepEqual([stdout, stderr], [`${ENV}postgres://app:s3cret-Kw9@db/shop\n`, "promptssh: masked 2 secrets\n"]);
    const [{ time, host, name, reads, model, sentBytes, masked, outcome }] = await log();
    assert.deepEqual([host, name, model, masked, outcome], ["web1", "survey", "openai/scripted", 2, "ok"]);
    assert.deepEqual(reads[0], { kind: "file", name: "app.env", bytes: ENV.length });
    assert.match(reads[1].name, /^echo .*app:\[redacted\]@db/);
    assert.equal(sentBytes, lab.provider.requests[0].body.messages.map(({ content }) => content).join("").length);
    assert.ok(Date.parse(time) <= Date.now());
  });
  await test.step("so is what was refused", async () => {
    const { stdout } = await lab.run("say -m openai/costly hi; echo $?; echo hi | promptssh run pass; echo $?");
    assert.deepEqual([stdout, lab.provider.requests.length], ["1\n1\n", 1]);
    assert.deepEqual((await log("-n", "2")).map(({ name, outcome }) => `${name} ${outcome}`), [
      "say refused",
      "pass refused",
    ]);
  });
  await test.step("--host chooses, and the text shows the same", async () => {
    await lab.client.run(["run", "say", "hi"]);
    assert.deepEqual((await log("--host", "local")).map(({ name }) => name), ["say"]);
    const { stdout } = await lab.client.run(["log", "--host", "WEB*", "--since", "1h"]);
    assert.match(
      stdout,
      /^[\d-]+ [\d:]+ {2}web1 {2}survey {2}ok .*\n {2}file +app.env, 34 B\n {2}command .*\n {2}model +openai/,
    );
    assert.doesNotMatch(stdout, /local/);
  });
  await test.step("stats add up by model, prompt and host", async () => {
    const stats = async (...args) => JSON.parse((await lab.client.run(["stats", "--json", ...args])).stdout);
    const brief = (figures) => figures.map(({ name, runs, inputTokens }) => `${name} ${runs} ${inputTokens}`);
    const { models, prompts, hosts } = await stats();
    assert.deepEqual([models, prompts, hosts].map(brief), [
      ["openai/scripted 2 20"],
      ["survey 1 10", "say 1 10"],
      ["web1 1 10", "local 1 10"],
    ]);
    assert.ok(models[0].tokensPerSecond > 0);
    assert.deepEqual(brief((await stats("--last")).hosts), ["local 1 10"]);
    assert.match((await lab.client.run(["stats"])).stdout, /^openai\/scripted +2 +0 +0 +20 +10 /m);
  });
  await test.step("a failed command's output is shown, and not recorded", async () => {
    lab.client.writePrompt("survey", `{{exec "sh" "-c" "cut -d= -f2 app.env; exit 3"}}`);
    assert.match((await lab.run("survey")).stderr, /sh exited with status 3: hunter2/);
    assert.equal((await log("-n", "1"))[0].error, "sh exited with status 3");
  });
  await test.step("no secret, key or input is on disk", async () => {
    const stored = await must(["sh", "-c", `cat ${lab.client.home}/.local/state/promptssh/store.db*`]);
    assert.doesNotMatch(stored, /hunter2|s3cret|scripted-key|DEBUG=1/);
  });
  await test.step("a server cannot continue a conversation that is not its session's", async () => {
    assert.match((await lab.run("say -c again")).stderr, /no earlier answer/);
    await lab.run("say first; say -c second");
    assert.equal(lab.provider.requests.at(-1).text, "said first\nsaid first\nsaid second");
  });
});

Deno.test("a new session gets no new allowance", async () => {
  await using lab = await startLab({ ssh: "max_calls_per_minute = 2" });
  assert.equal((await lab.run("say a; say b")).status, 0);
  assert.match((await lab.run("say c")).stderr, /limit of 2 calls a minute/);
});
