// Clients send all the calls of one step at once, and one server may serve several conversations.
import assert from "node:assert/strict";
import { makeClient } from "./lab/client.ts";
import { open } from "./lab/mcp.ts";
import { exists, until } from "./lab/process.ts";
import { startServer } from "./lab/server.ts";

const CONFIG = '[[ssh]]\nhost = "web1"\nagent = "auto"\n[[ssh]]\nhost = "web2"\nagent = "auto"\n' +
  '[[ssh]]\nhost = "careful"\n';
const BUILD = ": >begun; until [ -e go ]; do sleep 0.05; done; rm begun go";

Deno.test("MCP calls that are sent together", async (t) => {
  await using server = await startServer({ files: { conf: "port 80\n", "app/marker": "" } });
  await using user = makeClient({ servers: { web1: server, web2: server, careful: server }, config: CONFIG });
  await using mcp = await open(user, [], { asks: true });
  const { call, asked, answers } = mcp;
  const bash = (command, host) => call("bash", { command, host });
  const last = async (...calls) => (await Promise.all(calls)).at(-1).text;
  const made = (name) => exists(`${server.home}/${name}`);
  const finishBuild = () => Deno.writeTextFileSync(`${server.home}/go`, "");

  await t.step("go to the host of an ssh_connect before them, or nowhere if it fails", async () => {
    assert.match(await last(call("ssh_connect", { host: "web1", path: "/gone" }), bash(": >stray")), /not run/);
    assert.ok(!made("stray"));
    assert.match(await last(call("ssh_connect", { host: "web1" }), bash("true")), /^\[web1:.*\n\[exit status 0/);
  });

  await t.step("run in their order", async () => {
    const edits = [{ oldText: "80", newText: "81" }];
    assert.match(await last(call("edit", { path: "conf", edits }), bash("cat conf")), /port 81/);
    assert.match(await last(bash("cd app"), bash("ls; cd")), /marker/);
  });

  await t.step("give no terminal escapes, and none hides a secret", async () => {
    const output = await last(
      bash("printf '\\33[31mpass\\33[0mword = Zk8vQ2\\33[1mpX7wLm4Tn9\\33]0;title\\7\\n' | tee loud"),
    );
    for (const text of [output, await last(call("read", { path: "loud" }))]) {
      assert.match(text, /\npassword = PSSH_SECRET_[0-9a-f]{8}\n/);
    }
  });

  await t.step("a read does not wait behind a build, and a change does", async () => {
    const waiting = [bash(BUILD), call("write", { path: "after", content: "" })];
    assert.match((await call("read", { path: "conf" })).text, /port 81/);
    assert.match((await bash("uname")).text, /exit status 0/);
    assert.ok(!made("after"));
    finishBuild();
    await Promise.all(waiting);
    assert.ok(made("after"));
  });

  await t.step("must name their host once a second is connected, or on its way", async () => {
    const { tools } = await mcp.client.listTools();
    assert.ok(tools.slice(0, 7).every(({ inputSchema }) => inputSchema.properties.host));
    assert.match(await last(call("ssh_connect", { host: "web2" }), bash(": >stray")), /host is required/);
    assert.match(await last(bash(": >stray")), /host is required, since web1 and web2/);
    assert.match(await last(bash(": >stray", "local")), /no host that the user's config.toml names/);
    assert.ok(!made("stray"));
    assert.match(await last(bash("cd app", "web2"), bash("true", "web1")), new RegExp(`^\\[web1:${server.home}\\]`));
    assert.match(await last(call("ssh_status")), /^\[web1:[^]*\n\[web2:.*\/app\]/);
  });

  await t.step("a copy follows the command that makes its file, and never involves this machine", async () => {
    const copy = call.bind(undefined, "copy");
    await last(bash("sleep 1.5; echo built >artefact", "web1"), copy({ from: "web1:artefact", to: "web2:shipped" }));
    assert.equal(Deno.readTextFileSync(`${server.home}/app/shipped`), "built\n");
    assert.match(await last(copy({ from: "local:.ssh/config", to: "web2:stolen" })), /no host that/);
    assert.match(await last(copy({ from: "artefact", to: "web2:unsure" })), /host is required/);
  });

  await t.step("a change that is cancelled while it waits is never made, although it was approved", async () => {
    const host = "careful";
    const yes = { action: "accept", content: { answer: "yes" } };
    const [answer, cancel] = [Promise.withResolvers(), new AbortController()];
    answers.push(answer.promise, yes);
    const waits = Promise.withResolvers();
    let answered = false;
    const options = { signal: cancel.signal, onprogress: () => answered && waits.resolve() };
    const write = assert.rejects(call("write", { host, path: "conf", content: "late" }, options));
    await until(() => asked.length === 1);
    const long = bash(BUILD, host);
    await until(() => made("begun"));
    answered = true;
    answer.resolve(yes);
    // Progress shows that the server has the answer, and a later reply that it has the cancellation.
    await waits.promise;
    cancel.abort();
    await write;
    assert.match((await bash("uname", host)).text, /exit status 0/);
    assert.match((await call("read", { host, path: "conf" })).text, /port 81/);
    finishBuild();
    assert.match(await last(long, call("read", { host, path: "conf" })), /port 81/);
  });
});
