import assert from "node:assert/strict";
import { report } from "../lib/terminal/report.ts";
import { must } from "./lab/process.ts";
import { startLab } from "./lab/session.ts";

Deno.test("PROMPTSSH_DEBUG tells a session's story, with no secret, input or answer", async () => {
  await using lab = await startLab({ script: "the-answer" });
  const file = `${lab.client.home}/debug`;
  const command = "DB_PASSWORD=hunter2; echo the-input | explain the-question";
  assert.equal((await lab.run(command, { env: { PROMPTSSH_DEBUG: file } })).stdout, "the-answer\n");
  const text = Deno.readTextFileSync(file);
  for (const event of [/\] ssh -G/, /\] ssh .* -S /, /channel: fifo opened .*\d+ ms/, /HTTP 200/]) {
    assert.match(text, event);
  }
  assert.doesNotMatch(text, /hunter2|the-(input|question|answer)/);
  assert.equal(Deno.statSync(file).mode & 0o777, 0o600);
});

Deno.test("a swallowed error is recorded with its stack, and without its message", async () => {
  const file = Deno.makeTempFileSync();
  const program = `import { swallow } from "${import.meta.resolve("../lib/base/debug.ts")}";
    function parsing() { JSON.parse("hunter2"); }
    await Promise.try(parsing).catch(swallow);`;
  await must([Deno.execPath(), "eval", "--no-config", program], {
    env: { ...Deno.env.toObject(), PROMPTSSH_DEBUG: file },
  });
  const text = Deno.readTextFileSync(file);
  Deno.removeSync(file);
  assert.match(text, /swallowed SyntaxError\n[^]* at parsing /);
  assert.doesNotMatch(text, /hunter2/);
});

Deno.test("a bug of ours says that it is ours, and how to report it", () => {
  assert.match(report(new TypeError("x is not a function")), /a bug in promptssh: x is not.*\n.*PROMPTSSH_DEBUG=FILE/);
});
