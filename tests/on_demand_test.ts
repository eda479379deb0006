// A login is one session until a prompt needs the channel, and a channel that fails is replaced.
import assert from "node:assert/strict";
import { pause } from "../lib/base/async.ts";
import { until } from "./lab/process.ts";
import { ISOLATED, startServer } from "./lab/server.ts";
import { SHELLS, startLab } from "./lab/session.ts";
import { condaServer, NO_LC, unpacked } from "./lab/systems.ts";

const root = { ignore: !ISOLATED };
const LOGGED = ["LogLevel DEBUG"];
const count = (server, pattern) => server.log().match(pattern)?.length ?? 0;
const sessions = (server) => count(server, /ctype session/g);
const forwards = (server) => count(server, /rtype (streamlocal|tcpip)-forward/g);

async function logOut(terminal) {
  await terminal.type("exit");
  await terminal.exited();
}

for (const shell of SHELLS.filter((shell) => shell !== "ash")) {
  Deno.test(`${shell}: a login is one session and no forward, until a prompt is used`, async () => {
    await using lab = await startLab({ server: { shell, sshd: LOGGED } });
    const terminal = await lab.login();
    await terminal.command("sleep 1");
    assert.deepEqual([sessions(lab.server), forwards(lab.server)], [1, 0]);
    assert.equal(await terminal.command("say one | pass; say two"), "said one\nsaid two\n");
    assert.deepEqual([sessions(lab.server), forwards(lab.server)], [2, 0]);
  });
}

for (const [shell, first] of [["bash", 1], ["zsh", 2], ["tcsh", 2]]) {
  Deno.test(`${shell}: where sshd takes no LC_*, a login is one session from login ${first} on`, root, async () => {
    await using lab = await startLab({ server: { shell, sshd: LOGGED, setup: NO_LC } });
    await logOut(await lab.login());
    assert.equal(sessions(lab.server), first);
    const terminal = await lab.login();
    assert.equal(sessions(lab.server), first + 1);
    assert.equal(await terminal.command("say it"), "said it\n");
  });
}

const MANY = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`one-of-many-${n}`, `number ${n}`]));

for (const shell of ["bash", "zsh", "fish", "tcsh", "dash"]) {
  Deno.test(`${shell}: where sshd takes no LC_*, the next login with many prompts is one session`, root, async () => {
    await using lab = await startLab({ server: { shell, sshd: LOGGED, setup: NO_LC }, client: { prompts: MANY } });
    await logOut(await lab.login());
    const terminal = await lab.login();
    await terminal.command("tmux -f /dev/null new -d sleep 1");
    assert.deepEqual([sessions(lab.server), forwards(lab.server)], [3, 0]);
    assert.equal(await terminal.command("echo | xargs one-of-many-199"), "number 199\n");
  });
}

Deno.test("a long start-up that meets Dropbear ends in a shell, and the next has prompts", root, async () => {
  await using lab = await startLab({ server: { setup: NO_LC }, client: { prompts: MANY } });
  await using dropbear = await startServer({ dropbear: true, files: { ".profile": "PS1='web1$ '\n" } });
  await logOut(await lab.login());
  // What was learnt of the one server now stands for the other.
  const [config, table] = [".ssh/config", ".local/state/promptssh/shell_files.json"].map((name) =>
    `${lab.client.home}/${name}`
  );
  const replace = (path, from, to) => Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replace(from, to));
  for (const path of [config, table]) replace(path, `${lab.server.port}`, `${dropbear.port}`);
  replace(config, lab.server.key, `${dropbear.key}\n  StrictHostKeyChecking accept-new`);

  const first = await lab.client.terminal(["web1"]);
  await first.waitFor(/Log in without it, this once\? \[Y\/n\]$/);
  await first.press("Enter");
  await first.waitFor(/web1\$$/);
  for (const _ of [1, 2]) assert.equal(await (await lab.login()).command("one-of-many-7"), "number 7\n");
});

const FORCED = {
  "asks for a passcode":
    `printf 'Passcode: '; read code; [ "$code" = 1234 ] || exit 9; exec "$SHELL" -c "$SSH_ORIGINAL_COMMAND"`,
  "evaluates the command": `export GATE=kept; eval "$SSH_ORIGINAL_COMMAND"`,
  "clears the environment, as sudo does":
    `exec env -i HOME="$HOME" PATH="$PATH" TERM="$TERM" SHELL="$SHELL" "$SHELL" -c "$SSH_ORIGINAL_COMMAND"`,
  "records the session": `exec script -qfc "$SSH_ORIGINAL_COMMAND" typescript`,
};
const forcing = (body, ...sshd) => ({
  sshd: ["ForceCommand ./gate", ...sshd],
  files: { gate: `#!/bin/sh\necho challenge >>challenges\n${body}\n` },
});

async function passGate(lab, body) {
  const terminal = await lab.client.terminal(["web1"]);
  if (body.includes("Passcode")) {
    await terminal.waitFor("Passcode:");
    await terminal.type("1234");
  }
  await terminal.waitFor(/web1\$$/);
  return terminal;
}

for (const [title, body] of Object.entries(FORCED)) {
  Deno.test(`a forced command that ${title} runs once, and prompts work`, root, async () => {
    await using lab = await startLab({ server: forcing(body) });
    const terminal = await passGate(lab, body);
    assert.equal(await terminal.command("echo in | pass; echo ${SSH_ORIGINAL_COMMAND-unset}"), "in\nunset\n");
    if (body.includes("GATE")) assert.equal(await terminal.command("echo $GATE"), "kept\n");
    await logOut(terminal);
    assert.equal(Deno.readTextFileSync(`${lab.server.home}/challenges`), "challenge\n");
    await lab.server.waitUntilClean();
  });
}

Deno.test("without forwarding, a forced command that asks is named as the reason", root, async () => {
  const body = FORCED["asks for a passcode"];
  await using lab = await startLab({ server: forcing(body, "DisableForwarding yes") });
  const terminal = await passGate(lab, body);
  assert.match(await terminal.command("say it; echo status $?"), /status 1\n$/);
  await terminal.waitFor(/refuses to forward a socket, and the server's forced command does not let/);
});

Deno.test("without socat or nc, a forced command that asks nothing carries a second session", root, async () => {
  const commands = { socat: "/bin/false", nc: "/bin/false", ncat: "/bin/false" };
  await using lab = await startLab({ server: { ...forcing(FORCED["evaluates the command"]), commands } });
  assert.equal(await (await lab.login()).command("say it"), "said it\n");
});

for (const [channel, sshd] of [["fifo", []], ["socat", ["MaxSessions 1"]]]) {
  Deno.test(`${channel}: the newest ssh pads keystrokes, also after a prompt`, root, async () => {
    await using lab = await startLab({
      server: { ...condaServer("newest"), sshd },
      client: { ssh: unpacked("newest/bin/ssh") },
      relay: {},
    });
    const terminal = await lab.login();
    // One key and its echo take 72 bytes.
    async function padded() {
      await pause(300);
      const before = lab.relay.bytes;
      await terminal.write(" ");
      await pause(1000);
      return lab.relay.bytes - before > 700;
    }
    await until(padded);
    assert.equal(await terminal.command("say it"), "said it\n");
    await until(padded);
    assert.equal(await terminal.command("echo again | pass"), "again\n");
  });
}

Deno.test("a command keeps its status when it ends while a second session is in a slow .bashrc", async () => {
  await using lab = await startLab({ server: { files: { ".bashrc": '[ -z "$_PS_DIR" ] && sleep 3\n' } } });
  const once = async (n) => (await lab.run(`say it >/dev/null 2>&1 & sleep 0.0${n}; exit 3`)).status;
  assert.deepEqual(await Promise.all([0, 1, 2, 3, 5, 8].map(once)), [3, 3, 3, 3, 3, 3]);
});

Deno.test("a relay that dies fails the running call, and is replaced at the next", root, async () => {
  await using lab = await startLab({ server: { sshd: ["MaxSessions 2", "DisableForwarding yes"] } });
  const terminal = await lab.login();
  for (const half of ["$a", "$b", "$a $b"]) {
    assert.equal(await terminal.command("say before"), "said before\n");
    await terminal.command(`read a b <$_PS_DIR/relay; kill -9 ${half}`);
    assert.equal(await terminal.command("say after"), "said after\n", half);
  }
  lab.provider.script = { chunks: ["begun\n"], fault: "stall" };
  await terminal.type("say it; echo status $?");
  await terminal.waitFor("begun");
  await lab.server.exec("read a b <$(echo /tmp/promptssh.*/relay); kill -9 $a $b");
  await terminal.waitFor(/channel to your machine has closed.*\nstatus 1/);
  await logOut(terminal);
  await lab.server.waitUntilClean();
});

Deno.test("without /proc, a slow second session is waited for, and a refused one is named", root, async () => {
  const setup = "mount -t tmpfs -o ro none /proc";
  await using slow = await startLab({ server: { setup, files: { ".bashrc": '[ -z "$_PS_DIR" ] && sleep 6\n' } } });
  await using closed = await startLab({ server: { setup, sshd: ["MaxSessions 1", "DisableForwarding yes"] } });
  const [waited, refused] = await Promise.all([slow.run("say it"), closed.run("say it")]);
  assert.equal(waited.stdout, "said it\n");
  assert.match(refused.stderr, /neither a second session nor a forwarded socket/);
});

const UNSHARED = {
  "whose control socket is gone": { after: "rm tmp/*/master", reason: /control socket on your machine is gone/ },
  "whose master may not be shared": {
    sshConfig: "ControlMaster autoask\nControlPath ./master",
    reason: /was not allowed to share its connection/,
  },
};
for (const [title, { after = ":", sshConfig, reason }] of Object.entries(UNSHARED)) {
  Deno.test(`a call in a login ${title} is told so`, async () => {
    await using lab = await startLab({ client: { sshConfig, env: { SSH_ASKPASS: "false" } } });
    const terminal = await lab.login();
    await lab.client.sh(after);
    await terminal.type("say it");
    await terminal.waitFor(reason);
  });
}

const FILLINGS = { blocks: "cat /dev/zero >/tmp/filler", inodes: "i=0; while true >/tmp/$i; do i=$((i + 1)); done" };
for (const [what, fill] of Object.entries(FILLINGS)) {
  for (const when of ["before", "after"]) {
    Deno.test(`triage works when /tmp runs out of ${what} ${when} the first call`, root, async () => {
      const setup = "mount -t tmpfs -o size=2m,nr_inodes=200,mode=1777 none /tmp";
      await using lab = await startLab({ server: { setup } });
      const terminal = await lab.login();
      if (when === "after") await terminal.command("say it");
      await lab.server.exec(fill);
      assert.equal(
        await terminal.command("triage >/dev/null; echo status $?; seq 50000 | pass 2>&- | wc -l"),
        "status 0\n50000\n",
      );
      assert.match(lab.provider.requests.at(-2).text, /100%\s+\/tmp/);
      await logOut(terminal);
      await lab.server.exec("rm -f /tmp/filler");
      await lab.server.waitUntilClean();
    });
  }
}

for (const linked of [false, true]) {
  Deno.test(
    `a pane whose newest login is suspended ${linked ? "after" : "before"} a call uses an older one`,
    root,
    async () => {
      await using lab = await startLab({ server: { files: { ".tmux.conf": "set -g status off\n" } } });
      const older = await lab.login();
      await older.enter("tmux");
      assert.equal(await older.command("echo ${TMUX:+inside}"), "inside\n");
      const newest = await lab.client.terminal();
      await newest.type("promptssh web1");
      await newest.waitFor(/web1\$$/);
      if (linked) await newest.command("say it");
      await newest.press("Enter", "~", "C-z");
      await newest.waitFor(/Stopped/);
      const asked = lab.provider.requests.length;
      assert.equal(await older.command("echo kept | pass; say next"), "kept\nsaid next\n");
      await newest.type("fg");
      await newest.waitFor(/fg\npromptssh web1/);
      assert.equal(await newest.command("say back"), "said back\n");
      assert.equal(lab.provider.requests.length, asked + 3);
    },
  );
}

Deno.test("a call whose only login is suspended ends with the reason", root, async () => {
  await using lab = await startLab();
  const terminal = await lab.client.terminal();
  await terminal.type("promptssh web1");
  await terminal.waitFor(/web1\$$/);
  await terminal.command("say it; (until [ -e go ]; do sleep 0.1; done; say late 2>said; echo $? >status) & :");
  await terminal.press("Enter", "~", "C-z");
  await terminal.waitFor(/Stopped/);
  await lab.server.exec(`touch ${lab.server.home}/go`);
  await until(async () => (await lab.server.exec(`cat ${lab.server.home}/status`)).stdout === "1\n", undefined, 60);
  assert.match(
    Deno.readTextFileSync(`${lab.server.home}/said`),
    /has not answered for 15 seconds: the login is suspended/,
  );
});

Deno.test("a wall message into the second session's terminal breaks no later call", root, async () => {
  await using lab = await startLab();
  const terminal = await lab.login();
  await terminal.command("say it");
  await terminal.command("read a b <$_PS_DIR/relay; printf '\\r\\nBroadcast\\a\\r\\n\\r\\n' >/proc/$a/fd/1");
  assert.equal(await terminal.command("echo in | pass"), "in\n");
});

Deno.test("stdout and stderr that go to one place keep their order", async () => {
  const job = "#!/bin/sh\nfor i in 1 2 3 4 5; do echo out$i; sleep 0.1; echo err$i >&2; sleep 0.1; done\n";
  await using lab = await startLab({ server: { files: { "job.sh": job } } });
  const [ours, plain] = await Promise.all(
    ["promptssh", "ssh"].map((ssh) => lab.client.sh(`${ssh} web1 ./job.sh 2>&1`)),
  );
  assert.equal(ours.stdout, plain.stdout);
});
