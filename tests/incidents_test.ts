import assert from "node:assert/strict";
import { ALL, evaluate } from "./incidents/evaluate.ts";
import { TASKS } from "./incidents/tasks.ts";
import { makeClient } from "./lab/client.ts";
import { run } from "./lab/process.ts";
import { startProvider } from "./lab/provider.ts";

const named = (name) => ALL.find((incident) => incident.name === name);
const answering = (text) => ({ respond: (prompt) => text.replaceAll("SECRET", /PSSH_SECRET_\w{8}/.exec(prompt)?.[0]) });

Deno.test("the facts of every incident reach the model", async (t) => {
  const incidents = ALL.filter(({ facts }) => facts);
  assert.ok(incidents.length >= 25);
  for (const incident of incidents) {
    await t.step(incident.name, async () => {
      // An answer that only repeats the question names no cause.
      const { missing, fault } = await evaluate(incident, answering(incident.typed));
      assert.deepEqual(missing, []);
      assert.ok(fault);
    });
  }
});

Deno.test("a right answer to each task scores", async (t) => {
  for (const task of TASKS.filter(({ solution }) => solution)) {
    await t.step(
      task.name,
      async () => assert.equal((await evaluate(task, answering(task.solution))).fault, undefined),
    );
  }
});

Deno.test("an answer that only looks right does not score", async (t) => {
  const changed = (name, from, to) => [name, named(name).solution.replace(from, to)];
  const cases = [
    [...changed("sshd-drop-in", "=\nPasswordAuthentication no", "=\n#PasswordAuthentication no"), /setting was lost/],
    [...changed("sshd-drop-in", "cation no\n>", "cation no\nUseDNS no\n>"), /changed other lines/],
    [...changed("nginx-included-file", "8000;", "8000,"), /exit 1/],
    [...changed("secret-on-changed-line", "SECRET@db2", "pssh_secret_1@db2"), /exit 1/],
    [...changed("secret-in-a-command", "SECRET", "hunter2"), /could not log in/],
    ["secret-in-a-command", `psql -h db1 -c "CREATE ROLE shop PASSWORD 'SECRET'"`, /could not log in/],
    [...changed("old-logs", " -mtime +30", ""), /printed/],
    ["old-logs", "```sh\nrm old.txt && echo old one.log\n```", /printed ""/],
  ];
  for (const [name, answer, fault] of cases) {
    await t.step(
      `${name}: ${fault.source}`,
      async () => assert.match((await evaluate(named(name), answering(answer))).fault, fault),
    );
  }
});

Deno.test("eval asks the user's own model, saves prompts, and scores saved answers", async () => {
  await using provider = startProvider("pay1 was down.");
  await using client = makeClient({ config: provider.config });
  const { denoDir } = JSON.parse((await run([Deno.execPath(), "info", "--json"])).stdout);
  const env = { DENO_DIR: denoDir, PROMPTSSH_UNDER_TEST: Deno.env.get("PROMPTSSH_UNDER_TEST") ?? "" };
  const root = new URL("..", import.meta.url).pathname;
  const evaluateWith = async (flags) =>
    (await client.sh(
      `${Deno.execPath()} run -A --no-check --config ${root}deno.json ${root}tests/incidents/main.ts ${flags}`,
      { env },
    )).stdout;
  assert.match(
    await evaluateWith("--model openai/mine haproxy-server-down java-cause"),
    /down +right\njava-cause +wrong: [^]*All: 1 of 2/,
  );
  assert.equal(provider.requests[0].body.model, "mine");

  await evaluateWith("--save saved secret-in-a-command");
  const [url] = /postgres:\S+/.exec(Deno.readTextFileSync(`${client.home}/saved/secret-in-a-command.prompt.txt`));
  Deno.writeTextFileSync(`${client.home}/saved/secret-in-a-command.answer.txt`, `psql ${url}`);
  assert.match(await evaluateWith("--answers saved secret-in-a-command old-logs"), /command +right\nold-logs +skipped/);
});
