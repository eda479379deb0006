import assert from "node:assert/strict";
import { around, at, condense, countsOf, iso, lines, patternsOf } from "../../../tests/lab/digests.ts";
import { makeLog } from "../../../tests/lab/logs.ts";

const JAVA = [
  "Request failed",
  "java.lang.IllegalStateException: closed",
  "\tat a.Pool.take(Pool.java:3)",
  "Caused by: a.B: c",
];
const PYTHON = [
  "Job failed",
  "Traceback (most recent call last):",
  '  File "a.py", line 1, in f',
  "    run()",
  "KeyError: 'id'",
];

Deno.test("a stack trace stays with its line, behind any prefix", async () => {
  const traces = [
    JAVA,
    PYTHON,
    ["panic: nil map", "", "goroutine 1 [running]:", "main.(*Server).run(0xc000012345)", "\t/src/main.go:8 +0x1d"],
    ["PHP Fatal error: Uncaught", "Stack trace:", "#0 /srv/a.php(3): f()", "#1 {main}"],
    ["BUG: soft lockup", "Call Trace:", " dump_stack+0x1/0x2", " schedule+0x3/0x4"],
  ];
  const prefixes = ["", "Mar  1 00:01:00 web1 app[77]: ", "web-1  | ", "2025-03-01T00:01:00.123456789Z stderr F "];
  for (const prefix of prefixes) {
    for (const trace of traces.filter((trace) => !trace.includes("") || !prefix.startsWith("Mar"))) {
      const entry = trace.map((line) => prefix + line).join("\n");
      const log = lines(200, (n) => n === 100 ? entry : `${prefix}served page ${n} to a client`);
      assert.ok((await patternsOf(log, { budget: 4096 })).includes(`line 101]\n${entry}\n`), entry);
    }
  }
});

Deno.test("a trace inside Docker's JSON lines stays whole", async () => {
  const wrap = (line) => JSON.stringify({ log: `${line}\n`, stream: "stderr", time: "2025-03-01T00:00:00.123456789Z" });
  const log = lines(
    2000,
    (n) => n === 900 ? PYTHON.map(wrap).join("\n") : wrap(`served <é> ${n}`).replace("<", "\\u003c"),
  );
  const patterns = await patternsOf(log);
  assert.deepEqual(countsOf(patterns), [1999, 1]);
  assert.match(patterns, /served <é> <A>[^]*Job failed\n.*Traceback.*\n.*a.py.*\n.*run\(\)\n.*KeyError: 'id'/);
});

Deno.test("a slow query stays with its time, in MySQL and Postgres", async () => {
  const seconds = (n) => n === 777 ? "48.5" : `1.${n % 10}`;
  const formats = [
    (n) =>
      `# Time: ${iso(n)}\n# User@Host: shop[shop] @ localhost []\n# Query_time: ${seconds(n)}  Rows_examined: 5\n` +
      `SET timestamp=${1740787200 + n};\nSELECT * FROM orders\nWHERE id = ${n} AND day > '2020-01-01 00:00:00';`,
    (n) =>
      `${at(n)} UTC [9] LOG:  duration: ${seconds(n)} ms  statement: SELECT * FROM orders\n\tWHERE id = ${n} AND 1`,
    (n) =>
      `${at(n)} UTC [9] LOG:  waited ${seconds(n)} ms\n${at(n)} UTC [9] STATEMENT:  SELECT 1 WHERE id = ${n} AND 1`,
  ];
  for (const format of formats) {
    const patterns = await patternsOf(lines(1000, format));
    assert.deepEqual(countsOf(patterns), [1000]);
    assert.ok(patterns.includes(`largest A: ${format(777).replaceAll("\n", "\n  ")}`), patterns);
  }
});

Deno.test("another exception under the same line is another pattern, and a long trace keeps its cause", async () => {
  const frames = "\tat org.framework.Filter.next(Filter.java:1)\n".repeat(150);
  const entry = "2025-03-01 00:01:00.000 ERROR [http-exec-1] c.shop.Payments - Payment 1 failed\n" +
    `java.lang.RuntimeException: no\n${frames}Caused by: java.sql.SQLException: pool is empty\n${frames}\t... 9 more`;
  assert.match(
    await patternsOf(around("java", entry)),
    /RuntimeException: no\n[^×]*\[… \d+ lines\]\nCaused by: .*pool is empty\n[^×]*9 more/,
  );
});

Deno.test("progress output, a hole of NULs and colours hide nothing", async () => {
  const error = "fatal: the disk is gone";
  const progress = lines(9000, (n) => `copying ${n}%`).replaceAll("\n", "\r");
  assert.match(
    await patternsOf(`${progress}${error}\r${progress}\n`),
    /\[1× critical, line 1\]\nfatal: the disk is gone\n/,
  );
  assert.equal(
    await condense(`${"\0".repeat(131_073)}${error}\nhalf a li${"\0".repeat(900)}boot\n`),
    `${error}\nhalf a li\nboot\n`,
  );
  assert.equal(await condense(`\ufeff\x1b[1;31mfat\x1b[0mal: the disk is gone\r\n\r\nok\r\n`), `${error}\n\nok\n`);
  const log = makeLog("java", 3000);
  assert.equal(await condense(log.replaceAll("\n", "\r\n")), await condense(log));
});

Deno.test("languages without spaces hide nothing", async () => {
  const rare = "用户1500登录失败，数据库连接池已耗尽" + "请联系管理员".repeat(300);
  const patterns = await patternsOf(
    lines(3000, (n) => `${at(n)} ${n === 1500 ? rare : `用户${n}登录成功，耗时${n % 50}毫秒`}`),
  );
  assert.match(patterns, /^\[2,999×, .*\n<time> 用户<A>登录成功，耗时<B>毫秒\n/);
  assert.match(patterns, /\[1× error, line 1501\]\n.*用户1500登录失败，数据库连接池已耗尽请联系/);
});

Deno.test("a trace that no line announced is an entry of its own", async () => {
  const trace = PYTHON.slice(1).join("\n");
  const patterns = await patternsOf(
    lines(3000, (n) => `${at(n)} served ${n.toLocaleString("en")} so far${n === 9 ? `\n${trace}` : ""}`),
  );
  assert.deepEqual(countsOf(patterns), [3000, 1]);
  assert.match(patterns, /A is from 0 to 2999/);
  assert.ok(patterns.includes(`[1× error, at 00:00:09, line 11]\n${trace}\n`));
});

Deno.test("JSON that is printed over several lines ends with its last brace", async () => {
  const log = lines(3000, (n) => JSON.stringify({ job: n, result: { rows: [n] } }, null, 2));
  assert.deepEqual(countsOf(await patternsOf(log)), [3000]);
});

Deno.test("such a record has its own time, and not that of the one before", async () => {
  const record = (n) => JSON.stringify({ state: n === 600 ? "failed" : "done", time: iso(n) }, null, 2);
  const patterns = await patternsOf(lines(3000, (n) => record(n === 601 ? 600 : n)));
  assert.match(patterns, /^\[2× error, at 00:10:00\]/m);
  assert.match(patterns, /^\[2,998×, 00:00:00 to 00:49:59.*\n.*\n.*\n {2}"time": "<time>"\n\}/m);
});

Deno.test("Android's dates, and those without dashes, are timestamps", async () => {
  for (const stamp of [(n) => at(n).slice(5), (n) => at(n).replaceAll("-", "")]) {
    const log = lines(5000, (n) => `${stamp(n)} ${n >= 600 && n < 630 ? "[FTL] gateway said no" : `order ${n} taken`}`);
    assert.match(await patternsOf(log), /^\[30× critical, 00:10:00 to 00:10:29\]/m);
  }
});

Deno.test("without dates, a pattern's first and last lines say when it came", async () => {
  const log = lines(5000, (n) => `[${at(n).slice(11)}] ${n >= 600 && n < 630 ? "eve ran a command" : `tick ${n}`}`);
  assert.match(await patternsOf(log), /the first: \[00:10:00\] eve ran.*\n {2}the last: \[00:10:29\] eve ran/);
});
