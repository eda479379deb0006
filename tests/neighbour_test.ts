// A second account on the server gets nothing from a session, alive or ended.
import assert from "node:assert/strict";
import { freePort, until } from "./lab/process.ts";
import { API_KEY } from "./lab/provider.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

const root = { ignore: !ISOLATED };
const UUID = /[0-9a-f]{8}-[0-9a-f]{4}-4/;

for (const channel of ["fifo", "nc", "bashtcp", "socat"]) {
  Deno.test(`${channel}: another account cannot call a prompt, read a call or find a secret`, root, async () => {
    await using lab = await startLab({ ssh: `channel = "${channel}"`, script: { fault: "stall" } });
    const other = (command, env) => lab.server.exec(command, { user: "other", env });
    const watching = other("{ until [ -e /tmp/enough ]; do ps -Aww -o args=; done; ps -Aww -o args=; } | sort -u");
    const terminal = await lab.login();
    await terminal.command('echo $_PS_DIR >/tmp/dir; echo "$_PS_CALL" >/tmp/call; chmod 644 /tmp/dir /tmp/call');
    await terminal.type("echo private-input | pass");
    await until(() => lab.provider.requests[0]);

    const tries = await other(`
      d=$(cat /tmp/dir)
      ls $d && echo listed; cat $d/call && echo read; echo '- 1 call' >$d/requests && echo wrote
      socat /dev/null UNIX:$d/socket && echo connected
      _PS_DIR=$d _PS_USER=admin sh /tmp/call say it && echo called
      : >/tmp/enough`);
    assert.equal(tries.stdout, "");
    const seen = (await watching).stdout;
    assert.match(seen, / pass$/m);
    for (const secret of [UUID, /private-input/, new RegExp(API_KEY)]) assert.doesNotMatch(seen, secret);
    assert.equal(lab.provider.requests.length, 1);
  });
}

// An nc that waits until the test lets it go, so that the other account is first at the port.
const SLOW_NC = `#!/bin/sh
echo $2 >/tmp/port; chmod 644 /tmp/port
until [ -s /tmp/go ]; do sleep 0.05; done
exec nc.openbsd $1 $(cat /tmp/go)`;
const slowNc = { files: { nc: SLOW_NC }, commands: { nc: "../home/nc" } };

Deno.test("another account that reaches the port first is turned away, and the port then closes", root, async () => {
  await using lab = await startLab({ server: slowNc, ssh: 'channel = "nc"' });
  const other = (command) => lab.server.exec(command, { user: "other" });
  const terminal = await lab.login();
  await terminal.command("(say first >/dev/null 2>&1 &)");
  const port = await until(async () => (await other("cat /tmp/port")).stdout.trim());
  const nonce = (await lab.server.exec("cat /tmp/promptssh.*/link")).stdout.match(/=([0-9a-f]{10})\b/)[1];
  const forged = await other(`printf 'guess\\nlink ${nonce}\\n1 call -\\n' | nc.openbsd -q 1 127.0.0.1 ${port}`);
  assert.equal(forged.stdout, "");
  await other(`echo ${port} >/tmp/go`);
  assert.equal(await terminal.command("say it"), "said it\n");
  await until(async () => (await other(`nc.openbsd -z 127.0.0.1 ${port}`)).status !== 0);
});

Deno.test("another account that holds the port gets no command run", root, async () => {
  await using lab = await startLab({ server: slowNc, ssh: 'channel = "nc"' });
  const port = freePort();
  const terminal = await lab.login();
  await terminal.command("(say first >/dev/null 2>&1 &)");
  await lab.server.exec(
    `printf 'guess\\ntouch /tmp/ran\\ntouch /tmp/ran\\n' | nc.openbsd -l 127.0.0.1 ${port} &
    sleep 0.3; echo ${port} >/tmp/go; wait`,
    { user: "other" },
  );
  assert.match(await terminal.command("say it; ls /tmp/ran"), /^promptssh: [^]*No such file/);
});

for (const shell of ["bash", "zsh", "dash"]) {
  for (const noexec of [false, true]) {
    Deno.test(
      `${shell}${noexec ? " on noexec" : ""}: a dead session's path, made again, runs nothing`,
      root,
      async () => {
        const setup = noexec ? "mount -o remount,bind,noexec /tmp" : "";
        await using lab = await startLab({ server: { shell, setup, files: { ".tmux.conf": "set -g status off\n" } } });
        const first = await lab.login();
        const [directory, line] = (await first.command("echo $_PS_DIR; promptssh status | tail -n 1")).split("\n");
        await first.command("tmux new -d");
        await first.type("exit");
        await first.exited();

        const names = "await call rc script start adopt link .zshenv .zshrc rc.fish bin/say bin/no-such-command";
        const planted = await lab.server.exec(
          `
        for d in ${directory} ${directory}z; do
          mkdir -p $d/bin && cd $d && mkfifo requests life && echo 1 >pid || exit
          for name in ${names}; do printf '#!/bin/sh\\ntouch /tmp/ran\\n' >$name; done
          chmod -R 777 .
        done
        ln -s ${directory} ${directory}zz`,
          { user: "other" },
        );
        assert.equal(planted.status, 0, planted.stderr);
        const later = await lab.login(["--plain", "web1"]);
        await later.enter("tmux attach");
        await later.command(
          `say it; no-such-command; ${shell} -ic true; ${shell} -c true; ${line.trim()}; tmux new-window -d; sleep 0.3`,
        );
        assert.equal((await lab.server.exec("ls /tmp/ran")).stdout, "");
      },
    );
  }
}
