// The key and its dialog, in a real terminal against a real sshd.
import assert from "node:assert/strict";
import { ask, enterUntil, fence, leave, open } from "./lab/dialog.ts";
import { exists, until } from "./lab/process.ts";
import { startProvider } from "./lab/provider.ts";
import { ISOLATED } from "./lab/server.ts";
import { SHELLS, startLab } from "./lab/session.ts";

Deno.test("the key asks about the screen, and Tab types the command without running it", async () => {
  const script = [`It is **missing**.\n\n${fence("touch made \\\n  && echo do''ne")}`, "Because."];
  await using lab = await startLab({ script });
  const terminal = await lab.client.terminal();
  await terminal.type("echo before-login; promptssh web1");
  await terminal.waitFor(/web1\$$/);
  await terminal.command("ls /nowhere; echo password=hunter2-secret");
  assert.match(await open(terminal), /will get the \d+ lines above/);

  await terminal.press("C-o");
  await terminal.waitFor("</screen>");
  assert.equal(lab.provider.requests.length, 0);

  const question = `what's "$HOME" -c --dry *?`;
  assert.match(await ask(terminal, question, "Tab types: touch made && echo do''ne"), /It is missing\./);
  const { text } = lab.provider.requests[0];
  assert.ok(text.includes("ls: cannot access '/nowhere'") && text.includes(question), text);
  assert.doesNotMatch(text, /before-login|hunter2|── promptssh/);

  await terminal.send("\t\r");
  await terminal.waitFor(/web1\$ touch made && echo do''ne$/);
  await terminal.write(" && echo mine");
  await terminal.waitFor(/web1\$ touch made && echo do''ne && echo mine$/);
  assert.ok(!exists(`${lab.server.home}/made`));
  await enterUntil(terminal, () => exists(`${lab.server.home}/made`));
  assert.doesNotMatch(await terminal.command("why --dry"), /It is missing|── promptssh/);
  assert.match((await lab.client.run(["log"])).stdout, /why[^]*screen/);
});

Deno.test("an empty line asks what happened, later lines follow up, and /NAME runs a prompt", async () => {
  await using lab = await startLab({ script: ["First.", "Second.", "Third.", "Fourth.", "Fifth.", fence("df -h")] });
  const terminal = await lab.login();
  await terminal.command("echo the''-evidence");
  await open(terminal);
  await ask(terminal, "", "First.");
  await ask(terminal, "/var is full?", "Second.");
  const [first, second] = lab.provider.requests;
  assert.match(first.text, /the-evidence[^]*What just happened/);
  assert.match(second.text, /the-evidence[^]*First\.[^]*\/var is full\?/);
  assert.equal(second.text.match(/the-evidence/g).length, 1);

  await ask(terminal, "/pass", "Third.");
  assert.match(lab.provider.requests[2].text, /the-evidence/);
  await ask(terminal, `/say it isn't "two  words"`, "Fourth.");
  assert.match(lab.provider.requests[3].text, /said it isn't two {2}words/);
  await ask(terminal, "/analyze-logs anything odd", "Fifth.");
  assert.match(lab.provider.requests[4].text, /the-evidence[^]*anything odd/);
  await ask(terminal, "/howto free space", /howto knows less here[^]*Tab types: df -h/);
  await ask(terminal, "/explain -f /etc/passwd", /promptssh: cannot read.*reads no file/);
  await ask(terminal, "/nosuch", /promptssh: .*nosuch/);
  await ask(terminal, "/", "say-it");
  await leave(terminal);
  // The dialog's conversation is not the shell's.
  assert.match(await terminal.command("say -c more"), /no earlier answer/);
});

Deno.test("Esc stops an answer, and an Enter or a Tab typed meanwhile does nothing", async () => {
  await using lab = await startLab({ script: [{ fault: "stall" }] });
  const terminal = await lab.login();
  await open(terminal);
  await terminal.type("well");
  const request = await until(() => lab.provider.requests[0]);
  await terminal.press("Tab", "Enter");
  await terminal.press("Escape");
  await terminal.waitFor("Stopped.");
  await until(() => request.cancelled);
  await leave(terminal, "C-c");
  assert.equal(lab.provider.requests.length, 1);
  assert.equal((await terminal.screen()).match(/web1\$/g).length, 1);
});

Deno.test("Tab types what howto printed, lets the user pick, and leaves the rest to copy", async () => {
  const script = [
    fence("du -sh /var"),
    `${fence("echo one")}\nor\n${fence("rm -r two")}`,
    fence("cat <<EOF\nhello\nEOF"),
    fence("echo a\x1b[201~\rtouch ran"),
  ];
  await using lab = await startLab({ script });
  const terminal = await lab.login();
  await terminal.command("howto size of var");
  await terminal.send("\x1d\t");
  await terminal.waitFor(/web1\$ du -sh \/var$/);

  await terminal.press("C-u");
  await open(terminal);
  await ask(terminal, "which", /2 {2}rm -r two\n +Careful: it deletes/);
  await terminal.press("Tab", "2");
  await terminal.waitFor(/web1\$ rm -r two$/);

  await terminal.press("C-u");
  for (const question of ["a here-document", "control characters"]) {
    await open(terminal);
    await ask(terminal, question, "Tab cannot type this");
    await terminal.press("Tab");
    await leave(terminal);
    await terminal.waitFor(/web1\$$/);
  }
  assert.ok(!exists(`${lab.server.home}/ran`));
});

Deno.test("a secret is typed only after the user has seen it in the command", async () => {
  const script = ({ text }) => fence(`login ${text.match(/password=(\S+)/)[1]}`);
  await using lab = await startLab({ script, server: { files: { conf: "password=hunter2-secret\n" } } });
  const terminal = await lab.login();
  await terminal.type("pass <conf; clear; echo clear''ed");
  await terminal.waitFor("cleared");
  assert.doesNotMatch(lab.provider.requests[0].text, /hunter2/);
  await terminal.send("\x1d\t");
  await terminal.waitFor(/will get[^]*Tab types: login hunter2-secret/);
  await terminal.press("Tab");
  await terminal.waitFor(/web1\$ login hunter2-secret$/);
});

const TYPED_INTO = {
  ...Object.fromEntries(SHELLS.map((shell) => [shell, { server: { shell } }])),
  "tmux on the server": { start: "tmux -f /dev/null new -s main", shows: "[main]" },
  "screen on the server": { start: "screen -q -c /dev/null bash -c 'echo in''side; exec bash'", shows: "inside" },
  "a restricted shell": { server: { shell: "rbash" }, ssh: "commands = false" },
  ...ISOLATED && { "the smallest server": { server: { dropbear: true } } },
};

Deno.test("Tab types and does not run, whatever reads the line", async (t) => {
  for (const [name, { start, shows, ...options }] of Object.entries(TYPED_INTO)) {
    await t.step(name, async () => {
      await using lab = await startLab({ ...options, script: [fence("mkdir one\nmkdir two\n")] });
      const terminal = await lab.login();
      if (start) await terminal.type(start).then(() => terminal.waitFor(shows));
      await terminal.waitFor(/web1\$$/m);
      await open(terminal);
      await ask(terminal, "", "Tab types");
      await terminal.send("\t\r\n");
      await terminal.waitFor(/web1\$ mkdir one; mkdir two$/m);
      await terminal.write("x");
      await terminal.waitFor(/web1\$ mkdir one; mkdir twox$/m);
      assert.ok(!exists(`${lab.server.home}/one`));
      await enterUntil(terminal, () => exists(`${lab.server.home}/twox`));
    });
  }
});

Deno.test("the key is known in each encoding, never in a paste or from the server, and twice sends it", async () => {
  await using lab = await startLab();
  const terminal = await lab.login();
  await terminal.type("stty -icanon -echo; printf '\\035\\033[93;5u\\033[?2004hread%s\\n' y; cat -v");
  await terminal.waitFor("ready");
  await terminal.paste("a\x1db");
  await terminal.waitFor("^[[200~a^]b^[[201~");
  for (const key of ["\x1b[93;5u", "\x1b[27;5;93~", "\x1b[1098::93;69:1u"]) {
    await terminal.send(key);
    await terminal.waitFor("will get");
    await terminal.send(key);
    await terminal.waitFor(key.replace("\x1b", "^["));
  }
  await terminal.press("C-]", "C-]");
  await terminal.waitFor(/u\^\]$/m);
});

Deno.test("a pager does not get the command's letters at the first Tab", async () => {
  await using lab = await startLab({ script: [fence("quota -s")] });
  const terminal = await lab.login();
  await terminal.type("seq 500 | less");
  await terminal.waitFor(/49\n:$/);
  await open(terminal);
  await ask(terminal, "so", "Tab types: quota");
  await terminal.press("Tab");
  await terminal.waitFor("will take these letters as keys");
});

Deno.test("the host's settings govern the key", async (t) => {
  const withSettings = (title, ssh, test, args) =>
    t.step(title, async () => {
      await using lab = await startLab({ ssh, script: ["One.", "Two."] });
      await test(await lab.login(args), lab);
    });
  const passesKey = async (terminal) => {
    await terminal.type("echo read''y; cat -v");
    await terminal.waitFor("ready");
    await terminal.press("C-]", "Enter");
    await terminal.waitFor("^]\n^]");
  };
  await withSettings("key = false", "key = false", passesKey);
  await withSettings("enabled = false", "enabled = false", passesKey);
  await withSettings("--plain", "", passesKey, ["--plain", "web1"]);
  await withSettings("another key", 'key = "ctrl-g"', async (terminal) => {
    await passesKey(terminal);
    await terminal.press("C-g");
    await terminal.waitFor("will get");
  });
  await withSettings("screen = false", "screen = false", async (terminal, lab) => {
    assert.match(await terminal.command("echo evidence; why"), /is not kept/);
    assert.match(await open(terminal), /your question, and no screen/);
    await ask(terminal, "a question", "One.");
    assert.doesNotMatch(lab.provider.requests[0].text, /evidence/);
  });
  await withSettings("the list of prompts", 'prompts = ["say"]', async (terminal, lab) => {
    await terminal.press("C-]");
    await terminal.waitFor("web1 may not use the prompt why");
    await ask(terminal, "a question", /promptssh: .*why/);
    await ask(terminal, "/pass", /promptssh: .*pass/);
    assert.equal(lab.provider.requests.length, 0);
  });
  await withSettings("the limits, shared with the shell", "max_calls_per_minute = 1", async (terminal, lab) => {
    await terminal.command("say it");
    await open(terminal);
    await ask(terminal, "a question", "max_calls_per_minute");
    assert.equal(lab.provider.requests.length, 1);
  });
  await withSettings("commands = false", "commands = false", async (terminal, lab) => {
    assert.doesNotMatch(await terminal.command("env; ls /tmp"), /_PS_|promptssh\./);
    await open(terminal);
    await ask(terminal, "", "One.");
    assert.equal(lab.server.logins(), 1);
  });
});

Deno.test("a command with a terminal has the key, and SQL is typed as one line", async () => {
  const sql = "SELECT pid -- who\n  FROM pg_locks\n WHERE NOT granted;";
  const files = { client: "#!/bin/sh\nprintf 'postgres=# '; read -r line; echo \"ran [$line]\"; exit 4\n" };
  await using lab = await startLab({ script: [fence(sql, "sql")], server: { files } });
  const terminal = await lab.client.terminal(["-t", "web1", "env -i $PWD/client"]);
  await terminal.waitFor(/postgres=#$/);
  await open(terminal);
  await ask(terminal, "which queries are blocked?", "Tab types");
  await terminal.send("\t\r");
  await terminal.waitFor(/postgres=# SELECT pid FROM pg_locks WHERE NOT granted;$/);
  await enterUntil(terminal, async () => (await terminal.screen()).includes("ran [SELECT pid FROM"));
  await terminal.waitFor("[exit 4]");
});

Deno.test(
  "in another account's shell and after a hop, the first host's pin governs",
  { ignore: !ISOLATED },
  async () => {
    await using pinned = startProvider([fence("id -un")]);
    const endpoint = pinned.config.match(/endpoint = .*/)[0];
    const ssh = `model = "inhouse/small"\n[providers.inhouse]\n${endpoint}`;
    await using lab = await startLab({ ssh, server: { sudo: "nopasswd" } });
    const { port, key } = lab.server;
    const terminal = await lab.login();
    await terminal.type(
      `sudo ssh -F /dev/null -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no -i ${key} -p ${port} admin@127.0.0.1`,
    );
    await terminal.waitFor(/Permanently added[^]*web1\$$/);
    await terminal.type("sudo -u other env PS1='other$ ' sh");
    await terminal.waitFor(/\nother\$$/);
    await terminal.press("C-]");
    await terminal.waitFor("inhouse/small (pinned) will get");
    await ask(terminal, "who am I", "Tab types");
    await leave(terminal, "Tab");
    await terminal.waitFor(/other\$ id -un$/);
    assert.match(pinned.requests[0].text, /other\$\n/);
    assert.equal(lab.provider.requests.length, 0);
  },
);

Deno.test("a new user is told about the key once", async () => {
  await using lab = await startLab();
  const terminal = await lab.client.terminal();
  await terminal.command("rm .local/state/promptssh/hints.json");
  assert.match(await terminal.command("promptssh -p 1 web1; promptssh -t web1 true"), /refused\n.*press Ctrl-\]/);
  assert.doesNotMatch(await terminal.command("promptssh -t web1 true"), /Ctrl/);
});

Deno.test("without a model, the dialog's heading says so and promises nothing", async () => {
  await using lab = await startLab({ client: { config: "" } });
  const terminal = await lab.login();
  await terminal.press("C-]");
  await terminal.waitFor(/promptssh · no model is set up ─/);
});
