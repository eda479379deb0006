// What every Host must do, on each kind of host.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { Overflow } from "../../lib/base/caller.ts";
import { quote } from "../../lib/base/sh.ts";
import { localHost } from "../../lib/host/local.ts";
import { makeClient } from "../lab/client.ts";
import { until, which } from "../lab/process.ts";
import { ISOLATED, startServer } from "../lab/server.ts";
import { connectTo, running, sh } from "./fixture.ts";

async function behavesAsAHost(t, host) {
  const nap = `sleep 7${String(Math.random()).slice(2, 7)}`;

  await t.step("output, errors and status stay apart", async () => {
    for (const flow of ["whole", "bulk", "live"]) {
      const { text, errors, status } = await sh(host, `printf 'a\\n\\n é!'; echo one >&2; echo two >&2; exit 3`, {
        flow,
      });
      assert.deepEqual([text, errors.trim(), status], ["a\n\n é!", "one\ntwo", 3]);
    }
  });

  await t.step("a script that breaks, execs or floods stderr harms no later one", async () => {
    assert.notEqual((await sh(host, "if then (")).status, 0);
    assert.equal((await sh(host, "cd /; x=1; exec sh -c 'echo gone'")).text, "gone\n");
    const flood = await sh(host, "cat >&2", { stdin: Buffer.from("noise\n".repeat(100_000)) });
    assert.ok(flood.errors.length <= 2000 && flood.errors.startsWith("noise\nnoise\nnoise"));
    assert.equal((await sh(host, 'cat; echo "[$x]"')).text, "[]\n");
  });

  await t.step("a script arrives as it is, also when its functions were sent before", async () => {
    for (let round = 0; round < 72; round++) {
      const text = `${round % 36}'\n}\n\\ $& $x "\x1e${round % 3 ? "" : "é\t\x01"}\n}\n${round}\n\n`;
      assert.equal((await sh(host, `printf %s ${quote(text)}`)).text, text);
    }
  });

  await t.step("any bytes go both ways", async () => {
    for (const size of [0, 1, 4097, 1_000_003]) {
      const stdin = randomBytes(size);
      assert.ok((await sh(host, "cat", { stdin })).output.equals(stdin));
    }
  });

  await t.step("stdin that a script leaves unread is never run", async () => {
    const stdin = Buffer.from("run x 0 whole echo injected\n\n".repeat(20_000));
    assert.equal((await sh(host, "echo done", { stdin })).text, "done\n");
    assert.equal((await sh(host, "echo next")).text, "next\n");
  });

  await t.step("scripts started together each get their own answer", async () => {
    const numbers = [1, 2, 3, 4, 5, 6];
    const answers = await Promise.all(numbers.map((n) => sh(host, `cat; exit ${n}`, { stdin: Buffer.from(`${n}`) })));
    assert.deepEqual(answers.map(({ text, status }) => [Number(text), status]), numbers.map((n) => [n, n]));
  });

  await t.step("live output arrives early, and an abort stops even what ignores TERM", async () => {
    for (const stdin of [undefined, Buffer.from("x")]) {
      const stop = new AbortController();
      const options = { flow: "live", limit: 100, stdin, signal: stop.signal, onData: () => stop.abort("enough") };
      await assert.rejects(host.run(`trap '' TERM; ${nap} & echo started; ${nap}`, options), /enough/);
    }
    await until(async () => !await running(host, nap));
  });

  await t.step("a limit, or a reader that throws, stops an endless script", async () => {
    const endless = "cat /dev/zero";
    await assert.rejects(sh(host, endless, { limit: 300_000 }), Overflow);
    const onData = () => Promise.reject(new Error("full"));
    await assert.rejects(host.run(endless, { flow: "bulk", limit: Infinity, onData }), /full/);
    assert.equal((await sh(host, "echo next")).text, "next\n");
  });

  await t.step("a slow reader holds the script back", async () => {
    let [size, busy] = [0, false];
    async function onData(chunk) {
      assert.ok(!busy);
      busy = true;
      await new Promise((resolve) => setTimeout(resolve, 1));
      [size, busy] = [size + chunk.length, false];
    }
    await host.run("head -c 2000000 /dev/zero", { flow: "bulk", limit: Infinity, onData });
    assert.equal(size, 2_000_000);
  });
}

Deno.test("this machine", (t) => behavesAsAHost(t, localHost()));

const SERVERS = {
  "sshd with two sessions": { sshd: ["MaxSessions 2"] },
  "sshd where sh is bash": { commands: { sh: "/bin/bash" } },
  "sshd where sh is mksh": { commands: { sh: which("mksh") } },
  "the smallest server": { dropbear: true },
};

for (const [name, options] of Object.entries(SERVERS)) {
  Deno.test(`a worker on ${name}`, { ignore: options.dropbear && !ISOLATED }, async (t) => {
    await using server = await startServer(options);
    await using client = makeClient({ server });
    await using host = await connectTo(client);
    await behavesAsAHost(t, host);
    await t.step("its text is in no command line, and in no error", async () => {
      const { text, errors } = await sh(host, "ps -o args= -p $$ || cat /proc/$$/cmdline; : </missing");
      assert.ok(text.length > 0 && text.length < 100, text);
      assert.match(errors, /missing/);
    });
    await host.close();
    assert.equal(server.logins(), 1);
    await server.waitUntilClean();
  });
}
