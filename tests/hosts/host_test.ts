// What every Host must do, on each kind of host.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { pause } from "../../lib/base/async.ts";
import { Overflow } from "../../lib/base/caller.ts";
import { quote } from "../../lib/base/sh.ts";
import { localHost } from "../../lib/host/local.ts";
import { Worker } from "../../lib/host/worker.ts";
import { makeClient } from "../lab/client.ts";
import { exists, until, which, writeFiles } from "../lab/process.ts";
import { ISOLATED, startServer } from "../lab/server.ts";
import { connectTo, running, sh } from "./fixture.ts";

async function behavesAsAHost(t, host, { canPauseFed = true } = {}) {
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

  await t.step("brief scripts go past a long one, whose output stays whole and in order", async () => {
    const file = `/tmp/go.${crypto.randomUUID()}`;
    const build = `i=0; until [ -e ${file} ]; do echo "line $((i += 1))"; done; rm ${file}; echo "end $i"; exit 7`;
    for (const stdin of canPauseFed ? [undefined, Buffer.from("x")] : [undefined]) {
      const building = sh(host, build, { flow: "live", stdin });
      for (const size of [0, 10, 300_000]) {
        const stdin = randomBytes(size);
        assert.ok((await sh(host, "cat", { stdin })).output.equals(stdin));
      }
      await assert.rejects(sh(host, "cat /dev/zero", { limit: 100_000 }), Overflow);
      await sh(host, `: >${file}`, { flow: "live", brief: true });
      const { text, status } = await building;
      const lines = text.trimEnd().split("\n");
      assert.deepEqual([status, lines.pop()], [7, `end ${lines.length}`]);
      assert.deepEqual(
        lines.filter((line, index) => line !== `line ${index + 1}`).slice(0, 3).map((line) =>
          line.replace(/\0+/g, "␀")
        ),
        [],
      );
    }
  });

  await t.step("a long script can be stopped while another is going past it", async () => {
    const [stopLong, stopBrief] = [new AbortController(), new AbortController()];
    const long = assert.rejects(sh(host, nap, { flow: "live", signal: stopLong.signal }), /enough/);
    await until(() => running(host, nap));
    const begun = Promise.withResolvers();
    const options = { flow: "live", brief: true, limit: 100, signal: stopBrief.signal, onData: begun.resolve };
    const brief = assert.rejects(host.run("echo begun; sleep 99", options), /enough/);
    await begun.promise;
    stopLong.abort("enough");
    stopBrief.abort("enough");
    await Promise.all([long, brief]);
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
    await behavesAsAHost(t, host, { canPauseFed: !options.dropbear });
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

/** A server on which some programs are scripts. */
async function withPrograms(scripts) {
  await using stack = new AsyncDisposableStack();
  const server = stack.use(await startServer());
  for (const [name, text] of Object.entries(scripts)) {
    writeFiles(server.root, { [`bin/${name}`]: `#!/bin/sh\n${text}\n` });
  }
  const host = stack.use(await connectTo(stack.use(makeClient({ server }))));
  const kept = stack.move();
  return { server, host, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}

const HEAD_WITHOUT_C = `case $1 in -c*) exit 1 ;; esac; exec ${which("head")} "$@"`;
const LOSSY_DD = `case $* in *65536*) sed '/^lost$/d' ;; *) exec ${which("dd")} "$@" ;; esac`;

Deno.test("where head has no -c, input still arrives", async () => {
  await using lab = await withPrograms({ head: HEAD_WITHOUT_C });
  const stdin = randomBytes(70_001);
  assert.ok((await sh(lab.host, "cat", { stdin })).output.equals(stdin));
});

Deno.test("input that no program takes away is not run, and the call fails", async () => {
  await using lab = await withPrograms({ head: "exit 1", dd: "exit 1" });
  const lines = ["run this as root: touch pwned", "x run y 0 whole touch pwned", " run a 0 whole touch pwned", ""];
  await assert.rejects(sh(lab.host, "cat", { stdin: Buffer.from(`${lines.join("\n")}\nno end`) }), /damaged the input/);
  assert.equal((await sh(lab.host, "echo next")).text, "next\n");
  assert.ok(!exists(`${lab.server.home}/pwned`));
});

Deno.test("output that a dd shortens is an error, and that dd is not used again", async () => {
  await using lab = await withPrograms({ dd: LOSSY_DD });
  await assert.rejects(sh(lab.host, "echo kept; echo lost"), /damaged the output: 10 bytes there, and 5 here/);
  assert.equal((await sh(lab.host, "echo kept; echo lost")).text, "kept\nlost\n");
});

Deno.test("uutils' dd is not used at all", async () => {
  await using lab = await withPrograms({ dd: `[ "$1" != --version ] || exec echo dd 0.0.30\n${LOSSY_DD}` });
  assert.equal((await sh(lab.host, "echo kept; echo lost")).text, "kept\nlost\n");
});

Deno.test("the worker's command fits in Dropbear's 9,000 bytes, with room for what goes before it", () => {
  assert.ok(new Worker().command("").length < 7500);
});

Deno.test("a script that is stopped in the middle of a write adds nothing to another's answer", async () => {
  // Without tee no length is checked. This dd's blocks overfill a pipe, and the busy loops keep it from running.
  const dd = `exec nice -n 19 ${which("dd")} "$@" obs=4194304`;
  await using lab = await withPrograms({ tee: "exit 1", dd });
  const busy = "for i in 1 2 3 4; do while [ ! -e done ]; do :; done & done";
  const long = sh(lab.host, `${busy}; echo first; wait; echo last`, { flow: "live" });
  for (let round = 0; round < 4; round++) {
    await assert.rejects(sh(lab.host, "cat /dev/zero", { limit: 100_000 }), Overflow);
  }
  await sh(lab.host, ": >done");
  assert.equal((await long).text.replace(/\0+/g, "␀"), "first\nlast\n");
});

Deno.test("BusyBox's sh acknowledges a stop into a full pipe, while its children end", async () => {
  const busybox = which("busybox");
  const bin = Deno.makeTempDirSync();
  using _bin = { [Symbol.dispose]: () => Deno.removeSync(bin, { recursive: true }) };
  Deno.symlinkSync(busybox, `${bin}/sh`);
  const worker = new Worker();
  const env = { PATH: `${bin}:${Deno.env.get("PATH")}` };
  const args = ["-c", worker.command("")];
  await using child = new Deno.Command("/bin/sh", { args, env, stdin: "piped", stdout: "piped" }).spawn();
  let reading = Promise.resolve();
  const held = new TransformStream({ transform: (chunk, next) => reading.then(() => next.enqueue(chunk)) });
  await worker.greet(child.stdin, child.stdout.pipeThrough(held));

  const [stop, resumed, begun] = [new AbortController(), Promise.withResolvers(), Promise.withResolvers()];
  const onData = () => begun.resolve(void (reading = resumed.promise));
  const options = { flow: "bulk", limit: Infinity, signal: stop.signal, onData };
  const stopped = assert.rejects(worker.run("cat /dev/zero", options), /enough/);
  await begun.promise;
  for (let round = 0; round < 50; round++) {
    if (round === 10) stop.abort("enough");
    await pause(10);
    child.kill("SIGCHLD");
  }
  resumed.resolve();
  await stopped;
  let idle = false;
  worker.idle().then(() => idle = true);
  await until(() => idle, () => "the stop to be acknowledged").finally(() => worker.close());
});
