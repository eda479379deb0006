import assert from "node:assert/strict";
import { makeClient } from "./lab/client.ts";
import { run } from "./lab/process.ts";
import { startProvider } from "./lab/provider.ts";
import { startServer } from "./lab/server.ts";

const SECRETS = ["Tr0ub4dor&3", `ghp_${"a1B".repeat(12)}`, "s3cond-pw"];
const ENV = `DB_PASSWORD="${SECRETS[0]}"\nCI=${SECRETS[1]}\nURL=postgres://app:${
  SECRETS[2]
}@db/shop\nNOTE=PSSH_SECRET_0123abcd\nID=ACME-77\n`;

/** Gives the file back, three characters at a time. */
const copies = ({ text }) => ({
  chunks: `\`\`\`\n${text.split("<config>\n").at(-1).split("</config>")[0]}\`\`\``.match(/.{1,3}/gs),
});

Deno.test("secrets from a server stay home", async (t) => {
  await using provider = startProvider(copies);
  await using server = await startServer({ files: { "app.env": ENV } });
  await using client = makeClient({ server, config: `${provider.config}\n[privacy]\npatterns = ['ACME-\\d+']\n` });
  const assertClean = (text) => assert.deepEqual([...SECRETS, "ACME-77"].filter((secret) => text.includes(secret)), []);

  await t.step("fix-config returns a file that still works", async () => {
    const { stdout, stderr } = await client.run(["web1", "fix-config <app.env"]);
    assert.equal(stdout, ENV);
    assert.match(stderr, /masked 4 secrets/);
    assertClean(provider.requests.at(-1).text);
  });
  await t.step("--dry shows what would leave", async () => {
    const { stdout } = await client.run(["web1", "fix-config --dry <app.env"]);
    assert.match(stdout, /DB_PASSWORD="PSSH_SECRET_\w{8}"\n/);
    assertClean(stdout);
  });
  await t.step("a digest is masked too", async () => {
    provider.script = "Fine.";
    await client.run(["web1", "{ cat app.env; seq 100000; } | analyze-logs"]);
    assert.match(provider.requests.at(-1).text, /== Patterns[^]*DB_PASSWORD="PSSH_/);
    assertClean(provider.requests.at(-1).text);
  });
  await t.step("an invented placeholder fails the call and prints nothing", async () => {
    provider.script = "```\nDB_PASSWORD=PSSH_SECRET_00000000\n```";
    const { status, stdout } = await client.run(["web1", "fix-config <app.env"]);
    assert.deepEqual([status, stdout], [1, ""]);
  });
  await t.step("a local -c never prints a file that has lost its secrets", async () => {
    provider.script = copies;
    assert.equal((await client.run(["run", "fix-config"], { stdin: ENV })).stdout, ENV);
    const { status, stdout, stderr } = await client.run(["run", "fix-config", "-c", "and the port"], {
      stdin: "A=1\n",
    });
    assert.deepEqual([status, stdout], [0, "A=1\n"], stderr);
    provider.script = "```\nDB_PASSWORD=[redacted]\n```";
    const lost = await client.run(["run", "fix-config", "-c", "both files"], { stdin: "A=1" });
    assert.deepEqual([lost.status, lost.stdout], [1, ""]);
    assert.match(lost.stderr, /in place of a secret.*\n.*without -c/);
  });
  await t.step("no file here holds a secret", async () => {
    assert.equal((await run(["grep", "-rlF", SECRETS.join("\n"), client.home])).stdout, "");
  });
});
