import assert from "node:assert/strict";
import { call, dialogue, PLACEHOLDER, play, QUESTION, results } from "./agent_helpers.ts";
import { makeClient } from "./lab/client.ts";
import { startProvider } from "./lab/provider.ts";
import { ISOLATED, PASSWORD, startServer } from "./lab/server.ts";

const SECRET = "Zk8vQ2pX7wLm4Tn9";
const APP = {
  "app/app.conf": `greeting = hello\r\ndb_password = ${SECRET}\r\n`,
  "app/build": "#!/bin/sh\necho building\nmkdir -p dist && cp app.conf dist/\n",
  "app/serve":
    '#!/bin/sh\nconfig=$(cat dist/app.conf)\nwhile echo "$config" >state.new; do mv state.new state; sleep 0.1; done\n',
  "app/restart": '#!/bin/sh\n[ ! -f pid ] || kill "$(cat pid)"\nrm -f state\n./serve &\necho $! >pid\n' +
    "until [ -f state ]; do sleep 0.05; done\necho restarted\n",
  "app/check": '#!/bin/sh\nkill -0 "$(cat pid)" && cat state\n',
};

Deno.test(
  "a deploy: read a config, edit it, build, restart and check, with one password",
  { ignore: !ISOLATED },
  async () => {
    await using server = await startServer({ files: APP, auth: "password", sshd: ["MaxSessions 2"] });
    await using provider = startProvider();
    await using client = makeClient({
      server,
      config: `${provider.config}[[ssh]]\nhost = "web1"\nallow = ["./check"]\n`,
    });
    play(
      provider,
      call("read", { path: "app.conf" }),
      ({ text }) => {
        const line = `db_password = ${text.match(PLACEHOLDER)}`;
        const edits = [{ oldText: `greeting = hello\n${line}`, newText: `greeting = bonjour\n${line}` }];
        return { text: "Changing the greeting.", ...call("edit", { path: "app.conf", edits }) };
      },
      call("bash", { command: "./build" }),
      call("bash", { command: "./restart" }),
      call("bash", { command: "./check" }),
      "It now says bonjour.",
    );

    const terminal = await client.terminal(["agent", "web1:app"]);
    const say = dialogue(terminal);
    await terminal.waitFor(/password:$/);
    await say(PASSWORD, new RegExp(`web1:${server.home}/app>$`));
    assert.match(
      await say("deploy a French greeting", QUESTION),
      /Changing the greeting\.\n.*edit web1:[^]*-greeting = hello\n\+greeting = bonjour/,
    );
    assert.ok((await terminal.screen({ styles: true })).includes("\x1b[32m+greeting = bonjour"));
    assert.match(await say("y", QUESTION), /\$ \.\/build\n/);
    assert.match(await say("y", QUESTION), /building\n[^]*\$ \.\/restart\n/);
    assert.match(await say("y"), /restarted\n[^]*\$ \.\/check\ngreeting = bonjour\n[^]*It now says bonjour\./);
    await say("/exit", /\[exit 0\]/);

    assert.equal(
      Deno.readTextFileSync(`${server.home}/app/app.conf`),
      `greeting = bonjour\r\ndb_password = ${SECRET}\r\n`,
    );
    assert.match(results(provider).at(-1), /greeting = bonjour/);
    assert.match(
      (await server.exec(`cd ${server.home}/app && ./check`)).stdout,
      /bonjour/,
      "the service outlives the agent",
    );
    assert.match(provider.requests[0].text, new RegExp(`Host: web1\nSystem: \\w[^]*directory: ${server.home}/app`));
    assert.equal(server.logins(), 1);

    const { stdout: log } = await client.run(["log"]);
    assert.match(log, /read[^]*edit[^]*approved[^]*\.\/build[^]*\.\/restart[^]*\.\/check[^]*allow rule/);
    const elsewhere = JSON.stringify(provider.requests.map(({ body }) => body)) + log;
    assert.ok(!elsewhere.includes(SECRET) && !elsewhere.includes(PASSWORD));
  },
);

Deno.test("sudo asks even in auto, and its password stays at the terminal", { ignore: !ISOLATED }, async () => {
  const setup = "echo 'workers = 1' >/run/app.conf; echo 'mode = old' >/run/root.conf; chmod 600 /run/root.conf";
  await using server = await startServer({ sudo: "password", setup });
  await using provider = startProvider();
  await using client = makeClient({ server, config: provider.config });
  play(
    provider,
    call("edit", { path: "/run/app.conf", edits: [{ oldText: "1", newText: "4" }], sudo: true }),
    call("write", { path: "/run/root.conf", content: "mode = new\n", sudo: true }),
    call("bash", { command: "id -un", sudo: true }),
    "Done.",
  );
  const terminal = await client.terminal(["agent", "web1", "--mode", "auto", "tune it"]);
  const say = dialogue(terminal);
  assert.match(await terminal.waitFor(QUESTION), /sudo edit[^]*\+workers = 4\n.*runs as root/);
  await say("a", /password for admin on web1:$/);
  assert.match(await say(PASSWORD, QUESTION), /sudo write[^]*change will be shown/);
  assert.match(await say("y", QUESTION), /-mode = old\n\+mode = new/);
  await say("y", /id -un[^]*reason\]:$/);
  assert.match(await say("y", /\[exit 0\]/), /^root$/m);

  assert.equal((await server.exec("cat /run/app.conf /run/root.conf")).stdout, "workers = 4\nmode = new\n");
  const { stdout: log } = await client.run(["log"]);
  assert.match(log, /\[sudo\] id -un/);
  const seen = JSON.stringify(provider.requests.map(({ body }) => body)) + log + await terminal.screen();
  assert.ok(!seen.includes(PASSWORD));
});
