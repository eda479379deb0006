// The tools inside a session's calling process, driven by the agent and a scripted model.
import assert from "node:assert/strict";
import { call, play, QUESTION, results } from "../agent_helpers.ts";
import { exists, until } from "../lab/process.ts";
import { ISOLATED, PASSWORD } from "../lab/server.ts";
import { startLab } from "../lab/session.ts";

const DAEMON = "sh -c 'until [ -e go ]; do echo noise; sleep 0.05; done; echo last; : >proof' & echo started";

for (const dropbear of [false, true]) {
  const name = dropbear ? "the smallest server" : "sshd";
  Deno.test(`the tools work in a session on ${name}`, { ignore: dropbear && !ISOLATED }, async () => {
    await using lab = await startLab({ server: { dropbear }, ssh: 'agent = "auto"' });
    const { provider, server } = lab;
    const filler = `${"é filler ".repeat(20_000)}\r\n`;
    const steps = [
      [call("write", { path: "d/conf", content: `port 80\r\n${filler}` }), /Created/],
      [call("read", { path: "d/conf", limit: 1 }), /port 80/],
      [call("edit", { path: "d/conf", edits: [{ oldText: "80", newText: "443" }] }), /Wrote/],
      [call("grep", { pattern: "port \\d" }), /d\/conf:1: port 443/],
      [call("find", { pattern: "conf" }), /d\/conf/],
      [call("bash", { command: DAEMON }), /started[^]*exit status 0/],
      [call("bash", { command: "echo so far; (sleep 999 &); sleep 999", timeout: 1 }), /so far\n\[timed out/],
      [call("bash", { command: ": >go; cd d; exit 0" }), /exit status 0/],
      [call("ls", { path: "~/d" }), /conf/],
    ];
    play(provider, ...steps.map(([step]) => step), "Done.");
    const { status, stderr } = await lab.run("promptssh agent work");
    assert.equal(status, 0, stderr.slice(-2000));
    steps.forEach(([, expected], index) => assert.match(results(provider)[index], expected));
    assert.equal(Deno.readTextFileSync(`${server.home}/d/conf`), `port 443\r\n${filler}`);
    await until(() => exists(`${server.home}/proof`));
    await server.waitUntilClean();
  });
}

Deno.test("root's jobs in a session, where sudo uses a terminal of its own", { ignore: !ISOLATED }, async (t) => {
  const setup = "echo 'Defaults use_pty' >>/etc/sudoers";
  await using lab = await startLab({ server: { sudo: "password", setup } });
  const { provider, server } = lab;
  const terminal = await lab.login();
  const naps = async () => (await server.exec("ps -A -o args=")).stdout.match(/^sleep 991$/gm)?.length ?? 0;
  async function approve(args) {
    play(provider, call("bash", { ...args, sudo: true }), "Done.");
    await terminal.type("clear; promptssh agent work");
    await terminal.waitFor(QUESTION);
    await terminal.type("y");
  }

  await t.step("a daemon outlives its call", async () => {
    await approve({ command: DAEMON });
    await terminal.waitFor(/password for admin:$/);
    await terminal.type(PASSWORD);
    await terminal.waitFor(/Done\.\nweb1\$$/);
    await terminal.type(": >go");
    await until(() => exists(`${server.home}/proof`));
  });

  await t.step("so does a background job", async () => {
    await approve({ command: "until [ -e on ]; do sleep 0.05; done; : >later", background: true });
    await terminal.waitFor(/Done\.\nweb1\$$/);
    await terminal.type(": >on");
    await until(() => exists(`${server.home}/later`));
  });

  await t.step("Ctrl-C stops a command, and leaves the terminal usable", async () => {
    await approve({ command: "(sleep 991 &); sleep 991" });
    await until(async () => await naps() === 2);
    await terminal.press("C-c");
    await until(async () => await naps() === 0, terminal.screen);
    await terminal.waitFor(/web1\$$/);
    assert.equal(await terminal.command("echo fine"), "fine\n");
  });
});
