// The tools' connection does not repeat a login that was refused, since servers ban for that.
import assert from "node:assert/strict";
import { makeClient } from "../lab/client.ts";
import { LINUX, must, until, writeFiles } from "../lab/process.ts";
import { startServer } from "../lab/server.ts";
import { connectTo } from "./fixture.ts";

/** The same server, with a key that it does not know. */
async function withStrangeKey(server) {
  const key = `${server.root}/stranger`;
  await must(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key]);
  return { ...server, key };
}

async function assertTriedOnce(client, server, cause) {
  await assert.rejects(connectTo(client), new RegExp(`${cause.source}$`));
  const waits = new RegExp(`${cause.source}; not tried again for \\d+ s`);
  for (let calls = 0; calls < 5; calls++) await assert.rejects(connectTo(client), waits);
  await until(() => /closed by authenticating/.test(server.log()));
  assert.equal(server.log().match(/closed by authenticating/g).length, 1);
}

const REFUSALS = {
  "": { cause: /Permission denied \(publickey\)/ },
  " by a quiet ssh": { cause: /Permission denied \(publickey\)/, sshConfig: "LogLevel QUIET" },
  " where a password would do": { cause: /password:", and nobody answered/, sshd: ["PasswordAuthentication yes"] },
};

for (const [title, { cause, sshConfig, sshd }] of Object.entries(REFUSALS)) {
  Deno.test(`a refused key is not offered again at once${title}`, { ignore: !LINUX }, async () => {
    await using server = await startServer({ sshd });
    await using client = makeClient({ server: await withStrangeKey(server), sshConfig });
    await assertTriedOnce(client, server, cause);
  });
}

const SILENT = /the jump host's ssh ended without saying why/;
const JUMPS = {
  "that says so": { cause: /Permission denied \(publickey\)/, lines: () => "ProxyJump bastion" },
  "under LogLevel QUIET": { cause: SILENT, lines: () => "ProxyJump bastion\nHost bastion\nLogLevel QUIET" },
  "under ssh -q": { cause: SILENT, lines: ({ home }) => `ProxyCommand ${home}/bin/ssh -q -W %h:%p bastion` },
};

function addLines(client, lines) {
  const config = Deno.readTextFileSync(`${client.home}/.ssh/config`);
  writeFiles(client.home, { ".ssh/config": `Host web1\n${lines}\n${config}` });
}

for (const [title, { cause, lines }] of Object.entries(JUMPS)) {
  Deno.test(`a key is not offered again at once to a jump host ${title}`, { ignore: !LINUX }, async () => {
    await using server = await startServer();
    await using client = makeClient({ server, servers: { bastion: await withStrangeKey(server) } });
    addLines(client, lines(client));
    await assertTriedOnce(client, server, cause);
  });
}

Deno.test("a host that is down for a while behind a quiet jump host is tried again at once", async () => {
  await using server = await startServer();
  await using client = makeClient({ server, servers: { bastion: server } });
  const jumpTo = (port) => addLines(client, `ProxyCommand ${client.home}/bin/ssh -q -W %h:${port} bastion`);
  jumpTo(server.port);
  await (await connectTo(client)).close();
  jumpTo(1);
  for (let calls = 0; calls < 2; calls++) await assert.rejects(connectTo(client), new RegExp(`${SILENT.source}$`));
  jumpTo(server.port);
  await (await connectTo(client)).close();
});
