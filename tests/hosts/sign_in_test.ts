// What stands between ssh's start and sh on the tools' connection: helpers, banners, gates and recorders.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { withSudo } from "../../lib/host/sudo.ts";
import { openToolbox } from "../../lib/tools/toolbox.ts";
import { makeClient } from "../lab/client.ts";
import { exists, freePort, until, writeFiles } from "../lab/process.ts";
import { startRelay } from "../lab/relay.ts";
import { ISOLATED, PASSWORD, startServer } from "../lab/server.ts";
import { startLab } from "../lab/session.ts";
import { call, connectTo, sh, typist } from "./fixture.ts";

const asRoot = { ignore: !ISOLATED };
const WHO = { who: '{{cat "name"}}' };
const RUN = ["run", "who", "--ssh-dest", "web1"];

function labWith({ server = {}, ...client }) {
  return startLab({ server: { files: { name: "reached" }, ...server }, client: { prompts: WHO, ...client } });
}

Deno.test("a ProxyCommand's questions are asked, and the deadline waits for the person", async () => {
  const proxy = `#!/bin/sh
    [ -t 2 ] && printf 'Account: ' >&2 && read -r account </dev/tty
    printf 'One-time code: ' >/dev/tty; stty -echo </dev/tty; read -r code </dev/tty; stty echo </dev/tty; echo >&2
    [ "$account $code" = "ops 314159" ] && exec socat - "TCP:$1:$2"`;
  await using lab = await labWith({ sshConfig: "ProxyCommand proxy %h %p", files: { "bin/proxy": proxy } });
  const terminal = await lab.client.terminal(RUN);
  await terminal.waitFor(/Account:$/);
  await new Promise((resolve) => setTimeout(resolve, 16_000));
  await terminal.type("ops");
  await terminal.waitFor(/One-time code:$/);
  await terminal.type("314159");
  await terminal.waitFor(/\nAccount: ops\nOne-time code:\nreached\n\[exit 0\]/);
});

Deno.test("the agent asks a ProxyCommand's question, and again when it reconnects in the middle of a turn", async () => {
  const proxy = `#!/bin/sh
    echo $$ >"$HOME/proxy"; echo 'Press Enter to sign in' >&2; read -r _ </dev/tty; exec socat - "TCP:$1:$2"`;
  await using lab = await labWith({ sshConfig: "ProxyCommand proxy %h %p", files: { "bin/proxy": proxy } });
  const terminal = await lab.client.terminal(["agent", "web1"]);
  await terminal.waitFor(/Press Enter to sign in$/);
  await terminal.press("Enter");
  await terminal.waitFor(/web1.*>$/);
  Deno.kill(Number(Deno.readTextFileSync(`${lab.client.home}/proxy`)));
  await lab.server.waitUntilClean();
  await terminal.type("!cat name");
  await terminal.waitFor(/cat name\n[^]*Press Enter to sign in$/);
  await terminal.press("Enter");
  await terminal.waitFor("reached");
});

Deno.test("a Match exec helper's code is shown while it waits, for a login and for the tools", async () => {
  const helper = `#!/bin/sh
    [ -e "$HOME/signed-in" ] || echo 'Enter ABCD-1234 in your browser' >&2
    until [ -e "$HOME/signed-in" ]; do sleep 0.1; done`;
  await using lab = await labWith({ sshConfig: "Match exec sign-in\n", files: { "bin/sign-in": helper } });
  for (const [args, end] of [[RUN, "reached"], [["web1"], /web1\$$/], [["agent", "web1"], /web1.*>/]]) {
    const terminal = await lab.client.terminal(args);
    await terminal.waitFor("Enter ABCD-1234 in your browser");
    writeFiles(lab.client.home, { "signed-in": "" });
    assert.equal((await terminal.waitFor(end)).match(/ABCD/g).length, 1);
    await terminal.close();
    Deno.removeSync(`${lab.client.home}/signed-in`);
  }
});

Deno.test(
  "a banner's address is shown while the server waits, for longer than the keepalives allow",
  asRoot,
  async () => {
    const gate = "#!/bin/sh\nuntil [ -e /tmp/approved ]; do sleep 0.1; done; cat /run/key.pub";
    const setup = `printf '%s\\n' '${gate}' >/run/gate; chmod 755 /run/gate; cp $HOME/../key.pub /run
    echo 'To sign in, visit https://sso.example/a1' >/run/banner`;
    const sshd = [
      "Banner /run/banner",
      "AuthorizedKeysFile none",
      "AuthorizedKeysCommand /run/gate",
      "AuthorizedKeysCommandUser root",
    ];
    await using lab = await labWith({ server: { files: { name: "reached" }, setup, sshd } });
    const terminal = await lab.client.terminal([...RUN, "--json"]);
    await terminal.waitFor("visit https://sso.example/a1");
    await terminal.waitFor(/more time\n.*visit https/, 90);
    writeFiles(lab.server.tmp, { approved: "" });
    await terminal.waitFor(/"answer":"reached[^]*\[exit 0\]/);
  },
);

Deno.test("an ssh that asks only at its terminal, as before 8.4, is answered there", asRoot, async () => {
  await using lab = await labWith({
    server: { auth: "password", files: { name: "reached" } },
    files: { ".ssh/known_hosts": "" },
  });
  const wrapper = Deno.readTextFileSync(`${lab.client.home}/bin/ssh`);
  writeFiles(lab.client.home, { "bin/ssh": wrapper.replace("exec ", "unset SSH_ASKPASS_REQUIRE; exec ") });
  const terminal = await lab.client.terminal(RUN);
  await terminal.waitFor(/SHA256:[^]*\)\?$/);
  await terminal.type("yes");
  await terminal.waitFor(/password:$/);
  await terminal.type(PASSWORD);
  assert.ok(!(await terminal.waitFor("reached\n[exit 0]")).includes(PASSWORD));
});

Deno.test("a master that persists keeps its jump host after the tools have ended", async () => {
  await using server = await startServer({ files: { name: "reached" } });
  const sshConfig =
    `Host web1\n ProxyJump bastion\n ControlMaster auto\n ControlPath ${server.root}/m\n ControlPersist 60`;
  await using client = makeClient({ server, servers: { bastion: server }, sshConfig });
  await (await connectTo(client)).close();
  assert.equal((await client.ssh(["web1", "cat name"])).stdout, "reached");
  assert.equal(server.logins(), 2);
  assert.equal((await client.ssh(["-O", "exit", "web1"])).status, 0);
});

Deno.test(
  "in a fleet, each helper's question has its host's name, and a shared banner is shown once",
  asRoot,
  async () => {
    const helper =
      '#!/bin/sh\n[ -e "$HOME/$1" ] || { printf "Token: " >/dev/tty; read -r token </dev/tty; : >"$HOME/$1"; }';
    const setup = "printf 'Authorised use only.\\nAll is logged.\\nLeave if you disagree.\\n' >/run/banner";
    await using lab = await labWith({ server: { files: { name: "reached" }, setup, sshd: ["Banner /run/banner"] } });
    await using client = makeClient({
      servers: { a: lab.server, b: lab.server },
      sshConfig: 'Match exec "sign-in %n"\n',
      files: { "bin/sign-in": helper },
      config: lab.provider.config,
      prompts: WHO,
    });
    const terminal = await client.terminal(["run", "who", "--ssh-dest", "a", "--ssh-dest", "b"]);
    for (const asked of [/"\n\[[ab]\] Token:$/, /Token: 1\n[^]*\[[ab]\] Token:$/]) {
      await terminal.waitFor(asked);
      await terminal.type("1");
    }
    const screen = await terminal.waitFor("[exit 0]");
    assert.deepEqual([screen.match(/All is logged/g).length, screen.match(/reached/g).length], [1, 2]);
  },
);

/** A security key's two files, which hold no secret. The format is OpenSSH's PROTOCOL.key and PROTOCOL.u2f. */
function securityKey() {
  const number = (value) => Buffer.from([0, 0, value >> 8, value & 255]);
  const fields = (...items) => Buffer.concat(items.flatMap((item) => [number(item.length), Buffer.from(item)]));
  const type = "sk-ssh-ed25519@openssh.com";
  const publicKey = fields(type, randomBytes(32), "ssh:");
  const body = Buffer.concat([number(1), number(1), publicKey, Buffer.of(1), fields("handle", "", "")]);
  const padded = Buffer.concat([body, Buffer.of(1, 2, 3, 4, 5, 6, 7).subarray(0, -body.length & 7)]);
  const file = Buffer.concat([
    Buffer.from("openssh-key-v1\0"),
    fields("none", "none", ""),
    number(1),
    fields(publicKey, padded),
  ]);
  const frame = (word) => `-----${word} OPENSSH PRIVATE KEY-----\n`;
  return {
    key: `${frame("BEGIN")}${file.toString("base64")}\n${frame("END")}`,
    line: `${type} ${publicKey.toString("base64")}\n`,
  };
}

// The device is a script that waits for a touch and then fails, so ssh goes on to the lab's own key.
Deno.test("a security key's request for a touch is shown while it waits", async () => {
  const { key, line } = securityKey();
  const device = '#!/bin/sh\nuntil [ -e "$HOME/touched" ]; do sleep 0.1; done';
  await using lab = await labWith({ sshConfig: "IdentityFile ${HOME}/sk", files: { sk: key, device } });
  Deno.chmodSync(`${lab.client.home}/sk`, 0o600);
  Deno.writeTextFileSync(`${lab.server.key}.pub`, line, { append: true });
  lab.client.env.SSH_SK_HELPER = `${lab.client.home}/device`;
  for (const [args, end] of [[RUN, "reached"], [["agent", "web1"], /web1.*>$/], [["web1"], /web1\$$/]]) {
    const terminal = await lab.client.terminal(args);
    await terminal.waitFor(/Confirm user presence for key ED25519-SK \S+$/);
    writeFiles(lab.client.home, { touched: "" });
    await terminal.waitFor(end);
    Deno.removeSync(`${lab.client.home}/touched`);
  }
});

Deno.test("a changed host key shows ssh's whole warning, and its cause once", async () => {
  await using lab = await labWith({});
  const other = Deno.readTextFileSync(`${lab.server.key}.pub`);
  writeFiles(lab.client.home, { ".ssh/known_hosts": `[127.0.0.1]:${lab.server.port} ${other}` });
  const { stderr, status } = await lab.client.run(RUN);
  assert.match(stderr, /IDENTIFICATION HAS CHANGED[^]*promptssh: cannot connect to web1: .*verification failed\n/);
  assert.equal(status, 1);
});

Deno.test("a forced command's passcode is asked for once, or the reason is given at once", asRoot, async () => {
  const gate =
    '#!/bin/sh\nprintf "Passcode: " >&2; read -r code; [ "$code" = 2718 ] && exec sh -c "$SSH_ORIGINAL_COMMAND"';
  await using server = await startServer({ files: { gate }, sshd: ["ForceCommand ./gate"] });
  await using client = makeClient({ server });
  await assert.rejects(connectTo(client, { caller: typist() }), /the server asks "Passcode:", and nobody answered/);
  const caller = typist("2718");
  await using host = await connectTo(client, { caller });
  assert.equal((await sh(host, "echo in")).text, "in\n");
  assert.deepEqual(caller.asked, [{ question: "(web1) Passcode: ", secret: true }]);
});

for (const shell of ["dash", "mksh"]) {
  Deno.test(`the tools work behind a recorder, with ${shell} as sh`, asRoot, async (t) => {
    const sshd = ['ForceCommand script -f -c "$SSH_ORIGINAL_COMMAND" /tmp/record'];
    await using server = await startServer({ sshd, sudo: "password", commands: { sh: `/bin/${shell}` } });
    await using relay = await startRelay(server);
    await using client = makeClient({ server: relay });
    await using host = await connectTo(client);

    await t.step("every byte crosses both ways", async () => {
      const stdin = Buffer.concat([Buffer.from("\n~.\r\x03\x04\x1a\x11\x13\x7f\\c-n"), randomBytes(100_000)]);
      assert.deepEqual((await sh(host, "cat >data; cat data", { stdin })).output, stdin);
    });

    await t.step("commands find no terminal, and sudo's password is not recorded", async () => {
      const { text } = await call(await openToolbox(host), "bash", {
        command: "(: </dev/tty) 2>/dev/null || echo none",
      });
      assert.match(text, /^none\n/);
      assert.equal((await sh(withSudo(host, typist(PASSWORD)), "id -un")).text, "root\n");
      assert.ok(!Deno.readTextFileSync(`${server.tmp}/record`).includes(PASSWORD));
    });

    await t.step("nothing is left after a lost link, or after the end", async () => {
      relay.cut();
      await server.waitUntilClean();
      await until(() => !host.connected);
      assert.equal((await sh(host, "echo again")).text, "again\n");
      await host.close();
      await server.waitUntilClean();
    });
  });
}

Deno.test("a recorder that starts a shell in place of our command is named", asRoot, async () => {
  await using server = await startServer({ sshd: ["ForceCommand script -q /tmp/record"] });
  await using client = makeClient({ server });
  await assert.rejects(connectTo(client, { caller: typist() }), /starts an interactive shell in place of our command/);
});

Deno.test("the tools make no forward and run no LocalCommand, unless the host's entry asks for forwards", async () => {
  const port = freePort();
  const sshConfig =
    `LocalForward ${port} 127.0.0.1:1\nExitOnForwardFailure yes\nPermitLocalCommand yes\nLocalCommand touch ran`;
  await using lab = await labWith({ sshConfig });
  const isFree = () =>
    Promise.try(() => Deno.listen({ hostname: "127.0.0.1", port }).close()).then(() => true, () => false);
  lab.provider.script = async () => await isFree() ? "free" : "taken";
  assert.equal((await lab.client.run(RUN)).stdout, "free\n");
  assert.ok(!exists(`${lab.client.home}/ran`));
  for (const line of ["tool_forwards = true", `ssh_options = ["LocalForward=${port} 127.0.0.1:1"]`]) {
    writeFiles(lab.client.home, { ".config/promptssh/config.toml": `${lab.provider.config}\n[[ssh]]\n${line}\n` });
    assert.equal((await lab.client.run(RUN)).stdout, "taken\n");
    using _login = Deno.listen({ hostname: "127.0.0.1", port });
    assert.equal((await lab.client.run(RUN)).status, 0);
  }
});
