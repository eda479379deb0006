// What a prompt learns of the process that called it, and that its input is all there.
import assert from "node:assert/strict";
import { until, which } from "./lab/process.ts";
import { ISOLATED, PASSWORD } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";
import { busyboxServer, uutilsServer } from "./lab/systems.ts";

const root = { ignore: !ISOLATED };
const lastRequest = (lab) => lab.provider.requests.at(-1).text;
const files = {
  ".tmux.conf": "set -g status off\nset -ga terminal-overrides ',*:smcup@:rmcup@'\n",
  ".screenrc": "startup_message off\n",
};

const NO_PROC = "mount -t tmpfs -o ro none /proc";
/** A BSD's stat, which gives `format` of GNU's for a pipe's inode and ctime. */
const bsd = (format) => ({
  setup: `${NO_PROC}; chmod +x "$HOME/stat"`,
  files: { stat: `#!/bin/sh\n[ "$*" = "-f %i.%Fc" ] && exec ${which("stat")} -c "${format}" -\n` },
  commands: { stat: "../home/stat" },
});
const SYSTEMS = { Linux: {}, "Linux without /proc": { setup: NO_PROC }, macOS: bsd("%i.$$"), OpenBSD: bsd("0.%i") };

for (const [system, server] of Object.entries(SYSTEMS)) {
  Deno.test(`a command typed at a terminal does not wait for stdin, as on ${system}`, root, async () => {
    await using lab = await startLab({ server, script: "Because." });
    for (const command of ["ask why is the sky blue", "echo piped | ask what is this"]) {
      const terminal = await lab.client.terminal(["web1", command]);
      assert.equal(await terminal.exited(), 0);
      assert.match(await terminal.screen(), /^Because\.$/m);
    }
    assert.match(lastRequest(lab), /piped/);
    await lab.run("ask what is this", { stdin: "from here" });
    assert.match(lastRequest(lab), /from here/);
  });
}

Deno.test("a call that runs out of processes fails, and never goes without its input", root, async () => {
  // Every lab's admin has one id, and the limit counts all of its processes.
  const id = 63_000 + Deno.pid % 1000;
  const setup = `sed s/:61001:61001:/:${id}:61001:/ /etc/passwd >/run/passwd; mount --bind /run/passwd /etc/passwd
    chown -R ${id} "$HOME"`;
  await using lab = await startLab({ server: { setup, files: { "err.log": "the log\n" } }, script: "Fine." });
  const terminal = await lab.login();
  await terminal.command("say it");
  async function succeedsWith(left) {
    const asked = lab.provider.requests.length;
    const line = `dash -c 'ulimit -p $(($(pgrep -cu ${id}) - 1 + ${left})); exec ask is this clean' <err.log`;
    if (!(await terminal.command(`${line}; echo status $?`)).endsWith("status 0\n")) return false;
    assert.match(lab.provider.requests[asked].text, /the log/, `${left} left`);
    return true;
  }
  // How many a call needs depends on how its steps happen to overlap.
  let left = 1;
  while (left < 100 && !await succeedsWith(left)) left++;
  assert.ok(left > 1 && left < 100, `the first call to succeed had ${left} left`);
  for (const more of [1, 2, 3]) await succeedsWith(left + more);
});

const LOSSY = {
  dd: `#!/bin/sh\n/bin/dd "$@" || exit\nfor word; do case $word in of=*) sed -i 5d "\${word#of=}" ;; esac; done\n`,
  cat: `#!/bin/sh\ncase $1 in *.chunk*) exec sed 5d "$1" ;; esac\nexec /bin/cat "$@"\n`,
};
for (const [name, script] of Object.entries(LOSSY)) {
  Deno.test(`a ${name} that loses bytes fails the call before the model is asked`, root, async () => {
    await using lab = await startLab({ server: { files: { lossy: script }, commands: { [name]: "../home/lossy" } } });
    const { stdout, stderr, status } = await lab.run("seq 200000 | explain what happened");
    assert.match(stderr, /damaged/);
    assert.deepEqual({ stdout, status, asked: lab.provider.requests.length }, { stdout: "", status: 1, asked: 0 });
  });
}

for (const shell of ["bash", "zsh", "fish", "dash", "mksh", "tcsh"]) {
  Deno.test(`${shell}: why knows the last command's status`, async () => {
    await using lab = await startLab({ server: { shell }, script: "Because." });
    const terminal = await lab.login();
    await terminal.type("sh -c 'exit 42'");
    await terminal.waitFor(/42'\nweb1\$$/);
    await terminal.type("why");
    await terminal.waitFor("Because.");
    assert.match(lastRequest(lab), /exit status was 42/);
  });
}

for (const [program, another] of [["tmux", "tmux split-window -h"], ["screen", "screen"]]) {
  Deno.test(`in ${program}, the screen and the conversation are the pane's own`, root, async () => {
    await using lab = await startLab({
      server: { files },
      client: { prompts: { peek: "{{screen}}" } },
      script: "Seen.",
    });
    const terminal = await lab.login();
    const call = async (line) => {
      const asked = lab.provider.requests.length;
      await terminal.type(line);
      const { text } = await until(() => lab.provider.requests[asked]);
      await terminal.type(`touch done${asked}`);
      await until(async () => (await lab.server.exec(`ls ${lab.server.home}/done${asked}`)).status === 0);
      return text;
    };
    await terminal.enter(`echo out''side; ${program}`);
    assert.equal(await terminal.command("echo ${TMUX:+in}${STY:+in}"), "in\n");
    const first = await call("echo scrolled''-away; seq 100; peek");
    assert.match(first, /scrolled-away\n1\n[^]*\n100$/m);
    assert.doesNotMatch(first, /outside/);

    await terminal.type(`${another}; exec sleep 600`);
    await until(async () => (await lab.server.exec("pgrep -xf 'sleep 600'")).status === 0);
    const second = await call("echo second''-pane; peek");
    assert.match(second, /second-pane/);
    assert.doesNotMatch(second, /scrolled-away|^100/m);
    assert.doesNotMatch(await call("say -c more"), /scrolled-away/);
  });
}

Deno.test("an answer is wrapped to the caller's terminal, or to its pane", root, async () => {
  await using lab = await startLab({ server: { files }, script: "abcdefg ".repeat(30) });
  const terminal = await lab.login();
  const widest = async () =>
    Math.max(...(await terminal.command("say it")).match(/abcdefg( abcdefg)*/g).map((line) => line.length));
  await terminal.resize(70, 50);
  await until(async () => await terminal.command("stty size") === "50 70\n");
  assert.equal(await widest(), 63);
  await terminal.enter("tmux");
  assert.equal(await terminal.command("echo ${TMUX:+in}"), "in\n");
  await terminal.type("tmux resize-window -x 42; say it; tmux capture-pane -pJ >pane; touch done");
  await until(async () => (await lab.server.exec(`ls ${lab.server.home}/done`)).status === 0);
  assert.match(Deno.readTextFileSync(`${lab.server.home}/pane`), /^(abcdefg ){4}abcdefg *$/m);
});

Deno.test("promptssh sudo opens a root shell in which the prompts work", root, async () => {
  const setup = `echo "PS1='root# '" >"$HOME/../other/.profile"; echo secret >/run/only-root; chmod 600 /run/only-root`;
  const prompts = { show: '{{cat "/run/only-root"}}' };
  await using lab = await startLab({ server: { sudo: "password", setup }, client: { prompts } });
  const terminal = await lab.login();
  assert.match(await terminal.command('env -i "$_PS_BIN/say" it'), /try --sudo/);
  assert.match(await terminal.command("promptssh sudo id; echo status $?"), /takes no command[^]*status 2\n$/);
  await terminal.type("promptssh sudo -i; echo status $?");
  await terminal.waitFor(/password for admin:$/);
  await terminal.type(PASSWORD);
  await terminal.waitFor(/root#$/);
  const printed = await terminal.command("id -un; pwd; show; seq 99999 | pass 2>&- | wc -l; say-it so");
  assert.equal(printed.replace(/\n+/g, "\n"), `root\n${lab.server.root}/other\nsecret\n99999\nsaid so\n`);
  await terminal.type("exit 5");
  await terminal.waitFor(/status 5\nweb1\$$/);

  await terminal.type("promptssh sudo -iu other");
  await terminal.waitFor(/--sudo-user other\nroot#$/);
  assert.equal(await terminal.command("id -un"), "other\n");
  await terminal.type("exit");
  await terminal.waitFor(/web1\$$/);
  await terminal.type("exit");
  await terminal.exited();
  await lab.server.waitUntilClean();
});

for (const [title, describe] of [["doas", busyboxServer], ["sudo-rs", uutilsServer]]) {
  Deno.test(`promptssh sudo works through ${title}`, root, async () => {
    await using lab = await startLab({ server: { sudo: "nopasswd", ...describe() } });
    const terminal = await lab.login();
    await terminal.type("promptssh sudo");
    await terminal.waitFor(/#$/);
    assert.equal(await terminal.command("id -u | pass; say-it so"), "0\nsaid so\n");
  });
}

Deno.test("each of the server's subcommands has a help that fits 80 columns", async () => {
  await using lab = await startLab();
  for (const name of ["", "list", "run", "agent", "sudo", "status"]) {
    const { stdout, stderr, status } = await lab.run(`promptssh ${name} --help`);
    assert.deepEqual([stderr, status], ["", 0], name);
    assert.match(stdout, new RegExp(`^usage: promptssh ${name}`, "im"));
    assert.doesNotMatch(stdout, /.{81}/);
  }
  assert.equal(lab.provider.requests.length, 0);
});

Deno.test("in zsh a question's ? and * are text, and files still expand", async () => {
  const logs = { "logs/a.log": "first file\n", "logs/b.log": "second file\n", "ab": "" };
  await using lab = await startLab({ server: { shell: "zsh", files: logs }, script: "Fine." });
  const terminal = await lab.login();
  assert.equal(await terminal.command("ask what is 2 * 3 or a? and why?"), "Fine.\n");
  assert.match(lastRequest(lab), /what is 2 \* 3 or a\? and why\?$/);
  await terminal.command("analyze-logs ~/logs/*.log why the 502s?");
  assert.match(lastRequest(lab), /first file[^]*second file[^]*why the 502s\?/);
  await terminal.command("say is it up? logs/*.log");
  assert.equal(lastRequest(lab), "said is it up? logs/a.log logs/b.log");
  assert.match(await terminal.command("say a? | cat; say b?; (ls nothing*)"), /no matches found/);
});
