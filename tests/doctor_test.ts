import assert from "node:assert/strict";
import { makeClient } from "./lab/client.ts";
import { must } from "./lab/process.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

const verdicts = (stdout) =>
  Object.fromEntries([...stdout.matchAll(/^(\w+) +(\w+)/gm)].map(([, verdict, subject]) => [subject, verdict]));

Deno.test("doctor passes a sound set-up with one login, and leaves nothing", async () => {
  await using lab = await startLab({ server: { shell: "fish", sshd: ["MaxSessions 2"] } });
  const { stdout, status } = await lab.client.run(["doctor", "-4", "web1"]);
  const subjects = "ssh config prompts provider sharing login shell directory fifo socat nc bashtcp".split(" ");
  assert.deepEqual(verdicts(stdout), Object.fromEntries(subjects.map((subject) => [subject, "ok"])), stdout);
  assert.equal(status, 0);
  assert.equal(lab.server.logins(), 1);
  assert.equal(lab.provider.requests.length, 0);
  await lab.server.waitUntilClean();
  assert.deepEqual(await lab.client.leftovers(), []);
});

Deno.test("a channel that cannot work fails doctor only if it is needed", async () => {
  await using fallback = await startLab({ server: { sshd: ["MaxSessions 1"] } });
  const passed = await fallback.client.run(["doctor", "web1"]);
  assert.match(passed.stdout, /^no +fifo.*\n +fix: .*MaxSessions 2.*\nok +socat +works, and is the one used/m);
  assert.equal(passed.status, 0);

  await using neither = await startLab({ server: { sshd: ["MaxSessions 1", "DisableForwarding yes"] } });
  const failed = await neither.client.run(["doctor", "web1"]);
  assert.match(failed.stdout, /^FAIL fifo[^]*^FAIL socat/m);
  assert.equal(failed.status, 1);
});

Deno.test(
  "at a terminal doctor logs in as a login does, and runs a forced command once",
  { ignore: !ISOLATED },
  async () => {
    const gate =
      '#!/bin/sh\necho >>runs; printf "Passcode: "; read -r code </dev/tty; exec sh -c "$SSH_ORIGINAL_COMMAND"';
    await using lab = await startLab({ server: { files: { gate }, sshd: ["ForceCommand ./gate"] } });
    const terminal = await lab.client.terminal(["doctor", "web1"]);
    await terminal.waitFor(/Passcode:$/);
    await terminal.type("1");
    assert.equal(await terminal.exited(), 0);
    assert.match(
      await terminal.screen(),
      /Passcode: 1\nok +login +web1, behind a forced command\nok +shell[^]*\nok +socat .*used\n/,
    );
    assert.equal(Deno.readTextFileSync(`${lab.server.home}/runs`), "\n");
    await lab.server.waitUntilClean();
  },
);

Deno.test("doctor does not log in where config.toml keeps the prompts away", async () => {
  await using lab = await startLab({ ssh: "commands = false" });
  const { stdout, status } = await lab.client.run(["doctor", "web1"]);
  assert.match(stdout, /^no +login +.*commands = false/m);
  assert.deepEqual([status, lab.server.logins()], [0, 0]);
});

Deno.test("doctor names the fix for a host that it cannot reach or use", { ignore: !ISOLATED }, async () => {
  await using lab = await startLab({ server: { shell: "rbash" } });
  assert.match(
    (await lab.client.run(["doctor", "web1"])).stdout,
    /^FAIL login.*restricted\n +fix: .*commands = false/m,
  );
  assert.match((await lab.client.run(["doctor", "-p", "1", "web1"])).stdout, /^FAIL login.*refused\n +fix: ssh -v/m);
});

Deno.test("doctor names the fix for a broken config, a broken prompt and a missing model", async () => {
  await using broken = makeClient({ config: "[providers]\ndefualt = 'x'\n", prompts: { bad: "{{#if}}" } });
  const { stdout, status } = await broken.run(["doctor"]);
  assert.match(stdout, /^FAIL config +.*config\.toml:2.*"default"\n +fix: .*\nFAIL prompts +errors in bad\n +fix: /m);
  assert.equal(status, 1);
  await using bare = makeClient();
  assert.match((await bare.run(["doctor"])).stdout, /^FAIL provider +no model is set up\n +fix: /m);
});

Deno.test("doctor finds a stuck control socket", async () => {
  const place = Deno.makeTempDirSync({ dir: "/tmp" });
  await using lab = await startLab({ client: { sshConfig: `ControlPath ${place}/%n\n` } });
  await lab.client.sh("ssh -fNM web1 >/dev/null 2>&1");
  const pid = Number((await lab.client.ssh(["-O", "check", "web1"])).stderr.match(/pid=(\d+)/)[1]);
  try {
    assert.match((await lab.client.run(["doctor"])).stdout, /^ok +sharing +1 control socket answering/m);
    Deno.kill(pid, "SIGSTOP");
    assert.match((await lab.client.run(["doctor"])).stdout, /^FAIL sharing .*web1 is stuck\n +fix: rm /m);
  } finally {
    Deno.kill(pid, "SIGKILL");
    await must(["rm", "-rf", place]);
  }
});
