// The dialog covers a session, and gives it back as it was.
import assert from "node:assert/strict";
import { ask, becomes, leave, MODES, open, stateOf } from "./lab/dialog.ts";
import { until, which } from "./lab/process.ts";
import { startLab } from "./lab/session.ts";

const PROGRAMS = {
  "a shell with half a line": { start: "printf '\\033[31mred\\033[0m 日本\\n'", keys: "echo hal", shows: "echo hal" },
  "less": { start: "seq -f 'line %g' 500 >long; less long", keys: "20j", shows: "line 69" },
  "vim": { start: "vim -u NONE -N -c 'set mouse=a nu ls=2' .profile", keys: "A # 日本", shows: /# 日本[^]*INSERT/ },
  "tmux": {
    start:
      "tmux -f /dev/null new -s main \\; set status-right '' \\; set mouse on \\; set automatic-rename off \\; split -h",
    keys: "echo hal",
    shows: /│web1\$ echo hal/,
    sent: /the pane with the cursor ──\nweb1\$ echo hal/,
  },
  "a program with a scrolling region and no cursor": {
    start: "printf '\\033[2;20r\\033[5;7H\\033[?25l\\033[4h\\033[?7l\\033[?1002hset'; read x",
    keys: "",
    shows: / {6}set/,
  },
};

for (const [name, { start, keys, shows, sent = shows }] of Object.entries(PROGRAMS)) {
  Deno.test(`the screen, the cursor and the modes are as they were in ${name}`, async () => {
    await using lab = await startLab({ script: ["Fine.\n".repeat(80)], client: { sshConfig: "SendEnv LANG" } });
    const terminal = await lab.login();
    await terminal.type(start);
    if (name === "tmux") await terminal.waitFor(/│web1\$/);
    if (name === "less") await terminal.waitFor("line 40");
    if (name === "vim") await terminal.waitFor("1 PS1");
    if (keys) await terminal.write(keys);
    await terminal.waitFor(shows);
    const before = await until(async () => {
      const state = await stateOf(terminal);
      return state === await stateOf(terminal) && state;
    });
    await open(terminal);
    assert.match(await terminal.display(MODES), /cursor_flag=1 .*insert_flag=0 wrap_flag=1 .*mouse_any_flag=0/);
    await ask(terminal, "so", "Enter follows up");
    assert.match(lab.provider.requests[0].text, new RegExp(sent));
    await leave(terminal);
    await becomes(terminal, before);
  });
}

Deno.test("a resize while the dialog is open reaches the dialog at once, and the program afterwards", async () => {
  await using lab = await startLab();
  const terminal = await lab.login();
  await terminal.type("seq -f 'line %g' 500 >long; less long");
  await terminal.waitFor("line 49");
  await open(terminal);
  await terminal.resize(70, 20);
  await terminal.waitFor(/^(?=── promptssh).{70}$/m);
  await leave(terminal);
  await until(async () => /^line 1\n[^]*line 19\n\S+$/.test(await terminal.screen({ history: false })));
  await terminal.press("q");
  assert.equal(await terminal.command("stty size"), "20 70\n");
});

Deno.test("output that arrives while the dialog is open is kept, and the link stays alive", async () => {
  const sshd = ["ClientAliveInterval 1", "ClientAliveCountMax 3"];
  await using lab = await startLab({ server: { sshd } });
  const terminal = await lab.login();
  await terminal.type("echo wait''ing; until [ -e go ]; do sleep 0.1; done; seq 1500000; echo finish''ed");
  await terminal.waitFor("waiting");
  await open(terminal);
  await lab.server.exec(`touch ${lab.server.home}/go; sleep 8`);
  assert.doesNotMatch(await terminal.screen(), /^\d+$/m);
  await leave(terminal);
  const numbers = (await terminal.waitFor("1500000\nfinished", 90)).match(/^\d+$/gm).map(Number);
  assert.deepEqual(numbers, numbers.map((_, index) => numbers[0] + index));
  assert.equal(await terminal.command("echo alive"), "alive\n");
});

Deno.test("in GNU screen, which has no alternate screen, the session is drawn again", async () => {
  await using lab = await startLab();
  const terminal = await lab.client.terminal();
  await terminal.type(`SCREENDIR=$HOME/screens ${which("screen")} -c /dev/null promptssh web1`);
  await terminal.waitFor(/web1\$$/);
  await terminal.write("echo hal");
  await terminal.waitFor("echo hal");
  const before = await stateOf(terminal);
  await open(terminal);
  await terminal.press("Escape");
  await becomes(terminal, before);
  await terminal.type("f; exit");
  await terminal.waitFor("screen is terminating");
});

Deno.test("a session that ends under the dialog gives the terminal back", async () => {
  await using lab = await startLab({ relay: {} });
  const terminal = await lab.login();
  await open(terminal);
  lab.relay.cut();
  assert.equal(await terminal.exited(), 255);
  assert.equal(await terminal.display("#{alternate_on}"), "0");
});
