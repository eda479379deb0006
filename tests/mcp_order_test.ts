// Clients send all the calls of one step at once.
import assert from "node:assert/strict";
import { makeClient } from "./lab/client.ts";
import { open } from "./lab/mcp.ts";
import { exists, until } from "./lab/process.ts";
import { startServer } from "./lab/server.ts";

const CONFIG = '[[ssh]]\nhost = "web1"\nagent = "auto"\n[[ssh]]\nhost = "web2"\nagent = "auto"\n' +
  '[[ssh]]\nhost = "careful"\n';

Deno.test("MCP calls that are sent together", async (t) => {
  await using server = await startServer({ files: { conf: "port 80\n", "app/marker": "" } });
  await using user = makeClient({ servers: { web1: server, web2: server, careful: server }, config: CONFIG });
  await using mcp = await open(user, [], { asks: true });
  const { call, asked, answers } = mcp;
  const bash = (command, more) => call("bash", { command, ...more });
  const last = async (...calls) => (await Promise.all(calls)).at(-1).text;
  const made = (name) => exists(`${server.home}/${name}`);
  await call("ssh_connect", { host: "web1" });

  await t.step("run in their order", async () => {
    const edits = [{ oldText: "80", newText: "81" }];
    assert.match(await last(call("edit", { path: "conf", edits }), bash("cat conf")), /port 81/);
    assert.match(await last(bash("cd app"), bash("ls; cd")), /marker/);
  });

  await t.step("go to the host of an ssh_connect before them, or nowhere if it fails", async () => {
    assert.match(await last(call("ssh_connect", { host: "web2" }), bash("true")), /^\[web2:.*\n\[exit status 0/);
    assert.match(await last(call("ssh_connect", { host: "web1", path: "/gone" }), bash(": >stray")), /not run/);
    assert.ok(!made("stray"));
    assert.match(await last(bash("true")), /^\[web2:.*\n\[exit status 0/);
  });

  await t.step("a change that is approved, and cancelled while it waits, is never made", async () => {
    await call("ssh_connect", { host: "careful" });
    const [yes, answer, cancel] = [
      { action: "accept", content: { answer: "yes" } },
      Promise.withResolvers(),
      new AbortController(),
    ];
    answers.push(answer.promise, yes);
    const write = assert.rejects(call("write", { path: "conf", content: "late" }, { signal: cancel.signal }));
    await until(() => asked.length === 1);
    const long = bash(": >begun; until [ -e go ]; do sleep 0.05; done");
    await until(() => made("begun"));
    answer.resolve(yes);
    await mcp.client.listTools();
    await mcp.client.listTools();
    cancel.abort();
    await write;
    await mcp.client.listTools();
    Deno.writeTextFileSync(`${server.home}/go`, "");
    assert.match(await last(long, call("read", { path: "conf" })), /port 81/);
  });
});
