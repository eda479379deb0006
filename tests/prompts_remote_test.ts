// What prompts do differently when their files, their commands or their arguments come from a server.
import assert from "node:assert/strict";
import { exists, writeFiles } from "./lab/process.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

const PNG = Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 1);
const input = (name) => `---\ninput: { schema: { ${name}: string } }\n---\n`;

Deno.test("a server gets only what it was given", async (t) => {
  await using lab = await startLab({
    ssh: `prompts = ["ok-*"]\nmax_input_bytes = 1000`,
    server: { files: { half: "x".repeat(500), "there.png": PNG } },
    client: {
      files: { "here.png": PNG, "ok-local.prompt": "local" },
      prompts: {
        "secret": "secret",
        "ok-call": `${input("name")}{{prompt name}}`,
        "ok-half": `{{cat "half"}}`,
        "ok-sum": `{{prompt "ok-half"}}{{exec "cat" "half"}}{{#if stdin}}{{/if}}`,
        "ok-image": `${input("url")}see {{media url=url}}`,
        "ok-fixed": `see {{media url="http://127.0.0.1:1/a.png"}}`,
        "ok-partial": `${input("name")}{{> (concat name)}}`,
      },
    },
  });
  const { provider: { requests }, client } = lab;
  async function assertRefused(command, message) {
    const { status, stdout, stderr } = await lab.run(command);
    assert.match(stderr, message);
    assert.deepEqual([status > 0, stdout, requests.length], [true, "", 0]);
  }

  await t.step("the list of prompts holds by name, through nested prompts, and with --ssh-dest", async () => {
    await assertRefused("promptssh run secret --help", /web1 may not use the prompt secret/);
    await assertRefused("ok-call --name secret", /web1 may not use the prompt secret/);
    assert.doesNotMatch((await lab.run("promptssh list")).stdout, /secret|explain/);
    assert.match((await client.run(["run", "secret", "--ssh-dest", "web1"])).stderr, /may not use/);
    const log = (await client.run(["log", "--json"])).stdout.trim().split("\n").map((line) => JSON.parse(line));
    assert.deepEqual(log.map(({ outcome }) => outcome), ["refused", "refused", "refused"]);
  });

  await t.step("no path names a file on the user's machine", async () => {
    await assertRefused(`promptssh run ${client.home}/ok-local.prompt`, /only by its name/);
    await assertRefused("ok-call --name ok-x/../../../../ok-local", /no prompt is named|may not use/);
    await assertRefused("ok-partial --name /../secret", /no partial named/);
    await assertRefused(`ok-image --url file://${client.home}/here.png`, /media takes a path/);
    await assertRefused("ok-image --url here.png", /cannot read here.png: no such file/);
  });

  await t.step("it chooses no address, other host or setting", async () => {
    await assertRefused("ok-image --url http://127.0.0.1:1/x", /cannot choose an address/);
    await assertRefused("ok-half --ssh-dest web1", /only on your own machine/);
    await assertRefused("ok-half --config-system x", /only on your own machine/);
  });

  await t.step("max_input_bytes counts all helpers and nested prompts together, to the byte", async () => {
    await assertRefused("printf x | ok-sum", /over the limit of 1000 bytes[^]*raise max_input_bytes/);
    await assertRefused(`ok-call --name ${"x".repeat(1001)}`, /over the limit/);
    assert.equal((await lab.run("ok-sum")).stdout, `${"x".repeat(1000)}\n`);
  });

  await t.step("an image on the server, and an address that the user wrote, do go", async () => {
    await lab.run("ok-image --url there.png; ok-fixed");
    const urls = requests.slice(-2).map(({ body }) => body.messages.at(-1).content[1].image_url.url);
    assert.deepEqual(urls, [`data:image/png;base64,${PNG.toBase64()}`, "http://127.0.0.1:1/a.png"]);
  });
});

Deno.test("--ssh-dest takes files from each host and stdin from here", async () => {
  const prompts = { both: `{{cat "file"}} {{stdin}}` };
  await using lab = await startLab({
    server: { files: { file: "there" } },
    client: { prompts, files: { file: "here" } },
  });
  const args = ["run", "--ssh-dest", "web1", "both", "--ssh-dest", "web1:/", "--jobs", "1", "--json"];
  const { status, stdout } = await lab.client.run(args, { stdin: "piped" });
  const [home, root] = stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual([status, home.answer, root.error], [
    1,
    "there piped\n",
    "cannot read file: no such file or directory",
  ]);
});

Deno.test({ name: "every built-in prompt works on the smallest server", ignore: !ISOLATED }, async (t) => {
  const files = { "app.conf": "prot = 80\n", "app.log": "ok\nERROR one\nok\nERROR two\n" };
  await using lab = await startLab({ server: { dropbear: true, files } });

  /** Gives what the model was asked, and what was printed. */
  async function call(command, answer = "fine") {
    lab.provider.script = answer;
    const { status, stdout, stderr } = await lab.run(command);
    assert.equal(status, 0, stderr);
    return { asked: lab.provider.requests.at(-1).body.messages.at(-1).content, stdout };
  }

  await t.step("ask and explain", async () => {
    assert.equal((await call("ask what is up")).asked, "what is up");
    assert.match((await call("explain <app.log")).asked, /<input>\nok\nERROR one\n/);
    assert.equal((await call("explain -- tar -xf")).asked, "Explain: tar -xf\n");
  });

  await t.step("an empty pipe of the command line's own fails, but not the session's", async () => {
    const { status, stderr } = await lab.run("true | explain why does this fail");
    assert.ok(status === 1 && stderr.includes("2>&1"), stderr);
    assert.equal((await lab.run("explain why does this fail")).stderr, "");
  });

  await t.step("analyze-config checks everything, or only what is asked for", async () => {
    assert.match((await call("analyze-config <app.conf")).asked, /prot = 80[^]*Syntax[^]*Security[^]*Optimization/);
    assert.match((await call("analyze-config --path app.conf --sec")).asked, /prot = 80[^]*for:\n- Security.*\n$/);
  });

  await t.step("analyze-logs chooses its lines on the server", async () => {
    const { asked } = await call("analyze-logs --path app.log --tail 2 --grep ERR");
    assert.ok(asked.includes("ERROR two") && !/ERROR one|\nok/.test(asked), asked);
  });

  await t.step("fix-config prints only the file", async () => {
    assert.equal((await call("fix-config <app.conf", "Sure:\n```ini\nport = 80\n```\nDone.")).stdout, "port = 80\n");
  });

  await t.step("howto describes the server, and prints the command without running it", async () => {
    const { asked, stdout } = await call("howto make a directory", "```sh\nmkdir made\n```");
    assert.match(asked, /shell: \S*sh\n[^]*core tools: BusyBox\n[^]*not installed:.* systemctl/);
    assert.doesNotMatch(asked, /not found|No such file/);
    assert.deepEqual([stdout, exists(`${lab.server.home}/made`)], ["mkdir made\n", false]);
  });

  await t.step("triage gathers what there is, and lists what it could not read", async () => {
    const { asked } = await call("triage");
    assert.match(asked, /## Load\n.*\d\.\d\d[^]*## Memory\nMemTotal/);
    assert.match(asked, /## Could not read\n- Disks: df: not found\n[^]*- Recent errors: /);
  });
});

Deno.test({ name: "--sudo and --apply, in a session and with --ssh-dest", ignore: !ISOLATED }, async (t) => {
  const setup = `echo 'prot = 80' >"$HOME/root.conf"; chmod 600 "$HOME/root.conf"`;
  const prompts = { who: `{{exec "id" "-un"}}{{env "HOME"}}` };
  await using lab = await startLab({ server: { sudo: "nopasswd", setup }, client: { prompts } });
  const viaDest = (...args) => lab.client.run(["run", ...args, "--ssh-dest", "web1"]);

  await t.step("a refused read suggests it, and it reads as root", async () => {
    for (const name of ["analyze-config", "analyze-logs"]) {
      assert.match((await lab.run(`${name} --path root.conf`)).stderr, /permission denied\n.*hint: .*--sudo/);
      assert.match((await lab.run(`${name} --path root.conf --sudo`)).stdout, /prot = 80/);
      assert.match((await viaDest(name, "--path", "~/root.conf", "--sudo")).stdout, /prot = 80/);
    }
  });

  await t.step("env stays the user's", async () => {
    assert.equal((await lab.run("promptssh run who --sudo")).stdout, `root\n${lab.server.home}\n`);
  });

  await t.step("--apply writes the answer without its fence", async () => {
    lab.provider.script = "```\nport = 80\n```";
    const terminal = await lab.login();
    await terminal.type("fix-config --path root.conf --apply --sudo --check 'grep -q port root.conf'; echo status $?");
    await terminal.waitFor(/\+port = 80[^]*\[y/i);
    await terminal.type("y");
    await terminal.waitFor("status 0");
    assert.equal(Deno.readTextFileSync(`${lab.server.home}/root.conf`), "port = 80\n");
  });

  await t.step("a file that is not UTF-8 is not rewritten with its bytes lost", async () => {
    writeFiles(lab.server.home, { latin: Uint8Array.of(35, 0xe9, 10) });
    const { status, stdout, stderr } = await lab.run("fix-config <latin");
    assert.match(stderr, /stdin is not UTF-8/);
    assert.deepEqual([status, stdout], [1, ""]);
  });
});
