import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { localHost } from "../../lib/host/local.ts";
import { withSudo } from "../../lib/host/sudo.ts";
import { makeClient } from "../lab/client.ts";
import { must, until } from "../lab/process.ts";
import { ISOLATED, PASSWORD, startServer } from "../lab/server.ts";
import { replacePrograms } from "../lab/systems.ts";
import { connectTo, running, sh, typist } from "./fixture.ts";
import { startTools } from "./toolboxes.ts";

const asRoot = { ignore: !ISOLATED };

Deno.test("sudo with a password, over a worker", asRoot, async (t) => {
  const caller = typist("wrong", PASSWORD);
  await using tools = await startTools({ sudo: "password", files: { mine: "admin's" } }, { caller });
  const { server, host, toolbox, tool, text } = tools;
  await server.exec("mkdir -m 700 /tmp/private; echo 'port 80' >/tmp/private/conf; chmod 640 /tmp/private/conf");
  const path = "/tmp/private/conf";

  await t.step("a change can be previewed before anything runs as root", async () => {
    await server.exec("echo old >/tmp/public");
    const preview = (path) => toolbox.parse("write", { path, content: "new", sudo: true }).preview();
    assert.deepEqual(await preview("/tmp/public"), { path: "/tmp/public", before: "old\n", after: "new" });
    assert.deepEqual([await preview(path), caller.asked], [undefined, []]);
  });

  await t.step("every tool works on root's files, for one right password", async () => {
    await assert.rejects(text("read", { path }), /permission denied/);
    assert.equal(await text("read", { path, sudo: true }), "port 80\n");
    await text("edit", { path, edits: [{ oldText: "80", newText: "443" }], sudo: true });
    await text("write", { path: "/tmp/private/new", content: "", sudo: true });
    assert.equal(await text("ls", { path: "/tmp/private", sudo: true }), "conf\nnew\n");
    assert.equal(await text("find", { pattern: "c*", path: "/tmp/private", sudo: true }), "conf\n");
    assert.equal(await text("grep", { pattern: "port", path: "/tmp/private", sudo: true }), "conf:1: port 443\n");
    assert.match(
      await text("bash", { command: `stat -c '%U %a' ${path}; cat`, sudo: true }),
      /^root 640\n\[exit status 0/,
    );
    assert.equal(await text("read", { path: "~/mine", sudo: true }), "admin's");
    assert.deepEqual(caller.asked.map(({ secret }) => secret), [true, true]);
    assert.equal(caller.asked[0].question, "[sudo] password for admin on web1: ");
    assert.equal(toolbox.planUndo().sudo, true);
  });

  await t.step("the password is in no argv and no environment", async () => {
    const command = `cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ 2>&1 | grep -ac '${PASSWORD.replace("w", "[w]")}'`;
    assert.match(await text("bash", { command, sudo: true }), /^0\n/);
  });

  await t.step("root's commands can be stopped and time out", async () => {
    const stop = new AbortController();
    const options = { signal: stop.signal, onOutput: () => stop.abort("stopped") };
    await assert.rejects(
      tool("bash", { command: "(sleep 991 &); echo go; sleep 991", sudo: true }, options),
      /stopped/,
    );
    assert.match(await text("bash", { command: "sleep 991", timeout: 1, sudo: true }), /timed out/);
    await until(async () => !await running(host, "sleep 991"));
  });

  await t.step("root's daemon outlives its call", async () => {
    const command = "sh -c 'sleep 1; echo noise; echo alive >/tmp/proof' &";
    assert.equal((await tool("bash", { command, sudo: true })).status, 0);
    await until(async () => (await sh(host, "cat /tmp/proof")).text === "alive\n");
  });

  await t.step("with nobody to type it, nothing runs", async () => {
    await assert.rejects(sh(withSudo(host, typist()), "echo ran"), /needs a password, and none was typed/);
  });
});

Deno.test("sudo without a password asks nothing, and passes stdin on exactly", asRoot, async () => {
  await using tools = await startTools({ sudo: "nopasswd" });
  const caller = typist();
  const result = await sh(withSudo(tools.host, caller), "id -u; cat; echo oops >&2; exit 5", {
    stdin: Buffer.from("\n\0x"),
  });
  assert.deepEqual([result.text, result.errors, result.status, caller.asked], ["0\n\n\0x", "oops", 5, []]);
});

Deno.test("scripts run as another user, can outlast a moment, and can be stopped", asRoot, async () => {
  await using tools = await startTools({ sudo: "password" });
  const other = withSudo(tools.host, typist(PASSWORD), { user: "other" });
  assert.equal((await sh(other, "sleep 0.5; id -un")).text, "other\n");
  const stop = new AbortController();
  const options = { flow: "live", limit: 99, signal: stop.signal, onData: () => stop.abort("stopped") };
  await assert.rejects(other.run("echo go; sleep 992", options), /stopped/);
  await until(async () => !await running(tools.host, "sleep 992"));
  await assert.rejects(sh(withSudo(tools.host, typist(PASSWORD), { user: "nobody-here" }), ":"), /unknown user/);
  assert.throws(() => withSudo(tools.host, typist(), { user: "-s" }), /is no user's name/);
});

Deno.test("an account that may not use sudo is told so", asRoot, async () => {
  await using tools = await startTools();
  await assert.rejects(sh(withSudo(tools.host, typist(PASSWORD)), ":"), /cannot use sudo on web1: .*sudoers/);
});

Deno.test("where sudoers requires a terminal, the error says where there is one", asRoot, async () => {
  await using tools = await startTools({ sudo: "password", setup: "echo Defaults requiretty >>/etc/sudoers" });
  const caller = typist(PASSWORD);
  await assert.rejects(sh(withSudo(tools.host, caller), ":"), { message: /tty/, hint: /log in with promptssh web1/ });
  assert.deepEqual(caller.asked, []);
});

Deno.test("root needs no sudo", asRoot, async () => {
  assert.equal((await sh(withSudo(localHost(), typist()), 'sleep 0.3; echo "[$SUDO_USER]"')).text, "[]\n");
});

Deno.test("root becomes another user where there is no sudo", asRoot, async () => {
  const setup = replacePrograms("keep sh su id cat sleep head sed grep wc dd mkfifo rm mkdir");
  await using server = await startServer({ setup });
  await using client = makeClient({ server: { ...server, user: "root" } });
  await using host = await connectTo(client);
  const { text, status } = await sh(withSudo(host, typist(), { user: "other" }), "sleep 0.5; id -un; cat; exit 4", {
    stdin: Buffer.from("in"),
  });
  assert.deepEqual([text, status], ["other\nin", 4]);
});

// The server is only the place where there is an ordinary account with a sudo password.
Deno.test("on this machine sudo asks for itself, once for scripts that start together", asRoot, async () => {
  const program = `
    import { localHost } from "/tmp/project/lib/host/local.ts";
    import { withSudo } from "/tmp/project/lib/host/sudo.ts";
    const root = withSudo(localHost(), {});
    await Promise.all([1, 2].map(() => root.run("id -un", { limit: 99, onData: (data) => Deno.stdout.write(data) })));`;
  await using server = await startServer({ sudo: "password", files: { "main.js": program } });
  const project = new URL("../..", import.meta.url).pathname;
  Deno.mkdirSync(`${server.tmp}/project`);
  await must(["cp", "-r", `${project}lib`, `${project}shell`, `${server.tmp}/project`]);
  await must(["cp", Deno.execPath(), `${server.tmp}/deno`]);
  await must(["chmod", "-R", "a+rX", server.tmp]);
  await using client = makeClient({ server });
  const terminal = await client.terminal();
  await terminal.type("ssh -qt web1 /tmp/deno run -A --quiet main.js");
  await terminal.waitFor(/password for admin:$/);
  await terminal.type(PASSWORD);
  await terminal.waitFor(/main.js\n\[sudo\] password for admin:\nroot\nroot\nlocal\$$/);
});
