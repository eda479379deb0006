import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { makeClient } from "./lab/client.ts";
import { echo, startProvider } from "./lab/provider.ts";

const TEXT = "DB_PASSWORD=s3cr3t-Value9\r\n";

Deno.test("a file saved as UTF-16 is refused with the cause, before a model is asked", async () => {
  await using provider = startProvider();
  const little = Buffer.from(`\ufeff${TEXT}`, "utf16le");
  await using client = makeClient({ config: provider.config, files: { little, big: Buffer.from(little).swap16() } });
  for (
    const line of ["explain <little", "analyze-config --path big", "analyze-logs --path little", "analyze-logs <big"]
  ) {
    const { stderr, status } = await client.sh(`promptssh run ${line}`);
    assert.match(stderr, /is UTF-16[^]*iconv/, line);
    assert.equal(status, 1);
  }
  assert.equal(provider.requests.length, 0);
});

Deno.test("UTF-16 without its mark does not leave, and comes back whole", async () => {
  await using provider = startProvider(echo);
  await using client = makeClient({ config: provider.config, prompts: { pass: "{{stdin}}" } });
  const stdin = `plain\n${Buffer.from(TEXT, "utf16le")}\nend\n`;
  assert.equal((await client.run(["run", "pass"], { stdin })).stdout, stdin);
  assert.doesNotMatch(provider.requests[0].text.replaceAll("\0", ""), /s3cr3t|Value9/);
  assert.match(provider.requests[0].text, /plain\nPSSH_\w+\s+end/);
});
