import assert from "node:assert/strict";
import { call, CTRL_C, dialogue, PLACEHOLDER, play, QUESTION, results } from "./agent_helpers.ts";
import { makeClient } from "./lab/client.ts";
import { exists, freePort, until } from "./lab/process.ts";
import { startProvider } from "./lab/provider.ts";
import { startRelay } from "./lab/relay.ts";
import { startServer } from "./lab/server.ts";

const SECRET = "Zk8vQ2pX7wLm4Tn9";

Deno.test("a conversation with the agent", async (t) => {
  const files = { "app/readme": "the server's\n", "app/logs/today": "", "app/db.conf": `password = ${SECRET}\n` };
  await using server = await startServer({ files });
  await using relay = await startRelay(server);
  await using provider = startProvider();
  await using inHouse = startProvider("In house.");
  await using client = makeClient({
    servers: { web1: relay, web2: server, vault: server, safe: server, down: { ...server, port: freePort() } },
    sshConfig: "Host web1\n  ServerAliveInterval 1\n  ServerAliveCountMax 2\n",
    files: { "shop/readme": "this machine's\n" },
    config: `${provider.config}
      [providers.house]\nendpoint = "${inHouse.url}"\nmodel = "own"
      [[ssh]]\nhost = "web1"\npath = "app"\ngroups = ["staging"]
      [[ssh]]\nhost = "vault"\nmodel = "house"
      [[ssh]]\nhost = "safe"\nmodel = "openai"`,
  });
  const app = `${server.home}/app`;
  const terminal = await client.terminal();
  const say = dialogue(terminal);
  assert.ok((await say("cd shop; promptssh agent; echo [exit $?]")).endsWith(`local:${client.home}/shop>`));

  await t.step("/ssh picks from the hosts by group, and a failed connect changes nothing", async () => {
    assert.match(await say("/ssh hosts"), /staging\n +1 +web1 .* app\n\(no group\)\n[^]*web2/);
    assert.match(await say("/ssh down"), /cannot connect to down[^]*\nlocal:/);
    assert.match(await say("/ssh web2:/no/such"), /cannot enter[^]*\nlocal:/);
    await say("/ssh", /cancels\):$/);
    assert.ok((await say("1")).endsWith(`web1:${app}>`));
    assert.match(await say("/ssh status"), /Host: web1[^]*, connected\nMode: ask\nTools: read, /);
    assert.match(await say("/ssh help"), /\/ssh cd \[PATH\]/);
    assert.match(await say("/shh"), /no command \/shh/);
  });

  await t.step("the local project's paths map to the remote directory, and no others", async () => {
    const read = (path) => call("read", { path });
    play(provider, read(`${client.home}/shop/readme`), read(`${client.home}/readme`), "Read.");
    await say("/var is where to look");
    assert.match(results(provider)[0], /the server's/);
    assert.ok(results(provider)[1].includes(`${client.home}/readme`));
  });

  await t.step("/ssh cd moves, with a picker or a path, on the same login", async () => {
    const logins = server.logins();
    assert.match(await say("/ssh cd", /cancels\):$/), /3 +logs/);
    await say("logs", /choose .*logs[^]*cancels\):$/);
    await say(".");
    assert.ok((await say("/ssh pwd")).includes(`\nweb1:${app}/logs\n`));
    assert.ok((await say("/ssh cd nowhere")).endsWith("/logs>"));
    assert.ok((await say("/ssh cd ..")).endsWith(`${app}>`));
    await say("/ssh web1:app/logs");
    assert.ok((await say("!cd ..")).endsWith(`${app}>`));
    assert.equal(server.logins(), logins);
  });

  await t.step("the answer streams, Ctrl-C stops it, and the arrow keys bring the line back", async () => {
    play(provider, { chunks: ["So far\x1b]0;title\x07 so good"], fault: "stall" }, "Again.");
    await say("tell me", /So far so good/);
    assert.match(await say(CTRL_C), /stopped/);
    await until(() => provider.requests[0].cancelled);
    await say({ key: "Up" }, /tell me$/);
    await say("", /Again\.\n\[context 15 tokens, \d+% full; so far \d+ in, \d+ out\]\n.*>$/);
    assert.match(provider.requests[1].text, /the server's[^]*tell me$/);
  });

  await t.step("a paste of several lines is one message, and Tab completes a command", async () => {
    play(provider, "Seen.");
    await terminal.write("\x1b[200~a trace:\r!touch pasted\r\tend\x1b[201~");
    await say("", /Seen\.\n[^]*>$/);
    assert.ok(provider.requests[0].text.endsWith("a trace:\n!touch pasted\n\tend"));
    await terminal.write("/ssh pw");
    await say({ key: "Tab" }, /d$/);
    assert.ok((await say("")).includes(`\nweb1:${app}\n`));
  });

  await t.step("Ctrl-C stops a question, and a command on the server, and the link stays", async () => {
    const logins = server.logins();
    const sleep = call("bash", { command: "sleep 600 & echo $! >pid; echo started; wait" });
    play(provider, sleep, { toolCalls: [...sleep.toolCalls, ...call("ls", {}).toolCalls] }, "Fine.");
    await say("wait", QUESTION);
    await say(CTRL_C);
    assert.ok(!exists(`${app}/pid`));
    await say("wait", QUESTION);
    await say("what?", QUESTION);
    await say("a", /started$/);
    await say(CTRL_C);
    await until(async () => (await server.exec(`ps -o stat= -p $(cat ${app}/pid) | grep -v Z`)).status !== 0);
    assert.match(await say("!echo $((6 * 7))"), /\n42\n/);
    await say("!!echo kept to myself");
    await say("and now?");
    assert.match(provider.requests.at(-1).text, /stopped this call[^]*Not run[^]*\n42\n/);
    assert.doesNotMatch(provider.requests.at(-1).text, /kept to myself/);
    assert.equal(server.logins(), logins);
  });

  await t.step("a denial gives its reason, and holds back the command that was to follow", async () => {
    const both = [call("write", { path: "readme", content: "new\n" }), call("bash", { command: "./restart" })];
    play(provider, { toolCalls: both.flatMap(({ toolCalls }) => toolCalls) }, "I see.");
    await say("rewrite it", QUESTION);
    await say("n keep the wording");
    assert.match(results(provider).slice(-2).join("\n"), /denied this: keep the wording\nnot run/);
  });

  await t.step("/undo takes back file changes, the last first", async () => {
    play(
      provider,
      call("write", { path: "readme", content: "new\n" }),
      call("write", { path: "more", content: "x" }),
      "Ok.",
    );
    await say("rewrite it", QUESTION);
    await say("y", QUESTION);
    await say("y");
    await say("/undo");
    assert.deepEqual([exists(`${app}/more`), Deno.readTextFileSync(`${app}/readme`)], [false, "new\n"]);
    assert.match(await say("/undo"), /-new\n\+the server's/);
    assert.equal(Deno.readTextFileSync(`${app}/readme`), "the server's\n");
    assert.match(await say("/undo"), /no file change to undo/);
  });

  await t.step("keepalives notice a lost link, and the next call reconnects in the same directory", async () => {
    relay.freeze();
    assert.match(await say("!touch lost"), /was lost[^]*outcome is unknown/);
    assert.match(await say("/ssh status"), /lost; the next call reconnects/);
    relay.cut();
    assert.ok((await say("!pwd")).includes(`\n${app}\n`));
    assert.ok(!exists(`${client.home}/shop/lost`) && !exists(`${app}/lost`));
  });

  await t.step("a secret is restored only on the host it came from", async () => {
    const copy = ({ text }) => call("write", { path: `${server.home}/copy`, content: text.match(PLACEHOLDER)[0] });
    // The model has not been sent this yet when the host changes.
    await say("!cat db.conf");
    await say("/ssh web2");
    play(provider, copy, ({ text }) => `No luck with ${text.match(PLACEHOLDER)[0]} here.`);
    assert.match(await say("copy the password"), /No luck with PSSH_SECRET_\w+ here/);
    assert.match(results(provider).at(-1), /no placeholder for a secret from this host/);
    assert.ok(!exists(`${server.home}/copy`));
    await say("/ssh web1");
    play(provider, copy, ({ text }) => call("bash", { command: `echo ${text.match(PLACEHOLDER)}` }), "Copied.");
    await say("copy the password", QUESTION);
    assert.match(await say("y", QUESTION), /holds a secret/);
    await say("y");
    assert.equal(Deno.readTextFileSync(`${server.home}/copy`), SECRET);
    assert.ok(!JSON.stringify(provider.requests.at(-1).body).includes(SECRET));
  });

  await t.step("a conversation from a pinned host stays with its model", async () => {
    play(provider, "Outside.");
    assert.match(await say("/ssh vault"), /model house\/own \(pinned\)/);
    assert.match(await say("hello"), /In house/);
    assert.ok((await say("/ssh off")).endsWith(`local:${client.home}/shop>`));
    assert.match(await say("hello again"), /In house/);
    assert.match(await say("/ssh safe"), /must stay with house[^]*\/new[^]*\nlocal:/);
    assert.equal(provider.requests.length, 0);
    await say("/new");
    assert.match(await say(`the password = ${SECRET}`), /Outside/);
    assert.doesNotMatch(provider.requests[0].text, /hello/);
  });

  await t.step("an always lasts for the conversation, and no longer", async () => {
    play(provider, call("bash", { command: "sleep 600 & echo $! >pid; echo started; wait" }));
    await say("/ssh web1");
    await say("wait", QUESTION);
    await say(CTRL_C);
  });

  await t.step("Ctrl-D leaves nothing behind but a history without secrets", async () => {
    await say({ key: "C-d" }, /\[exit 0\]/);
    await server.waitUntilClean();
    assert.equal((await client.sh(`grep -r ${SECRET} .local`)).status, 1);
    await say("promptssh agent");
    await say({ key: "Up" }, / wait$/);
  });
});
