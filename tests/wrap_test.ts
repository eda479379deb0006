// `promptssh wrap`: the key in programs other than ssh.
import assert from "node:assert/strict";
import { ask, fence, leave, open } from "./lab/dialog.ts";
import { until } from "./lab/process.ts";
import { startLab } from "./lab/session.ts";

Deno.test("wrap gives the key to any program", async () => {
  await using lab = await startLab({ script: [fence("echo typed")], ssh: '\n[[ssh]]\nhost = "vault"\nscreen = false' });
  const terminal = await lab.client.terminal();
  const modes = await terminal.command("stty -g");
  await terminal.type("promptssh wrap env PS1='pod$ ' dash");
  await terminal.waitFor(/pod\$$/);
  await terminal.resize(100, 30);
  await until(async () => await terminal.command("stty size </dev/tty") === "30 100\n");
  await open(terminal);
  await ask(terminal, "", "Tab types");
  assert.match(lab.provider.requests[0].text, /30 100/);
  await leave(terminal, "Tab");
  await terminal.waitFor(/pod\$ echo typed$/);
  await terminal.press("C-u", "C-d");
  await terminal.waitFor(/local\$$/);

  await terminal.type(`promptssh wrap sh -c 'echo go''ing; read x; echo "got $x"; exit 7' vault`);
  await terminal.waitFor("going");
  assert.match(await open(terminal), /and no screen/);
  await leave(terminal);
  await terminal.press("C-z");
  await terminal.waitFor(/Stopped[^]*local\$$/);
  await terminal.type(`fg; echo "[exit $?]"`);
  await terminal.waitFor(/\]"\npromptssh wrap.*$/);
  await terminal.type("this");
  assert.equal(await terminal.exited(), 7);
  assert.match(await terminal.screen(), /got this/);
  assert.equal(await terminal.command("stty -g"), modes);

  await terminal.type(`promptssh wrap sh -c 'echo sleep''ing; sleep 60'; echo "[exit $?]"`);
  await terminal.waitFor("sleeping");
  await terminal.press("C-c");
  assert.equal(await terminal.exited(), 130);
});

Deno.test("without a terminal, wrap only runs the program", async () => {
  await using lab = await startLab();
  const run = (...args) => lab.client.run(["wrap", ...args], { stdin: "in" });
  assert.partialDeepStrictEqual(await run("sh", "-c", "cat; echo $0 >&2; exit 3", "--help"), {
    status: 3,
    stdout: "in",
    stderr: "--help\n",
  });
  assert.partialDeepStrictEqual(await run("nosuch"), { status: 127, stderr: "promptssh: nosuch: command not found\n" });
  assert.equal((await run()).status, 2);
});
