// An MCP server has no terminal. It gets in over a login that the user has open, or with their askpass program.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { open } from "./lab/mcp.ts";
import { ISOLATED, PASSWORD } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";
import { unpacked } from "./lab/systems.ts";

const asRoot = { ignore: !ISOLATED };
/** An MCP client passes on few variables. */
const BARE = { env: { TMPDIR: "/var/tmp", SSH_AUTH_SOCK: "" } };

async function logIn(lab) {
  const terminal = await lab.client.terminal(["web1"]);
  await terminal.waitFor(/password:$/);
  await terminal.type(PASSWORD);
  await terminal.waitFor(/web1\$$/);
  return terminal;
}

for (
  const [name, ssh] of [["this machine's ssh", () => undefined], ["the newest ssh", () => unpacked("newest/bin/ssh")]]
) {
  Deno.test(`mcp uses an open login, with ${name}`, asRoot, async (t) => {
    await using lab = await startLab({ server: { auth: "password" }, client: { ssh: ssh() }, ssh: 'agent = "auto"' });
    await using mcp = await open(lab.client, ["web1"], BARE);

    await t.step("and says so while there is none", async () => {
      assert.match((await mcp.call("ls")).text, /nobody answered[^]*keep `promptssh web1` open/);
    });

    const terminal = await logIn(lab);
    await t.step("with no second login, beside the prompts", async () => {
      const content = `~.\n${randomBytes(50_000).toString("hex")}\né\n`;
      assert.ok(!(await mcp.call("write", { path: "file", content })).isError);
      assert.ok(Deno.readTextFileSync(`${lab.server.home}/file`) === content);
      assert.equal(await terminal.command("say hello"), "said hello\n");
      assert.match((await mcp.call("bash", { command: "echo still here" })).text, /\nstill here\n/);
      assert.equal(lab.server.logins(), 1);
    });

    await t.step("and does not hold up its end", async () => {
      await terminal.type("exit 3");
      assert.equal(await terminal.exited(), 3);
      await lab.server.waitUntilClean();
      assert.match((await mcp.call("ls")).text, /nobody answered/);
      await logIn(lab);
      assert.match((await mcp.call("ls")).text, /\nfile\n/);
    });
  });
}

Deno.test("mcp logs in by itself where the server allows no other session", async () => {
  await using lab = await startLab({ server: { sshd: ["MaxSessions 1"], files: { file: "" } } });
  const terminal = await lab.login();
  await using mcp = await open(lab.client, ["web1"]);
  assert.match((await mcp.call("ls")).text, /\nfile\n/);
  assert.equal(lab.server.logins(), 2);
  assert.equal(await terminal.command("echo alive"), "alive\n");
});

for (const variable of ["SUDO_ASKPASS", "SSH_ASKPASS"]) {
  Deno.test(`under mcp, sudo's password comes from ${variable}`, asRoot, async () => {
    const files = { askpass: `#!/bin/sh\necho "$1" >>"$HOME/asked"; echo ${PASSWORD}` };
    await using lab = await startLab({ server: { sudo: "password" }, client: { files } });
    await using mcp = await open(lab.client, ["web1"], {
      asks: true,
      env: { [variable]: `${lab.client.home}/askpass` },
    });
    for (const _ of [1, 2]) {
      mcp.answers.push({ action: "accept", content: { answer: "yes" } });
      assert.match((await mcp.call("bash", { command: "id -un", sudo: true })).text, /\nroot\n/);
    }
    assert.equal(Deno.readTextFileSync(`${lab.client.home}/asked`), "[sudo] password for admin on web1: \n");
  });
}
