import assert from "node:assert/strict";
import { PLACEHOLDER, PNG } from "./agent_helpers.ts";
import { makeClient } from "./lab/client.ts";
import { ERAS, open } from "./lab/mcp.ts";
import { exists, until } from "./lab/process.ts";
import { ISOLATED, PASSWORD, startServer } from "./lab/server.ts";

const SECRET = "Zk8vQ2pX7wLm4Tn9";
const [YES, NO] = [{ action: "accept", content: { answer: "yes" } }, { action: "decline" }];

for (const era of Object.keys(ERAS)) {
  Deno.test(`an MCP client of the ${era} protocol`, async (t) => {
    await using server = await startServer({
      files: {
        "dot.png": PNG,
        "stock.conf": "password = changeme\n",
        secret: "token = Hq7rT2mXv9Lp4Wz8\n",
        "app/db.conf": `port = 80\npassword = ${SECRET}\n`,
      },
    });
    await using user = makeClient({ server, config: '[[ssh]]\nallow = ["sh *", "uptime"]' });
    await using mcp = await open(user, ["web1:app"], { era, asks: true });
    const { client, call, asked, answers } = mcp;
    const app = `${server.home}/app`;

    await t.step("gets the tools, annotated, and no way to another host", async () => {
      const { tools } = await client.listTools();
      const hints = tools.map(({ name, annotations }) => `${name} ${annotations.readOnlyHint}`).join(", ");
      assert.equal(hints, "read true, write false, edit false, bash false, ls true, grep true, find true, jobs false");
      await assert.rejects(call("ssh_connect", { host: "web1" }), /no tool ssh_connect/);
    });

    await t.step("reads masked text that names its host, and writes the secret back after a diff", async () => {
      const { text } = await call("read", { path: "db.conf" });
      assert.ok(text.startsWith(`[web1:${app}]\n`));
      const [placeholder] = text.match(PLACEHOLDER);
      answers.push(YES);
      await call("write", { path: "db.conf", content: `port = 81\npassword = ${placeholder}\n` });
      assert.equal(Deno.readTextFileSync(`${app}/db.conf`), `port = 81\npassword = ${SECRET}\n`);
      assert.match(asked.at(-1), /^write web1:[^]*-port = 80\n\+port = 81\n password = PSSH_SECRET_/);

      answers.push(YES);
      const command = `sh -c 'echo ${placeholder}; echo ${placeholder} | wc -c'`;
      assert.match((await call("bash", { command })).text, new RegExp(`${placeholder}\n *17\n`));
      assert.ok(asked.at(-1).startsWith("holds a secret") && asked.at(-1).endsWith(`$ ${command}`));
      answers.push({ action: "accept", content: { answer: "no" } });
      assert.match((await call("bash", { command })).text, /denied/);
      const failed = await call("read", { path: placeholder });
      assert.ok(failed.isError && failed.text.startsWith("[web1:"));
      assert.ok((await call("write", { path: "x", content: "PSSH_SECRET_00000000" })).isError);
      assert.ok(!`${text} ${failed.text} ${asked}`.includes(SECRET) && !exists(`${app}/x`));
    });

    await t.step("is told which placeholder is a factory default", async () => {
      const { text } = await call("read", { path: "~/stock.conf" });
      assert.match(text, /password = (PSSH_SECRET_\w+)\n[^]*default values: \1/);
    });

    await t.step("gets an image as an image", async () => {
      const { content } = await call("read", { path: "~/dot.png" });
      assert.deepEqual(content[1], { type: "image", mimeType: "image/png", data: PNG.toBase64() });
    });

    await t.step("runs a command only once it is accepted, and remembers always", async () => {
      const command = "echo password=$(id)x >>runs";
      for (const content of [{}, undefined]) {
        answers.push({ action: "accept", content });
        assert.match((await call("bash", { command })).text, /denied/);
      }
      answers.push(NO, { action: "cancel" }, { action: "accept", content: { answer: "always" } });
      assert.match((await call("bash", { command })).text, /denied/);
      assert.ok((await call("bash", { command })).isError && !exists(`${app}/runs`));
      assert.ok(asked.at(-1).includes(command));
      await call("bash", { command });
      const questions = asked.length;
      await call("bash", { command });
      assert.equal(asked.length, questions);
      assert.equal(Deno.readTextFileSync(`${app}/runs`).match(/\n/g).length, 2);
    });

    await t.step("refuses an approved edit if the file changed during the question", async () => {
      const answer = Promise.withResolvers();
      const questions = asked.length;
      answers.push(answer.promise);
      const editing = call("edit", { path: "db.conf", edits: [{ oldText: "81", newText: "82" }] });
      await until(() => asked.length > questions);
      Deno.writeTextFileSync(`${app}/db.conf`, "port = 81\nnew = 1\n");
      answer.resolve(YES);
      assert.match((await editing).text, /changed/);
    });

    await t.step("gets progress, and cancelling stops the command on the server", async () => {
      const cancel = new AbortController();
      const messages = [];
      const options = { signal: cancel.signal, onprogress: ({ message }) => messages.push(message) };
      answers.push(YES);
      const running = call("bash", { command: "echo $$ >pid; printf '\\33[31m'; cat ~/secret; sleep 600" }, options);
      await until(() => messages.some((message) => /1 line of output\ntoken = PSSH_SECRET_\w+$/.test(message)));
      cancel.abort();
      await assert.rejects(running);
      await until(async () => (await server.exec(`ps -o stat= -p $(cat ${app}/pid) | grep -v Z`)).status !== 0);
    });

    await t.step("has used one login, leaves nothing, and is in the log", async () => {
      await client.close();
      await server.waitUntilClean();
      assert.equal(server.logins(), 1);
      const { stdout } = await user.run(["log"]);
      assert.match(stdout, /write[^]*approved[^]*denied[^]*cancelled/);
      assert.ok(!stdout.includes(SECRET));
    });

    await t.step("without elicitation is refused, and told of --mode auto", async () => {
      await using plain = await open(user, ["web1"], { era });
      assert.match((await plain.call("write", { path: "made", content: "" })).text, /refused[^]*--mode auto/);
      assert.ok(!exists(`${server.home}/made`));
      await using auto = await open(user, ["web1", "--mode", "auto"], { era });
      await auto.call("write", { path: "made", content: "" });
      assert.ok(exists(`${server.home}/made`));
      assert.match((await auto.call("bash", { command: "id", sudo: true })).text, /refused.*root/);
    });
  });
}

Deno.test("an MCP client moves only among the hosts that config.toml names", async () => {
  await using server = await startServer({ files: { "app/db.conf": `password = ${SECRET}\n` } });
  await using user = makeClient({
    servers: { web1: server, web2: server, vault: server, unnamed: server },
    config: `[[ssh]]\nhost = "web1"\npath = "app"\nagent = "read-only"\n[[ssh]]\nhost = "web2"\nagent = "auto"
      [[ssh]]\nhost = "vault"\nmodel = "ollama/own"`,
  });
  await using mcp = await open(user, []);
  const { call } = mcp;
  assert.match((await call("ls")).text, /not connected/);
  assert.match((await call("ssh_hosts")).text, /\nweb1, path app\nweb2\nvault, unavailable: pinned to a model$/);
  assert.match((await call("ssh_connect", { host: "web1" })).text, /Host: web1[^]*\/app\n[^]*Mode: read-only/);
  for (const host of ["vault", "unnamed", "local", "root@web2", "web2:/", 7]) {
    assert.ok((await call("ssh_connect", { host })).isError, host);
  }
  assert.equal(server.logins(), 1);
  assert.ok((await call("ssh_connect", { host: "web2", path: "/no/such" })).isError);
  assert.match((await call("ssh_status")).text, /^\[web1:/);
  assert.match((await call("bash", { command: "touch x" })).text, /read-only/);

  const [content] = (await call("read", { path: "db.conf" })).text.match(PLACEHOLDER);
  await call("ssh_connect", { host: "web2" });
  assert.match((await call("write", { host: "web2", path: "copy", content })).text, /^\[web2:[^]*no placeholder/);
  assert.ok(!exists(`${server.home}/copy`));

  assert.equal((await user.run(["mcp", "--mode", "auto"])).status, 2);
  const pinned = await user.run(["mcp", "vault"]);
  assert.deepEqual([pinned.status, /pinned to ollama\/own/.test(pinned.stderr)], [1, true]);
  assert.partialDeepStrictEqual(await user.run(["mcp", "web1"]), { status: 0, stdout: "", stderr: "" });
});

Deno.test("without a terminal, MCP logs in by SSH_ASKPASS or a master, or fails with that hint", {
  ignore: !ISOLATED,
}, async () => {
  await using server = await startServer({ auth: "password" });
  await using user = makeClient({
    server,
    sshConfig: "ControlPath ${HOME}/master",
    files: { askpass: `#!/bin/sh\necho ${PASSWORD}\n` },
  });
  const env = { SSH_ASKPASS: `${user.home}/askpass` };
  {
    await using asking = await open(user, ["web1"], { env });
    assert.ok(!(await asking.call("ls")).isError);
  }
  await using bare = await open(user, ["web1"]);
  assert.match((await bare.call("ls")).text, /^\[web1\][^]*ControlMaster[^]*SSH_ASKPASS/);
  await user.sh("SSH_ASKPASS_REQUIRE=force ssh -MNf web1 >/dev/null 2>&1", { env });
  assert.ok(!(await bare.call("ls")).isError);
  assert.equal(server.logins(), 2);
  await bare.client.close();
  assert.equal((await user.ssh(["-O", "exit", "web1"])).status, 0, "the user's master is left running");
});
