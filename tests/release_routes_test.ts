// The two ways to install from a clone.
import assert from "node:assert/strict";
import { VERSION } from "../lib/cli/about.ts";
import { COMMANDS } from "../lib/cli/commands.ts";
import { exists, must, run, writeFiles } from "./lab/process.ts";
import { startLab } from "./lab/session.ts";
import { assertMainJob, copyProject, developerEnvironment, temporaryDirectory } from "./release_helpers.ts";

const NEXT = "99.0.0";

/** Makes the clone a later version, in which nearly every module has another name. */
function advance(clone) {
  const manifest = JSON.parse(Deno.readTextFileSync(`${clone}/deno.json`));
  Deno.writeTextFileSync(`${clone}/deno.json`, JSON.stringify({ ...manifest, version: NEXT }));
  Deno.writeTextFileSync(`${clone}/lib/base/failure.ts`, "globalThis.later = true;\n", { append: true });
}

/** `install(version)` has put `program` in place once already. */
async function testRoute(t, { clone, program, install }) {
  await t.step("a session outlives an upgrade, and so does an enabled prompt", async () => {
    await using lab = await startLab({ client: { program }, script: "Nothing to do." });
    const { home, env } = lab.client;
    const offPath = { env: { ...env, PATH: "/usr/bin:/bin" }, cwd: home };
    await must([program, "enable", "say"], offPath);
    const terminal = await lab.login();
    assert.match(await terminal.command("say hello"), /Nothing to do/);

    advance(clone);
    await install(NEXT);
    assert.equal(await must([program, "--version"], offPath), `promptssh ${NEXT}\n`);
    // The agent's modules are loaded on first use.
    assert.match(await terminal.command("promptssh agent look around"), /Nothing to do/);
    await terminal.type("exit");
    await terminal.exited();

    await must(["rm", "-rf", `${home}/.cache`]);
    writeFiles(home, { "deno.json": "{", "package.json": "{" });
    assert.equal(await must([`${home}/.local/bin/say`, "--render", "hello"], offPath), "said hello\n");
  });

  await t.step("it does the main job once the clone is deleted", async () => {
    await must(["rm", "-rf", clone]);
    await assertMainJob(program);
  });

  await t.step("Node's and Deno's variables do not disturb it, and reach the programs that it starts", async () => {
    using home = temporaryDirectory();
    writeFiles(home.path, { "env.prompt": '{{exec "env"}}' });
    const env = { HOME: home.path, PATH: "/usr/bin:/bin", NODE_OPTIONS: "--require /absent.js", DENO_DIR: "/mine" };
    const lines = (await must([program, "run", "env.prompt", "--render"], { env, cwd: home.path })).split("\n");
    const seen = lines.filter((line) => /^(PROMPTSSH_)?(NODE|DENO)_/.test(line)).sort();
    assert.deepEqual(seen, ["DENO_DIR=/mine", "NODE_OPTIONS=--require /absent.js"]);
  });

  await t.step("nor do broken files of theirs, or variables that would stop Deno or make it talk", async () => {
    using home = temporaryDirectory();
    const names = [".npmrc", ".env", "deno.json", "deno.lock", "package.json", "tsconfig.json"];
    for (const name of names) writeFiles(home.path, { [name]: Uint8Array.of(0x7b, 0xff) });
    writeFiles(home.path, { "env.prompt": '{{exec "env"}}' });
    const env = {
      HOME: home.path,
      PATH: "/usr/bin:/bin",
      DENO_V8_FLAGS: "--no-such-flag",
      DENO_LOG: "debug",
      DENO_COVERAGE_DIR: "coverage",
      DENO_AUDIT_PERMISSIONS: "/dev/null/audit",
      DENO_PERMISSION_BROKER_PATH: "/dev/null/broker",
      DENO_UNSTABLE_CONTROL_SOCK: "none",
      DENO_AUTH_TOKENS: `it's "bad" $x`,
      DENO_NO_UPDATE_CHECK: "",
      OTEL_DENO: "true",
      OTEL_EXPORTER_OTLP_PROTOCOL: "console",
    };
    const { status, stdout, stderr } = await run([program, "run", "env.prompt", "--render"], { env, cwd: home.path });
    assert.deepEqual([status, stderr, exists(`${home.path}/coverage`)], [0, "", false]);
    const seen = stdout.split("\n").filter((line) => /^(HOME=|PATH=|_PS_|DENO_|OTEL_)/.test(line));
    assert.deepEqual(seen.sort(), Object.entries(env).map((pair) => pair.join("=")).sort());
  });

  await t.step("it runs with no PATH, and with a home that cannot be written", async () => {
    for (const env of [{ HOME: "/dev/fd/none" }, { HOME: "/dev/fd/none", PATH: "/nonexistent" }]) {
      const { stdout, stderr } = await run([program, "run", "explain", "--render"], { env, stdin: "a log", cwd: "/" });
      assert.equal(stderr, "");
      assert.match(stdout, /a log/);
    }
  });
}

Deno.test("scripts/dev install", async (t) => {
  using top = temporaryDirectory();
  const clone = await copyProject(`${top.path}/a clone`);
  // With the wrong Deno first in PATH, scripts/dev has to fetch its own.
  writeFiles(top.path, { "old/deno": "#!/bin/sh\necho deno 1.0.0\n", "a file": "" });
  const env = developerEnvironment({ PATH: `${top.path}/old:${Deno.env.get("PATH")}`, INIT_CWD: "/elsewhere" });
  const dev = (...args) =>
    run(["sh", "-c", 'umask 077; exec "a clone/scripts/dev" "$@"', "sh", ...args], { cwd: top.path, env });
  const prefix = `${top.path}/it's $mine`;
  const program = `${prefix}/bin/promptssh`;

  async function install() {
    const { stdout, stderr } = await dev("install", "it's $mine");
    assert.equal(stdout, `installed ${program}; add ${prefix}/bin to your PATH\n`, stderr);
  }
  await install();

  await t.step("every account may use what it installs", async () => {
    assert.equal(await must(["find", prefix, "!", "-perm", "-004"]), "");
  });

  await t.step("the man page is sound, and has every subcommand with its flags", async () => {
    const page = `${prefix}/share/man/man1/promptssh.1`;
    assert.equal(await must(["mandoc", "-Tlint", "-Wwarning", page]), "");
    const text = (await must(["mandoc", "-Tascii", page])).replace(/.[\b]/g, "");
    for (const name of Object.keys(COMMANDS)) assert.match(text, new RegExp(`^   promptssh ${name}\\b`, "m"));
    assert.match(text, /--ssh-dest HOST\s+Take files and commands from HOST/);
    assert.ok(text.includes('eval "$(promptssh completions bash)"'));
  });

  await t.step("completions and the libraries' licences come with it", async () => {
    const script = '. "$1/share/bash-completion/completions/promptssh"; complete -p';
    assert.match(await must(["bash", "-c", script, "bash", prefix]), /^complete .* _promptssh promptssh\n$/);
    assert.match(Deno.readTextFileSync(`${prefix}/share/doc/promptssh/NOTICES`), /== openai [^]*Apache License/);
  });

  await t.step("a prefix that cannot be written, or a flag, is refused", async () => {
    assert.match((await dev("install", "a file")).stderr, /^promptssh: cannot write in .*a file\/bin: .*\n.*hint/);
    assert.equal((await dev("install", "--help")).status, 2);
    assert.ok(!exists(`${top.path}/--help`));
  });

  await testRoute(t, { clone, program, install });
});

Deno.test("npm install -g", async (t) => {
  using top = temporaryDirectory();
  const clone = await copyProject(`${top.path}/a clone`);
  const prefix = `${top.path}/a prefix`;
  const program = `${prefix}/bin/promptssh`;
  const inClone = { cwd: clone, env: developerEnvironment() };
  const npm = [
    "npm",
    "install",
    "--no-audit",
    "--no-fund",
    "--no-update-notifier",
    "--prefer-offline",
    "--ignore-scripts",
  ];

  async function install(version) {
    await must([`${clone}/scripts/dev`, "package"], inClone);
    await must([...npm, "-g", "--prefix", prefix, `./dist/promptssh-${version}.tgz`], inClone);
  }
  await install(VERSION);

  await t.step("the package asks for the pinned Deno of each platform, and the clone gains no package.json", () => {
    const manifest = JSON.parse(Deno.readTextFileSync(`${prefix}/lib/node_modules/promptssh/package.json`));
    const platforms = ["darwin-arm64", "darwin-x64", "linux-arm64-glibc", "linux-x64-glibc"];
    assert.deepEqual(
      Object.entries(manifest.optionalDependencies),
      platforms.map((name) => [`@deno/${name}`, Deno.version.deno]),
    );
    assert.ok(!exists(`${clone}/package.json`));
  });

  await t.step("first runs may race, and a cache that has lost a file is mended", async () => {
    const env = { HOME: `${top.path}/home` };
    const list = () => must([program, "list"], { env });
    for (const output of await Promise.all([list(), list(), list()])) assert.match(output, /explain/);
    await must(["sh", "-c", 'rm "$HOME"/.cache/promptssh/bundles/*/list-*.js'], { env });
    assert.match(await list(), /explain/);
    assert.equal([...Deno.readDirSync(`${env.HOME}/.cache/promptssh/bundles`)].length, 1);
  });

  await t.step("it runs as a project's dependency, and says so if npm left Deno out", async () => {
    const project = `${top.path}/project`;
    await must([...npm, "--prefix", project, `./dist/promptssh-${VERSION}.tgz`], inClone);
    const version = () => run([`${project}/node_modules/.bin/promptssh`, "--version"], { env: { HOME: project } });
    assert.equal((await version()).stdout, `promptssh ${VERSION}\n`);
    await must(["rm", "-r", `${project}/node_modules/@deno`]);
    assert.match((await version()).stderr, /^promptssh: npm installed no Deno for this machine\n.*--omit=optional/);
  });

  await testRoute(t, { clone, program, install });
});
