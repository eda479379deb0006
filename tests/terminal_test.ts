// ssh runs on a terminal of ours, and nobody can tell. Each case is played with plain ssh and with promptssh.
import assert from "node:assert/strict";
import { freePort, LINUX, until, writeFiles } from "./lab/process.ts";
import { ISOLATED, PASSWORD } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

/** `play` gets a terminal whose shell has `s` for the program, and gives what to compare: by default the screen. */
function compare(title, { ignore = false, expect, ...options }, play) {
  Deno.test(title, { ignore }, async () => {
    await using lab = await startLab(options);
    const results = [];
    for (const program of ["ssh", "promptssh"]) {
      const terminal = await lab.client.terminal();
      await terminal.type(`ln -sf ${program} bin/s; stty -g >modes; clear`);
      await until(async () => await terminal.screen() === "local$");
      results.push(await play(terminal, lab) ?? await terminal.screen());
      assert.equal(await terminal.command("stty -g | cmp - modes"), "");
      await terminal.close();
    }
    assert.equal(results[1], results[0]);
    assert.match(results[1], expect);
  });
}

const start = (terminal, words = "web1") => terminal.type(`s ${words}; echo "[exit $?]"`);

async function logIn(terminal, words) {
  await start(terminal, words);
  await terminal.waitFor(/web1\$$/);
}

async function logOut(terminal) {
  await terminal.waitFor(/web1\$$/);
  await terminal.type("exit 3");
  await terminal.exited();
}

/** A ProxyCommand that runs `first`, and then connects. */
const proxy = (first) => ({
  sshConfig: "ProxyCommand ./proxy %h %p",
  files: { proxy: `#!/usr/bin/env bash\n${first}\nexec 3<>/dev/tcp/$1/$2\ncat <&3 &\nexec cat >&3\n` },
});

compare("a helper's stderr is a terminal, as a security key's notice needs", {
  client: proxy('[ -t 2 ] && printf "Confirm user presence\\n" >&2'),
  expect: /^Confirm user presence$[^]*\[exit 3\]/m,
}, async (terminal) => {
  await start(terminal);
  await logOut(terminal);
});

compare("it is a terminal for a command too", {
  client: proxy('[ -t 2 ] && printf "Confirm user presence\\n" >&2'),
  server: { files: { "job.sh": "#!/bin/sh\nread x; echo got $x; sleep 0.2; echo warned >&2\n" } },
  expect: /presence\nline\ngot line\nwarned\n/,
}, async (terminal) => {
  await start(terminal, "web1 ./job.sh");
  await terminal.waitFor("presence");
  await terminal.type("line");
  await terminal.exited();
});

compare("a ProxyCommand's question is answered, with line editing", {
  client: proxy('printf "Code: " >&2; read -r code </dev/tty; echo "took $code" >&2'),
  expect: /Code: 123\ntook 123\n/,
}, async (terminal) => {
  await start(terminal);
  await terminal.waitFor(/Code:$/);
  await terminal.press("1", "2", "9", "BSpace", "3", "Enter");
  await logOut(terminal);
});

for (const [after, text] of [["a whole line", "PIN\\n"], ["a sign of progress", "PIN... "]]) {
  compare(`a program such as pinentry can read the user's terminal by its name, after ${after}`, {
    client: proxy(`printf '${text}' >&2; pin=$(head -n 1 "$GPG_TTY"); echo "took $pin" >&2`),
    expect: /4711\ntook 4711/,
  }, async (terminal) => {
    await terminal.type("export GPG_TTY=$(tty)");
    await terminal.waitFor(/\nlocal\$$/);
    await start(terminal);
    await terminal.waitFor(/PIN\.*$/);
    await terminal.type("4711");
    await logOut(terminal);
  });
}

for (const redirection of ["2>&1 | tee log", "2> >(tee log)"]) {
  compare(`a ProxyCommand's question is answered under ${redirection}`, {
    client: proxy('printf "Code: " >&2; read -r code </dev/tty; echo "$code" >took'),
    expect: /^Code: 123\n(?!123)/,
  }, async (terminal, lab) => {
    await start(terminal, `web1 ${redirection}`);
    await terminal.waitFor(/Code:$/);
    await terminal.type("123");
    const [shown] = (await terminal.waitFor(/web1\$$/)).match(/^Code:[^]*/m);
    await terminal.type("exit");
    await terminal.waitFor(/\[exit 0\][^]*local\$/);
    assert.equal((await lab.client.sh("cat took; rm took")).stdout, "123\n");
    return shown;
  });
}

compare("a program such as sshpass answers on a controlling terminal of its own", {
  ignore: !ISOLATED,
  server: { auth: "password" },
  client: {
    files: {
      sshpass: `#!/bin/sh\nexec 3<&0 4>&1
        { until grep -qs password: asked; do sleep 0.05; done; echo ${PASSWORD}; } |
          script -qefc "$* <&3 >&4 2>&4" asked >/dev/null; status=$?; rm asked; exit $status`,
    },
  },
  expect: /\]"\nWelcome[^]*\[exit 3\]/,
}, async (terminal) => {
  await terminal.type('./sshpass s web1; echo "[exit $?]"');
  await logOut(terminal);
});

compare("under setsid, SSH_ASKPASS gives the password", {
  ignore: !ISOLATED,
  server: { auth: "password" },
  client: { files: { askpass: `#!/bin/sh\necho ${PASSWORD}\n` } },
  expect: /said it\n[^]*\[exit 3\]/,
}, async (terminal) => {
  await terminal.type('DISPLAY=none SSH_ASKPASS=./askpass setsid -w s web1; echo "[exit $?]"');
  await terminal.waitFor(/web1\$$/);
  await terminal.type("say it 2>&- || echo said it");
  await terminal.waitFor(/\nsaid it\n/);
  await logOut(terminal);
});

compare("a banner, a new host key and a password are shown and asked", {
  ignore: !ISOLATED,
  server: {
    auth: "password",
    sshd: ["Banner /tmp/banner"],
    setup: "echo 'Sign in at https://sso.test/7' >/tmp/banner",
  },
  expect: /\? yes\n[^]*sso\.test\/7\n.*password:\nWelcome/,
}, async (terminal) => {
  await start(terminal, "-o UserKnownHostsFile=/dev/null web1");
  await terminal.waitFor("fingerprint])?");
  await terminal.type("yes");
  await terminal.waitFor("password:");
  await terminal.type(PASSWORD);
  await logOut(terminal);
});

compare("a banner stands above the password's question for a command too", {
  ignore: !ISOLATED,
  server: {
    auth: "password",
    sshd: ["Banner /tmp/banner"],
    setup: "printf 'Sign in\\n%0200d\\n' 7 >/tmp/banner",
    files: { "job.sh": "#!/bin/sh\necho ran\n" },
  },
  expect: /Sign in\n0+7\n.*password:\nran/,
}, async (terminal) => {
  await start(terminal, "web1 ./job.sh");
  await terminal.waitFor(/07\n.*password:/);
  await terminal.type(PASSWORD);
  await terminal.exited();
});

compare("Ctrl-C at a password's question ends the script that ran ssh", {
  ignore: !ISOLATED,
  server: { auth: "password" },
  expect: /password:\s+local\$$/,
}, async (terminal) => {
  await terminal.type("bash -c 's web1; echo went on'");
  await terminal.waitFor("password:");
  await terminal.press("C-c");
  await terminal.waitFor(/\nlocal\$$/);
});

compare("Ctrl-Z at a password's question suspends ssh, which asks again at fg", {
  ignore: !ISOLATED,
  server: { auth: "password" },
  expect: /Stopped[^]*password:\nWelcome/,
}, async (terminal) => {
  await terminal.type("s web1");
  await terminal.waitFor("password:");
  await terminal.press("C-z");
  await terminal.waitFor(/Stopped.*\nlocal\$$/);
  await terminal.type('fg; echo "[exit $?]"');
  await terminal.waitFor(/fg;[^]*password:/);
  await terminal.type(PASSWORD);
  await logOut(terminal);
});

compare("a helper that is suspended with echo off, as a jump host's ssh can be, does not leave it off", {
  client: proxy('stty -echo </dev/tty; printf "Code: " >&2; read -r code </dev/tty'),
  expect: /web1\$ exit 3/,
}, async (terminal) => {
  await terminal.type("s web1");
  await terminal.waitFor(/Code:$/);
  await terminal.press("C-z");
  await terminal.waitFor(/Stopped.*\nlocal\$$/);
  await terminal.type('fg; echo "[exit $?]"');
  await terminal.waitFor(/\ns web1$/);
  await terminal.type("123");
  await logOut(terminal);
  return (await terminal.screen()).match(/^web1\$.*/m)[0];
});

compare("a question that ends in a newline is answered", {
  client: proxy('echo "Type the code" >&2; read -r code </dev/tty; echo "took $code" >&2'),
  expect: /Type the code\n123\ntook 123\n/,
}, async (terminal) => {
  await start(terminal);
  await terminal.waitFor(/the code$/);
  await terminal.type("123");
  await logOut(terminal);
});

const HELD = proxy("touch held; until [ -e go ]; do sleep 0.05; done; rm go held; [ ! -e fail ] || exit");

async function whileConnecting(terminal, lab, type) {
  await start(terminal);
  await until(async () => (await lab.client.sh("test -e held")).status === 0);
  await type();
  writeFiles(lab.client.home, { go: "" });
}

compare("what is typed ahead reaches the server", { client: HELD, expect: /^ahead$/m }, async (terminal, lab) => {
  await whileConnecting(terminal, lab, () => terminal.type("echo ah''ead"));
  await terminal.waitFor(/^ahead$/m);
  await logOut(terminal);
  // The server's terminal echoes the line once more if it comes before the shell reads, under ssh too.
  return (await terminal.screen()).match(/web1\$ echo ah''ead|^ahead$/gm).join("\n");
});

compare("what is typed ahead of a login that fails reaches the local shell", {
  client: { ...HELD, files: { ...HELD.files, fail: "" } },
  expect: /^local\$ echo ah''ead\nahead$/m,
}, async (terminal, lab) => {
  await whileConnecting(terminal, lab, () => terminal.type("echo ah''ead"));
  return (await terminal.waitFor(/^ahead\nlocal\$$/m)).replace(/^[^]*\[exit/, "");
});

compare("what is typed ahead answers a question, also one that ends in a newline", {
  client: proxy(
    'touch held; until [ -e go ]; do sleep 0.05; done; rm go held; echo Code >&2; read x </dev/tty; echo "took $x" >&2',
  ),
  expect: /123\nCode\ntook 123\n/,
}, async (terminal, lab) => {
  await whileConnecting(terminal, lab, () => terminal.type("123"));
  await logOut(terminal);
});

compare("what is typed once the session is over reaches the local shell", {
  client: { files: { "bin/after": '#!/bin/sh\nsleep 0.5; read -r line; echo "got $line"\n' } },
  expect: /^got mine$/,
}, async (terminal) => {
  await terminal.type("s -t web1 'bash -c :'; after");
  await terminal.waitFor("closed.");
  await terminal.write("mine\n");
  return (await terminal.waitFor(/got mine\nlocal\$$/)).match(/got mine/)[0];
});

compare("a session started in the background waits for fg", { expect: /Stopped\n3/ }, async (terminal) => {
  await terminal.type("set -b; s web1 &");
  const [stopped] = (await terminal.waitFor("Stopped")).match(/Stopped/);
  await terminal.type(`fg; echo "[exit $?]"`);
  await logOut(terminal);
  return `${stopped}\n${await terminal.exited()}`;
});

compare("Ctrl-C ends a login that is connecting", { client: HELD, expect: /\^C\nlocal\$$/ }, async (terminal, lab) => {
  await start(terminal);
  await until(async () => (await lab.client.sh("rm held")).status === 0);
  await terminal.press("C-c");
  await terminal.waitFor(/\nlocal\$$/);
});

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
