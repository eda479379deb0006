// What the release workflow asks of each binary on its own system, through PROMPTSSH_UNDER_TEST.
import assert from "node:assert/strict";
import { VERSION } from "../lib/cli/about.ts";
import { COMMANDS } from "../lib/cli/commands.ts";
import { makeClient } from "./lab/client.ts";
import { exists, must } from "./lab/process.ts";
import { startLab } from "./lab/session.ts";
import { assertMainJob } from "./release_helpers.ts";

Deno.test("the program does the main job", () => assertMainJob());

Deno.test("the program has why and the key", async () => {
  await using lab = await startLab({ script: ["It is not there.", "Make it:\n\n```sh\nmkdir made\n```"] });
  const terminal = await lab.login();
  await terminal.command("ls /nowhere");
  assert.match(await terminal.command("why"), /It is not there\./);
  await terminal.press("C-]");
  await terminal.waitFor("will get");
  await terminal.type("and now?");
  await terminal.waitFor("Tab types: mkdir made");
  await terminal.press("Tab");
  await terminal.waitFor(/web1\$ mkdir made$/);
  assert.deepEqual(lab.provider.requests.map(({ text }) => text.includes("/nowhere")), [true, true]);
});

Deno.test("the program passes an argument that is not UTF-8 on whole, or runs nothing", async () => {
  await using lab = await startLab();
  const { status } = await lab.client.sh(`promptssh web1 "printf %s 'caf$(printf '\\351')' >written"`);
  const written = await Deno.readFile(`${lab.server.home}/written`).catch(() => undefined);
  assert.deepEqual(written, status === 0 ? Uint8Array.of(99, 97, 102, 0xe9) : undefined);
});

Deno.test("the program holds every subcommand", async () => {
  await using client = makeClient();
  assert.equal((await client.run(["--version"])).stdout, `promptssh ${VERSION}\n`);
  for (const name of Object.keys(COMMANDS)) {
    const { stdout, stderr } = await client.run([name, "--help"]);
    assert.match(stdout, new RegExp(`Usage: promptssh ${name}`), stderr);
  }
});

Deno.test("the program reaches a host without a session, and keeps a log", async () => {
  await using lab = await startLab({
    server: { files: { notes: "from the server" } },
    client: { prompts: { notes: '{{cat "notes"}}' } },
  });
  assert.match((await lab.client.run(["run", "notes", "--ssh-dest", "web1"])).stdout, /from the server/);
  assert.match((await lab.client.run(["log"])).stdout, /web1.*notes/);
});

const program = Deno.env.get("PROMPTSSH_UNDER_TEST");

Deno.test("the program is not disturbed by variables that were set for Deno", { ignore: !program }, async () => {
  await using client = makeClient();
  const env = {
    DENO_V8_FLAGS: "--no-such-flag",
    DENO_COVERAGE_DIR: "coverage",
    DENO_DIR: "/dev/null",
    OTEL_DENO: "true",
  };
  const { stdout, stderr } = await client.run(["--version"], {
    env: { ...env, OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:1" },
  });
  assert.deepEqual([stdout, stderr, exists(`${client.home}/coverage`)], [`promptssh ${VERSION}\n`, "", false]);
});

Deno.test("an enabled prompt finds a program that is not on PATH", { ignore: !program }, async () => {
  await using client = makeClient({ prompts: { greet: "hello" }, files: { "deno.json": "{", "package.json": "{" } });
  const offPath = { env: { ...client.env, PATH: "/usr/bin:/bin" }, cwd: client.home };
  await must([program, "enable", "greet"], offPath);
  assert.equal(await must([`${client.home}/.local/bin/greet`, "--render"], offPath), "hello\n");
});
