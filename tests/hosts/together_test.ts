import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { makeClient } from "../lab/client.ts";
import { freePort } from "../lab/process.ts";
import { startProvider } from "../lab/provider.ts";
import { startServer } from "../lab/server.ts";

const to = (...hosts) => ["--together", ...hosts.flatMap((host) => ["--ssh-dest", host])];
const jsonLines = (text) => text.trim().split("\n").map((line) => JSON.parse(line));

Deno.test("--together", async (t) => {
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" });
  const keyLines = key.split("\n");
  const otherKey = keyLines.with(12, [...keyLines[12]].reverse().join("")).join("\n");
  const common = Array.from({ length: 200 }, (_, at) => `option_${at} yes\n`).join("");
  const conf = (name, port, key) => `name ${name}\n${common}port ${port}\n${key}${common.toUpperCase()}end ${name}\n`;
  const files = { "a/conf": conf("a", 80, key), "b/conf": conf("b", 80, key), "c/conf": conf("c", 8080, otherKey) };
  await using provider = startProvider(() => "c differs");
  await using server = await startServer({ files });
  const entry = (name, more = "") => `[[ssh]]\nhost = "${name}"\ntarget = "web1"\npath = "${name[0]}"\n${more}\n`;
  const provided = (name) => `[providers.${name}]\nendpoint = "${provider.url}"\nmodel = "${name}-model"\n`;
  await using client = makeClient({
    servers: { web1: server, down: { ...server, port: freePort() } },
    config: provider.config + provided("inhouse") + provided("other") + entry("a") + entry("b") + entry("c") +
      entry("a-pinned", 'model = "inhouse"') + entry("b-pinned", 'model = "other"') +
      entry("c-poor", "max_tokens_per_hour = 10"),
  });
  const ask = (...args) => client.run(["run", "ask", "-f", "conf", "which of these differs?", ...args]);

  await t.step("sends one request, with what is common once and no part of a key", async () => {
    const { stdout, status } = await ask("--jobs", "1", ...to("a", "b", "c"));
    assert.deepEqual([stdout, status, provider.requests.length], ["c differs\n", 0, 1]);
    const sent = JSON.stringify(provider.requests[0].body);
    for (const once of ["option_100 yes", "which of these differs?"]) assert.equal(sent.split(once).length, 2, once);
    assert.match(provider.requests[0].text, /names="c" diff-from="a"[^]*-port 80\n[^]*\+port 8080\n/);
    for (const line of otherKey.split("\n").slice(1, -3)) {
      assert.ok(!sent.includes(line) && !sent.includes(keyLines[12]));
    }
    await server.waitUntilClean();
  });

  await t.step("logs each host's reads, and its share of the request", async () => {
    const runs = jsonLines((await client.run(["log", "--json"])).stdout);
    assert.deepEqual(
      runs.map(({ host, outcome, reads }) => [host, outcome, reads.some(({ name }) => name === "conf")]),
      [
        ["a", "ok", true],
        ["b", "ok", true],
        ["c", "ok", true],
      ],
    );
    for (const { sentBytes } of runs) assert.ok(Math.abs(sentBytes - runs[0].sentBytes) < 3 && sentBytes > 1000);
  });

  await t.step("tells the model and the user of hosts that gave nothing", async () => {
    const { stdout, stderr, status } = await ask("--json", ...to("a", "down", "c-poor", "b"));
    const lines = jsonLines(stdout);
    assert.deepEqual(lines.slice(0, 2).map(({ host, ok }) => [host, ok]).sort(), [["c-poor", false], ["down", false]]);
    assert.deepEqual([lines[2].hosts, lines[2].answer, status], [["a", "b"], "c differs\n", 1]);
    assert.match(stderr, /2 of 4 hosts failed/);
    assert.match(JSON.stringify(provider.requests.at(-1).body), /Nothing could be read from (down c-poor|c-poor down)/);
  });

  await t.step("keeps every host's pin", async () => {
    assert.equal((await ask(...to("b", "a-pinned"))).status, 0);
    assert.equal(provider.requests.at(-1).body.model, "inhouse-model");
    const before = provider.requests.length;
    const { stderr, status } = await ask(...to("a-pinned", "b-pinned"));
    assert.match(stderr, /a-pinned is pinned to inhouse and b-pinned to other/);
    assert.deepEqual([status, provider.requests.length], [1, before]);
  });

  await t.step("shows the request with --dry, and refuses what cannot be one answer", async () => {
    assert.match((await ask("--dry", ...to("a", "c"))).stdout, /<hosts names="a">[^]*PSSH_SECRET/);
    assert.equal((await ask("-c", ...to("a", "b"))).status, 2);
    assert.equal((await client.run(["run", "fix-config", "--path", "conf", ...to("a", "b")])).status, 2);
  });
});

Deno.test("a host has one log and one budget, however it is named and reached", async () => {
  await using provider = startProvider(() => "fine");
  await using server = await startServer();
  await using client = makeClient({
    servers: { web1: server, alias: server },
    config: `${provider.config}[[ssh]]\nmax_calls_per_minute = 3\n`,
    prompts: { hi: "hello" },
  });
  const from = (host) => client.run(["run", "hi", "--ssh-dest", host]);
  assert.equal((await client.run([`${server.user}@web1`, "hi"])).stdout, "fine\n");
  assert.equal((await from(`${server.user}@web1`)).status, 0);
  // As the first release wrote it.
  const store = new (await import("node:sqlite")).DatabaseSync(`${client.home}/.local/state/promptssh/store.db`);
  store.exec(`UPDATE runs SET host = '${server.user}@web1' WHERE id = 2`);
  store.close();
  assert.equal((await from("alias")).status, 0);
  assert.match((await from(`ssh://web1:${server.port}`)).stderr, /limit of 3 calls a minute/);
  const hostsOf = async (name) =>
    jsonLines((await client.run(["log", "--json", "--host", name])).stdout).map(({ host }) => host);
  for (const name of ["web1", "root@WEB1", "alias"]) {
    assert.deepEqual(await hostsOf(name), ["web1", "web1", "alias", "web1"]);
  }
  const { hosts } = JSON.parse((await client.run(["stats", "--json"])).stdout);
  assert.deepEqual(hosts.map(({ name, runs }) => [name, runs]), [["web1", 2], ["alias", 1]]);
});
