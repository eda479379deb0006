// Start-up files and systems that are unusual, and must still give the shell that ssh gives.
import assert from "node:assert/strict";
import { until, which } from "./lab/process.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

const root = { ignore: !ISOLATED };
const PS1 = "PS1='web1$ '\n";

for (const sh of ["bash", "busybox", "mksh", "ksh"]) {
  Deno.test(`a server whose /bin/sh is ${sh}`, root, async () => {
    await using lab = await startLab({ server: { setup: `mount --bind ${which(sh)} /bin/sh` } });
    const { stdout, status } = await lab.run("say-it 'a\\nb'; seq 100000 | pass | wc -l; yes | pass; exit 130");
    assert.deepEqual({ stdout, status }, { stdout: "said a\\nb\n100000\n", status: 130 });
    const terminal = await lab.login();
    assert.equal(await terminal.command("say-it x | pass; echo y | xargs say"), "said x\nsaid y\n");
    await terminal.type("exit 3");
    assert.equal(await terminal.exited(), 3);
    await lab.server.waitUntilClean();
  });
}

const COMMAND_FILES = { bash: ".bashrc", zsh: ".zshenv", fish: ".config/fish/config.fish", tcsh: ".tcshrc" };
for (const [shell, name] of Object.entries(COMMAND_FILES)) {
  Deno.test(`${shell}: a start-up file's cd happens once, and the shell's own errors show`, async () => {
    await using lab = await startLab({ server: { shell, files: { [name]: "cd app\n", "app/app/file": "" } } });
    const command = "true say; pwd; no-such-command";
    const [ours, plain] = [await lab.run(command), await lab.client.ssh(["web1", command])];
    assert.deepEqual([ours.stdout, ours.status], [plain.stdout, plain.status]);
    assert.match(ours.stderr, /no-such-command/);
  });
}

for (const shell of ["dash", "ksh", "mksh"]) {
  Deno.test(`${shell}: a script may define a function named like a prompt`, root, async () => {
    const setup = "mount -o remount,bind,noexec /tmp";
    await using lab = await startLab({ server: { shell, setup, files: { "lib.sh": "say() { echo mine; }\n" } } });
    assert.equal((await lab.run("say first; . ./lib.sh; say")).stdout, "said first\nmine\n");
  });
}

/** The login shell, its files, a command and what that prints. */
const LOGINS = {
  "a read-only PATH in bash": ["bash", { ".profile": `readonly PATH\n${PS1}` }, "say it", "said it\n"],
  "a read-only PATH in dash": ["dash", { ".profile": `PATH=/bin; readonly PATH\n${PS1}` }, "say it", "said it\n"],
  "a read-only PATH in zsh": ["zsh", { ".zshrc": `readonly PATH\n${PS1}` }, "say it", "said it\n"],
  "zsh's ksharrays": ["zsh", { ".zshrc": `setopt ksharrays\n${PS1}` }, "say it", "said it\n"],
  "a ZDOTDIR set in ~/.zshenv": [
    "zsh",
    { ".zshenv": "export ZDOTDIR=~/z; a=kept", "z/.zshrc": PS1 },
    "say $a",
    "said kept\n",
  ],
  "an autoloaded function": [
    "zsh",
    { ".zshrc": `fpath+=~/f; autoload say\n${PS1}`, "f/say": "echo mine" },
    "say it",
    "mine\n",
  ],
  "exec in .tcshrc": ["tcsh", { ".tcshrc": "if ($?prompt) exec bash\n" }, "say it", "said it\n"],
  "exec in config.fish": [
    "fish",
    { ".config/fish/config.fish": "status is-login; and exec bash\n" },
    "say it",
    "said it\n",
  ],
  "a cd in .bashrc": ["bash", { ".bashrc": `cd a\n${PS1}`, ".profile": ". ~/.bashrc", "a/a/f": "" }, "ls", "a\n"],
};
for (const [title, [shell, files, command, expected]] of Object.entries(LOGINS)) {
  Deno.test(`a login with ${title}`, async () => {
    await using lab = await startLab({ server: { shell, files: { ...files, ".hushlogin": "" } } });
    const terminal = await lab.login();
    assert.match(await terminal.screen(), /^local\$ .*\nweb1\$$/);
    assert.equal(await terminal.command(command), expected);
  });
}

Deno.test("zsh -f is left alone by the wrapper", root, async () => {
  await using lab = await startLab({ server: { shell: "zsh", setup: "mount -o remount,bind,noexec /tmp" } });
  assert.equal(
    await (await lab.login()).command("zsh -f -c 'echo ${ZDOTDIR-unset}'; zsh -c 'say -- -f'"),
    "unset\nsaid -f\n",
  );
});

Deno.test("a prompt named like a shell's hook does not run by itself", async () => {
  await using lab = await startLab({ server: { shell: "zsh" }, client: { prompts: { precmd: "hook" } } });
  assert.equal(await (await lab.login()).command("promptssh run precmd"), "hook\n");
  assert.equal(lab.provider.requests.length, 1);
});

for (
  const [title, line] of [["starts a job", "sleep 600 &"], ["reads stdin", "[ $(wc -l <starts) = 1 ] || read ticket"]]
) {
  Deno.test(`logout does not wait for a .bashrc that ${title}`, root, async () => {
    await using lab = await startLab({ server: { files: { ".bashrc": `echo >>starts; ${line}\n` } } });
    const terminal = await lab.login();
    await terminal.command("(say it >/dev/null 2>&1 &)");
    await until(() => Deno.readTextFileSync(`${lab.server.home}/starts`).length === 2);
    await terminal.type("exit");
    assert.equal(await terminal.exited(), 0);
  });
}

Deno.test("the link in the home directory goes even if /tmp was emptied", root, async () => {
  await using lab = await startLab();
  const terminal = await lab.login();
  await terminal.command("say it; rm -rf /tmp/*");
  await terminal.type("exit");
  await terminal.exited();
  await lab.server.waitUntilClean();
});

Deno.test("the channel comes back after sshd's ChannelTimeout", root, async () => {
  await using lab = await startLab({ server: { sshd: ["ChannelTimeout session:*=2s"] } });
  const terminal = await lab.login();
  assert.equal(await terminal.command("say it"), "said it\n");
  await until(async () => await terminal.command("cat $_PS_DIR/relay | head -n 1") === "\n");
  assert.equal(await terminal.command("say again"), "said again\n");
  assert.equal(lab.server.logins(), 1);
});

Deno.test("a slow link is not taken for a server that allows no channel", root, async () => {
  await using lab = await startLab({ relay: { roundTrip: 1000 } });
  assert.equal((await lab.run("say it")).stdout, "said it\n");
});
