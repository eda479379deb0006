import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { around, at, condense, countsOf, lines, patternsOf, section } from "../../tests/lab/digests.ts";
import { FORMATS, makeLog, OOM } from "../../tests/lab/logs.ts";
import { seededRandom } from "../../tests/lab/random.ts";
import { startDigest } from "./digest.ts";

function gibberish(count, prefix = "") {
  const random = seededRandom(2);
  const word = () => Array.from({ length: 6 }, () => "bcdfghjklm"[random(10)]).join("");
  return lines(count, () => prefix + Array.from({ length: 2 + random(60) }, word).join(" "));
}

Deno.test("a small input comes back as it is", async () => {
  assert.equal(await condense("one\n\n\n  two é\n"), "one\n\n\n  two é\n");
});

Deno.test("one OOM line among half a million is there, and the budget is spent", async () => {
  const writer = startDigest();
  const [routine, special] = [{}, { 7: OOM }].map((planted) => Buffer.from(makeLog("syslog", 20_000, planted)));
  for (let block = 0; block < 25; block++) await writer.write(block === 11 ? special : routine);
  const { text, summary } = await writer.finish();
  assert.ok(text.includes(`[1× critical, line 220008]\n${OOM}\n`));
  assert.match(summary, /500,000 lines \(\d+\.\d MB\) in 7 patterns; every pattern is shown/);
  assert.ok(text.length > 64_000 && text.length <= 65_536);
  assert.ok(routine.toString().endsWith(section(text, "The last lines")));
});

Deno.test("every format comes down to a few patterns, whose counts add up", async () => {
  for (const format of Object.keys(FORMATS)) {
    const counts = countsOf(await patternsOf(makeLog(format, 10_000)));
    assert.ok(counts.length < 10, `${format}: ${counts.length}`);
    assert.equal(counts.reduce((a, b) => a + b), 10_000, format);
  }
});

Deno.test("a status is found in any format, and another number is not taken for one", async () => {
  const formats = {
    haproxy:
      'lb haproxy[OTHER]: 10.0.0.1:OTHER [01/Mar/2025:00:00:00.1] web app/a 0/0/1/OTHER/OTHER STATUS OTHER - - ---- 1/1/0/0/0 0/0 "GET / HTTP/1.1"',
    squid:
      "1740787200.123    OTHER 10.0.0.1 TCP_MISS/STATUS OTHER GET http://example.com/ - HIER_DIRECT/10.0.0.2 text/html",
    iis: "2025-03-01 00:00:00 10.0.0.2 GET /default.aspx - 443 - 10.0.0.1 Mozilla/5.0+(Windows) - STATUS 0 0 OTHER",
    gin: '[GIN] 2025/03/01 - 00:00:00 | STATUS |   OTHERms |  10.0.0.1 | GET      "/ping"',
    combined: '10.0.0.1 - - [01/Mar/2025:00:00:00 +0000] "GET /error.html HTTP/2.0" STATUS OTHER',
    alb:
      'h2 2025-03-01T00:00:00.1Z app/lb 10.0.0.1:OTHER 10.0.0.2:80 0.001 0.2 0.0 STATUS STATUS OTHER 9 "GET https://a:443/ HTTP/2.0"',
    morgan: "GET /items STATUS OTHER ms - OTHER",
    rails: "Completed STATUS Whatever in OTHERms",
    json: '{"method":"GET","bytes":OTHER,"http.response.status_code":STATUS}',
    logfmt: "method=GET size=OTHER status=STATUS",
  };
  for (const [name, format] of Object.entries(formats)) {
    const line = (index) => format.replaceAll("STATUS", index === 70 ? 503 : 200).replaceAll("OTHER", 480 + index % 40);
    const patterns = await patternsOf(lines(400, line), { budget: 8192 });
    assert.deepEqual(patterns.match(/^\[\d+×( \w+)?/gm), ["[399×", "[1× error"], name);
  }
});

Deno.test("errors in one minute and in one day read differently, and a burst is sampled", async () => {
  const day = (isError) =>
    lines(
      8640,
      (index) =>
        `${at(10 * index)} served page ${index}` + `\n${at(10 * index)} ERROR pool is empty`.repeat(isError(index)),
    );
  const [burst, spread] = [
    await condense(day((n) => n >= 720 && n < 726 ? 500 : 0)),
    await condense(day((n) => +(n % 3 === 0))),
  ];
  assert.equal(
    section(burst, "Timeline").trim(),
    "00:00:00 to 01:59:59: 720 (6/min), no errors\n" +
      "02:00:00 to 02:00:59: 3,006 (3,006/min), 3,000 with errors (3,000/min)\n" +
      "02:01:00 to 23:59:50: 7,914 (6/min), no errors",
  );
  assert.match(section(burst, "Lines in a row"), /^2025-03-01 02:00:\d\d ERROR pool is empty$/m);
  assert.match(
    section(spread, "Timeline"),
    /^00:00:00 to 23:59:50: 11,520 \(8\/min\), 2,880 with errors \(2\/min\)\n+$/,
  );
  assert.equal(section(spread, "Lines in a row"), "");
});

Deno.test("a line that stops coming, and a silence, are told", async () => {
  const text = await condense(
    lines(
      7200,
      (n) => `${at(n < 5400 ? n : n + 1800)} ${n % 60 === 0 && n < 3600 ? "backup ran" : `served page ${n}`}`,
    ),
  );
  assert.match(text, /<time> backup ran\n {2}over time: 00:00:00 to 00:59:59 ×60 .*; 01:00:00 to 02:29:59 none/);
  assert.match(text, /^01:30:00 to 01:59:59: none$/m);
});

Deno.test("the lines before and after an error are there", async () => {
  const log = makeLog("syslog", 6000, { 3000: OOM });
  assert.ok(section(await condense(log), "The lines before").includes(log.split("\n").slice(2993, 3005).join("\n")));
});

Deno.test("a rare line is not lost in a common one that it resembles", async () => {
  const json = (change) => JSON.stringify({ ...JSON.parse(makeLog("json", 1)), ...change });
  const cases = [
    ["json", json({ msg: "leader changed" })],
    ["json", json({ level: "error" })],
    ["json", json({ error: "EPIPE" })],
    ["syslog", "Mar  1 00:01:00 web1 sshd[9]: Accepted password for root from 198.51.100.7 port 4 ssh2"],
    ["java", "2025-03-01 00:01:00.000  INFO [http-exec-1] c.shop.Orders - Order 7 cancelled by admin"],
  ];
  for (const [format, line] of cases) assert.ok((await patternsOf(around(format, line))).includes(line), line);
});

Deno.test("severity is read through colours, levels, phrases and exception names, but not from empty fields", async () => {
  const severities = {
    "\x1b[31mERROR\x1b[0m disk": " error",
    '{"level":50,"msg":"a"}': " error",
    '{"PRIORITY":"2","MESSAGE":"a"}': " critical",
    "2025 caught com.aws.S3Exception: gone": " error",
    "E0301 00:00:00.123456 1 sync.go:9] gave up": " error",
    "write: No space left on device": " critical",
    "Ошибка записи": " error",
    "WARNING the check failed": " warning",
    '{"error":null,"status":200}': "",
    "done failed=0 err=<nil> with 0 errors": "",
    "Command line: ro panic=1 errors=remount-ro": "",
  };
  for (const [line, severity] of Object.entries(severities)) {
    const patterns = await patternsOf(`${line}\n`.repeat(600), { budget: 4096 });
    assert.equal(/^\[600×( \w+)?/.exec(patterns)[1] ?? "", severity, line);
  }
});

Deno.test("a flood of unlike lines and errors crowds out nothing worse, and what is left out is told", async () => {
  const error = "Mar  1 00:09:00 web1 app[1]: cannot open the database";
  const text = await condense(
    `${gibberish(8000)}{}\n${error}\n{}\n${gibberish(4000, "error ")}${OOM}\n{}\n${gibberish(500)}`,
  );
  assert.ok(text.includes(OOM) && text.includes(error));
  const [total, hidden, ungrouped] = /: ([\d,]+) lines .* left out: .* of ([\d,]+) lines, ([\d,]+) lines too varied/
    .exec(text)
    .slice(1).map((count) => +count.replace(",", ""));
  assert.equal(countsOf(section(text, "Patterns")).reduce((a, b) => a + b) + hidden + ungrouped, total);
  assert.ok(Buffer.byteLength(text) <= 65_536);
});

Deno.test("a line without end is cut and told of, and the next is read", async () => {
  const text = await condense(`start ${"word ".repeat(200_000)}\n${OOM}\n${makeLog("syslog", 1000)}`);
  assert.ok(text.includes(`line 2]\n${OOM}`));
  assert.match(text, /all but the first 64.0 KB of 1 line/);
});

Deno.test("any bytes, split anyhow, give the same digest within its budget", async () => {
  const words = [
    "\n",
    "\n",
    "\r",
    "\tat a",
    " ",
    "error",
    "app[1]: ",
    "\x1b[",
    "Caused by",
    "é".repeat(900),
    "\0\0",
    "失败，",
  ];
  const piece = fc.oneof(
    fc.constantFrom(...words, "\n2025-03-01 00:00:01 ", "\nDec 31 23:59:60 ", "1.5ms", "/a?b", '{"log":"').map((text) =>
      Buffer.from(text)
    ),
    fc.uint8Array({ maxLength: 8 }),
  );
  const logs = fc.array(piece, { maxLength: 200, size: "max" }).map((pieces) =>
    Buffer.concat([Buffer.from("start\n"), ...pieces, ...pieces, ...pieces.toReversed(), ...pieces])
  );
  await fc.assert(
    fc.asyncProperty(
      logs,
      fc.integer({ min: 1, max: 500 }),
      fc.integer({ min: 2048, max: 9000 }),
      async (log, slice, budget) => {
        const text = await condense(log, { slice, budget });
        assert.equal(text, await condense(log, { budget }));
        assert.ok(Buffer.byteLength(text) <= budget);
      },
    ),
    { seed: 1, numRuns: 100 },
  );
});
