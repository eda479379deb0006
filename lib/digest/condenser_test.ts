import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { FORMATS, makeLog, OOM } from "../../tests/lab/logs.ts";
import { seededRandom } from "../../tests/lab/random.ts";
import { Masker } from "../privacy/masker.ts";
import { Condenser, SLICE } from "./condenser.ts";
import { render } from "./render.ts";

function survey(log, slice = SLICE) {
  const condenser = new Condenser(65_536);
  const bytes = Buffer.from(log);
  for (let at = 0; at < bytes.length; at += slice) condenser.push(bytes.subarray(at, at + slice));
  return condenser.finish();
}
const condense = (log, budget = 65_536) => render(survey(log), budget, "").text;
const patternsOf = (log) => condense(log).split(/^== .* ==$/m)[1];
const around = (format, entry) => makeLog(format, 6000, { 3000: entry });

function gibberish(count, prefix = "") {
  const random = seededRandom(2);
  const word = () => Array.from({ length: 6 }, () => "bcdfghjklm"[random(10)]).join("");
  return Array.from({ length: count }, () => `${prefix}${Array.from({ length: 2 + random(60) }, word).join(" ")}\n`)
    .join("");
}

Deno.test("one OOM line among two million is there", () => {
  const condenser = new Condenser(65_536);
  const [routine, special] = [makeLog("syslog", 20_000), makeLog("syslog", 20_000, { 7: OOM })].map((log) =>
    Buffer.from(log)
  );
  for (let block = 0; block < 100; block++) {
    const bytes = block === 61 ? special : routine;
    for (let at = 0; at < bytes.length; at += SLICE) condenser.push(bytes.subarray(at, at + SLICE));
  }
  const { text, coverage } = render(condenser.finish(), 65_536, "");
  assert.ok(text.includes(`[1× critical, line 1220008]\n${OOM}\n`));
  assert.match(coverage, /^2,000,000 lines \(\d+\.\d MB\) in 7 patterns, and the last \d+ lines; no pattern left out$/);
});

Deno.test("every format comes down to a few patterns, whose counts add up", () => {
  for (const format of Object.keys(FORMATS)) {
    const { patterns } = survey(makeLog(format, 20_000));
    assert.ok(patterns.length < 25, `${format}: ${patterns.length}`);
    assert.equal(patterns.reduce((sum, { count }) => sum + count, 0), 20_000, format);
  }
});

Deno.test("a pattern has its count, first and last occurrence and example, and the final lines follow", () => {
  const backup = (time) => `Mar  1 ${time} web1 backup[7]: snapshot 12 saved`;
  const log = makeLog("syslog", 5000, { 9: backup("00:00:01"), 99: backup("00:00:02"), 999: backup("00:00:20") });
  const text = condense(log);
  assert.ok(text.includes(`[3×, first at line 10, last at line 1000 (Mar  1 00:00:20)]\n${backup("00:00:01")}\n`));
  const [, count, ending] = text.match(/== The last (\d+) lines ==\n(.*)$/s);
  assert.equal(ending, log.split(/(?<=\n)/).slice(-count).join(""));
});

Deno.test("a rare line is not lost in a common one that it resembles", () => {
  const json = (change) => JSON.stringify({ ...JSON.parse(makeLog("json", 1)), ...change });
  const nginx = makeLog("nginx", 1).trim();
  const cases = [
    ["json", json({ msg: "leader changed" })],
    ["json", json({ level: "error" })],
    ["json", json({ error: "EPIPE" })],
    ["nginx", nginx.replace(/" \d{3} /, '" 502 ')],
    ["syslog", "Mar  1 00:01:00 web1 sshd[9]: Accepted password for root from 198.51.100.7 port 4 ssh2"],
    ["java", "2025-03-01 00:01:00.000  INFO [http-exec-1] c.shop.Orders - Order 7 cancelled by admin"],
  ];
  for (const [format, line] of cases) {
    assert.ok(
      patternsOf(around(format, line)).includes(`line 3`) && patternsOf(around(format, line)).includes(line),
      line,
    );
  }
});

Deno.test("severity is read through colours, numeric levels and exception names, but not from empty fields", () => {
  const severities = {
    "\x1b[31mERROR\x1b[0m disk": 2,
    '{"level":50,"msg":"a"}': 2,
    '{"PRIORITY":"2","MESSAGE":"a"}': 3,
    "2025 caught com.aws.S3Exception: gone": 2,
    '{"error":null,"status":200}': 0,
    "done failed=0 err=<nil>": 0,
    '"GET /error.html HTTP/1.1" 200 503': 0,
  };
  for (const [line, severity] of Object.entries(severities)) {
    assert.equal(survey(line).patterns[0].severity, severity, line);
  }
});

Deno.test("a stack trace stays with its line", () => {
  const java = [
    "Request failed",
    "java.lang.IllegalStateException: closed",
    "\tat a.Pool.take(Pool.java:3)",
    "Caused by: a.B: c",
  ];
  const traces = [
    java,
    [
      "Job failed",
      "Traceback (most recent call last):",
      '  File "a.py", line 1, in <module>',
      "    run()",
      "KeyError: 'id'",
    ],
    ["panic: nil map", "", "goroutine 1 [running]:", "main.(*Server).run(0xc000012345)", "\t/src/main.go:8 +0x1d"],
    ["PHP Fatal error: Uncaught", "Stack trace:", "#0 /srv/a.php(3): f()", "#1 {main}"],
  ].map((lines) => `Mar  1 00:01:00 ${lines.join("\n")}`);
  const prefixed = [java, ["BUG: soft lockup", "Call Trace:", " dump_stack+0x1/0x2", " schedule+0x3/0x4"]]
    .map((lines) => lines.map((line) => `Mar  1 00:01:00 web1 app[77]: ${line}`).join("\n"));
  for (const trace of [...traces, ...prefixed]) {
    assert.ok(patternsOf(around("syslog", trace)).includes(`line 3001]\n${trace}\n`), trace);
  }
});

Deno.test("another exception under the same line is another pattern, and a long trace keeps its cause", () => {
  const frames = "\tat org.framework.Filter.next(Filter.java:1)\n".repeat(150);
  const entry = "2025-03-01 00:01:00.000 ERROR [http-exec-1] c.shop.Payments - Payment 1 failed\n" +
    `java.lang.RuntimeException: no\n${frames}Caused by: java.sql.SQLException: pool is empty\n${frames}\t... 9 more`;
  assert.match(
    patternsOf(around("java", entry)),
    /RuntimeException: no\n[^×]*\[… 141 lines\]\nCaused by: .*pool is empty\n[^×]*9 more/,
  );
});

Deno.test("a flood of unlike lines and errors crowds out nothing worse, and what is left out is told", () => {
  const error = "Mar  1 00:09:00 web1 app[1]: cannot open the database";
  const text = condense(`${gibberish(12_000)}${error}\n${gibberish(6000, "error ")}${OOM}\n${gibberish(500)}`);
  assert.ok(text.includes(OOM) && text.includes(error));
  assert.match(
    text,
    /left out: [\d,]+ patterns \([\d,]+ with errors\) of [\d,]+ lines, [\d,]+ lines too varied to group/,
  );
  assert.ok(Buffer.byteLength(text) <= 65_536);
});

Deno.test("a line without end is cut and told of, and the next is read", () => {
  const text = condense(`start ${"word ".repeat(200_000)}\n${OOM}\n${makeLog("syslog", 1000)}`);
  assert.ok(text.includes(`line 2]\n${OOM}`));
  assert.match(text, /all but the first 64.0 KB of 1 line/);
});

Deno.test("cutting and reordering leave no part of a secret unmasked", () => {
  const random = seededRandom(3);
  const base64 = (length) => Buffer.from(Array.from({ length }, () => random(256))).toString("base64");
  const token = `ghp_${"a1B".repeat(12)}`;
  const key = Array.from({ length: 5 }, () => base64(48));
  const pem = ["BEGIN PRIVATE KEY", ...key, "END PRIVATE KEY"]
    .map((line) => `Mar  1 00:01:00 web1 app[7]: ${line.includes(" ") ? `-----${line}-----` : line}`);
  const log = makeLog("syslog", 3000, { 5: `${"word ".repeat(96)}${token}`, 9: pem.join("\n") });
  const sent = new Masker().mask(condense(log));
  for (const secret of [token, ...key]) assert.ok(!sent.includes(secret.slice(0, 10)), secret);
  assert.ok(sent.includes("Accepted publickey"));
});

Deno.test("CRLF gives the same patterns", () => {
  const log = makeLog("java", 3000);
  assert.equal(patternsOf(log.replaceAll("\n", "\r\n")), patternsOf(log));
});

Deno.test("any bytes, split anyhow, give the same digest within its budget", async () => {
  const piece = fc.oneof(
    fc.constantFrom("\n", "\n", "\tat a", " ", "error", "app[1]: ", "\x1b[", "Caused by", "é".repeat(900)).map((text) =>
      Buffer.from(text)
    ),
    fc.uint8Array({ maxLength: 8 }),
  );
  const logs = fc.array(piece, { maxLength: 400, size: "max" }).map((pieces) => Buffer.concat(pieces));
  await fc.assert(
    fc.property(logs, fc.integer({ min: 1, max: 500 }), fc.integer({ min: 2048, max: 9000 }), (log, slice, budget) => {
      const { text } = render(survey(log, slice), budget, "");
      assert.equal(text, condense(log, budget));
      assert.ok(Buffer.byteLength(text) <= budget);
    }),
    { seed: 1, numRuns: 150 },
  );
});
