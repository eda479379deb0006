import assert from "node:assert/strict";
import { quote } from "../lib/base/sh.ts";
import { makeClient } from "./lab/client.ts";
import { exists, must, until } from "./lab/process.ts";
import { startProvider } from "./lab/provider.ts";
import { ISOLATED, PASSWORD, startServer } from "./lab/server.ts";

const OLD = "listen 80\nworkres 4\npassword hunter2x\n";
const NEW = OLD.replace("workres", "workers");
const fenced = (text) => `\`\`\`\n${text}\`\`\``;
const configOf = (request) => request.text.match(/<config>\n([^]*)<\/config>/)[1].split("<config>\n").at(-1);
const corrects = (request) => fenced(configOf(request).replace("workres", "workers").replace(/\r|\ufeff/g, ""));

/** Runs `fix-config --apply` in a terminal. `command` starts it, and `directory` is where it runs as the test sees it. */
function applier(terminal, provider, command, directory) {
  const path = `${directory}/app.conf`;
  let runs = 0;
  return {
    path,
    terminal,
    read: () => Deno.readTextFileSync(path),
    /** Each of `replies` is what to wait for and then a line to type, or a function. Gives the screen and the status. */
    async run(flags, replies = [], { script = corrects, content = OLD } = {}) {
      provider.script = script;
      Deno.writeFileSync(path, typeof content === "string" ? new TextEncoder().encode(content) : content);
      const id = ++runs;
      const since = async () => (await terminal.screen()).split(`START${id}\n`)[1] ?? "";
      await terminal.type(`echo START''${id}; ${command} --path app.conf --apply ${flags}; echo "[status $?]"`);
      for (const [expected, reply] of replies) {
        await until(async () => (await since()).includes(expected), () => terminal.screen());
        await (typeof reply === "string" ? terminal.type(reply) : reply());
      }
      const [, status] = await until(async () => (await since()).match(/\[status (\d+)\]/), () => terminal.screen());
      return { screen: await since(), status: Number(status) };
    },
  };
}

const YES = ["[y/N]", "y"];
const RESTORE = ["[t/k/R]", ""];

async function appliesFixes(t, provider, { run, read, path, terminal }) {
  await t.step("a yes writes the answer in place, with its secret, mode, owner and links", async () => {
    Deno.chmodSync(path, 0o640);
    const before = Deno.statSync(path);
    const { screen, status } = await run("", [YES]);
    assert.match(screen, /-workres 4\n\+workers 4\n password hunter2x\n[^]*wrote app.conf/);
    assert.deepEqual([status, read()], [0, NEW]);
    assert.ok(!provider.requests.at(-1).text.includes("hunter2x"));
    const after = Deno.statSync(path);
    for (const key of ["mode", "uid", "gid", "ino"]) assert.equal(after[key], before[key]);
    assert.ok((await terminal.screen({ styles: true })).includes("\x1b[32m+workers 4"));
  });
  await t.step("Enter alone writes nothing", async () => {
    assert.deepEqual([(await run("", [["[y/N]", ""]])).status, read()], [1, OLD]);
  });
  await t.step("a check sees the new file", async () => {
    const { screen, status } = await run("--check 'grep workers app.conf'", [YES]);
    assert.match(screen, /\nworkers 4\n.*the check passed/);
    assert.deepEqual([status, read()], [0, NEW]);
  });
  await t.step("a failed check restores the old file", async () => {
    const { screen, status } = await run("--check 'echo bad line >&2; exit 3'", [YES, RESTORE]);
    assert.match(screen, /bad line\n.*failed with status 3; .*app.conf is restored/);
    assert.deepEqual([status, read()], [1, OLD]);
  });
  await t.step("unless the user keeps the change, which --undo takes back", async () => {
    const { screen, status } = await run("--check false", [YES, ["[t/k/R]", "k"]]);
    assert.match(screen, /wrote app.conf, although the check failed/);
    assert.deepEqual([status, read()], [1, NEW]);
    assert.match((await run("--undo", [], { content: `${NEW}more\n` })).screen, /has been changed since/);
    const undone = await run("--undo", [YES], { content: NEW });
    assert.match(undone.screen, /-workers 4\n\+workres 4[^]*took back/);
    assert.deepEqual([undone.status, read()], [0, OLD]);
    assert.match((await run("--undo")).screen, /no change to take back/);
  });
  await t.step("Ctrl-C during the check restores the old file", async () => {
    const interrupt = async () => {
      await until(() => exists(`${path}.checking`));
      await terminal.press("C-c");
    };
    const { screen, status } = await run("--check 'grep workers app.conf && : >app.conf.checking && sleep 60'", [YES, [
      "",
      interrupt,
    ]]);
    assert.match(screen, /is restored/);
    assert.deepEqual([status, read()], [130, OLD]);
  });
  await t.step("a file that changed while the model or the user thought is left alone", async () => {
    const script = (request) => (Deno.writeTextFileSync(path, "edited\n"), corrects(request));
    const { screen, status } = await run("", [YES], { script });
    assert.match(screen, /has changed/);
    assert.deepEqual([status, read()], [1, "edited\n"]);
  });
  await t.step("a cut-off answer writes nothing", async () => {
    const { screen, status } = await run("", [], { script: { text: "```\nlisten 80\n", finish: "length" } });
    assert.deepEqual([status, read(), screen.includes("[y/N]")], [1, OLD, false]);
  });
}

Deno.test("--apply on this machine", async (t) => {
  await using provider = startProvider();
  const prompts = { shout: "---\ninput:\n  schema:\n    path: string\noutput:\n  replaces: path\n---\n{{cat path}}" };
  await using client = makeClient({ config: provider.config, prompts, files: { "app.conf": OLD } });
  const terminal = await client.terminal();
  const apply = applier(terminal, provider, "promptssh run fix-config", client.home);
  const { run, read } = apply;
  await appliesFixes(t, provider, apply);

  await t.step("CRLF and a byte order mark are kept", async () => {
    const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    await run("", [YES], { content: windows(OLD) });
    assert.deepEqual(Deno.readFileSync(apply.path), new TextEncoder().encode(windows(NEW)));
  });
  await t.step("unless they are the fault, which the model is told of and the diff shows", async () => {
    const content = `\ufeff${OLD.trimEnd().replaceAll("\n", "\r\n")}`;
    const { screen } = await run("", [YES], { content, script: "UNIX TEXT: app.conf" });
    assert.match(provider.requests.at(-1).text, /has a byte order mark, and CRLF line ends, and no line break after/);
    assert.match(screen, /^-.+listen 80.+\n[^]*^\+listen 80$/m);
    assert.deepEqual(Deno.readFileSync(apply.path), new TextEncoder().encode(OLD));
  });
  await t.step("a printed file gains no last line break", async () => {
    provider.script = corrects;
    const { stdout } = await client.run(["run", "fix-config"], { stdin: "listen 80\r\nworkres 4" });
    assert.equal(stdout, "listen 80\r\nworkers 4");
  });
  await t.step("an answer that changes nothing asks nothing", async () => {
    const { screen, status } = await run("", [], { content: NEW });
    assert.ok(status === 0 && screen.includes("changes nothing"));
  });
  await t.step("nor does one that only adds the last line break", async () => {
    const { screen, status } = await run("", [], { content: NEW.trimEnd() });
    assert.ok(status === 0 && screen.includes("changes nothing") && read() === NEW.trimEnd(), screen);
  });
  await t.step("but the check must still pass", async () => {
    const { screen, status } = await run("--check 'echo still broken; exit 4'", [], { content: NEW });
    assert.match(screen, /still broken\n.*changes nothing in app.conf, and the check fails with status 4/);
    assert.equal(status, 1);
  });
  await t.step("an empty answer or a mangled placeholder writes nothing", async () => {
    for (const script of [fenced("\n"), fenced("password PSSH_SECRET_1\n")]) {
      assert.deepEqual([(await run("", [], { script })).status, read()], [1, OLD]);
    }
  });
  await t.step("with nobody to ask, or a file that is not UTF-8, no model is called", async () => {
    const calls = provider.requests.length;
    const { status, stderr } = await client.run(["run", "fix-config", "--path", "app.conf", "--apply"], {
      stdin: "y\n",
    });
    assert.ok(status === 1 && stderr.includes("nobody to ask"), stderr);
    assert.match((await run("", [], { content: Uint8Array.of(0x23, 0xe9, 10) })).screen, /not UTF-8/);
    assert.equal(provider.requests.length, calls);
  });
  await t.step("an old secret is not stored for --undo", async () => {
    const script = "<<<<<<< SEARCH\nlisten 80\nworkres 4\n=======\nlisten 81\n>>>>>>> REPLACE";
    assert.doesNotMatch((await run("", [YES], { script })).screen, /--undo cannot/);
    const drops = (request) => fenced(configOf(request).replace(/password .*\n/, "user www\n"));
    assert.match((await run("", [YES], { script: drops })).screen, /--undo cannot take this back/);
    assert.equal((await client.sh("grep -r hunter2x .local")).status, 1);
    assert.match((await run("--undo")).screen, /no change to take back/);
  });
  await t.step("any prompt can declare that it replaces a file", async () => {
    const terminal = await client.terminal();
    await applier(terminal, provider, "promptssh run shout", client.home).run("", [YES], { script: "LISTEN 80" });
    assert.equal(read(), "LISTEN 80\n");
  });
});

async function open(client, inSession) {
  const terminal = await client.terminal(inSession ? ["web1"] : undefined);
  if (inSession) await terminal.waitFor("web1$");
  return { terminal, command: inSession ? "fix-config" : "promptssh run fix-config --ssh-dest web1" };
}

const files = { "app.conf": OLD, ".profile": "PS1='web1$ '\n" };

for (const inSession of [true, false]) {
  const where = inSession ? "in a session" : "with --ssh-dest";

  Deno.test(`--apply ${where}`, async (t) => {
    await using provider = startProvider();
    await using server = await startServer({ files, sudo: "password" });
    await using client = makeClient({ server, config: provider.config });
    const { terminal, command } = await open(client, inSession);
    const apply = applier(terminal, provider, command, server.home);
    const { run, read, path } = apply;
    await appliesFixes(t, provider, apply);

    await t.step({
      name: "root's file needs --sudo, under which the check runs too",
      ignore: !ISOLATED,
      async fn() {
        Deno.chownSync(path, 0, 0);
        Deno.chmodSync(path, 0o644);
        const calls = provider.requests.length;
        assert.match((await run("")).screen, /cannot write app.conf: permission denied\n.*--sudo/);
        assert.equal(provider.requests.length, calls);
        Deno.chmodSync(path, 0o600);
        const password = ["password for admin", PASSWORD];
        const { screen, status } = await run("--sudo --check 'id -un'", [password, YES]);
        assert.match(screen, /\nroot\n/);
        assert.deepEqual([status, read(), Deno.statSync(path).uid, Deno.statSync(path).mode & 0o777], [
          0,
          NEW,
          0,
          0o600,
        ]);
        assert.match(
          (await run("--sudo --check false", [...inSession ? [] : [password], YES, RESTORE])).screen,
          /is restored/,
        );
        assert.equal(read(), OLD);
        Deno.chownSync(path, Deno.statSync(server.home).uid, null);
      },
    });
    await t.step("the old file comes back when the terminal goes away during the check", async () => {
      provider.script = corrects;
      Deno.writeTextFileSync(path, OLD);
      await terminal.type(
        `echo LAST''RUN; ${command} --path app.conf --apply --check 'grep workers app.conf && : >waiting && sleep 2; false'`,
      );
      await terminal.waitFor(/LASTRUN[^]*\[y\/N\]/);
      await terminal.type("y");
      await until(() => exists(`${server.home}/waiting`));
      assert.equal(read(), NEW);
      await terminal.close();
      await until(() => read() === OLD);
      await server.waitUntilClean();
    });
  });

  Deno.test(`--apply ${where} on the smallest server`, { ignore: !ISOLATED }, async () => {
    await using provider = startProvider();
    await using server = await startServer({ files, dropbear: true });
    await using client = makeClient({ server, config: provider.config });
    const { terminal, command } = await open(client, inSession);
    const { run, read } = applier(terminal, provider, command, server.home);
    assert.deepEqual([(await run("--check false", [YES, RESTORE])).status, read()], [1, OLD]);
    assert.deepEqual([(await run("--check true", [YES])).status, read()], [0, NEW]);
  });
}

Deno.test("--apply on several hosts shows each diff before its question", async () => {
  await using provider = startProvider(corrects);
  await using web1 = await startServer({ files });
  await using web2 = await startServer({ files });
  await using client = makeClient({ servers: { web1, web2 }, config: provider.config });
  const hosts = ["--ssh-dest", "web1", "--ssh-dest", "web2"];
  const terminal = await client.terminal(["run", "fix-config", "--path", "app.conf", "--apply", ...hosts]);
  const [, first] = (await terminal.waitFor("[y/N]")).match(/\+workers 4\n[^]* on (web\d)\? /);
  await terminal.type("y");
  await terminal.waitFor(/\[y\/N\] y\n[^]*\+workers 4\n[^]*\[y\/N\]/);
  await terminal.type("n");
  await terminal.waitFor("[exit 1]");
  const contents = [web1, web2].map(({ home }) => Deno.readTextFileSync(`${home}/app.conf`));
  assert.deepEqual(contents, first === "web1" ? [NEW, OLD] : [OLD, NEW]);
});

Deno.test("--apply --sudo on this machine", { ignore: !ISOLATED }, async () => {
  // The lab's server stands for this machine, since it has an account that is not root.
  await using provider = startProvider();
  const { denoDir } = JSON.parse(await must([Deno.execPath(), "info", "--json"]));
  const setup = `mkdir /run/cache; : >/run/deno; mount --bind ${quote(Deno.execPath())} /run/deno
    mount --bind ${quote(denoDir)} /run/cache`;
  const home = { ...files, ".config/promptssh/config.toml": provider.config };
  await using server = await startServer({ files: home, sudo: "password", setup });
  // The server has a /tmp of its own, which would hide a checkout there.
  const sources = ["main.ts", "deno.json", "deno.lock", "lib", "channels", "shell", "prompts"];
  await must(["cp", "-R", ...sources, server.home], { cwd: new URL("..", import.meta.url).pathname });
  await using client = makeClient({ server });
  const terminal = await client.terminal();
  await terminal.type("ssh web1");
  await terminal.waitFor("web1$");
  const command = "DENO_DIR=/run/cache /run/deno run -A -q main.ts run fix-config";
  const { run, read, path } = applier(terminal, provider, command, server.home);
  Deno.chownSync(path, 0, 0);
  Deno.chmodSync(path, 0o600);
  assert.match((await run("")).screen, /permission denied\n.*--sudo/);
  assert.equal((await run("--sudo --check true", [["password for admin", PASSWORD], YES])).status, 0);
  assert.deepEqual([read(), Deno.statSync(path).uid], [NEW, 0]);
});
