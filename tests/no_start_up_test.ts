// Servers that never run our start-up: the user is asked once, and gets ssh's own login from then on.
import assert from "node:assert/strict";
import { writeFiles } from "./lab/process.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

const asRoot = { ignore: !ISOLATED };
const QUESTION = /did not run our start-up.*\n.*\[Y\/n\]$/;

/** A forced command that does `refusal` when it is given a command, and else starts a shell. */
function gateway(refusal) {
  const gate = `#!/bin/sh\necho >>runs\n[ -e open ] && [ "$SSH_ORIGINAL_COMMAND" ] && exec sh -c "$SSH_ORIGINAL_COMMAND"
    [ -z "$SSH_ORIGINAL_COMMAND" ] || { ${refusal}; }\nexec bash -l`;
  return { files: { gate }, sshd: ["ForceCommand ./gate"] };
}

const SERVERS = {
  "a gateway that takes only logins": gateway("echo 'Interactive logins only.'; exit 0"),
  "a switch that gives no exit status": gateway("echo '% Bad input'; kill -9 $PPID; exit"),
  "Windows": gateway("echo \"'exec' is not recognized as an internal or external command\"; exit 1"),
  "a restricted shell": { shell: "rbash" },
};

for (const [name, server] of Object.entries(SERVERS)) {
  Deno.test(`${name} is asked about once`, asRoot, async () => {
    await using lab = await startLab({ server });
    const first = await lab.client.terminal(["web1"]);
    await first.waitFor(QUESTION);
    assert.equal(lab.server.logins(), 1);
    await first.press("Enter");
    await first.waitFor(/web1\$$/);
    await first.type("exit 5");
    assert.equal(await first.exited(), 5);

    const second = await lab.login([`${lab.server.user}@web1`]);
    assert.doesNotMatch(await second.screen(), /start-up/);
    assert.equal(lab.server.logins(), 3);
  });
}

Deno.test("a forced command is not run again after a no, nor asked about again if it ends well", asRoot, async () => {
  await using lab = await startLab({ server: gateway("echo 'Backup started.'; exit 0") });
  const first = await lab.client.terminal(["web1"]);
  await first.waitFor(QUESTION);
  await first.type("n");
  assert.equal(await first.exited(), 0);
  const second = await lab.client.terminal(["web1"]);
  assert.equal(await second.exited(), 0);
  assert.doesNotMatch(await second.screen(), /promptssh:/);
  assert.equal(Deno.readTextFileSync(`${lab.server.home}/runs`), "\n\n");
});

Deno.test("nothing is asked where ssh's own login would fail too", asRoot, async () => {
  await using lab = await startLab({ server: { shell: "/usr/sbin/nologin" } });
  for (const [args, status] of [[["web1"], 1], [["-p", "1", "web1"], 255], [["stranger@web1"], 255]]) {
    const terminal = await lab.client.terminal(args);
    assert.equal(await terminal.exited(), status);
    assert.doesNotMatch(await terminal.screen(), /promptssh:/);
  }
});

Deno.test("the question comes however much or little ssh says", asRoot, async (t) => {
  const shared = "-o ControlMaster=auto -o ControlPath=./master";
  for (const server of [gateway("kill -9 $$"), { sshd: ["PermitTTY no"] }]) {
    await using lab = await startLab({ server });
    for (const words of ["-q", "-v", "-o LogLevel=ERROR", "-E log", "2>log", `-q ${shared}`]) {
      await t.step(`${server.sshd}: ${words}`, async () => {
        const terminal = await lab.client.terminal();
        await terminal.type(`promptssh ${words} web1`);
        await terminal.waitFor(/\[Y\/n\]$/);
        await terminal.close();
      });
    }
  }
});

Deno.test("nor does a quiet ssh lead to it when the login fails, or is ended", asRoot, async () => {
  await using lab = await startLab({ server: gateway("echo menu; exec sleep 600") });
  const taken = `-o ExitOnForwardFailure=yes -R 127.0.0.1:${lab.server.port}:127.0.0.1:1`;
  for (const words of ["-q -p 1", "-q -l stranger", taken]) {
    const terminal = await lab.client.terminal([...words.split(" "), "web1"]);
    assert.equal(await terminal.exited(), 255);
  }
  const kill = () => Deno.kill(Number(Deno.readTextFileSync(`${lab.client.home}/pid`)), "SIGTERM");
  for (const end of [kill, (terminal) => terminal.press("C-c")]) {
    const terminal = await lab.client.terminal();
    await terminal.type(`sh -c 'echo $$ >pid; exec promptssh -q web1'; echo "[exit $?]"`);
    await terminal.waitFor("menu");
    await end(terminal);
    await terminal.exited();
  }
});

Deno.test("one mistyped passcode does not cost a server its prompts", asRoot, async () => {
  const gate = `#!/bin/sh\nprintf 'Passcode: '; read code; [ "$code" = 1234 ] || { echo Denied; exit 1; }
    exec sh -c "\${SSH_ORIGINAL_COMMAND:-exec bash -l}"`;
  await using lab = await startLab({ server: { files: { gate }, sshd: ["ForceCommand ./gate"] } });
  async function enter(code, terminal) {
    terminal ??= await lab.client.terminal(["web1"]);
    await terminal.waitFor(/Passcode:$/);
    await terminal.type(code);
    await terminal.waitFor(/(web1\$|\[Y\/n\])$/);
    return terminal;
  }
  await (await enter("1234")).command("say it");
  const mistyped = await enter("1243");
  await mistyped.press("Enter");
  await enter("1234", mistyped);
  assert.equal(await (await enter("1234")).command("say it"), "said it\n");
  // Twice in a row, it may be the server that has changed.
  await enter("1243");
  assert.match(await (await enter("1243")).screen(), /from now on/);
});

Deno.test("commands = false says it in advance", asRoot, async () => {
  await using lab = await startLab({ server: SERVERS.Windows, ssh: "commands = false" });
  assert.doesNotMatch(await (await lab.login()).screen(), /start-up|not recognized/);
  assert.equal(lab.server.logins(), 1);
});

Deno.test("doctor tries the start-up again, and the prompts come back once it runs", asRoot, async () => {
  await using lab = await startLab({ server: SERVERS.Windows });
  const first = await lab.client.terminal(["web1"]);
  await first.waitFor(QUESTION);
  await first.type("y");
  await first.waitFor(/web1\$$/);
  assert.match(
    (await lab.client.run(["doctor", "web1"])).stdout,
    /not recognized.*\nFAIL login +.*did not run our start-up/,
  );
  assert.match(await (await lab.login()).command("say hello"), /not found/);

  writeFiles(lab.server.home, { open: "" });
  assert.match((await lab.client.run(["doctor", "web1"])).stdout, /^ok +login +.*prompts again/m);
  assert.equal(await (await lab.login()).command("say hello"), "said hello\n");
});
