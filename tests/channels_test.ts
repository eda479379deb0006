import assert from "node:assert/strict";
import { LINUX, until, which } from "./lab/process.ts";
import { echo } from "./lab/provider.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

const BUSYBOX_NC = '#!/bin/sh\nexec busybox nc "$@"\n';
const absent = "/bin/false";
const CHANNELS = {
  "fifo": { channel: "fifo", sshd: ["MaxSessions 2", "DisableForwarding yes"] },
  "nc (OpenBSD)": { channel: "nc", commands: () => ({ nc: which("nc.openbsd") }) },
  "nc (traditional)": { channel: "nc", commands: () => ({ nc: which("nc.traditional") }) },
  "nc (ncat)": { channel: "nc", commands: () => ({ nc: which("ncat") }) },
  "nc (BusyBox)": { channel: "nc", commands: () => ({ nc: "../home/nc" }) },
  "bashtcp": { channel: "bashtcp" },
  "socat": { channel: "socat", sshd: ["MaxSessions 1"] },
  "socat (nc -U)": {
    channel: "socat",
    sshd: ["MaxSessions 1"],
    commands: () => ({ socat: absent, nc: which("nc.openbsd") }),
  },
};
const AWKWARD = `it's "a" $(touch ran) \`x\` {{stdin}} \\n \\0101 \\c %s !! é 日本 😀`;

for (const [title, { channel, sshd, commands }] of Object.entries(CHANNELS)) {
  const ignore = !LINUX && commands !== undefined;
  Deno.test(`the ${title} channel`, { ignore }, async (t) => {
    const files = { nc: BUSYBOX_NC, "sub dir/awkward": AWKWARD };
    const prompts = {
      where: '{{cat "awkward"}}|{{env "MARK"}}|{{exec "pwd"}}',
      question: 'you said {{ask "Colour?"}}',
      slow: '{{exec "sh" "-c" "echo $$ >started; exec sleep 600"}}',
    };
    await using lab = await startLab({
      server: { sshd, files, commands: commands?.() },
      client: { prompts },
      ssh: `channel = "${channel}"\nmax_input_bytes = 3000000`,
    });
    const { provider, server } = lab;
    const terminal = await lab.login();
    const stalled = async (line) => {
      provider.script = { chunks: ["first"], fault: "stall" };
      const count = provider.requests.length;
      await terminal.type(line);
      const request = await until(() => provider.requests[count]);
      provider.script = echo;
      return request;
    };

    await t.step("is the one in use", async () => {
      assert.match(await terminal.command("promptssh status"), new RegExp(`^channel +${channel}$`, "m"));
    });
    await t.step("carries arguments, input and answers as they were", async () => {
      const line = `say "$(cat sub*/awkward)" | cat; pass <sub*/awkward | cat; test -e ran && echo ran`;
      assert.equal(await terminal.command(line), `said ${AWKWARD}\n${AWKWARD}\n`);
    });
    await t.step("runs helpers in the caller's directory, environment and terminal", async () => {
      const shown = await terminal.command("(cd sub*; MARK=set where | cat)");
      assert.equal(shown.trimEnd(), `${AWKWARD}|set|${server.home}/sub dir`);
      await terminal.type("question </dev/null");
      await terminal.waitFor(/Colour\?$/);
      await terminal.type("blue");
      await terminal.waitFor("you said blue");
    });
    await t.step("carries a large input and a long answer", async () => {
      provider.script = ({ text }) => `${text.length} ${text.slice(-20_000)}`;
      assert.equal(
        await terminal.command("seq 300000 | pass >answer 2>/dev/null; head -c 7 answer; tail -n 1 answer"),
        "1988895300000\n",
      );
      provider.script = echo;
    });
    await t.step("refuses endless input", async () => {
      assert.match(await terminal.command("yes | pass; echo status $?"), /max_input_bytes[^]*status 1\n$/);
    });
    await t.step("serves calls side by side", async () => {
      const line = "(for i in 1 2 3 4 5 6 7 8; do say $i | pass & done; wait) | sort | xargs";
      assert.equal(await terminal.command(line), "said 1 said 2 said 3 said 4 said 5 said 6 said 7 said 8\n");
    });
    await t.step("cancels the request at Ctrl-C", async () => {
      const request = await stalled("say wait");
      await terminal.press("C-c");
      await until(() => request.cancelled);
      await terminal.type("echo status $?");
      await terminal.waitFor("status 130");
    });
    await t.step("stops a helper's command at Ctrl-C", async () => {
      await terminal.type("slow");
      const pid = await until(async () => (await server.exec(`cat ${server.home}/started`)).stdout.trim());
      await terminal.press("C-c");
      await until(async () => (await server.exec(`kill -0 ${pid}`)).status !== 0);
    });
    await t.step("cancels the request of a caller that was killed", async () => {
      const request = await stalled("say wait >/dev/null &");
      await terminal.type("kill -9 $!");
      await until(() => request.cancelled, async () => `the end of ${request.text}:\n${await terminal.screen()}`);
    });
    await t.step("ends with the session, during a call", async () => {
      const request = await stalled(
        "(nohup say wait </dev/null >/dev/null 2>said; echo $? >status) >/dev/null 2>&1 & disown",
      );
      await terminal.type("exit 0");
      assert.equal(await terminal.exited(), 0);
      await until(() => request.cancelled);
      await server.waitUntilClean();
      await until(async () => (await server.exec(`cat ${server.home}/status`)).stdout === "1\n");
      assert.equal(Deno.readTextFileSync(`${server.home}/said`), "promptssh: the session has ended\n");
      assert.deepEqual(await lab.client.leftovers(), []);
      assert.equal(server.logins(), 1);
    });
    await t.step("serves a command", async () => {
      const { stdout, stderr, status } = await lab.run("pass", { stdin: "piped in" });
      assert.deepEqual({ stdout, stderr, status }, { stdout: "piped in\n", stderr: "", status: 0 });
    });
  });
}

const CANNOT = [
  ["fifo", ["MaxSessions 1"], /refuses a second session/],
  ["nc", ["AllowTcpForwarding no"], /refuses to forward a port/],
  ["bashtcp", ["MaxSessions 1"], /refuses a second session/],
  ["socat", ["DisableForwarding yes"], /refuses to forward a socket/],
];
for (const [channel, sshd, reason] of CANNOT) {
  Deno.test(`${channel} under ${sshd} says why it cannot work, and leaves the shell`, async () => {
    await using lab = await startLab({ server: { sshd }, ssh: `channel = "${channel}"` });
    const terminal = await lab.client.terminal(["-o", "ExitOnForwardFailure=yes", "web1"]);
    await terminal.waitFor(/web1\$$/);
    const said = await terminal.command("say it; echo status $?");
    assert.match(said, reason);
    assert.match(said, /^promptssh: [^]*status 1\n$/);
    assert.doesNotMatch(await terminal.screen(), /open failed|forwarding failed/);
    assert.equal(lab.server.logins(), 1);
  });
}

Deno.test("nc on a server without one says so", { ignore: !ISOLATED }, async () => {
  await using lab = await startLab({ server: { dropbear: true }, ssh: 'channel = "nc"' });
  const { stderr, status } = await lab.run("say it");
  assert.match(stderr, /^promptssh: the nc channel cannot work: the server has no nc\n/);
  assert.equal(status, 1);
});
