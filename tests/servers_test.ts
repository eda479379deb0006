import assert from "node:assert/strict";
import { ISOLATED, MOTD, PASSWORD } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

const root = { ignore: !ISOLATED };
const QUIET = RegExp(`^local\\$ promptssh.*\n(.*[Pp]assword:\n)?(${RegExp.escape(MOTD)})*web1\\$ echo BEGIN`);
const NO_LC = `sed -i /^AcceptEnv/d "$HOME/../sshd_config"`;
const SERVERS = {
  "MaxSessions 2 without forwarding": ["MaxSessions 2", "DisableForwarding yes"],
  "MaxSessions 1 with forwarding": ["MaxSessions 1"],
};

for (const [title, sshd] of Object.entries(SERVERS)) {
  for (const auth of ["key", "password", "keyboard-interactive"]) {
    Deno.test(`${title}: one ${auth} authentication is enough`, auth === "key" ? {} : root, async () => {
      await using lab = await startLab({ server: { sshd, auth } });
      const terminal = await lab.client.terminal(["web1"]);
      if (auth !== "key") {
        await terminal.waitFor(/assword:$/);
        await terminal.type(PASSWORD);
      }
      await terminal.waitFor(/web1\$$/);
      assert.equal(await terminal.command("echo in | pass"), "in\n");
      if (auth !== "keyboard-interactive") assert.match(await terminal.screen(), QUIET);
      await terminal.type("exit");
      assert.equal(await terminal.exited(), 0);
      assert.equal(lab.server.logins(), 1);
      await lab.server.waitUntilClean();
    });
  }
}

Deno.test("with neither a second session nor forwarding, a prompt exits 1 with the reason", async () => {
  await using lab = await startLab({ server: { sshd: ["MaxSessions 1", "DisableForwarding yes"] } });
  const terminal = await lab.login();
  assert.match(await terminal.command("say it; echo status $?"), /^promptssh: .*second session.*\nstatus 1\n$/);
  assert.match(await terminal.screen(), QUIET);
  await terminal.type("exit");
  await terminal.exited();
  await lab.server.waitUntilClean();
  const { stderr, status } = await lab.run("say it");
  assert.match(stderr, /^promptssh: [^\n]*second session.*\n$/);
  assert.equal(status, 1);
  assert.equal(lab.server.logins(), 2);
});

Deno.test("the smallest server takes 500 prompts", root, async () => {
  const prompts = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`a-rather-long-name-${n}`, `number ${n}`]));
  await using lab = await startLab({ server: { dropbear: true }, client: { prompts } });
  const terminal = await lab.login();
  assert.equal(await terminal.command("a-rather-long-name-499; echo in | pass"), "number 499\nin\n");
  assert.match(await terminal.command("cat /dev/zero | pass; echo status $?"), /max_input_bytes[^]*status 1\n$/);
  assert.match(await terminal.command("promptssh status"), /channel +fifo/);
  await terminal.type("exit");
  assert.equal(await terminal.exited(), 0);
  assert.equal((await lab.run("a-rather-long-name-0 | pass")).stdout, "number 0\n");
  assert.equal((await lab.run(`say it # ${"x".repeat(5000)}`)).stdout, "said it\n");
  assert.equal((await lab.run(`ash -c 'echo plain' # ${"x".repeat(8900)}`)).stdout, "plain\n");
  await lab.server.waitUntilClean();
  assert.equal(lab.server.logins(), 4);
});

Deno.test("with many prompts and no channel, the shell still comes", root, async () => {
  const prompts = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`a-rather-long-name-${n}`, "text"]));
  await using lab = await startLab({
    server: { sshd: ["MaxSessions 1", "DisableForwarding yes"], setup: NO_LC },
    client: { prompts },
  });
  const terminal = await lab.login();
  assert.match(await terminal.screen(), /promptssh: .*second session/);
  await terminal.type("exit 3");
  assert.equal(await terminal.exited(), 3);
  await lab.server.waitUntilClean();
});

const readOnly = (...places) =>
  places.map((place) => `mount --bind ${place} ${place}; mount -o remount,bind,ro ${place}`).join("\n");
const DISKS = {
  "a read-only /tmp": readOnly("/tmp"),
  "a full /tmp": "mount -t tmpfs -o size=4k,mode=1777 none /tmp; head -c 4096 /dev/zero >/tmp/filler",
  "only a home directory to write in": readOnly("/tmp", "/dev/shm"),
};
for (const [title, setup] of Object.entries(DISKS)) {
  Deno.test(`a server with ${title}`, root, async () => {
    await using lab = await startLab({ server: { setup } });
    const terminal = await lab.login();
    assert.equal(await terminal.command("echo in | pass; echo x | xargs say"), "in\nsaid x\n");
    assert.match(await terminal.screen(), QUIET);
    await terminal.type("exit");
    await terminal.exited();
    await lab.server.waitUntilClean();
    assert.doesNotMatch((await lab.server.exec("ls /tmp")).stdout, /promptssh/);
  });
}

Deno.test("a disk that fills during a call fails it, and shortens nothing", root, async () => {
  await using lab = await startLab({ server: { setup: "mount -t tmpfs -o size=1m,mode=1777 none /tmp" } });
  const terminal = await lab.login();
  assert.match(await terminal.command("seq 500000 | pass; echo status $?"), /disk full[^]*status 1\n$/);
  assert.equal(lab.provider.requests.length, 0);
  assert.equal(await terminal.command("say again"), "said again\n");
});

Deno.test("with nothing writable the user gets their shell and one line", root, async () => {
  await using lab = await startLab({ server: { setup: readOnly("/tmp", "/dev/shm", "$HOME") } });
  const terminal = await lab.client.terminal(["web1"]);
  await terminal.waitFor("web1$");
  assert.equal(await terminal.command("shopt -q login_shell && echo login"), "login\n");
  assert.equal((await terminal.screen()).match(/promptssh: .*writable/g).length, 1);
  const { stdout, stderr, status } = await lab.run("bash -c 'echo out; exit 5'");
  assert.deepEqual({ stdout, stderr, status }, { stdout: "out\n", stderr: "", status: 5 });
});

Deno.test("a server with no home directory", root, async () => {
  await using lab = await startLab({ server: { setup: 'rm -r "$HOME"' } });
  const terminal = await lab.client.terminal(["web1"]);
  await terminal.waitFor(/admin@.*\$$/);
  assert.equal(await terminal.command("say-it so"), "said so\n");
});

const START_UP = {
  "print": { ".bashrc": "echo noise; printf 'half a line'; echo more >&2\n" },
  "are slow": { ".bashrc": "sleep 3\n" },
  "set TMOUT read-only": {
    ".bashrc": "declare -rx TMOUT=1\n",
    ".profile": "PS1='web1$ '; TMOUT=600; readonly TMOUT\n",
  },
  "exec another shell": { ".profile": "exec zsh -l\n" },
  "exec tmux": { ".profile": "[ -n \"$TMUX\" ] || exec tmux -S ~/tmux new \\; set status off\nPS1='web1$ '\n" },
};
for (const [title, files] of Object.entries(START_UP)) {
  Deno.test(`start-up files that ${title}`, async () => {
    await using lab = await startLab({
      server: { files },
      relay: { roundTrip: 100 },
      script: { chunks: ["late"], delay: 1500 },
    });
    const terminal = await lab.login();
    assert.equal(await terminal.command("say-it so | cat"), "late\n");
    await terminal.type("exit");
    assert.equal(await terminal.exited(), 0);
    await lab.server.waitUntilClean();
  });
}

Deno.test("a forced command runs once, with plain ssh's output and status", root, async () => {
  const sshd = ["ForceCommand echo ran >>runs; echo out; echo err >&2; exit 7"];
  await using lab = await startLab({ server: { sshd } });
  const { bytes: _, ...plain } = await lab.client.ssh(["web1", "say it"]);
  const { bytes: __, ...ours } = await lab.run("say it");
  assert.deepEqual(ours, plain);
  const terminal = await lab.client.terminal(["web1"]);
  await terminal.waitFor("[Y/n]");
  await terminal.type("n");
  assert.equal(await terminal.exited(), 7);
  assert.match(await terminal.screen(), /"\nout\nerr\nConnection to \S+ closed.\n/);
  assert.equal(Deno.readTextFileSync(`${lab.server.home}/runs`), "ran\n".repeat(3));
});

const SWITCH = `#!/bin/sh
[ $# = 0 ] && { printf 'web1$ '; read line; exit; }
[ "$2" = "sh version" ] && exec echo Version 1
echo "% Invalid input detected at '^' marker."`;
const REJECTING = {
  "a restricted shell": [{ shell: "rbash" }, "echo plain"],
  "a host that is not Unix": [
    { shell: "/run/switch", files: { switch: SWITCH }, setup: "cp ~/switch /run" },
    "sh version",
  ],
  "a server that gives no terminal": [{ sshd: ["PermitTTY no"] }, "echo plain"],
};
for (const [title, [server, command]] of Object.entries(REJECTING)) {
  Deno.test(`${title} runs commands as ever, and a login offers to go without our start-up`, root, async () => {
    await using lab = await startLab({ server });
    assert.deepEqual(await lab.run(command), await lab.client.ssh(["web1", command]));
    const terminal = await lab.client.terminal(["web1"]);
    await terminal.waitFor(/did not run our start-up[^]*\[Y\/n\]$/);
  });
}

Deno.test("--plain and enabled = false give ssh and nothing else", async () => {
  for (const [args, ssh] of [[["--plain", "web1"], ""], [["web1"], "enabled = false"]]) {
    await using lab = await startLab({ ssh });
    const terminal = await lab.login(args);
    assert.equal(await terminal.command("env | grep -c _PS_"), "0\n");
  }
});

Deno.test("a broken config.toml logs in with one message and no prompts", async () => {
  await using lab = await startLab({ ssh: "chanel = 'fifo'" });
  const terminal = await lab.login();
  assert.equal(await terminal.command("command -v say"), "");
  assert.equal((await terminal.screen()).match(/^promptssh: .*/gm).length, 1);
  assert.match(await terminal.screen(), /config\.toml:\d+.*chanel/);
});

Deno.test("a machine with nowhere to keep state still logs in", async () => {
  await using lab = await startLab({
    client: { env: { XDG_STATE_HOME: "/dev/null/state", TMPDIR: "/no such place" } },
  });
  assert.equal((await lab.run("say it")).stdout, "said it\n");
});
