// One suite on every system that the lab can make.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { withSudo } from "../lib/host/sudo.ts";
import { connectTo, sh, typist } from "./hosts/fixture.ts";
import { open } from "./lab/mcp.ts";
import { exists, until } from "./lab/process.ts";
import { echo } from "./lab/provider.ts";
import { ISOLATED, PASSWORD } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";
import { bsdServer, busyboxServer, condaServer, toyboxServer, unpacked, uutilsServer } from "./lab/systems.ts";

const options = { ignore: !ISOLATED };

const TEXT = `it's "$HOME" \\n %s \`x\` é 語\n${randomBytes(150_000).toString("hex").replace(/.{70}/g, "$& ")}\n`;
const LOG = Array.from({ length: 3000 }, (_, at) => `2026-05-04 02:00:00 INFO served request ${at}\n`).join("") +
  "2026-05-04 02:00:01 ERROR the disk is on fire\n";
const FILES = {
  text: TEXT,
  "app.log": LOG,
  "old.log.gz": gzipSync(LOG),
  "short.log": "one line\nERROR another\n",
  "tree/a.conf": "listen 80\nworkers 4\n",
  "tree/sub dir/b.conf": "Listen 443\n",
  "tree/notes.txt": "nothing\n",
};
const PROMPTS = {
  show: "---\ninput: { schema: { path: string } }\n---\n{{cat path}}",
  "identify": 'I am {{exec "id" "-un"}}',
};

/** Each gives the server's options, and the ssh to reach it with. */
const SYSTEMS = {
  "the oldest OpenSSH and bash": () => ({ server: condaServer("oldest"), ssh: unpacked("oldest/bin/ssh") }),
  "the newest OpenSSH and bash": () => ({ server: condaServer("newest"), ssh: unpacked("newest/bin/ssh") }),
  "uutils and sudo-rs, from Debian 11's ssh": () => ({ server: uutilsServer(), ssh: unpacked("bullseye/usr/bin/ssh") }),
  "toybox and mksh": () => ({ server: toyboxServer() }),
  "BusyBox and doas": () => ({ server: busyboxServer(), doas: true }),
  // Linux's sudo needs /proc to remember a password.
  "a server that lacks what the BSDs lack": () => ({ server: bsdServer(), sudoForgets: true }),
};

function start({ server, ssh }) {
  return startLab({
    server: { sudo: "password", files: FILES, ...server },
    client: { ssh, prompts: PROMPTS },
    ssh: 'agent = "auto"\n[privacy]\nmask = false',
  });
}

for (const [name, describe] of Object.entries(SYSTEMS)) {
  Deno.test(name, options, async (t) => {
    const system = describe();
    await using lab = await start(system);
    await loginAndPipes(t, lab);
    await filesAndLogs(t, lab);
    await asAnotherUser(t, lab, system);
    await applying(t, lab);
    await sevenTools(t, lab);
    await t.step("nothing is left", () => lab.server.waitUntilClean());
  });
}

Deno.test("one mistyped password counts as one under sudo-rs", options, async () => {
  const { setup } = uutilsServer();
  // pam_exec is given each password that is tried, the empty ones too.
  const counting =
    `printf '#!/bin/sh\\necho "[$(/run/host/tr -d "\\\\0")]" >>/tmp/tries\\n' >/run/count; chmod 755 /run/count
    sed -i '1i auth optional pam_exec.so expose_authtok quiet /run/count' /etc/pam.d/sudo`;
  await using lab = await start({ server: { setup: `${setup}\n${counting}` } });
  await using host = await connectTo(lab.client);
  assert.equal(
    (await sh(withSudo(host, typist("mistyped", PASSWORD)), "cat", { stdin: Buffer.from("in") })).text,
    "in",
  );
  assert.equal(Deno.readTextFileSync(`${lab.server.tmp}/tries`), `[mistyped]\n[${PASSWORD}]\n[${PASSWORD}]\n`);
});

// Each age's server meets the other's client.
for (const [age, client] of [["oldest", "newest"], ["newest", "oldest"]]) {
  for (const shell of ["zsh", "fish"]) {
    Deno.test(`the ${age} OpenSSH and ${shell}, from the ${client} ssh`, options, async (t) => {
      await using lab = await start({ server: condaServer(age, shell), ssh: unpacked(`${client}/bin/ssh`) });
      await loginAndPipes(t, lab);
      await filesAndLogs(t, lab);
      await sevenTools(t, lab);
      await t.step("nothing is left", () => lab.server.waitUntilClean());
    });
  }
}

/** Runs `work` in a terminal that is logged in, and logs out. */
async function inShell(lab, work) {
  const terminal = await lab.login();
  try {
    await work(terminal);
    await terminal.type("exit 3");
    assert.equal(await terminal.exited(), 3);
  } finally {
    await terminal.close();
  }
}

async function loginAndPipes(t, lab) {
  await t.step("a login looks like ssh's, and prompts are commands", () =>
    inShell(lab, async (terminal) => {
      const plain = await lab.client.terminal();
      await plain.type("ssh web1");
      // After the command line, and without our one word about the key.
      const shown = (screen) => screen.split("\n").slice(1).filter((line) => !line.includes("Ctrl-]"));
      const expected = shown(await plain.waitFor(/web1\$$/).finally(plain.close));
      assert.deepEqual(shown(await terminal.screen()), expected);
      assert.equal(await terminal.command("say hello"), "said hello\n");
      assert.equal(await terminal.command("echo piped | pass | cat"), "piped\n");
    }));

  await t.step("a large pipe arrives whole, and so does the answer", async () => {
    const { stdout, stderr, status } = await lab.run("cat text | pass");
    assert.deepEqual([stderr, status, stdout.length, stdout === TEXT], ["", 0, TEXT.length, true]);
  });
}

/** The same command line on the server, and from here. */
function bothWays(lab, words) {
  return [() => lab.run(words), () => lab.client.run(["run", ...words.split(" "), "--ssh-dest", "web1"])];
}

async function filesAndLogs(t, lab) {
  await t.step("a file arrives whole, and a missing one is named", async () => {
    for (const run of bothWays(lab, "show --path text")) {
      const { stdout, stderr } = await run();
      assert.deepEqual([stderr, stdout.length, stdout === TEXT], ["", TEXT.length, true]);
    }
    for (const run of bothWays(lab, "show --path missing")) {
      assert.match((await run()).stderr, /missing: no such file/i);
    }
  });

  await t.step("logs are condensed: short, long and packed", async () => {
    for (
      const [path, expected] of [["short.log", /ERROR another/], ["app.log", /on fire/], ["old.log.gz", /on fire/]]
    ) {
      for (const run of bothWays(lab, `analyze-logs --path ${path}`)) {
        const { stdout, stderr } = await run();
        assert.match(stdout, expected, `${path}: ${stderr}`);
      }
    }
  });
}

async function asAnotherUser(t, lab, { doas, sudoForgets }) {
  async function givePassword(terminal) {
    await terminal.waitFor(/password[^\n]*:$/i);
    // doas and sudo-rs drop what is typed until they have turned the echo off.
    await new Promise((resolve) => setTimeout(resolve, 300));
    await terminal.type(PASSWORD);
  }

  await t.step("--sudo-user and --sudo in the shell", () =>
    inShell(lab, async (terminal) => {
      await terminal.type("identify --sudo-user other");
      await givePassword(terminal);
      await terminal.waitFor(/I am other\nweb1\$$/);
      await terminal.type("identify --sudo");
      if (sudoForgets) await givePassword(terminal);
      await terminal.waitFor(/I am root\nweb1\$$/);
    }));

  await t.step("--sudo from here", async () => {
    const terminal = await lab.client.terminal(["run", "identify", "--sudo", "--ssh-dest", "web1"]);
    if (!doas) {
      await terminal.waitFor(/password for admin on web1:$/);
      await terminal.type("mistyped");
      await terminal.waitFor("try again");
      await givePassword(terminal);
    }
    await terminal.waitFor("I am root\n[exit 0]");
    if (!doas) return;
    const { stderr } = await lab.client.run(["run", "identify", "--sudo-user", "other", "--ssh-dest", "web1"]);
    assert.match(stderr, /doas on web1 needs a password.*\n.*log in with promptssh web1/);
  });
}

async function applying(t, lab) {
  const path = `${lab.server.home}/tree/a.conf`;
  async function apply(terminal, command, from, to) {
    lab.provider.script = () => `\`\`\`\nlisten ${to}\nworkers 4\n\`\`\``;
    await terminal.type(
      `${command} --path tree/a.conf --apply --check 'grep -q ${to} tree/a.conf'; echo "[applied ${to} $?]"`,
    );
    await terminal.waitFor(new RegExp(`-listen ${from}\\n\\+listen ${to}\\n[^]*\\[y/N\\]$`));
    await terminal.type("y");
    await terminal.waitFor(`[applied ${to} 0]`);
    assert.equal(Deno.readTextFileSync(path), `listen ${to}\nworkers 4\n`);
  }

  await t.step("--apply --check, in the shell and from here", async () => {
    const before = Deno.statSync(path);
    await inShell(lab, (terminal) => apply(terminal, "fix-config", 80, 81));
    await apply(await lab.client.terminal(), "promptssh run fix-config --ssh-dest web1", 81, 82);
    for (const key of ["ino", "mode", "uid"]) assert.equal(Deno.statSync(path)[key], before[key]);
  });
  lab.provider.script = echo;
}

async function sevenTools(t, lab) {
  await using mcp = await open(lab.client, ["web1"]);
  const { home } = lab.server;
  async function tool(name, args) {
    const { text, isError } = await mcp.call(name, args);
    assert.ok(!isError, text);
    return text.replace(/^.*\n/, "");
  }

  await t.step("write, read and edit", async () => {
    await tool("write", { path: "new/big", content: TEXT });
    assert.ok(Deno.readTextFileSync(`${home}/new/big`) === TEXT);
    await tool("write", { path: "new/small", content: "one\ntwo\nthree\n" });
    assert.match(await tool("read", { path: "new/small", offset: 2, limit: 1 }), /^two\n/);
    await tool("edit", { path: "new/small", edits: [{ oldText: "two", newText: "2" }] });
    assert.equal(Deno.readTextFileSync(`${home}/new/small`), "one\n2\nthree\n");
  });

  await t.step("ls, find and grep", async () => {
    assert.equal(await tool("ls", { path: "tree" }), "a.conf\nnotes.txt\nsub dir/\n");
    assert.equal(await tool("find", { path: "tree", pattern: "*.conf" }), "a.conf\nsub dir/b.conf\n");
    const found = await tool("grep", { path: "tree", pattern: "^listen \\d+", ignoreCase: true });
    assert.match(found, /^a.conf:1: listen 8\d\nsub dir\/b.conf:1: Listen 443\n$/);
    assert.match(await tool("grep", { path: "tree", pattern: "absent" }), /Nothing matches/);
  });

  await t.step("bash, with its status, its directory and its timeout", async () => {
    assert.match(
      (await mcp.call("bash", { command: "cd tree; echo hello; sh -c 'exit 4'" })).text,
      /\nhello\n\[exit status 4/,
    );
    assert.match(await tool("bash", { command: "cat notes.txt" }), /^nothing\n/);
    const command = "sh -c 'while :; do : >beat; sleep 0.2; done'";
    assert.match((await mcp.call("bash", { command, timeout: 2 })).text, /timed out/);
    await until(async () => {
      await Deno.remove(`${home}/tree/beat`).catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, 600));
      return !exists(`${home}/tree/beat`);
    });
  });
}
