// Scripts replay what `env` prints, so every variable of ours is one line, wherever the prompts reach.
import assert from "node:assert/strict";
import { until } from "./lab/process.ts";
import { ISOLATED } from "./lab/server.ts";
import { SHELLS, startLab } from "./lab/session.ts";
import { condaServer, NOEXEC } from "./lab/systems.ts";

const root = { ignore: !ISOLATED };
const PS1 = "PS1='web1$ '\n";
/** Counts the lines that are not a variable with a name that sh takes. */
const ODD = "env | grep -cv '^[A-Za-z_][A-Za-z0-9_]*='";
const BASHRC = `[ -z "$PS1" ] && return\n${PS1}PROMPT_COMMAND='history -a'\n`;
const FILES = {
  ".tmux.conf": "set -g status off\n",
  ".screenrc": "startup_message off\n",
  "job": `say-it job; ${ODD}\n`,
};

/** Goes to another shell, where `inside` must hold. */
async function enter(terminal, line, inside) {
  await terminal.enter(line);
  assert.equal(await terminal.command(`test ${inside} && echo in`), "in\n");
}

for (const shell of SHELLS.filter((shell) => shell !== "ash")) {
  Deno.test(`${shell}: every variable is one line, in tmux too`, root, async () => {
    await using lab = await startLab({ server: { shell, files: { ".tmux.conf": "set -g status off\n" } } });
    const terminal = await lab.login();
    assert.equal(await terminal.command(ODD), "0\n");
    assert.equal((await lab.run(`true say\n${ODD}`)).stdout, "0\n");
    await terminal.enter("tmux");
    assert.match(await terminal.command("printenv TMUX_PANE"), /^%/);
    assert.equal(await terminal.command(ODD), "0\n");
  });
}

Deno.test("bash -l, which resets PATH, still has the prompts", async () => {
  await using lab = await startLab();
  assert.equal((await lab.run("bash -lc 'say-it so'")).stdout, "said so\n");
  const terminal = await lab.login();
  assert.equal(await terminal.command("echo 'shopt -qo posix || say-it so' | bash -l"), "said so\n");
  await terminal.enter("bash --login");
  assert.equal(await terminal.command("shopt -q login_shell && echo $SHLVL"), "2\n");
  assert.equal(await terminal.command("say-it so; env | grep -c ^BASH_FUNC"), "said so\n0\n");
});

/** A profile, what is then typed, and a test that holds only in the shell that this leads to. */
const NESTED = {
  "screen": ["", "screen -S work", '"$STY"'],
  "screen with login shells": ["", "screen -s -bash", '"$STY"'],
  "screen, started by the profile": ['[ "$STY" ] || exec screen -s -bash', "", '"$STY"'],
  "tmux, started by the profile": ['[ -x "$(command -v tmux)" ] && [ -z "$TMUX" ] && exec tmux', "", '"$TMUX"'],
  "a login shell, started by the profile": ['[ "$AGAIN" ] || AGAIN=1 exec bash -l', "", '"$AGAIN"'],
  "a shell whose profile only mentions tmux": ["alias t='tmux attach'", "", "1"],
  "zsh, started by the profile": ["exec zsh", "", '"$ZSH_VERSION"'],
};
for (const [title, [profile, typed, inside]] of Object.entries(NESTED)) {
  for (const [version, system] of [["", () => ({})], [", with the oldest bash", () => condaServer("oldest")]]) {
    Deno.test(`${title}${version}: prompts work, and every variable is one line`, root, async () => {
      const files = { ...FILES, ".profile": `${PS1}${profile}\n`, ".bashrc": BASHRC };
      await using lab = await startLab({ server: { ...system(), files } });
      const terminal = await lab.login();
      await enter(terminal, typed || ":", inside);
      assert.equal(await terminal.command(`${ODD}; say-it so; sh job`), "0\nsaid so\nsaid job\n0\n");
      assert.equal(await terminal.command("[ a = b ]; echo $?; type ["), "1\n[ is a shell builtin\n");
    });
  }
}

Deno.test("a program that screen or bash -lc starts sees only variables of one line", root, async () => {
  await using lab = await startLab({ server: { files: FILES } });
  const terminal = await lab.login();
  assert.equal(await terminal.command("screen -DmS job awk 'BEGIN { for (n in ENVIRON) print n >\"names\" }'"), "");
  assert.equal(await terminal.command("grep -c BASH_FUNC names; grep -c ^STY names"), "0\n1\n");
  assert.equal(await terminal.command("bash -lc 'bash job'; bash --noprofile job"), "said job\n0\nsaid job\n0\n");
});

Deno.test("where no script can be run, bash's scripts and subshells have the prompts, in one line", root, async () => {
  await using lab = await startLab({ server: { files: FILES, setup: NOEXEC } });
  assert.equal((await lab.run(`${ODD}; env bash job`)).stdout, "0\nsaid job\n0\n");
  const terminal = await lab.login();
  for (const level of [1, 2, 3]) {
    assert.equal(await terminal.command("echo $SHLVL"), `${level}\n`);
    assert.equal(await terminal.command(`${ODD}; say-it so; env bash -eu job`), "0\nsaid so\nsaid job\n0\n");
    assert.equal(await terminal.command("bash -xc :"), "+ :\n");
    await terminal.enter("bash");
  }
});

Deno.test("a BASH_ENV of the user's own stays, also where no script can be run", root, async () => {
  const files = { ".profile": `${PS1}export BASH_ENV=~/own`, "own": "mine=kept" };
  await using lab = await startLab({ server: { files, setup: NOEXEC } });
  assert.equal(await (await lab.login()).command("bash -c 'echo $mine'; say it"), "kept\nsaid it\n");
});

Deno.test("set -e ends neither a profile that mentions tmux, nor a script that it runs", async () => {
  const files = {
    ".profile": `${PS1}alias t=tmux\nbash hello >greeting\nset -eu\n`,
    "hello": "set -e\nfalse || [ $? = 1 ]\necho hello\n",
  };
  await using lab = await startLab({ server: { files } });
  assert.equal(await (await lab.login()).command("cat greeting; say it"), "hello\nsaid it\n");
});

Deno.test("a tmux function that the profile exports stays exported", async () => {
  await using lab = await startLab({
    server: { files: { ".profile": `${PS1}tmux() { echo mine; }; export -f tmux` } },
  });
  assert.equal(await (await lab.login()).command("bash -c 'tmux -V'"), "mine\n");
});

Deno.test("after set -a every variable is one line, in screen too", root, async () => {
  await using lab = await startLab({ server: { files: { ...FILES, ".profile": `${PS1}set -a\n` } } });
  const terminal = await lab.login();
  assert.equal(await terminal.command(ODD), "0\n");
  await enter(terminal, "screen", '"$STY"');
  assert.equal(await terminal.command(`${ODD}; type -t [; say it`), "0\nbuiltin\nsaid it\n");
});

Deno.test("screen /bin/bash -l has the prompts", root, async () => {
  await using lab = await startLab({ server: { files: FILES } });
  const terminal = await lab.login();
  await enter(terminal, "screen /bin/bash -l", '"$STY"');
  assert.equal(await terminal.command(`${ODD}; say it`), "0\nsaid it\n");
});

/** Ends a login from the inside of its screen or tmux, and attaches to that from a new one. */
async function reconnect(lab, terminal, attach, inside) {
  const directory = (await terminal.command("echo $_PS_DIR")).trim();
  await terminal.close();
  await until(async () => (await lab.server.exec(`test -e ${directory}`)).status !== 0);
  const next = await lab.login();
  await enter(next, attach, inside);
  return next;
}

for (const [program, attach, inside] of [["screen", "screen -dr", '"$STY"'], ["tmux", "tmux attach", '"$TMUX"']]) {
  Deno.test(`after a reconnect, a bash that is started in ${program} has the prompts`, root, async () => {
    await using lab = await startLab({ server: { files: FILES } });
    const first = await lab.login();
    await enter(first, program, inside);
    const terminal = await reconnect(lab, first, attach, inside);
    await enter(terminal, "NESTED=1 bash", '"$NESTED"');
    assert.equal(await terminal.command(`${ODD}; say it`), "0\nsaid it\n");
  });
}

for (const start of ["screen", "screen env bash"]) {
  Deno.test(`after a reconnect, bash's scripts in ${start} have the prompts`, root, async () => {
    await using lab = await startLab({ server: { files: FILES } });
    const first = await lab.login();
    await enter(first, start, '"$STY"');
    const terminal = await reconnect(lab, first, "screen -dr", '"$STY"');
    assert.equal(await terminal.command("env bash job"), "said job\n0\n");
  });
}

Deno.test("after a reconnect, bash's scripts in an adopted pane have the prompts", root, async () => {
  await using lab = await startLab({ server: { files: FILES } });
  const first = await lab.login();
  // The first call brings `adopt`.
  await first.command("say it");
  await enter(first, "env -i HOME=$HOME TERM=$TERM PATH=/usr/bin:/bin OURS=$_PS_DIR tmux", '"$TMUX"');
  assert.equal(await first.command('eval "$(sh $OURS/adopt sh)"; bash job'), "said job\n0\n");
  const terminal = await reconnect(lab, first, "tmux attach", '"$TMUX"');
  assert.equal(await terminal.command("bash job"), "said job\n0\n");
});

for (const age of ["oldest", "newest"]) {
  Deno.test(`where sh is the ${age} bash, a sh script that the profile runs says nothing of ours`, root, async () => {
    const system = condaServer(age);
    const setup = `${system.setup}\nmount --bind ${system.shell} "$(readlink -f /bin/sh)"`;
    const files = {
      ".profile": `${PS1}alias t=tmux\n/bin/sh hello >greeting 2>&1\n`,
      "hello": "set -e\n[ a ]\n[ a = b ] || echo hello\n",
    };
    await using lab = await startLab({ server: { ...system, setup, files } });
    assert.equal(await (await lab.login()).command("cat greeting; say-it so"), "hello\nsaid so\n");
  });
}
