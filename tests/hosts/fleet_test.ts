import assert from "node:assert/strict";
import { makeClient } from "../lab/client.ts";
import { freePort, until } from "../lab/process.ts";
import { echo, startProvider } from "../lab/provider.ts";
import { ISOLATED, PASSWORD, startServer } from "../lab/server.ts";

const prompts = {
  who: '{{cat "name"}}',
  both: '{{cat "name"}} got {{stdin}}',
  root: '{{exec "id" "-un"}}',
  slow: '{{exec "sh" "-c" "grep home name || while echo still here; do sleep 0.2; done"}}',
};
const to = (...hosts) => hosts.flatMap((host) => ["--ssh-dest", host]);
const jsonLines = (text) => text.trim().split("\n").map((line) => JSON.parse(line));

Deno.test("prompts on other machines", async (t) => {
  await using provider = startProvider(echo);
  await using server = await startServer({ files: { name: "home", "a/name": "alpha", "b/name": "beta" } });
  // It accepts connections and never speaks.
  using mute = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const entry = (name) => `[[ssh]]\nhost = "${name}"\ntarget = "web1"\npath = "${name}"\ngroups = ["pair"]\n`;
  await using client = makeClient({
    servers: { web1: server, down: { ...server, port: freePort() }, mute: { ...server, port: mute.addr.port } },
    sshConfig: "Host mute\n  ConnectTimeout 3",
    config: `${provider.config}${entry("a")}${entry("b")}` +
      `[[ssh]]\nhost = "moved"\ntarget = "down"\nssh_options = ["Port=${server.port}"]\n`,
    prompts,
  });

  await t.step("one host gives files over one connection, and stdin comes from here", async () => {
    const { stdout, status } = await client.run(["run", "both", ...to("web1")], { stdin: "this" });
    assert.deepEqual([stdout, status, server.logins()], ["home got this\n", 0, 1]);
    assert.equal((await client.run(["run", "who", ...to("moved:b")])).stdout, "beta\n");
  });

  await t.step("a group shares stdin, and each answer stands whole under its host", async () => {
    provider.script = (request) => ({ chunks: [...echo(request)], interval: 5 });
    const { stdout, stderr, status } = await client.run(["run", "both", ...to("@pair", "a")], { stdin: "this" });
    assert.deepEqual(stdout.split("\n\n").sort(), ["", "==> a <==\nalpha got this", "==> b <==\nbeta got this"]);
    assert.deepEqual([stderr, status], ["", 0]);
  });

  await t.step("a dead host times out, delays no other and makes the status 1", async () => {
    const { stdout, stderr, status } = await client.run(["run", "who", "--json", ...to("mute", "down", "a")]);
    const results = jsonLines(stdout);
    assert.deepEqual(results.map(({ host }) => host).at(-1), "mute");
    assert.match(results.at(-1).error, /timed out/);
    assert.deepEqual(results.filter(({ ok }) => ok).map(({ answer }) => answer), ["alpha\n"]);
    assert.deepEqual([stderr, status], ["promptssh: 2 of 3 hosts failed: down mute\n", 1]);
  });

  await t.step("a cut-off answer is not shown as one", async () => {
    provider.script = ({ text }) => ({ text, fault: text.includes("beta") ? "cut" : undefined });
    const { stdout, stderr, status } = await client.run(["run", "who", ...to("@pair")]);
    assert.deepEqual([stdout, status], ["==> a <==\nalpha\n\n", 1]);
    assert.match(stderr, /^promptssh: b: /);
  });

  await t.step("--jobs bounds how many run at once", async () => {
    let [now, most] = [0, 0];
    provider.script = async () => {
      most = Math.max(most, ++now);
      await until(() => most >= 2);
      await new Promise((resolve) => setTimeout(resolve, 300));
      return `${now--}`;
    };
    assert.equal((await client.run(["run", "who", "--jobs", "2", ...to("@pair", "web1", "moved")])).status, 0);
    assert.equal(most, 2);
  });

  await t.step("a terminal shows progress, and Ctrl-C ends every host", async () => {
    provider.script = ({ text }) => ({ text, fault: text.includes("beta") ? "stall" : undefined });
    const terminal = await client.terminal(["run", "who", ...to("@pair")]);
    await terminal.waitFor(/==> a <==\nalpha\n\n1\/2 hosts done; waiting for b$/);
    await terminal.press("C-c");
    const screen = await terminal.waitFor("[exit 130]");
    assert.doesNotMatch(screen, /hosts done/);
    assert.match(screen, /1 of 2 hosts did not finish: b\n/);
    await server.waitUntilClean();
  });

  await t.step("hosts that hang in a helper are given up, and the rest get their turn", async () => {
    provider.script = echo;
    const args = ["run", "slow", "--jobs", "2", "--timeout", "5", ...to("a", "b", "web1")];
    const { stdout, stderr, status } = await client.run(args);
    assert.deepEqual([stdout, status], ["==> web1 <==\nhome\n\n", 1]);
    assert.match(
      stderr,
      /a: a did not finish a command in 5 seconds\n.*--timeout[^]*2 of 3 hosts failed: [ab] [ab]\n$/,
    );
    await server.waitUntilClean();
  });

  await t.step("an interrupted run names the hosts that were under way, and those that were not", async () => {
    const terminal = await client.terminal(["run", "slow", "--json", "--jobs", "1", ...to("web1", "a", "b")]);
    await terminal.waitFor(/waiting for a$/);
    await terminal.press("C-c");
    const screen = await terminal.waitFor("[exit 130]");
    assert.match(screen, /"host":"a","ok":false,"error":"interrupted".*\n.*"host":"b","ok":false/);
    assert.match(screen, /1 of 3 hosts did not finish: a\n.*1 of 3 hosts did not start: b\n/);
  });

  await t.step("an unknown group names those there are", async () => {
    const { stderr, status } = await client.run(["run", "who", ...to("@pear")]);
    assert.deepEqual([status, stderr.includes("the groups are @pair")], [2, true]);
  });
});

Deno.test("50 hosts behind one jump host, with sshd's default MaxStartups", async () => {
  await using provider = startProvider(echo);
  const names = Array.from({ length: 50 }, (_, index) => `node${index}`);
  await using server = await startServer({ files: Object.fromEntries(names.map((name) => [`${name}/name`, name])) });
  await using bastion = await startServer();
  await using client = makeClient({
    servers: { bastion, ...Object.fromEntries(names.map((name) => [name, server])) },
    sshConfig: "Host node*\n  ProxyJump bastion",
    config: `${provider.config}[[ssh]]\nhost = "node*"\ngroups = ["all"]\n` +
      names.map((name) => `[[ssh]]\nhost = "${name}"\npath = "${name}"\n`).join(""),
    prompts,
  });
  const { stdout, stderr, status } = await client.run(["run", "who", "--json", ...to("@all")]);
  assert.deepEqual([stderr, status], ["", 0]);
  const answers = Object.fromEntries(jsonLines(stdout).map(({ host, answer }) => [host, answer]));
  assert.deepEqual(answers, Object.fromEntries(names.map((name) => [name, `${name}\n`])));
  assert.deepEqual([bastion.logins(), server.logins()], [50, 50]);
});

Deno.test("passwords", { ignore: !ISOLATED }, async (t) => {
  await using provider = startProvider(echo);
  await using server = await startServer({ auth: "password", sudo: "password", files: { name: "home" } });
  await using client = makeClient({
    servers: { a: server, b: server, c: server },
    sshConfig: "Host b\n  HostKeyAlias stranger",
    files: { "bin/askpass": `#!/bin/sh\necho ${PASSWORD}` },
    config: provider.config,
    prompts,
  });

  await t.step("of ssh and sudo, and a new host key, are asked for one at a time", async () => {
    const terminal = await client.terminal(["run", "root", "--sudo", ...to("a", "b", "c")]);
    const QUESTION = /password:|password for admin on \w:|fingerprint\]\)\?/g;
    for (let asked = 1; asked <= 7; asked++) {
      const screen = await until(async () => {
        const screen = await terminal.screen();
        return screen.match(QUESTION)?.length >= asked && screen;
      }, terminal.screen);
      assert.equal(screen.match(QUESTION).length, asked);
      assert.match(screen, /(\n\[[abc]\] [^\n]*password[^\n]*:|\)\?)$/);
      await terminal.type(screen.endsWith("?") ? "yes" : PASSWORD);
    }
    const screen = await terminal.waitFor("[exit 0]");
    assert.equal(screen.match(/==> [abc] <==\nroot\n/g).length, 3);
    assert.ok(!screen.includes(PASSWORD) && !provider.requests.some(({ text }) => text.includes(PASSWORD)));
  });

  await t.step("of sudo is reused if the user says so, once a host has accepted it", async () => {
    await using server = await startServer({ sudo: "password" });
    await using client = makeClient({ servers: { a: server, b: server, c: server }, config: provider.config, prompts });
    const terminal = await client.terminal([
      "run",
      "root",
      "--sudo-user",
      "other",
      "--reuse-password",
      ...to("a", "b", "c"),
    ]);
    await terminal.waitFor(/password for admin on \w:$/);
    await terminal.type("mistyped");
    await terminal.waitFor(/try again.\n.*password for admin on \w:$/);
    await terminal.type(PASSWORD);
    const screen = await terminal.waitFor("[exit 0]");
    assert.deepEqual([screen.match(/password for/g).length, screen.match(/<==\nother\n/g).length], [2, 3]);
  });

  await t.step("come from the user's SSH_ASKPASS where there is no terminal", async () => {
    const env = { SSH_ASKPASS: `${client.home}/bin/askpass` };
    assert.equal((await client.sh("setsid -w promptssh run who --ssh-dest a", { env })).stdout, "home\n");
    assert.deepEqual([...Deno.readDirSync(client.env.TMPDIR)], []);
  });
});

Deno.test("hosts lists both configs, follows Include and leaves out patterns", async () => {
  await using client = makeClient({
    config:
      '[[ssh]]\nhost = "dev"\ntarget = "me@dev.example"\npath = "/srv"\n[[ssh]]\nhost = "db*"\ngroups = ["data"]\n',
    files: {
      ".ssh/config":
        '\ufeffinclude conf.d/*.conf "~/more hosts" missing\r\nHost=web1 web-* !web2 dev # old\r\n\tUser root\r\n',
      ".ssh/conf.d/a.conf": "Host db1\n  HostName %h.example\nMatch all\n  User nobody\nInclude conf.d/a.conf\n",
      "more hosts": 'HOST "db2" db?\n',
    },
  });
  const { stdout } = await client.run(["hosts"]);
  assert.deepEqual(stdout.split("\n").slice(0, 5).map((line) => line.split(/  +/)), [
    ["HOST", "TARGET", "PATH", "GROUPS", "FROM"],
    ["dev", "me@dev.example", "/srv", "-", "config.toml"],
    ["db1", "db1.example", "-", "@data", "ssh config"],
    ["db2", "-", "-", "@data", "ssh config"],
    ["web1", "root@web1", "-", "-", "ssh config"],
  ]);
  assert.doesNotMatch(stdout, /[*?!#]|old/);
  assert.equal((await client.run(["hosts", "@data", "--names"])).stdout, "db1\ndb2\n");
});
