import assert from "node:assert/strict";
import { LinkLost } from "../../lib/ssh/connection.ts";
import { makeClient } from "../lab/client.ts";
import { exists, freePort, LINUX, until } from "../lab/process.ts";
import { startRelay } from "../lab/relay.ts";
import { ISOLATED, PASSWORD, startServer } from "../lab/server.ts";
import { connectTo, sh, typist } from "./fixture.ts";

for (const shell of ["bash", "zsh", "fish", "tcsh", "ksh", "mksh", "ash"]) {
  const ignore = shell === "ash" && !LINUX;
  Deno.test(`the worker starts under ${shell}, whatever its start-up files print`, { ignore }, async () => {
    const noise = "echo hello; printf 'no newline'\n";
    const files = { ".bashrc": noise, ".zshenv": noise, ".cshrc": noise, ".config/fish/config.fish": noise };
    await using server = await startServer({ shell, files: { ...files, "it's a dir!/file": "found" } });
    await using client = makeClient({ server, sshConfig: "RequestTTY force\nRemoteCommand tmux attach" });
    await using host = await connectTo(client, { path: "~/it's a dir!" });
    assert.equal((await sh(host, "cat file")).text, "found");
  });
}

Deno.test("an exported TMOUT does not end the worker", async () => {
  await using server = await startServer({ commands: { sh: "/bin/bash" }, files: { ".bashrc": "export TMOUT=1" } });
  await using client = makeClient({ server });
  await using host = await connectTo(client);
  for (const script of ["sleep 1.3", ":"]) await sh(host, script);
  assert.equal(server.logins(), 1);
});

Deno.test("a connection that cannot be made says why", async () => {
  await using server = await startServer();
  await using client = makeClient({ servers: { web1: server, down: { ...server, port: freePort() } } });
  await assert.rejects(connectTo(client, { name: "down" }), /cannot connect to down: .*Connection refused/);
  await assert.rejects(connectTo(client, { path: "/no/such" }), /cannot enter \/no\/such on web1/);
  await server.waitUntilClean();
});

for (const auth of ["password", "keyboard-interactive"]) {
  Deno.test(`${auth} login is asked for once, and never tried blind`, { ignore: !ISOLATED }, async () => {
    await using server = await startServer({ auth });
    await using client = makeClient({ server });
    await assert.rejects(connectTo(client), ({ message, hint }) => {
      return /nobody answered/.test(message) && /ControlMaster.*SSH_ASKPASS/.test(hint);
    });
    assert.doesNotMatch(server.log(), /Failed password/);

    const caller = typist(PASSWORD);
    await using host = await connectTo(client, { caller });
    for (const word of ["one", "two"]) assert.equal((await sh(host, `echo ${word}`)).text, `${word}\n`);
    assert.deepEqual(caller.asked.map(({ secret }) => secret), [true]);
    assert.equal(server.logins(), 1);
  });
}

Deno.test("a jump host's password is asked for in the same way", { ignore: !ISOLATED }, async () => {
  await using bastion = await startServer({ auth: "password" });
  await using server = await startServer();
  await using client = makeClient({ server, servers: { bastion }, sshConfig: "Host web1\n  ProxyJump bastion" });
  await assert.rejects(connectTo(client), /nobody answered/);
  await using host = await connectTo(client, { caller: typist(PASSWORD) });
  assert.equal((await sh(host, "pwd")).text, `${server.home}\n`);
  assert.doesNotMatch(bastion.log(), /Failed password/);
});

Deno.test("a login that never gets as far as sh is given up", async () => {
  await using server = await startServer({ files: { ".bashrc": "read -r never" } });
  await using client = makeClient({ server });
  await assert.rejects(connectTo(client), /no answer in 15 seconds/);
  await server.waitUntilClean();
});

Deno.test("an unknown host key is trusted only on a typed yes", async () => {
  await using server = await startServer();
  await using client = makeClient({ server, files: { ".ssh/known_hosts": "" } });
  await assert.rejects(connectTo(client), /whether to trust its host key/);
  await assert.rejects(connectTo(client, { caller: typist("no") }), /Host key verification failed/);
  const caller = typist("yes");
  await using _host = await connectTo(client, { caller });
  assert.match(caller.asked[0].question, /SHA256:/);
  assert.equal(caller.asked[0].secret, false);
});

Deno.test("the user's own master is used and left open", async () => {
  await using server = await startServer();
  await using client = makeClient({
    server,
    sshConfig: `ControlMaster auto\nControlPath ${server.root}/m\nControlPersist 60`,
  });
  for (const _ of [1, 2]) {
    await using host = await connectTo(client);
    assert.equal((await sh(host, "echo hi")).text, "hi\n");
  }
  assert.equal(server.logins(), 1);
  assert.equal((await client.ssh(["-O", "exit", "web1"])).status, 0);
});

Deno.test("a lost link", async (t) => {
  await using server = await startServer();
  await using relay = await startRelay(server);
  await using client = makeClient({ server: relay, sshConfig: "ServerAliveInterval 1\nServerAliveCountMax 2" });
  await using host = await connectTo(client);

  await t.step("leaves the outcome unknown, and the script runs once, to its end", async () => {
    const script = "echo ran >>log; echo go; until [ -e more ]; do sleep 0.05; done; echo ended >end";
    await assert.rejects(host.run(script, { flow: "live", limit: 100, onData: relay.cut }), (error) => {
      return error instanceof LinkLost && /outcome is unknown/.test(error.message);
    });
    assert.equal(host.connected, false);
    assert.equal((await sh(host, ": >more; cat log")).text, "ran\n");
    await until(() => exists(`${server.home}/end`));
    assert.equal(server.logins(), 2);
  });

  await t.step("is noticed by keepalives while idle, and the next script reconnects", async () => {
    relay.freeze();
    await until(() => !host.connected);
    relay.cut();
    assert.equal((await sh(host, "pwd")).text, `${server.home}\n`);
  });

  await t.step("leaves nothing behind", async () => {
    await host.close();
    await assert.rejects(sh(host, ":"), /is closed/);
    await server.waitUntilClean();
  });
});
