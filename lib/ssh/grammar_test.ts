import * as fc from "fast-check";
import assert from "node:assert/strict";
import { run } from "../../tests/lab/process.ts";
import { opensNoShell, parseCommandLine } from "./grammar.ts";

const WORDS = ["-4", "-qA", "-p22", "-Cp", "2222", "-l", "me", "-oUser=you", "--", "web1", "a@web2", "ls", "-t", "-i"];

Deno.test("a command line is cut where the real ssh cuts it", async () => {
  const ask = async (args) => {
    const { status, stdout, stderr } = await run(["ssh", "-F", "/dev/null", "-G", "-o", "RemoteCommand=x", ...args]);
    // The clash with RemoteCommand is how ssh tells that it found a command.
    return { status, stdout, command: stderr.includes("Cannot execute command-line and remote command") };
  };
  let parsed = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom(...WORDS), { maxLength: 6 }), async (args) => {
      const line = parseCommandLine(args);
      const real = await ask(args);
      if (!line || (real.status !== 0 && !real.command)) return;
      parsed++;
      assert.equal(real.command, line.command.length > 0);
      const bare = await ask([...line.before, line.destination, ...line.after]);
      assert.equal(bare.status, 0);
      if (!real.command) assert.equal(bare.stdout, real.stdout);
      if (real.command) assert.deepEqual(args.slice(-line.command.length), line.command);
    }),
    { seed: 1, numRuns: 150 },
  );
  assert.ok(parsed > 30);
});

Deno.test("a line that we would have to guess at is left to ssh", () => {
  for (const args of [["-Z", "web1"], ["web1", "-p"], ["-4"], ["--", "-web1"]]) {
    assert.equal(parseCommandLine(args), undefined);
  }
});

Deno.test("calls that open no shell are recognised in clusters and after the host, but not in the command", () => {
  const opensNone = (...args) => opensNoShell(parseCommandLine(args));
  assert.ok(opensNone("-qfN", "web1") && opensNone("web1", "-W", "a:1") && opensNone("-T", "web1"));
  assert.ok(!opensNone("-T", "web1", "ls") && !opensNone("web1", "ls", "-N") && !opensNone("-lN", "web1"));
});
