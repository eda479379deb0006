// Which files analyze-logs reads, and which part of them.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { makeClient } from "./lab/client.ts";
import { must, which, writeFiles } from "./lab/process.ts";
import { echo, startProvider } from "./lab/provider.ts";
import { ISOLATED, startServer } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

const at = (seconds) => new Date(Date.UTC(2025, 2, 1) + seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
const lines = (count, make) => Array.from({ length: count }, (_, index) => `${make(index)}\n`).join("");
const logOf = ({ stdout, stderr }) =>
  /<log>\n([^]*)<\/log>/.exec(stdout.slice(stdout.lastIndexOf("<log>\n")))?.[1] ?? stderr;
const TRACE = "java.lang.IllegalStateException: closed\n\tat a.Pool.take(Pool.java:3)\nCaused by: a.Gone: disk";
const DAY_LONG = lines(
  172_800,
  (n) =>
    `${at(n / 2)} ${n === 14_460 ? `ERROR order failed\n${TRACE}` : `INFO served ${(n * 2654435761).toString(36)}`}`,
);
const analyze = (client, line) => client.sh(line.replace("analyze-logs", "promptssh run analyze-logs --render"));

Deno.test("files and directories are read together, merged by time", async (t) => {
  await using client = makeClient({
    env: { TZ: "UTC" },
    files: {
      "web/access.log": `${at(5)} e\n`,
      "web/access.log.1": `${at(3)} c\n`,
      "web/access.log.2.gz": gzipSync(`${at(1)} a\n`),
      "app/deep/it's.log": `2025-03-01T02:00:02+02:00 b\n${TRACE}\n2025-03-01T02:00:04+02:00 d\n`,
      "app/wtmp": new Uint8Array(384),
      "app/core": Uint8Array.from({ length: 300 }, (_, index) => index % 7),
      "app/.env": "hidden",
      "app/old.log.gz": gzipSync(lines(9000, (n) => `line ${n}`)).subarray(0, 12),
    },
  });
  await t.step("each line has its log's name, and every file is accounted for", async () => {
    const result = await analyze(client, "analyze-logs web/*.log* app why the 502s");
    assert.deepEqual(logOf(result).match(/^\[.*\] .* \w$/gm).map((line) => line.replace(/ .* /, " ")), [
      "[access.log] a",
      "[it's.log] b",
      "[access.log] c",
      "[it's.log] d",
      "[access.log] e",
    ]);
    assert.ok(result.stdout.includes(` b\n${TRACE}\n`) && result.stdout.trim().endsWith("why the 502s"));
    assert.match(
      result.stderr,
      /4 files \(web\/access.log.2.gz, web\/access.log.1, web\/access.log, app\/deep\/it's.log\)/,
    );
    for (const text of [result.stdout, result.stderr]) {
      for (
        const unread of [
          /app\/.env \(it is hidden/,
          /app\/wtmp \(it holds binary/,
          /app\/core \(it is not text/,
          /old.log.gz \(cannot unpack/,
        ]
      ) {
        assert.match(text, unread);
      }
    }
  });
  await t.step("--path with a glob reads every file, and a file named twice counts once", async () => {
    for (const flags of ["--path web/access.log*", "--path 'web/access.log*'", "--path web --path web/access.log"]) {
      assert.match(
        logOf(await analyze(client, `analyze-logs ${flags}`)),
        /\n\S+ \S+ a\n\S+ \S+ c\n\S+ \S+ e\n+$/,
        flags,
      );
    }
  });
  await t.step("a missing file or an empty directory fails", async () => {
    Deno.mkdirSync(`${client.home}/none`);
    assert.match(
      (await analyze(client, "analyze-logs --path web --path gone")).stderr,
      /cannot read gone: no such file/,
    );
    assert.match((await analyze(client, "analyze-logs --path none")).stderr, /there are no files in none/);
  });
  await t.step("large ones get a timeline each, and their patterns are in order of time", async () => {
    writeFiles(client.home, { "day.log": DAY_LONG, "deploy.log": `${at(7200)} released v2\n` });
    const text = logOf(await analyze(client, "analyze-logs day.log deploy.log"));
    assert.match(text, /On the server it is now \d{4}-\d\d-\d\d [\d:]{8} UTC\./);
    assert.match(text, /\[1×, deploy.log, line 1\]\n.*released v2\n\[1× error, day.log, line 14461\]/);
  });
});

Deno.test("xz, zstd and bzip2 are unpacked by whichever machine can", { ignore: !ISOLATED }, async () => {
  const packers = { xz: "xz", zst: "zstd", bz2: "bzip2" };
  Object.values(packers).forEach((program) => which(program));
  await using provider = startProvider(echo);
  for (const dropbear of [false, true]) {
    await using server = await startServer({ dropbear, files: { "a.log": "one\ntwo\n" } });
    await using client = makeClient({ server, config: provider.config });
    for (const [extension, program] of Object.entries(packers)) {
      const name = `a.log.${extension}`;
      await must(["sh", "-c", `${program} -c a.log >${name}; ${program} -c a.log >>${name}`], { cwd: server.home });
      for (const line of [`analyze-logs ${name}`, `analyze-logs <${name}`]) {
        assert.equal(logOf(await client.run(["web1", line])).trim(), "one\ntwo\none\ntwo", line);
      }
      if (dropbear) continue;
      assert.match(logOf(await client.run(["web1", `cat ${name} | analyze-logs --grep tw`])), /\]\ntwo\ntwo\n/);
    }
  }
});

Deno.test("since, until and grep keep whole records", async (t) => {
  await using client = makeClient({
    files: { "day.log": DAY_LONG, "day.log.gz": gzipSync(DAY_LONG), "dmesg": "[1.0] a\n" },
  });
  const record = `${at(7230)} ERROR order failed\n${TRACE}\n`;
  await t.step("a window gives the same lines from a file, a packed one and a pipe", async () => {
    const wanted = DAY_LONG.slice(DAY_LONG.indexOf(at(7200)), DAY_LONG.indexOf(at(7320)));
    assert.ok(wanted.includes(record));
    for (const source of ["day.log", "day.log.gz", "<day.log"]) {
      const text = logOf(await analyze(client, `analyze-logs --since '2025-03-01 02:00' --until 02:01 ${source}`));
      assert.equal(text.split("\n").slice(2).join("\n").trim(), wanted.trim(), source);
    }
  });
  await t.step("grep finds a record by its first line or by its last", async () => {
    for (const pattern of ["ERROR", "Caused.by"]) {
      assert.equal(
        logOf(await analyze(client, `analyze-logs day.log --grep ${pattern}`)).split("\n").slice(2).join("\n").trim(),
        record.trim(),
      );
    }
  });
  await t.step("a file that is out of order is read whole", async () => {
    const half = DAY_LONG.indexOf(at(43_200));
    writeFiles(client.home, { "swapped.log": DAY_LONG.slice(half) + DAY_LONG.slice(0, half) });
    assert.ok(
      logOf(await analyze(client, "analyze-logs swapped.log --since '2025-03-01 02:00' --until 02:01")).includes(
        record,
      ),
    );
  });
  await t.step("2h is counted back from now, whatever zone the log is in", async () => {
    const ago = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();
    const stdin = `${ago(3)} old\n${ago(1)} new\n`;
    const result = await client.run(["run", "analyze-logs", "--render", "--since", "2h"], {
      stdin,
      env: { TZ: "JST-9" },
    });
    assert.match(logOf(result), /UTC\+09:00\.\n\S+ new\n+$/);
  });
  await t.step("a window that leaves nothing says why", async () => {
    const { status, stderr } = await analyze(client, "analyze-logs day.log --since 2h");
    assert.equal(status, 1);
    assert.match(stderr, /day.log has no line from .*\n.*run from 2025-03-01 00:00:00 to 2025-03-01 23:59:59/);
    assert.match((await analyze(client, "analyze-logs dmesg --since 2h")).stderr, /no timestamps were found in dmesg/);
  });
});

for (const tools of ["the system's", "BusyBox's"]) {
  Deno.test(`a window of a 5 GB file is found without reading the rest, with ${tools} tools`, async () => {
    const names = tools === "BusyBox's" ? ["tail", "head", "dd"] : [];
    await using provider = startProvider(echo);
    await using server = await startServer({
      commands: Object.fromEntries(names.map((name) => [name, which("busybox")])),
    });
    await using client = makeClient({ server, config: provider.config });
    // As copytruncate leaves it.
    using file = Deno.openSync(`${server.home}/huge.log`, { create: true, write: true, mode: 0o644 });
    file.seekSync(5 * 2 ** 30, Deno.SeekMode.Start);
    await new Blob([DAY_LONG]).stream().pipeTo(file.writable, { preventClose: true });
    const line = "analyze-logs huge.log --since '2025-03-01 02:00' --until 02:01";
    const result = await client.run(["web1", line]);
    assert.ok(logOf(result).includes(TRACE), result.stderr);
    const { stdout } = await client.run(["log", "--json"]);
    const [, bytes] = /huge.log[^}]*"bytes": ?(\d+)/.exec(stdout);
    assert.ok(bytes < 1_000_000, bytes);
  });
}

Deno.test("every sh that a server may have reads logs", { ignore: !ISOLATED }, async (t) => {
  const files = {
    "logs/a.log": `${at(1)} one\n${at(2)} two\n`,
    "logs/b.log.gz": gzipSync(`${at(3)} three\n`),
    "day.log": DAY_LONG,
  };
  for (const shell of ["mksh", "ksh", "bash", "yash", "the smallest server"]) {
    await t.step(shell, async () => {
      await using lab = await startLab({
        server: shell.includes(" ") ? { files, dropbear: true } : { files, commands: { sh: which(shell) } },
      });
      assert.match(logOf(await lab.run("analyze-logs logs/a.log")), /^.* one\n.* two\n+$/);
      assert.ok(logOf(await lab.run("analyze-logs day.log --since '2025-03-01 02:00' --until 02:01")).includes(TRACE));
      assert.ok(logOf(await lab.run("analyze-logs day.log --grep Caused")).includes(TRACE));
      if (shell.includes(" ")) return;
      assert.match(logOf(await lab.run("analyze-logs logs --tail 1 --grep 't[wh]'")), /\] .* two\n.* three\n+$/);
      assert.match(logOf(await lab.run("cat logs/b.log.gz | analyze-logs --tail 1")), / three\n+$/);
    });
  }
});

Deno.test("a file that may not be read is named, and the others are read", { ignore: !ISOLATED }, async () => {
  const setup =
    "mkdir /var/log/app; echo open >/var/log/app/a.log; install -m 600 /var/log/app/a.log /var/log/app/b.log; " +
    "mkdir -m 700 /var/log/shut";
  await using lab = await startLab({ server: { setup } });
  const { stdout, stderr } = await lab.run("analyze-logs /var/log/app");
  assert.match(stdout, /Not read: \/var\/log\/app\/b.log \(permission denied\)\.\nopen\n/);
  assert.match(stderr, /not read: \/var\/log\/app\/b.log \(permission denied\); --sudo/);
  assert.match((await lab.run("analyze-logs --path /var/log/shut/a.log")).stderr, /permission denied\n.*--sudo/);
});
