import assert from "node:assert/strict";
import { call, CTRL_C, dialogue, PLACEHOLDER, play, QUESTION, results } from "./agent_helpers.ts";
import { makeClient } from "./lab/client.ts";
import { exists, until } from "./lab/process.ts";
import { startProvider } from "./lab/provider.ts";
import { ISOLATED, PASSWORD, startServer } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

const SHELL = /server\$$/;

Deno.test("the agent in a session's shell", async (t) => {
  const files = { ".bash_profile": "PS1='server$ '", "app/note": "on the server\n" };
  await using server = await startServer({ files, sudo: "password" });
  await using provider = startProvider();
  await using client = makeClient({
    servers: { web1: server, trusted: server, barred: server },
    files: { note: "on the laptop\n" },
    config:
      `${provider.config}[[ssh]]\nhost = "trusted"\nagent = "auto"\n[[ssh]]\nhost = "barred"\nprompts = ["explain"]`,
  });
  const app = `${server.home}/app`;
  const terminal = await client.terminal(["web1"]);
  const say = dialogue(terminal);
  await terminal.waitFor(SHELL);
  await say("cd app; export COLOUR=teal", SHELL);

  await t.step("works in that shell's directory, asks on its terminal, and gets no auto from a flag", async () => {
    play(provider, call("read", { path: "note" }), call("bash", { command: "echo $COLOUR >made" }), "It is fine.");
    assert.match(await say('promptssh agent --mode auto "why?"; echo "[exit $?]"', QUESTION), /stays ask[^]*\$ echo/);
    assert.match(await say("y", SHELL), /It is fine\.\n\[exit 0\]/);
    assert.match(results(provider)[0], /on the server/);
    assert.equal(Deno.readTextFileSync(`${app}/made`), "teal\n");
  });

  await t.step("shows its question when stdout and stderr are redirected", async () => {
    play(provider, call("write", { path: "note", content: "changed\n" }), "Left alone.");
    assert.match(await say("promptssh agent change it >answer 2>/dev/null", QUESTION), /\+changed/);
    await say("n", SHELL);
    assert.equal(Deno.readTextFileSync(`${app}/answer`), "Left alone.\n");
  });

  await t.step("takes a host's name for a word of the task", async () => {
    play(provider, call("read", { path: "note" }), "Read.");
    await say("promptssh agent local read the note", SHELL);
    assert.match(provider.requests[1].text, /Host: web1[^]*local read the note[^]*on the server/);
  });

  await t.step("holds a conversation that cannot leave the server, and Ctrl-C stops only a step", async () => {
    await say("promptssh agent");
    for (const words of ["", " off", " local", " disconnect", " trusted", " hosts"]) {
      assert.match(await say(`/ssh${words}`), /works only there[^]*\nweb1:/);
    }
    assert.match(await say("!cat note"), /on the server/);
    await say("!echo $$ >pid; echo started; sleep 600", /\nstarted$/);
    assert.match(await say(CTRL_C), /stopped/);
    await until(async () => (await server.exec(`ps -o stat= -p $(cat ${app}/pid) | grep -v Z`)).status !== 0);
    await say(CTRL_C);
    play(provider, call("bash", { command: "touch never" }), "Still here.");
    await say("go", QUESTION);
    await say(CTRL_C);
    assert.match(await say("hello"), /Still here/);
    await say({ key: "C-d" }, SHELL);
    assert.deepEqual([server.logins(), exists(`${app}/never`)], [1, false]);
    assert.ok(!exists(`${client.home}/.local/state/promptssh/agent_history.v1.json`));
  });

  await t.step("with -c takes over a prompt's conversation and its secrets, and hands it back", async () => {
    const restore = ({ text }) => call("write", { path: "restored", content: text.match(PLACEHOLDER)[0] });
    play(provider, "It is too short.", restore, "Written.", "Gladly.", "Again.");
    await say("echo password = Zk8vQ2pX7wLm4Tn9 | ask is this good", SHELL);
    await say("promptssh agent -c write it down", QUESTION);
    await say("y", SHELL);
    assert.match(provider.requests[1].text, /is this good[^]*too short[^]*write it down$/);
    assert.equal(Deno.readTextFileSync(`${app}/restored`), "Zk8vQ2pX7wLm4Tn9");
    await say("promptssh agent -c thanks", SHELL);
    assert.equal(results(provider).length, 1);
    await say("ask -c what did you do", SHELL);
    assert.deepEqual(results(provider), []);
    assert.match(provider.requests[4].text, /called write.*PSSH_SECRET_[^]*Gladly/);
    assert.ok(!JSON.stringify(provider.requests).includes("Zk8v"));
  });

  await t.step({
    name: "lets sudo ask for itself",
    ignore: !ISOLATED,
    async fn() {
      play(provider, call("bash", { command: "id -un", sudo: true }), "Done.");
      await say("promptssh agent who", QUESTION);
      await say("y", /password for admin:$/);
      await say(PASSWORD, SHELL);
      assert.match(results(provider)[0], /^root\n/);
    },
  });

  await t.step("gets auto from the host's setting, and counts as a prompt", async () => {
    await say("exit", /\[exit \d+\]\nlocal\$$/);
    play(provider, call("bash", { command: "touch unasked" }), "Done.");
    assert.equal((await client.run(["trusted", "promptssh agent go"])).stdout, "Done.\n");
    assert.ok(exists(`${server.home}/unasked`));
    play(provider, "Never.");
    const { status, stderr } = await client.run(["barred", "promptssh agent go"]);
    assert.match(stderr, /agent is not allowed on barred/);
    assert.deepEqual([status, provider.requests.length], [1, 0]);
    assert.match((await client.run(["log", "--host", "barred"])).stdout, /refused/);
    await server.waitUntilClean();
  });
});

Deno.test("agent -c takes over its own tmux window's conversation, and no other's", { ignore: !ISOLATED }, async () => {
  await using lab = await startLab({ script: "Noted.", server: { files: { ".tmux.conf": "set -g status off\n" } } });
  const terminal = await lab.login();
  const fresh = () => until(async () => /^(Welcome.*\n)?web1\$$/.test(await terminal.screen({ history: false })));
  await terminal.type("tmux");
  await fresh();
  await terminal.command("ask about the disk");
  await terminal.type("tmux new-window");
  await fresh();
  assert.match(await terminal.command("promptssh agent -c fix it"), /no earlier answer/);
  await terminal.command("ask about the mail");
  await terminal.type("exit");
  await terminal.waitFor("about the disk");
  await terminal.command("promptssh agent -c fix it");
  assert.match(lab.provider.requests.at(-1).text, /about the disk[^]*fix it$/);
  assert.doesNotMatch(lab.provider.requests.at(-1).text, /about the mail/);
});
