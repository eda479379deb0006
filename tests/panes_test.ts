// tmux, screen and sudo -i: shells that the session did not start, or that outlive it.
import assert from "node:assert/strict";
import { makeClient } from "./lab/client.ts";
import { until } from "./lab/process.ts";
import { ISOLATED } from "./lab/server.ts";
import { PROMPTS, startLab } from "./lab/session.ts";

const root = { ignore: !ISOLATED };
const files = {
  ".tmux.conf": "set -g status off\nset -ga terminal-overrides ',*:smcup@:rmcup@'\n",
  ".screenrc": "startup_message off\n",
};
const PANES = [
  ["bash", "tmux", "tmux attach -d"],
  ["zsh", "tmux", "tmux attach -d"],
  ["zsh", "tmux -u new -s work", "tmux attach -d"],
  ["fish", "tmux", "tmux attach -d"],
  ["bash", "screen", "screen -dr"],
];

/** Types a command that takes over the screen, and waits for the pane's shell. */
async function enter(terminal, command) {
  await terminal.type(`clear; ${command}`);
  await until(async () =>
    !/clear; |local\$/.test(await terminal.screen({ history: false })) && /web1\$$/.test(await terminal.screen())
  );
}

for (const [shell, start, attach] of PANES) {
  Deno.test(`${start} under ${shell}: prompts work, end with the session, and come back`, root, async () => {
    await using lab = await startLab({ server: { shell, files }, relay: {} });
    const first = await lab.login();
    await enter(first, start);
    assert.equal(await first.command("say-it inside | pass"), "said inside\n");
    lab.relay.cut();
    await first.exited();
    await until(async () => (await lab.server.exec("ls /tmp | grep promptssh")).stdout === "");

    // Someone else on the same account has a session with prompts. The panes are not theirs.
    await using stranger = makeClient({ server: lab.server, config: lab.provider.config, prompts: PROMPTS });
    const theirs = await stranger.terminal(["web1"]);
    await theirs.waitFor("web1$");
    await enter(theirs, attach);
    assert.equal(await theirs.command("say-it x"), "promptssh: the session has ended\n");

    const second = await lab.login();
    await enter(second, attach);
    assert.equal(await second.command("say-it again"), "said again\n");
  });
}

Deno.test("a pane follows a new login while the old link only seems alive", root, async () => {
  await using lab = await startLab({ server: { files }, relay: {} });
  await enter(await lab.login(), "tmux");
  lab.relay.freeze();
  const second = await lab.login([
    "-p",
    `${lab.relay.port}`,
    "-o",
    `ProxyCommand=nc 127.0.0.1 ${lab.server.port}`,
    "web1",
  ]);
  await enter(second, "tmux attach -d");
  assert.equal(await second.command("say-it anew"), "said anew\n");
});

Deno.test("a zsh pane made after the session has ended reads the user's own .zshrc", root, async () => {
  await using lab = await startLab({ server: { shell: "zsh", files }, relay: {} });
  await enter(await lab.login(), "tmux");
  lab.relay.cut();
  const plain = await lab.login(["--plain", "web1"]);
  await enter(plain, "tmux new-window \\; attach");
  assert.equal(await plain.command("echo ${ZDOTDIR-unset} $options[login]"), "unset on\n");
});

for (
  const [shell, other] of [["bash", "sudo -i"], ["bash", "env -i PS1='web1$ ' zsh -f"], [
    "fish",
    "env -i HOME=$HOME TERM=$TERM fish",
  ]]
) {
  Deno.test(`the line from promptssh status brings the prompts into ${other}`, root, async () => {
    await using lab = await startLab({ server: { shell, sudo: "nopasswd" } });
    const terminal = await lab.login();
    const line = (await terminal.command("promptssh status")).trim().split("\n").at(-1).trim();
    await terminal.type(other);
    await terminal.waitFor(/(-i|zsh -f|fish)\n.*[$#]$/);
    assert.doesNotMatch(await terminal.command("say-it before"), /^said/);
    await terminal.type(line);
    assert.equal(await terminal.command("say-it after | pass; promptssh run say more"), "said after\nsaid more\n");
  });
}
