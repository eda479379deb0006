// Before the session starts: what ssh and its helpers show and ask, and what the user types meanwhile.
import assert from "node:assert/strict";
import { compare, logOut, proxy, start } from "./lab/compare.ts";
import { until, writeFiles } from "./lab/process.ts";
import { ISOLATED, PASSWORD } from "./lab/server.ts";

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
