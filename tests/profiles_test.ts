// Start-up files as distributions and administrators write them, each beside plain ssh.
import assert from "node:assert/strict";
import { quote } from "../lib/base/sh.ts";
import { typist } from "./hosts/fixture.ts";
import { startTools } from "./hosts/toolboxes.ts";
import { ISOLATED, PASSWORD } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";
import { asSh, unpacked } from "./lab/systems.ts";

const root = { ignore: !ISOLATED };
const PS1 = "PS1='web1$ '\n";

/** A `setup` that adds a line to a file under /etc. */
function inEtc(path, line) {
  return `cp -a /etc /run/etc; mount --bind /run/etc /etc; echo ${quote(line)} >>/etc/${path}`;
}

/** Checks that `line` prints `expected` under ssh and under promptssh, and that the prompts work. */
async function assertAsUnderSsh(lab, line, expected) {
  const plain = await lab.client.terminal();
  await plain.type("ssh web1");
  await plain.waitFor(/web1\$$/);
  assert.equal(await plain.command(line), expected);
  const ours = await lab.login();
  assert.equal(await ours.command(line), expected);
  assert.equal(await ours.command("say it; echo so | xargs say"), "said it\nsaid so\n");
}

for (const shell of ["dash", "ash", "ksh", "mksh"]) {
  Deno.test(`${shell}: an error in one start-up file does not skip the next`, root, async () => {
    const setup = inEtc("profile.d/idle.sh", "readonly TMOUT=900; TMOUT=600");
    const files = { ".profile": "read=profile ENV=~/.shrc\n. /missing\n", ".shrc": `${PS1}read=$read,rc\nif then\n` };
    await using lab = await startLab({ server: { shell, setup, files } });
    await assertAsUnderSsh(lab, "echo $read", "profile,rc\n");
  });
}

for (const shell of ["bash", "ksh", "mksh"]) {
  Deno.test(`${shell}: what a profile sets with typeset stays`, root, async () => {
    await using lab = await startLab({ server: { shell, files: { ".profile": `${PS1}typeset -r kept=yes\n` } } });
    await assertAsUnderSsh(lab, "echo $kept", "yes\n");
  });
}

Deno.test("bash: a profile that ends in a false test is no error under set -e", root, async () => {
  const last = "[ -e /missing ] && . /missing";
  const setup = inEtc("profile", `trap 'errors=$errors.' ERR; set -e; ${last}`);
  await using lab = await startLab({ server: { setup, files: { ".profile": `${PS1}${last}\n` } } });
  await assertAsUnderSsh(lab, 'echo "[$errors]"', "[]\n");
});

Deno.test("bash: a check that fails under a profile's set -e ends the login", async () => {
  await using lab = await startLab({ server: { files: { ".profile": `set -e\n(exit 7)\n${PS1}` } } });
  assert.equal(await (await lab.client.terminal(["web1"])).exited(), 7);
});

Deno.test("bash 4 is -bash to its profile, where sh is bash", root, async () => {
  const files = { ".profile": `${PS1}name=$0\n` };
  await using lab = await startLab({ server: { shell: unpacked("oldest/bin/bash"), setup: asSh("bash"), files } });
  await assertAsUnderSsh(lab, "echo $name; shopt -q login_shell && echo login", "-bash\nlogin\n");
});

const BASHRCS = {
  "exports its options": "set -uCf; export SHELLOPTS",
  "exports functions around common commands": `cd() { builtin cd "$@" && ls; }; rm() { mv "$@" ~/trash; }
    mkdir() { command mkdir -pv "$@"; }; cat() { command cat -n "$@"; }
    head() { command head -v "$@"; }; find() { command find "$@" -ls; }; module() { echo loaded; }
    export -f cd rm mkdir cat head find module`,
};
for (const [title, text] of Object.entries(BASHRCS)) {
  Deno.test(`where sh is bash, a .bashrc that ${title} changes nothing of ours`, root, async () => {
    const files = { ".bashrc": `${text}\n`, ".profile": `${PS1}. ~/.bashrc\n`, ".hushlogin": "" };
    // A second session that fails must not hide behind a forward.
    const server = { setup: asSh("bash"), files, sshd: ["DisableForwarding yes"] };
    await using lab = await startLab({ server, client: { prompts: { show: '{{cat ".bashrc"}}' } } });
    const { stdout, stderr, status } = await lab.run("echo in | pass");
    assert.deepEqual({ stdout, stderr, status }, { stdout: "in\n", stderr: "", status: 0 });
    const terminal = await lab.login();
    assert.match(await terminal.screen(), /^local\$ .*\nweb1\$$/);
    assert.equal(await terminal.command("say it; echo in | pass"), "said it\nin\n");
    assert.equal(await terminal.command("show >shown; cmp shown .bashrc && echo same"), "same\n");
    await terminal.type("exit");
    await lab.server.waitUntilClean();
  });

  Deno.test(`where sh is bash, a .bashrc that ${title} changes nothing for the tools`, root, async () => {
    const files = { ".bashrc": `${text}\n`, "etc/conf": "port 80\n" };
    await using tools = await startTools({ setup: asSh("bash"), files, sudo: "password" }, {
      caller: typist(PASSWORD),
    });
    for (const sudo of [false, true]) {
      const call = (name, args) => tools.text(name, { ...args, sudo });
      const [from, to] = sudo ? [443, 80] : [80, 443];
      assert.equal(await call("read", { path: "etc/conf" }), `port ${from}\n`);
      await call("edit", { path: "etc/conf", edits: [{ oldText: `${from}`, newText: `${to}` }] });
      assert.equal(Deno.readTextFileSync(`${tools.server.home}/etc/conf`), `port ${to}\n`);
      assert.equal(await call("ls", { path: "etc" }), "conf\n");
      assert.equal(await call("find", { pattern: "c*", path: "etc" }), "conf\n");
      assert.equal(await call("grep", { pattern: "port", path: "etc" }), `conf:1: port ${to}\n`);
      assert.match(await call("bash", { command: "wc -l <etc/conf" }), /^1\n\[exit status 0/);
      await call("write", { path: `new/${to}`, content: "text\n" });
      assert.equal(Deno.readTextFileSync(`${tools.server.home}/new/${to}`), "text\n");
    }
    if (text.includes("module")) assert.match(await tools.text("bash", { command: "module" }), /^loaded\n/);
    assert.match(await tools.text("bash", { command: "shopt -qo posix || echo plain" }), /^plain\n/);
    await tools.host.close();
    await tools.server.waitUntilClean();
  });
}

Deno.test("a .bashrc whose umask allows nothing costs neither a command nor the prompts", root, async () => {
  await using lab = await startLab({ server: { files: { ".bashrc": "umask 777\n" } } });
  assert.equal((await lab.run("umask; say it")).stdout, "0777\nsaid it\n");
  await assertAsUnderSsh(lab, "echo $0", "-bash\n");
});

/** The file that makes `env` sort what it prints, and a command of ours that starts through env. */
const SORTED_ENV = {
  bash: [{ ".profile": `${PS1}alias env='env | sort'\n` }, "tmux -V"],
  fish: [{ ".config/fish/conf.d/env.fish": "function env; command env | sort; end\n" }, "tmux -V"],
  tcsh: [{ ".tcshrc": "set prompt='web1$ '\nalias env 'env | sort'\n" }, "why --help"],
};
for (const [shell, [files, command]] of Object.entries(SORTED_ENV)) {
  Deno.test(`${shell}: the user's alias for env is not used by our commands`, root, async () => {
    await using lab = await startLab({ server: { shell, files }, client: { sshConfig: "SetEnv LC_ALL=C\n" } });
    assert.match(await (await lab.login()).command(command), /^tmux \d|^usage: why/im);
  });
}

Deno.test("zsh: /etc/zshenv may give ZDOTDIR a default, and use it", root, async () => {
  const setup = inEtc("zsh/zshenv", "export ZDOTDIR=${ZDOTDIR:-~/z}; HISTFILE=$ZDOTDIR/history; PATH=/opt/site:$PATH");
  await using lab = await startLab({ server: { shell: "zsh", setup, files: { "z/.zshrc": `${PS1}read=z\n` } } });
  await assertAsUnderSsh(lab, "echo $read ${HISTFILE#$HOME} ${(M)path:#/opt/*}", "z /z/history /opt/site\n");
});

Deno.test("zsh: .zshrc may replace precmd_functions and PATH", root, async () => {
  const files = { ".zshrc": `${PS1}hook() { hooked=yes; }; precmd_functions=(hook); PATH=/usr/bin:/bin\n` };
  await using lab = await startLab({ server: { shell: "zsh", files } });
  await assertAsUnderSsh(lab, "echo $hooked $precmd_functions; sched", "yes hook\n");
});

Deno.test("zsh: warn_create_global says nothing of ours", root, async () => {
  const files = { ".zshenv": "setopt warn_create_global\n", ".hushlogin": "" };
  await using lab = await startLab({ server: { shell: "zsh", files } });
  assert.match(await (await lab.login()).screen(), /^local\$ .*\nweb1\$$/);
});

Deno.test("tcsh: .login may replace the path", root, async () => {
  // In the first second of a minute, tcsh runs no scheduled command.
  const files = { ".login": "set path = (/usr/bin /bin)\nsleep 1\n" };
  await using lab = await startLab({ server: { shell: "tcsh", files } });
  await assertAsUnderSsh(lab, "echo $path[1-2]; sched", "/usr/bin /bin\n");
});
