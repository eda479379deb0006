// What the release workflow asks of each binary on its own system, through PROMPTSSH_UNDER_TEST.
import assert from "node:assert/strict";
import { VERSION } from "../lib/cli/about.ts";
import { COMMANDS } from "../lib/cli/commands.ts";
import { makeClient } from "./lab/client.ts";
import { must } from "./lab/process.ts";
import { startLab } from "./lab/session.ts";
import { assertMainJob } from "./release_helpers.ts";

Deno.test("the program does the main job", () => assertMainJob());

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

Deno.test("an enabled prompt finds a program that is not on PATH", { ignore: !program }, async () => {
  await using client = makeClient({ prompts: { greet: "hello" }, files: { "deno.json": "{", "package.json": "{" } });
  const offPath = { env: { ...client.env, PATH: "/usr/bin:/bin" }, cwd: client.home };
  await must([program, "enable", "greet"], offPath);
  assert.equal(await must([`${client.home}/.local/bin/greet`, "--render"], offPath), "hello\n");
});
