import assert from "node:assert/strict";
import { LINUX } from "./lab/process.ts";
import { ISOLATED, MOTD } from "./lab/server.ts";
import { PROMPT_FILES, SHELLS, startLab } from "./lab/session.ts";
import { NOEXEC } from "./lab/systems.ts";

const START_UP = {
  bash: [".bash_profile", ".bash_login", ".profile", ".bashrc", ".bash_logout"],
  zsh: [".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"],
  fish: [".config/fish/conf.d/first.fish", ".config/fish/config.fish"],
  dash: [".profile", ".shrc"],
  ash: [".profile", ".shrc"],
  ksh: [".profile", ".kshrc"],
  mksh: [".profile", ".mkshrc"],
  tcsh: [".tcshrc", ".cshrc", ".login", ".logout"],
};
const STATE = {
  bash: "echo $0 $- $HISTFILE $MAILCHECK ${ENV-unset}; set -o; shopt",
  zsh: "echo $0 $ZSH_ARGZERO $- $HISTFILE ${ZDOTDIR-unset} $precmd_functions; setopt",
  fish: "status is-login; and echo login; echo $fish_history $XDG_DATA_DIRS",
  dash: "echo $- ${ENV-unset}; set -o",
  ash: "echo $- $HISTFILE ${ENV-unset}; set -o",
  ksh: "echo $HISTFILE; set -o | grep -v login",
  mksh: "echo $HISTFILE ${ENV-unset}; set -o | sed 's/login *o[nf]*//' | xargs",
  tcsh: "echo $?loginsh $home $HOME $cwd",
};

for (const shell of SHELLS) {
  const ignore = shell === "ash" && !LINUX;
  Deno.test(`${shell}: prompts are commands, and logout leaves nothing`, { ignore }, async () => {
    await using lab = await startLab({ server: { shell }, client: { prompts: { ls: "hidden", "v1.2": "dotted" } } });
    const terminal = await lab.login();
    assert.equal(await terminal.command("say-it 'a  b' '$HOME' | pass; v1.2"), "said a  b $HOME\ndotted\n");
    assert.equal(await terminal.command("echo x | xargs say; sh -c 'say-it y'"), "said x\nsaid y\n");
    assert.equal(await terminal.command("ls /dev/null; promptssh run ls"), "/dev/null\nhidden\n");
    await terminal.type("exit 3");
    assert.equal(await terminal.exited(), 3);
    await lab.server.waitUntilClean();
    assert.deepEqual(await lab.client.leftovers(), []);
    assert.equal(lab.server.logins(), 1);

    const { stdout, stderr, status } = await lab.run("say-it 'a  b'; echo c | pass; exit 4");
    assert.deepEqual({ stdout, stderr, status }, { stdout: "said a  b\nc\n", stderr: "", status: 4 });
  });

  Deno.test(`${shell}: the shell is the one that plain ssh gives`, { ignore }, async () => {
    const files = Object.fromEntries(
      START_UP[shell].map((name) => [name, `echo ${name} >>~/order\n${PROMPT_FILES[name] ?? ""}`]),
    );
    if (shell === "bash") files[".bash_profile"] += "PS1='web1$ '; umask 027\n";
    if (START_UP[shell].includes(".shrc")) files[".profile"] += "export ENV=$HOME/.shrc\n";
    // This channel opens no second session, whose own `$SHELL -c` would write into the record at any time.
    await using lab = await startLab({ server: { shell, files }, ssh: 'channel = "socat"' });

    async function observe(program) {
      await lab.server.exec(`rm -f ${lab.server.home}/order`);
      const terminal = await lab.client.terminal();
      await terminal.type(`${program} web1; echo "[exit $?]"`);
      const greeting = (await terminal.waitFor(/web1\$$/)).replace(/^.*\n/, "");
      const environment = "env | grep -E '^(SHLVL|SHELL|HOME|OLDPWD|TERM|ZDOTDIR|BASH_ENV|POSIXLY_CORRECT)=' | sort";
      const state = await terminal.command(`${STATE[shell]}; umask; ${environment}`);
      await terminal.type("exit");
      await terminal.exited();
      return { greeting, state, order: Deno.readTextFileSync(`${lab.server.home}/order`) };
    }
    const [plain, ours] = [await observe("ssh"), await observe("promptssh")];
    await lab.server.exec(`: >${lab.server.home}/order`);
    await lab.client.ssh(["web1", "true"]);
    const anyCommand = Deno.readTextFileSync(`${lab.server.home}/order`);
    assert.deepEqual(ours, { ...plain, order: anyCommand + plain.order });
  });
}

for (const shell of ["bash", "zsh", "fish", "tcsh"]) {
  Deno.test(`${shell}: 100 prompts with long names are all there`, async () => {
    const prompts = Object.fromEntries(
      Array.from({ length: 100 }, (_, n) => [`a-rather-long-name-${n}`, `number ${n}`]),
    );
    await using lab = await startLab({ server: { shell }, client: { prompts } });
    assert.equal(await (await lab.login()).command("a-rather-long-name-99"), "number 99\n");
    assert.equal((await lab.run("a-rather-long-name-0")).stdout, "number 0\n");
  });
}

for (const shell of SHELLS.slice(0, 5)) {
  Deno.test(`${shell}: prompts work on noexec mounts, in subshells too`, { ignore: !ISOLATED }, async () => {
    const files = { ".profile": "PS1='web1$ '; export PS1\n" };
    await using lab = await startLab({ server: { shell, files, setup: NOEXEC } });
    const terminal = await lab.login();
    assert.equal(await terminal.command("say-it one | pass"), "said one\n");
    await terminal.type(shell === "ash" ? "$SHELL" : shell);
    await terminal.waitFor(/(ash|SHELL|sh)\n[^]*web1\$$/);
    assert.equal(await terminal.command("say-it two | pass"), "said two\n");
    await terminal.type("exit");
    assert.equal(await terminal.command("say three"), "said three\n");
    assert.equal((await lab.run("say-it four")).stdout, "said four\n");
  });
}

for (const shell of ["bash", "zsh", "dash", "mksh"]) {
  Deno.test(`${shell}: the user's aliases, set -u and noclobber break nothing`, async () => {
    const aliases = ["cat", "rm", "printf", "command", "unset", "export", "eval", "local"];
    const hostile = `PS1='web1$ '\nset -u\nset -C\nsay() { echo mine; }\n` +
      aliases.map((name) => `alias ${name}=false\n`).join("");
    const files = { [shell === "zsh" ? ".zshrc" : ".profile"]: hostile };
    await using lab = await startLab({ server: { shell, files } });
    const terminal = await lab.login();
    assert.equal(await terminal.command("echo in | pass; say-it out; say x"), "in\nsaid out\nmine\n");
    assert.match(await terminal.screen(), RegExp(`\\$\\?]"\n(${RegExp.escape(MOTD)})?web1\\$ echo BEGIN`));
  });
}

for (const shell of ["bash", "zsh", "fish", "tcsh"]) {
  Deno.test(`${shell}: a command has the user's functions, and start-up output appears once`, async () => {
    const [name, definition] = {
      bash: [".bashrc", "mine() { echo function; }"],
      zsh: [".zshenv", "mine() { echo function; }"],
      fish: [".config/fish/config.fish", "function mine; echo function; end"],
      tcsh: [".tcshrc", "alias mine echo function"],
    }[shell];
    await using lab = await startLab({ server: { shell, files: { [name]: `echo noise\n${definition}\n` } } });
    const { stdout, stderr } = await lab.run("mine; say it");
    assert.deepEqual({ stdout, stderr }, { stdout: "noise\nfunction\nsaid it\n", stderr: "" });
  });
}

for (const [shell, rc] of [["bash"], ["zsh"], ["zsh", "autoload compinit; compinit -u -D\n"], ["fish"]]) {
  Deno.test(`${shell}: Tab completes a prompt's flags and choices${rc ? ", under compinit" : ""}`, async () => {
    const prompts = {
      pick: "---\ninput:\n  schema:\n    level?(enum): [low, high]\n    path?: string\n---\n{{level}}",
    };
    const files = { ".zshrc": `PS1='web1$ '\n${rc ?? ""}`, "unique-name": "" };
    await using lab = await startLab({ server: { shell, files }, client: { prompts } });
    const terminal = await lab.login();
    for (
      const [typed, completed] of [["pick --lev", /--level$/], ["h", /--level high$/], ["--path uni", /unique-name$/]]
    ) {
      await terminal.write(typed);
      await terminal.press("Tab");
      await terminal.waitFor(completed);
    }
  });
}

Deno.test("a command that the server gains after login wins over the prompt", async () => {
  await using lab = await startLab({ server: { files: { "late/say": "#!/bin/sh\necho the real one $1\n" } } });
  const terminal = await lab.login();
  assert.equal(await terminal.command("PATH=$PATH:~/late; say x; promptssh run say y"), "the real one x\nsaid y\n");
});

Deno.test("a shell that we do not know still logs in, with the prompts in PATH", async () => {
  await using lab = await startLab({ server: { shell: "yash", files: { ".yashrc": "PS1='web1$ '\n" } } });
  const terminal = await lab.login();
  assert.equal(await terminal.command("say-it so"), "said so\n");
});

Deno.test("`shell` chooses another shell, and `motd = false` and .hushlogin hide the MOTD", async () => {
  await using lab = await startLab({ ssh: 'shell = "zsh"\nmotd = false' });
  const terminal = await lab.login();
  assert.equal(await terminal.command("say $ZSH_NAME"), "said zsh\n");
  assert.doesNotMatch(await terminal.screen(), /Welcome/);

  await using hushed = await startLab({ server: { files: { ".hushlogin": "" } }, ssh: 'shell = "no-such-shell"' });
  assert.match(await (await hushed.login()).screen(), /\$\?]"\nweb1\$$/);
});
