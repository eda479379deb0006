import assert from "node:assert/strict";
import { makeClient } from "./lab/client.ts";
import { exists, LINUX, run, which } from "./lab/process.ts";

const ROOT = new URL("..", import.meta.url).pathname;

Deno.test("packages are installed unasked only where there is no terminal", { ignore: !LINUX }, async () => {
  const stubs = { "few/apt-get": '#!/bin/sh\necho "$*" >>"$HOME/asked"', "few/id": "#!/bin/sh\necho 0" };
  await using client = makeClient({ files: stubs });
  for (const name of ["uname", "grep", "sort", "xargs", "echo", "env"]) {
    Deno.symlinkSync(which(name), `${client.home}/few/${name}`);
  }
  const [line, asked] = [`PATH=$HOME/few /bin/sh ${ROOT}scripts/dependencies check`, `${client.home}/asked`];
  const terminal = await client.terminal();
  for (const [answer, installs] of [["", false], ["y", true]]) {
    await terminal.type(`${line}; echo "[exit $?]"`);
    await terminal.waitFor(/install shellcheck with apt-get\? \[y\/N\]$/);
    await terminal.type(answer);
    assert.deepEqual([await terminal.exited(), exists(asked)], [0, installs]);
  }
  Deno.removeSync(asked);
  assert.equal((await client.sh(line)).status, 0);
  assert.match(Deno.readTextFileSync(asked), /^install .* shellcheck$/m);
});

Deno.test("a test whose program is missing is skipped by name, and any other error still fails", async () => {
  const tests = `import { which } from "${ROOT}tests/lab/process.ts";
    Deno.test("whole", () => which("no-such-program"));
    Deno.test("parent", { ignore: false }, (t) => t.step("step", () => which("nor-this")));
    Deno.test("broken", () => null.fault);`;
  await using client = makeClient({ files: { "some_test.js": tests } });
  const flags = ["-A", "--no-check", `--config=${ROOT}deno.json`, `--preload=${ROOT}tests/lab/skip.ts`];
  const env = { ...Deno.env.toObject(), NO_COLOR: "1", LAB_SKIPS: `${client.home}/skips` };
  const { stdout } = await run([Deno.execPath(), "test", ...flags, `${client.home}/some_test.js`], { env });
  assert.match(stdout, /2 passed.*1 failed/);
  assert.equal(
    Deno.readTextFileSync(env.LAB_SKIPS),
    "whole: no-such-program is not installed\nparent > step: nor-this is not installed\n",
  );
});
