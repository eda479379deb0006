// A session runs on a terminal of ours, and nobody can tell: escapes, sizes, streams, and systems that have none to give.
import assert from "node:assert/strict";
import { compare, logIn, logOut, proxy, start } from "./lab/compare.ts";
import { freePort, LINUX, until } from "./lab/process.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

compare("~. ends the session", { expect: /closed\.\n\[exit 255\]/ }, async (terminal) => {
  await logIn(terminal);
  await terminal.write("~.");
  await terminal.exited();
});

compare("~^Z suspends it, and fg goes on at the new size", { expect: /Stopped\n40 100\n/ }, async (terminal) => {
  await terminal.type("s web1");
  await terminal.waitFor(/web1\$$/);
  await terminal.press("~", "C-z");
  const [stopped] = (await terminal.waitFor(/Stopped[^]*local\$$/)).match(/Stopped/);
  assert.equal(await terminal.command("stty -g | cmp - modes"), "");
  await terminal.resize(100, 40);
  await terminal.type(`fg; echo "[exit $?]"`);
  await terminal.waitFor(/\ns web1$/m);
  await until(async () => await terminal.command("stty size") === "40 100\n");
  const size = await terminal.command("stty size");
  await logOut(terminal);
  return `${stopped}\n${size}`;
});

const PORT = freePort();
compare("~C takes a command, with echo and editing", {
  client: { sshConfig: "IgnoreUnknown EnableEscapeCommandline\nEnableEscapeCommandline yes" },
  expect: /ssh> -L 127\S+\nForwarding port/,
}, async (terminal) => {
  await logIn(terminal);
  await terminal.write("~C");
  await terminal.waitFor(/ssh>$/);
  await terminal.write(`-L 127.0.0.1:${PORT}:127.0.0.1:1x`);
  await terminal.press("BSpace", "Enter");
  await terminal.waitFor("Forwarding port");
  await terminal.press("Enter");
  await logOut(terminal);
});

compare("the server gets the terminal's modes and size, and each new size", {
  expect: /erase = \^H[^]*50 160\n33 77/,
}, async (terminal) => {
  await terminal.type("stty erase ^H -ixon; stty -g >modes");
  await logIn(terminal);
  const first = await terminal.command("stty -a; stty size");
  await terminal.resize(77, 33);
  await until(async () => await terminal.command("stty size") === "33 77\n");
  await logOut(terminal);
  return `${first}33 77`;
});

compare("a large paste arrives whole while it is echoed", { expect: /^\d+ 688890$/m }, async (terminal) => {
  await logIn(terminal);
  await terminal.type("stty raw; echo read''y; head -c 688890 | cksum >sum; stty -raw; clear; cat sum");
  await terminal.waitFor("ready");
  await terminal.paste(Array.from({ length: 100_000 }, (_, index) => `${index}\x1d,`).join(""));
  const [sum] = (await terminal.waitFor(/^\d+ 688890$/m, 90)).match(/^\d+ 688890$/m);
  await logOut(terminal);
  return sum;
});

compare(
  "a redirected stdout gets the session's bytes",
  { expect: /web1\$ [^]*\ra\xffb\r\n/ },
  async (terminal, lab) => {
    await terminal.type(`s web1 | tee log; echo "[exit $?]"`);
    await terminal.waitFor(/web1\$$/);
    await terminal.type("printf 'a\\377b\\n'");
    await terminal.waitFor(/b\nweb1\$$/);
    await logOut(terminal);
    return String.fromCharCode(...Deno.readFileSync(`${lab.client.home}/log`));
  },
);

compare("a server that gives no terminal still gets the lines that are typed", {
  server: { sshd: ["PermitTTY no"] },
  ssh: "commands = false",
  expect: /request failed on channel 0\necho li''ne\nline\n/,
}, async (terminal) => {
  await start(terminal);
  await terminal.waitFor("request failed");
  await terminal.type("echo li''ne");
  await terminal.waitFor("\nline");
  await terminal.press("C-d");
  await terminal.exited();
});

compare("a persisting master and its proxy outlive the login", {
  client: {
    ...proxy(":"),
    sshConfig: "ProxyCommand ./proxy %h %p\nControlMaster auto\nControlPersist 60\nControlPath ./m",
  },
  expect: /again\n.*Exit request sent/,
}, async (terminal) => {
  await logIn(terminal);
  await logOut(terminal);
  return await terminal.command("ssh -o ProxyCommand=false web1 echo again; ssh -O exit web1");
});

Deno.test("a server that gives no terminal locks nobody out", async () => {
  await using lab = await startLab({ server: { sshd: ["PermitTTY no"] } });
  const terminal = await lab.client.terminal(["web1"]);
  await terminal.waitFor("[Y/n]");
  await terminal.press("Enter");
  await terminal.waitFor(/\[Y\/n\][^]*request failed/);
  await terminal.type("exit 3");
  assert.equal(await terminal.exited(), 3);
});

Deno.test("2>&1 keeps the order of a script's stdout and stderr, as ssh does", async () => {
  const script = "#!/bin/sh\nfor n in 1 2 3 4 5; do echo out$n; sleep 0.1; echo err$n >&2; sleep 0.1; done\n";
  await using lab = await startLab({ server: { files: { "job.sh": script } } });
  for (const line of ["web1 ./job.sh 2>&1", "web1 ./job.sh >log 2>&1; cat log"]) {
    const ours = await lab.client.sh(`promptssh ${line}`);
    assert.deepEqual(ours, await lab.client.sh(`ssh ${line}`));
    assert.match(ours.stdout, /^out1\nerr1\nout2/);
  }
});

Deno.test("a Mac's long TMPDIR, or any other, leaves room for the control socket", async () => {
  await using lab = await startLab();
  const { home } = lab.client;
  const sockets = [];
  for (const length of [35, 41, 49, 100]) {
    const TMPDIR = `${`${home}/t`.padEnd(length - 1, "x")}/`;
    Deno.mkdirSync(TMPDIR);
    const env = { TMPDIR, PROMPTSSH_DEBUG: `${TMPDIR}debug` };
    assert.partialDeepStrictEqual(await lab.run("say it", { env }), { status: 0, stdout: "said it\n", stderr: "" });
    sockets.push(Deno.readTextFileSync(env.PROMPTSSH_DEBUG).match(/ -S (\S+)/)[1]);
  }
  // ssh binds it under a name that is 17 bytes longer, and macOS allows 103.
  assert.deepEqual(sockets.filter((path) => path.length + 17 > 103), []);
  assert.ok(sockets[0].startsWith(home));
});

/** Starts promptssh in a mount namespace of its own, after `setup`. */
const confined = (terminal, setup) => terminal.type(`unshare -m sh -c '${setup}; promptssh web1'; echo "[exit $?]"`);

Deno.test("where no socket can be made, the user still logs in, and has the key", { ignore: !ISOLATED }, async () => {
  await using lab = await startLab();
  const terminal = await lab.client.terminal();
  // /tmp holds the lab's home, and so TMPDIR too.
  await confined(terminal, "mount --bind /tmp /tmp; mount -o remount,bind,ro /tmp");
  assert.match(await terminal.waitFor(/web1\$$/), /can hold a socket.*going on without prompts/);
  await terminal.press("C-]");
  await terminal.waitFor("will get");
});

Deno.test("where no pseudo-terminal can be had, ssh gets the real one and prompts work", {
  ignore: !LINUX || !ISOLATED,
}, async () => {
  await using lab = await startLab();
  const terminal = await lab.client.terminal();
  await confined(terminal, "mount --bind /dev/null /dev/ptmx");
  await terminal.waitFor(/web1\$$/);
  assert.equal(await terminal.command("say it"), "said it\n");
  assert.match(await terminal.command("why"), /no screen to read/);
  await logOut(terminal);
  assert.equal(await terminal.exited(), 3);
});

Deno.test("where sh is bash, as on Fedora, ssh can be suspended too", { ignore: !ISOLATED }, async () => {
  await using lab = await startLab();
  const terminal = await lab.client.terminal();
  await terminal.type(`unshare -m sh -c 'mount --bind /bin/bash /bin/sh; exec promptssh web1'`);
  await terminal.waitFor(/web1\$$/);
  await terminal.press("~", "C-z");
  await terminal.waitFor(/suspend ssh\]\s+\[1\]\+ +Stopped.*\nlocal\$$/);
  await terminal.type(`fg; echo "[exit $?]"`);
  assert.equal(await terminal.command("say it"), "said it\n");
  await logOut(terminal);
  assert.equal(await terminal.exited(), 3);
});
