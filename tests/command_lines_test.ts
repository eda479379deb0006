// promptssh beside plain ssh: the same arguments give the same stdout, stderr and status.
import assert from "node:assert/strict";
import { freePort, must, until, writeFiles } from "./lab/process.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

/** Naming a prompt gives a command the bootstrap. */
const WITH = ": say;";

Deno.test("command lines", async (t) => {
  await using lab = await startLab();
  const { client, server } = lab;
  const { port, user, key } = server;
  const direct = ["-i", key, "-p", `${port}`];
  const probe = `${WITH} echo "$USER:$0:$#:$SHLVL"; echo err >&2; exit 3`;
  const binary = Uint8Array.from({ length: 300_000 }, (_, index) => index * 7 % 256);
  writeFiles(client.home, { other_config: `Include ${client.home}/.ssh/config\nHost alias\n HostName 127.0.0.1\n` });

  const CASES = {
    "joined and clustered flags": [[`-4qp${port}`, `-i${key}`, `-l${user}`, "-oBatchMode=yes", "127.0.0.1", probe]],
    "options after the host": [["127.0.0.1", ...direct, "-l", user, probe]],
    "-- before the host": [["--", "web1", probe]],
    "-- after the host": [["web1", "--", probe]],
    "a command that starts with a dash": [["web1", "--", "-x", "say"]],
    "flags within the command": [["web1", "echo", "say", "-n", "-p", "1"]],
    "ssh://": [["-i", key, `ssh://${user}@127.0.0.1:${port}`, probe]],
    "an IPv6 address": [["-o", "HostKeyAlias=[127.0.0.1]:" + port, ...direct, `${user}@::ffff:127.0.0.1`, probe]],
    "-J": [["-J", "web1", "web1", probe]],
    "-F": [["-F", "other_config", ...direct, `${user}@alias`, probe]],
    "-L": [["-L", `127.0.0.1:${freePort()}:127.0.0.1:${port}`, "web1", probe]],
    "-t without a terminal": [["-t", "web1", probe]],
    "-tt": [["-tt", "web1", `${WITH} test -t 0 && echo terminal; echo err >&2; exit 3`]],
    "-n": [["-n", "web1", `${WITH} cat`], { stdin: "unread" }],
    "binary stdin and stdout": [["web1", `${WITH} cat`], { stdin: binary }],
    "binary stderr": [["web1", `${WITH} cat >&2`], { stdin: "\x1b_\x1b".repeat(50_000) }],
    "quotes and several lines": [["web1", `${WITH}\ncat <<'E'\n it's "\\n" $x !! é \\\nE\necho 'a\n\nb'\n\n`]],
    "a command near Dropbear's limit": [["web1", `${WITH} echo ${"x".repeat(8000)}`]],
    "a long command": [["web1", `${WITH} echo ${"x".repeat(100_000)}`]],
    "a command that is not found": [["web1", `${WITH} no-such-command`]],
    "a syntax error": [["web1", "say )"]],
    "a shell that is killed": [["web1", `${WITH} kill -TERM $$`]],
    "a signal to the whole group": [["web1", `${WITH} trap '' TERM; kill 0; sleep 0.2; echo done`]],
    "a status above 128": [["web1", `${WITH} exit 137`]],
    "the descriptors and signals of a command": [["web1", `${WITH} trap; ls /dev/fd/; umask; pwd`]],
    "an empty command": [["web1", ""], { stdin: "echo from stdin" }],
    "no command and no terminal": [["web1"], { stdin: "echo $0; exit 2" }],
    "-T": [["-T", "web1"], { stdin: "echo $0" }],
    "RemoteCommand": [["-o", `RemoteCommand=${probe} %h`, "web1"]],
    "RemoteCommand and a command": [["-o", "RemoteCommand=true", "web1", probe]],
    "RequestTTY": [["-o", "RequestTTY=force", "web1", `${WITH} test -t 1 && echo terminal`]],
    "ExitOnForwardFailure": [[
      "-o",
      "ExitOnForwardFailure=yes",
      "-R",
      `127.0.0.1:${port}:127.0.0.1:1`,
      "web1",
      "sleep 5; say",
    ]],
    "-G": [["-G", "web1"]],
    "-Q": [["-Q", "cipher"]],
    "-V": [["-V"]],
    "-O": [["-O", "check", "-S", "nowhere", "web1"]],
    "-s": [["-s", "web1", "no-such-subsystem"]],
    "-W": [["-W", "127.0.0.1:1", "web1"]],
    "-f": [["-f", "web1", "echo say"]],
    "an unknown option": [["-Z", "web1"]],
    "a missing value": [["web1", "-p"]],
    "a bad setting": [["-o", "NoSuch=1", "web1", probe]],
    "a refused connection": [["-p", "1", "web1", probe]],
    "a refused login": [["-l", "nobody-here", "web1", probe]],
  };
  for (const [title, [args, more]] of Object.entries(CASES)) {
    await t.step(title, async () => assert.deepEqual(await client.run(args, more), await client.ssh(args, more)));
  }

  await t.step("the prompts come along", async () => {
    const lines = [
      ["-J", "web1", "web1", "say", "it"],
      ["-o", "RemoteCommand=say it", "web1"],
      ["ssh", "web1", "--", "say it"],
      ["web1", `say it # ${"x".repeat(4000)}`],
      ["web1", `say it # ${"x".repeat(8000)}`],
      ["web1", `say it # ${"x".repeat(50_000)}`],
      ["web1", "sh -c '\"$(echo yas | rev)\" it'"],
    ];
    for (const args of lines) assert.equal((await client.run(args)).stdout, "said it\n", args.join(" ").slice(0, 80));
    assert.equal((await client.run(["web1", "bash"], { stdin: "say it" })).stdout, "said it\n");
  });

  const SHELL_LINES = {
    "stderr into a slow pipe": `PROGRAM web1 '${WITH} seq 100000; seq 100000 >&2' 2>&1 | { sleep 1; wc -c; }`,
    "-tt into a slow pipe": `{ PROGRAM -qtt web1 '${WITH} seq 15000'; echo next; } | { sleep 3; tail -n 2; }`,
    "bytes that are not UTF-8": `PROGRAM web1 printf %s "$(printf 'caf\\351')" say "$(printf '\\350')" | od -c`,
  };
  for (const [title, line] of Object.entries(SHELL_LINES)) {
    await t.step(title, async () => {
      assert.deepEqual(
        await client.sh(line.replace("PROGRAM", "promptssh")),
        await client.sh(line.replace("PROGRAM", "ssh")),
      );
    });
  }

  await t.step("-N forwards until it is told to stop", async () => {
    const local = freePort();
    const args = ["-N", "-L", `127.0.0.1:${local}:127.0.0.1:${port}`, "web1"];
    const child = new Deno.Command(client.program, { args, env: client.env, clearEnv: true, stderr: "null" }).spawn();
    const connect = () => Deno.connect({ hostname: "127.0.0.1", port: local }).then((c) => !c.close(), () => false);
    await until(connect);
    child.kill("SIGKILL");
    await child.status;
    await until(async () => !await connect());
  });

  await t.step("git, rsync and scp work through it, even on a path named like a prompt", async () => {
    await server.exec(`cd ${server.home} && git init -q --bare say`, { user: "admin" });
    const { status, stderr } = await client.sh(`
      set -e; echo data >file
      GIT_SSH_COMMAND=promptssh GIT_SSH_VARIANT=ssh git clone -q web1:say clone
      rsync -e promptssh file web1:say/by-rsync
      scp -O -S ${client.program} file web1:say/by-scp
      scp -S ${client.program} file web1:say/by-sftp`);
    assert.equal(status, 0, stderr);
    for (const way of ["rsync", "scp", "sftp"]) {
      assert.equal(Deno.readTextFileSync(`${server.home}/say/by-${way}`), "data\n");
    }
  });
  await server.waitUntilClean();
});

Deno.test("a command that ends just as the channel opens keeps its status", async () => {
  await using lab = await startLab();
  for (let round = 0; round < 10; round++) {
    const once = async () => (await lab.client.run(["-tt", "web1", `${WITH} sleep 0.0${round}; exit 3`])).status;
    assert.deepEqual(await Promise.all([once(), once(), once(), once()]), [3, 3, 3, 3]);
  }
});

Deno.test("the user's own master is used, and outlives us", async () => {
  const place = Deno.makeTempDirSync({ dir: "/tmp" });
  const sshConfig = `ControlMaster auto\nControlPath ${place}/%C\nControlPersist 60\n`;
  await using lab = await startLab({ client: { sshConfig } });
  try {
    assert.equal((await lab.run("say first")).stdout, "said first\n");
    const terminal = await lab.login();
    assert.equal(await terminal.command("say second"), "said second\n");
    await terminal.type("exit");
    assert.equal(await terminal.exited(), 0);
    assert.equal((await lab.client.run(["-o", "ControlMaster=no", "web1", "say third"])).stdout, "said third\n");
    assert.equal((await lab.client.ssh(["-O", "check", "web1"])).status, 0);
    assert.equal(lab.server.logins(), 1);
    const { leftovers } = lab.server;
    await until(async () => (await leftovers()).every((left) => left.startsWith("sshd")), leftovers);
  } finally {
    await lab.client.ssh(["-O", "exit", "web1"]);
    await must(["rm", "-rf", place]);
  }
});

Deno.test("a ControlPath with no master, and -S none, do not cost the prompts", async () => {
  await using lab = await startLab({ client: { sshConfig: "ControlPath /nonexistent/%C\n" } });
  assert.equal((await lab.run("say it")).stdout, "said it\n");
  assert.equal((await lab.client.run(["-S", "none", "web1", "say it"])).stdout, "said it\n");
});

Deno.test("an entry's target and ssh_options apply to logins and commands", async () => {
  await using lab = await startLab({ ssh: 'host = "dev"\ntarget = "web1"\nssh_options = ["SetEnv=LC_MARK=set"]' });
  assert.equal((await lab.client.run(["dev", "echo $LC_MARK"])).stdout, "set\n");
  assert.equal(await (await lab.login(["dev"])).command("say $LC_MARK"), "said set\n");
});

Deno.test("escapes and resizing work as in ssh", { ignore: !ISOLATED }, async () => {
  await using lab = await startLab();
  const terminal = await lab.client.terminal();
  await terminal.type("promptssh web1");
  await terminal.waitFor("web1$");
  await terminal.resize(101, 33);
  await until(async () => await terminal.command("stty size") === "33 101\n");
  await terminal.press("Enter", "~", "C-z");
  await terminal.waitFor(/suspend ssh[^]*Stopped.*\nlocal\$$/);
  await terminal.type("fg");
  await terminal.waitFor(/fg\npromptssh web1/);
  assert.equal(await terminal.command("say back"), "said back\n");
  await terminal.press("Enter", "~", ".");
  await terminal.waitFor(/closed\.\nlocal\$$/);
  await terminal.type("echo status $?");
  await terminal.waitFor("status 255");
  await lab.server.waitUntilClean();
});
