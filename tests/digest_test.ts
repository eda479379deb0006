import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { makeClient } from "./lab/client.ts";
import { makeLog, OOM } from "./lab/logs.ts";
import { must, which, writeFiles } from "./lab/process.ts";
import { echo, startProvider } from "./lab/provider.ts";
import { ISOLATED, startServer } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

// Larger than max_input_bytes, and than the spool on a server.
const BIG = makeLog("syslog", 120_000, { 60_000: OOM });
const SMALL = "one\ntwo error\nthree\nfour error\nfive";
const files = {
  "big.log": BIG,
  "big.log.gz": new Uint8Array([...gzipSync(BIG.slice(0, 5000)), ...gzipSync(BIG.slice(5000))]),
  "-a 'b'.log": SMALL,
};
const prompts = {
  show:
    "---\ninput:\n  schema:\n    path?(array): string\n    tail?: integer\n    grep?: string\n    since?: string\n" +
    "    until?: string\n  files: path\n---\n{{digest path tail=tail grep=grep since=since until=until}}",
};
const COVERED = /120,000 lines \(11\.\d MB\) in 7 patterns; every pattern is shown/;

function assertDigest({ status, stdout, stderr }) {
  assert.equal(status, 0, stderr);
  assert.ok(stdout.includes(`[1× critical, line 60001]\n${OOM}\n`) && stdout.length < 66_000);
  assert.ok(stdout.includes(BIG.slice(-500)));
  assert.match(stdout, COVERED);
  assert.match(stderr, COVERED);
}

/** `sh` runs a line in which `show` is the prompt and the files are at hand. */
async function readsLogs(t, sh, { hasGzip = true, hasStdin = true } = {}) {
  await t.step("a large file is condensed", async () => assertDigest(await sh("show --path big.log")));
  await t.step("so is a .gz of several members", async () => assertDigest(await sh("show --path big.log.gz")));
  await t.step("a small file passes whole", async () => {
    assert.deepEqual(await sh(`show --path="-a 'b'.log"`).then(({ stdout, stderr }) => [stdout, stderr]), [
      `${SMALL}\n`,
      "",
    ]);
  });
  await t.step("--tail and then --grep choose lines", async () => {
    const { stdout, stderr } = await sh(`show --path="-a 'b'.log" --tail 3 --grep 'err(or)|$(x)'`);
    assert.match(stdout, /^\[Lines of a log: only the last 3, and of them only those that match .*\]\nfour error\n$/);
    assert.match(stderr, /1 line .*passed whole/);
    const packed = await sh("show --path big.log.gz --grep 'Out of'");
    assert.ok(hasGzip ? packed.stdout.endsWith(`.\n${OOM}\n`) : packed.stderr.includes("needs gzip"), packed.stderr);
  });
  await t.step("a failure names its cause", async () => {
    const causes = {
      "--path none": /no such file/,
      "--path /dev/zero": /not a regular file/,
      "--path big.log --grep '('": /grep: /,
      "--path big.log --grep zzzzzzzzz": /no line/,
    };
    for (const [flags, cause] of Object.entries(causes)) {
      const { status, stdout, stderr } = await sh(`show ${flags}`);
      assert.deepEqual([status, stdout], [1, ""], flags);
      assert.match(stderr, cause);
    }
  });
  if (!hasStdin) return;
  await t.step("stdin is read as a file is", async () => {
    assertDigest(await sh("cat big.log | show"));
    assertDigest(await sh("show <big.log.gz"));
    assert.ok((await sh("cat big.log | show --grep 'Out of'")).stdout.endsWith(`.\n${OOM}\n`));
    assert.match((await sh("echo a | show --grep '('")).stderr, /grep: /);
  });
}

Deno.test("digest on this machine", async (t) => {
  await using provider = startProvider(echo);
  await using client = makeClient({ config: provider.config, prompts, files });
  const sh = (line) => client.sh(line.replace("show", "promptssh run show"));
  await readsLogs(t, sh);

  await t.step("a file over 2 GB is refused unread, but its end can be read", async () => {
    Deno.writeTextFileSync(`${client.home}/huge.log`, "");
    Deno.truncateSync(`${client.home}/huge.log`, 2 ** 31 + 1);
    Deno.writeTextFileSync(`${client.home}/huge.log`, "\nthe end\n", { append: true });
    assert.match((await sh("show --path huge.log")).stderr, /over 2 GB.*\n.*--since/);
    assert.match((await sh("show --path huge.log --tail 1")).stdout, /\nthe end\n$/);
  });
  await t.step("a .gz that unpacks to over 2 GB is refused", async () => {
    const member = gzipSync(new Uint8Array(2 ** 24));
    writeFiles(client.home, { "bomb.gz": await new Blob(Array(129).fill(member)).bytes() });
    assert.match((await sh("show --path bomb.gz")).stderr, /over 2 GB/);
  });
  await t.step("so is an endless stream of empty lines", async () => {
    assert.match((await sh("yes '' | show")).stderr, /over 100,000,000 lines/);
  });
  await t.step("a cut .gz and other packings fail", async () => {
    writeFiles(client.home, { "a.xz": Uint8Array.of(0xfd, 0x37, 0x7a, 0x58, 0x5a, 0, 0, 4) });
    assert.match((await sh("show --path a.xz")).stderr, /cannot unpack a.xz: unexpected end/);
    assert.match((await sh("head -c 90000 big.log.gz | show")).stderr, /cannot unpack stdin/);
    assert.match((await sh("head -c 90000 big.log.gz | show --grep sshd")).stderr, /unexpected end/);
  });
  await t.step("stdin that another helper has read can still be chosen from", async () => {
    client.writePrompt("both", '{{#if stdin}}{{digest grep="b"}}{{/if}}');
    assert.match((await client.run(["run", "both"], { stdin: "a\nb\n" })).stdout, /\]\nb\n$/);
  });
  await t.step("a terminal shows progress, and Ctrl-C stops the reading", async () => {
    const terminal = await client.terminal();
    await terminal.type('yes "a line" | promptssh run show');
    await terminal.waitFor(/reading stdin: [\d.]+ MB, [\d,]+ lines/);
    await terminal.press("C-c");
    await terminal.waitFor(/local\$$/);
    assert.equal(await terminal.command("echo $?"), "0\n");
  });
});

for (const dropbear of [false, true]) {
  const kind = dropbear ? "the smallest server" : "sshd";
  Deno.test(`digest on ${kind}`, { ignore: dropbear && !ISOLATED }, async (t) => {
    await using provider = startProvider(echo);
    await using server = await startServer({ dropbear, files });
    const config = `${provider.config}\n[[ssh]]\nmax_input_bytes = 100000\n`;
    await using client = makeClient({ server, config, prompts });
    const hasGzip = !dropbear;
    await t.step("in a session", (t) => readsLogs(t, (line) => client.run(["web1", line]), { hasGzip }));
    await t.step(
      "with --ssh-dest",
      (t) => readsLogs(t, (line) => client.sh(`promptssh run ${line} --ssh-dest web1`), { hasGzip, hasStdin: false }),
    );
    await server.waitUntilClean();
  });
}

Deno.test("analyze-logs reads root's log with --sudo, a pipe, and what is typed", { ignore: !ISOLATED }, async () => {
  const setup = "install -m 600 $HOME/big.log /var/log/secure";
  await using lab = await startLab({ server: { files, setup, sudo: "nopasswd" } });
  assert.match((await lab.run("analyze-logs --path /var/log/secure")).stderr, /permission denied\n.*--sudo/);
  for (const line of ["analyze-logs --sudo --path /var/log/secure", "analyze-logs --path <(cat big.log)"]) {
    const { stdout, stderr } = await lab.run(line);
    assert.ok(stdout.includes(OOM), stderr);
  }
  const terminal = await lab.login();
  await terminal.type("analyze-logs");
  await terminal.waitFor("Ctrl-D");
  await terminal.type("a typed line");
  await terminal.press("C-d");
  await terminal.waitFor("<log>\na typed line");
});

Deno.test("a log crosses the link packed, or only its chosen lines do", async () => {
  await using provider = startProvider(echo);
  await using server = await startServer({ files });
  await using client = makeClient({ config: provider.config, prompts, servers: { web1: server, web2: server } });
  const proxy = `ProxyCommand sh -c '${which("socat")} - TCP:%h:%p | tee ${client.home}/received'`;
  await must(["sh", "-c", `echo "$0" >>${client.home}/.ssh/config`, proxy]);
  for (const [line, most] of [["show --path big.log", 0.3], ["show <big.log", 0.3], ["show --tail 9 <big.log", 0.01]]) {
    assert.equal((await client.run(["web1", line])).status, 0);
    const { size } = Deno.statSync(`${client.home}/received`);
    assert.ok(size > 1000 && size < BIG.length * most, `${line}: ${size}`);
  }
  const fleet = await client.run(["run", "show", "--grep", "four", "--ssh-dest", "web1", "--ssh-dest", "web2"], {
    stdin: SMALL,
  });
  assert.equal(fleet.stdout.match(/\]\nfour error\n/g)?.length, 2, fleet.stderr);
});

Deno.test("a digest that is too much for the model's context is made smaller", async () => {
  const tooLong = { status: 400, text: "This model's maximum context length is 8192 tokens" };
  await using provider = startProvider((request) => request.text.length > 20_000 ? tooLong : echo(request));
  await using client = makeClient({ config: provider.config, files });
  for (const line of ["analyze-logs big.log", "explain <big.log"]) {
    const { status, stdout, stderr } = await client.sh(`promptssh run ${line}`);
    assert.ok(status === 0 && stdout.includes(OOM), stderr);
    assert.match(stderr, /context, so in 3\d.\d KB: digest of [^]*so in 1\d.\d KB/);
  }
  provider.script = tooLong;
  assert.match((await client.sh("promptssh run analyze-logs big.log")).stderr, /maximum context length/);
});
