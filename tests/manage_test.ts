import assert from "node:assert/strict";
import { parseConfig } from "../lib/config/config.ts";
import { makeClient } from "./lab/client.ts";
import { exists, writeFiles } from "./lab/process.ts";

const PROMPTS = ".config/promptssh/prompts";
const CONFIG = ".config/promptssh/config.toml";
const reader = (client) => (path) => Deno.readTextFileSync(`${client.home}/${path}`);
const modeOf = (client, path) => Deno.statSync(`${client.home}/${path}`).mode & 0o777;

Deno.test("new, edit, cat and list", async (t) => {
  await using client = makeClient();
  const read = reader(client);
  const edit = (name, EDITOR) => client.run(["edit", name], { env: { EDITOR } });

  await t.step("new makes a private prompt that runs, and overwrites none", async () => {
    assert.equal((await client.run(["new", "mine"])).stdout, `${client.home}/${PROMPTS}/mine.prompt\n`);
    assert.deepEqual([modeOf(client, PROMPTS), modeOf(client, `${PROMPTS}/mine.prompt`)], [0o700, 0o600]);
    assert.equal((await client.run(["run", "mine", "-r", "why"], { stdin: "in" })).stdout, "why\n\nin\n");
    assert.match((await client.run(["new", "mine"])).stderr, /exists already/);
    assert.equal((await client.run(["new", "../out"])).status, 2);
  });

  await t.step("edit copies a built-in prompt only if it is changed", async () => {
    assert.equal((await edit("ask", "true")).status, 0);
    assert.ok(!exists(`${client.home}/${PROMPTS}/ask.prompt`));
    await edit("ask", "printf 'mine {{stdin}}' >");
    assert.equal((await client.run(["cat", "ask"])).stdout, "mine {{stdin}}");
  });

  await t.step("a faulty edit is reported and kept, and hides no other prompt", async () => {
    const { status, stderr } = await edit("mine", "printf '\\n{{#if a}}' >");
    assert.match(stderr, /mine.prompt:2: /);
    assert.deepEqual([status, read(`${PROMPTS}/mine.prompt`)], [1, "\n{{#if a}}"]);
    assert.match((await client.run(["list"])).stdout, /^howto +Print one command.*\nmine +\(broken.*\ntriage /m);
  });
});

Deno.test("check finds every fault with its line, and runs nothing", async () => {
  await using client = makeClient({
    config: "",
    prompts: {
      "a": `{{exec "touch" "ran"}}\n{{prompt "b"}}`,
      "b": `{{> part}}`,
      "_part": `\n\n{{prompt "a"}}{{> gone}}`,
      "c": `---\n\nmodel: opnai\n---\n{{prompt "howto"}}{{prompt "none"}}`,
      "two words": "x",
      "typo": "---\ntools: [x]\ninput: { schema: { name: string } }\n---\n{{nmae}}",
    },
    files: { [`${PROMPTS}/._a.prompt`]: "\0" },
  });
  const { status, stderr } = await client.run(["check"]);
  for (
    const expected of [
      /a.prompt:2: .*cycle: a → b → a/,
      /_part.prompt:3: there is no partial named "gone"/,
      /c.prompt:3: "opnai" is no provider/,
      /c.prompt:5: the prompt howto: task is required/,
      /c.prompt:5: no prompt is named "none"/,
      /two words.prompt:1: this name cannot be a command/,
      /warning: typo.prompt:2: tools has no effect/,
      /warning: typo.prompt:5: no input is named "nmae".*\n.*did you mean name/,
    ]
  ) assert.match(stderr, expected);
  assert.deepEqual([status, exists(`${client.home}/ran`), stderr.includes("._a")], [1, false, false]);
  assert.equal((await client.run(["check", "typo"])).status, 0);
  writeFiles(client.home, { [CONFIG]: "\n[provders]\n" });
  assert.match((await client.run(["check", "ask"])).stderr, /config.toml:2: /);
});

Deno.test("check finds a default, a member and a pin that name no model", async () => {
  const config = `[providers]\ndefault = "opnai"\n[providers.minimax]\napi_key = "k"\n` +
    `[groups.g]\nproviders = ["minimax", "gogle"]\n[[ssh]]\nmodel = "minimax"\n[[ssh]]\nmodel = "olama/x"\n`;
  await using client = makeClient({ config });
  const { status, stderr } = await client.run(["check"]);
  assert.equal(status, 1);
  assert.deepEqual(stderr.match(/toml:\d+: "[^"]+"/g), ['toml:2: "opnai"', 'toml:5: "gogle"', 'toml:10: "olama/x"']);
});

Deno.test("the built-in prompts have no error and no warning", async () => {
  await using client = makeClient();
  const { stdout, stderr } = await client.run(["check"]);
  assert.deepEqual([stdout, stderr], ["8 prompts: 0 errors, 0 warnings\n", ""]);
});

Deno.test("enable makes a local command, and neither it nor disable touches another", async () => {
  await using client = makeClient({ prompts: { ls: "x", own: "x" }, files: { ".local/bin/own": "#!/bin/sh\n" } });
  assert.match((await client.run(["enable", "ask"])).stdout, /add .*\.local\/bin to your PATH/);
  assert.match((await client.sh(`.local/bin/ask -r 'a  "b"'`)).stdout, /\na {2}"b"\n$/);
  assert.match((await client.run(["enable", "ls"])).stderr, /ls is already a command/);
  for (const args of [["enable", "own", "--force"], ["disable", "own"]]) {
    assert.equal((await client.run(args)).status, 1);
  }
  await client.run(["disable", "ask"]);
  assert.deepEqual([...Deno.readDirSync(`${client.home}/.local/bin`)].map(({ name }) => name), ["own"]);
  assert.equal(reader(client)(".local/bin/own"), "#!/bin/sh\n");
});

Deno.test("import takes prompts and a promptcmd setup", async (t) => {
  const logs =
    '#!/usr/bin/env promptcmd\r\n---\r\ninput:\r\n schema:\r\n  unit: string, [a | b]\r\n---\r\n{{> tone}}{{exec "journalctl" "-u" unit}}';
  const config = '[providers.ollama]\nmodel = "m"\napi_key_command = "pass show key"\n';
  await using client = makeClient({
    files: {
      "in/logs.prompt": logs,
      "in/_tone.prompt": `{{#if x}}{{exec "rm" "-rf" "\x1b[2K\ra b"}}{{/if}}{{cat "/etc/motd"}}`,
      ".config/promptcmd/config.toml": config,
      ".config/promptcmd/prompts/bad.prompt": "{{#if",
      ".config/promptcmd/prompts/read.md.prompt": "{{STDIN}}",
    },
  });
  const read = reader(client);

  await t.step("it shows what a prompt would run, through its partials, with nothing hidden", async () => {
    const { stdout } = await client.run(["import", "in/logs.prompt", "--dry"]);
    assert.ok(
      stdout.includes("runs: rm -rf '\\u{1b}[2K\n    | a b'\n  reads: /etc/motd\n  runs: journalctl -u <unit>\n"),
      stdout,
    );
    assert.ok(!exists(`${client.home}/${PROMPTS}`));
    assert.equal((await client.run(["import", "in/logs.prompt"])).status, 0);
    assert.deepEqual([read(`${PROMPTS}/logs.prompt`), exists(`${client.home}/${PROMPTS}/_tone.prompt`)], [logs, true]);
  });

  await t.step("it overwrites only when told to, and keeps the old file", async () => {
    const again = (...more) => client.run(["import", "-", "--name", "logs", ...more], { stdin: "new" });
    assert.deepEqual([(await again()).status, read(`${PROMPTS}/logs.prompt`)], [1, logs]);
    await again("--force");
    assert.deepEqual([read(`${PROMPTS}/logs.prompt`), read(`${PROMPTS}/logs.prompt.bak`)], ["new", logs]);
  });

  await t.step("a whole setup comes over, apart from a broken prompt", async () => {
    const { status, stdout, stderr } = await client.run(["import"]);
    assert.match(stdout, /runs: pass show key/);
    assert.match(stderr, /bad.prompt:1: /);
    assert.deepEqual([status, read(CONFIG), modeOf(client, CONFIG)], [1, config, 0o600]);
    assert.equal((await client.run(["run", "read.md", "-r"], { stdin: "hi" })).stdout, "hi\n");
  });
});

Deno.test("import adds the hosts of ssh-remote.json, and leaves the config's own text alone", async () => {
  const config = '# mine\n[[ssh]]\nhost = "old"\nprompts = ["ask"]';
  const forwards = [
    "-R 8080:127.0.0.1:3000",
    "5432:db:5432",
    "D 1080",
    { type: "remote", remotePort: 1, localPort: 2 },
    { localPort: 3, remoteHost: "h", remotePort: 4 },
    { remotePort: 8081, localHost: "127.0.0.1", localPort: 3000 },
    { remotePort: 5, localPort: 6 },
  ];
  const json = {
    hosts: [
      { name: "dev", target: "deploy@dev.example.com", path: '/srv/a "b"', forwardAgent: true, portForwards: forwards },
      { name: "old", target: "other" },
      { name: "odd", target: "odd", portForwards: ["1:h:2\nProxyCommand=x"] },
    ],
    groups: [{ name: "Staging EU", hosts: ["dev", { name: "Web 1", target: "web:/var/www", forwardX11: true }] }],
  };
  await using client = makeClient({ config, files: { "ssh-remote.json": `\ufeff${JSON.stringify(json)}` } });
  const { status, stderr } = await client.run(["import", "ssh-remote.json"]);
  assert.match(stderr, /odd: cannot read the port forward/);
  const text = reader(client)(CONFIG);
  assert.ok(status === 1 && text.startsWith(config));
  assert.deepEqual(parseConfig(text).ssh.slice(1), [
    {
      host: "dev",
      target: "deploy@dev.example.com",
      path: '/srv/a "b"',
      groups: ["Staging-EU"],
      ssh_options: [
        "ForwardAgent=yes",
        "RemoteForward=8080 127.0.0.1:3000",
        "LocalForward=5432 db:5432",
        "DynamicForward=1080",
        "RemoteForward=1 localhost:2",
        "LocalForward=3 h:4",
        "RemoteForward=8081 127.0.0.1:3000",
        "RemoteForward=5 localhost:6",
      ],
    },
    { host: "Web-1", target: "web", path: "/var/www", groups: ["Staging-EU"], ssh_options: ["ForwardX11=yes"] },
  ]);
  await client.run(["import", "ssh-remote.json"]);
  assert.equal(reader(client)(CONFIG), text);
});

Deno.test("import keeps a name's accents, however they are composed", async () => {
  const hosts = [{ name: "Tue\u0308", target: "a" }, { name: "Tu\u00eb" }, { name: "मुंबई", target: "b" }];
  await using client = makeClient({ files: { "ssh-remote.json": JSON.stringify({ hosts }) } });
  await client.run(["import", "ssh-remote.json"]);
  assert.deepEqual(parseConfig(reader(client)(CONFIG)).ssh.map(({ host }) => host), ["Tu\u00eb", "मुंबई"]);
});

Deno.test("import writes no host that would lead elsewhere, and names what it leaves out", async () => {
  const hosts = [
    { name: "DB", target: "a" },
    { name: "db", target: "b" },
    { name: "named-port", target: "c", port: "ssh" },
    { name: "six", identityFile: "key", portForwards: [{ remotePort: 80, localHost: "::1", localPort: 3000 }] },
  ];
  await using client = makeClient({ files: { "ssh-remote.json": JSON.stringify({ hosts }) } });
  const { stdout, stderr, status } = await client.run(["import", "ssh-remote.json"]);
  assert.equal(status, 1);
  assert.match(stderr, /two hosts are named DB: a and b[^]*named-port: "ssh" is no port/);
  assert.match(stdout, /^# not imported: identityFile$/m);
  assert.deepEqual(parseConfig(reader(client)(CONFIG)).ssh.map(({ host, ssh_options }) => [host, ssh_options]), [
    ["six", ["RemoteForward=80 [::1]:3000"]],
  ]);
});

Deno.test("a subcommand that hides a host says how to reach the host", async () => {
  await using client = makeClient({ sshConfig: "Host log\n  HostName 127.0.0.1\n", config: '[[ssh]]\nhost = "stats"' });
  for (const name of ["log", "stats"]) {
    assert.match((await client.run([name])).stderr, new RegExp(`also one of your hosts\n.*promptssh ssh ${name}`));
  }
  assert.equal((await client.run(["list"])).stderr, "");
  assert.match((await client.run(["ssh", "-G", "log"])).stdout, /^hostname 127.0.0.1$/m);
});

for (
  const [shell, start, load] of [
    ["bash", "bash --norc", `eval "$(promptssh completions bash)"`],
    ["zsh", "zsh -f", `autoload compinit; compinit -u -D; eval "$(promptssh completions zsh)"`],
    ["fish", "fish -N", "set fish_autosuggestion_enabled 0; promptssh completions fish | source"],
  ]
) {
  Deno.test(`Tab completes subcommands, prompts, flags, choices, hosts and files in ${shell}`, async () => {
    await using client = makeClient({
      config: '[[ssh]]\nhost = "database"\ngroups = ["staging"]\n',
      prompts: { grade: "---\ninput:\n  schema:\n    level(enum)?: [low, high]\n---\nx" },
      files: { "unique.txt": "" },
    });
    await client.run(["enable", "grade"]);
    const terminal = await client.terminal();
    await terminal.type(`PATH=$PATH:~/.local/bin ${start}`);
    await terminal.command(load);
    for (
      const [typed, completed] of [
        ["promptssh ru", "promptssh run"],
        ["promptssh run gr", "promptssh run grade"],
        ["promptssh run grade --level=h", "--level=high"],
        ["grade --le", "grade --level"],
        ["promptssh run ask --ssh-dest @s", "@staging"],
        ["promptssh root@dat", "root@database"],
        ["promptssh log --js", "log --json"],
        ["promptssh run analyze-config --path uniq", "--path unique.txt"],
      ]
    ) {
      await terminal.write(typed);
      await terminal.press("Tab");
      await terminal.waitFor(completed, 10);
      await terminal.press("C-u");
    }
  });
}
