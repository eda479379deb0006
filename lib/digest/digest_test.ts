import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { FORMATS, makeLog, OOM } from "../../tests/lab/logs.ts";
import { seededRandom } from "../../tests/lab/random.ts";
import { loadSamples } from "../../tests/masking/corpus.ts";
import { Masker } from "../privacy/masker.ts";
import { startDigest } from "./digest.ts";

async function condense(log, { slice = Infinity, ...options } = {}) {
  const writer = startDigest(options);
  const bytes = Buffer.from(log);
  for (let at = 0; at < bytes.length; at += slice) await writer.write(bytes.subarray(at, at + slice));
  return (await writer.finish()).text;
}
const section = (text, title) => new RegExp(`^== ${title}.* ==\\n([^]*?)(?=^== |$(?![^]))`, "m").exec(text)?.[1] ?? "";
const patternsOf = async (log, options) => section(await condense(log, options), "Patterns");
const countsOf = (patterns) => [...patterns.matchAll(/^\[([\d,]+)×/gm)].map(([, count]) => +count.replaceAll(",", ""));
const around = (format, entry) => makeLog(format, 6000, { 3000: entry });
const lines = (count, make) => Array.from({ length: count }, (_, index) => `${make(index)}\n`).join("");
const iso = (seconds) => new Date(Date.UTC(2025, 2, 1) + seconds * 1000).toISOString();
const at = (seconds) => iso(seconds).slice(0, 19).replace("T", " ");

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

Deno.test("a count stands beside a template, and each value has its own", async () => {
  const from = (index) => index < 2 ? "5.36.59.76" : index % 4 ? "183.62.140.253" : `10.1.${index % 28}.1`;
  const patterns = await patternsOf(
    lines(
      2000,
      (index) => `${at(index)} sshd[${index}]: Failed password for root from ${from(index)} port ${index} ssh2`,
    ),
  );
  assert.match(
    patterns,
    /^\[2,000× error, .*\n<time> sshd\[<pid>\]: Failed password for root from <A> port <B> ssh2\n/,
  );
  assert.match(patterns, /A is 183.62.140.253 ×1,499, .*5.36.59.76 ×2 /);
});

Deno.test("a URL's query is a value of its own, and never the first line's for all", async () => {
  const url = (n) => n === 0 ? "/export?rows=900" : n === 50 ? "/cart?id=1'--" : n % 2 ? "/cart" : `/items/${n}`;
  const patterns = await patternsOf(lines(2000, (n) => `${at(n)} "GET ${url(n)}" to "http://10.0.0.1:8000${url(n)}"`));
  assert.match(patterns, /^\[2,000×.*\n<time> "GET <A><B>" to "<C><D>"\n/);
  assert.match(patterns, /B is \[empty\] ×1,998, \?rows=900 ×1 .*, \?id=1'-- ×1/);
});

Deno.test("the top client is found though it starts after thousands of others", async () => {
  const request = (address) => makeLog("nginx", 1).trim().replace(/^\S+/, address).replace("00:00:00", "00:05:00");
  const planted = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [15_000 + 4 * n, request("198.51.100.7")]));
  const text = await condense(makeLog("nginx", 20_000, planted));
  const [, count] = /^over [\d,]+ values, commonest 198.51.100.7 ×(\d+)\+ \(at 00:05:00\)/.exec(
    section(text, "Addresses"),
  );
  assert.ok(count > 480 && count <= 500);
});

Deno.test("so is one that starts after a long time in which nothing stood out", async () => {
  const address = (n) => n > 90_000 && n % 8 === 3 ? "198.51.100.7" : `10.${n >> 16}.${n >> 8 & 255}.${n & 255}`;
  const [, count] = /A is over .* commonest 198.51.100.7 ×([\d,]+)\+/.exec(
    await patternsOf(lines(100_000, (n) => `from ${address(n)}`)),
  );
  assert.ok(count.replace(",", "") > 1000 && count.replace(",", "") <= 1250, count);
});

Deno.test("the one login from a strange address is quoted, among many that are rare too", async () => {
  const random = seededRandom(4);
  const login = (index) =>
    `${at(index)} sshd[${index}]: Accepted publickey for deploy from ${
      index === 2500 ? "185.220.101.4" : `10.0.${random(2)}.${random(random(200) + 1)}`
    } port ${index} ssh2`;
  assert.match(await patternsOf(lines(5000, login)), /a rare A: \S+ 00:41:40 .* from 185.220.101.4 port/);
});

Deno.test("units that fail once each are all named, with digits in their names or without", async () => {
  const units = ["fail2ban", "apache2", "php8.2-fpm", ..."abcdefghijk".split("").map((letter) => `unit${letter}`)];
  const failures = units.map((unit, n) => [100 * n, `Mar  1 00:00:10 web1 systemd[1]: ${unit}.service: Failed now.`]);
  const patterns = await patternsOf(makeLog("syslog", 3000, Object.fromEntries(failures)));
  for (const unit of units) assert.ok(patterns.includes(`${unit}.service`), unit);
});

Deno.test("numbers have their range, and the line with an extreme is quoted", async () => {
  for (const [usual, extreme] of [["0.0#", "61.002"], ["#ms", "61s"], ["#.5µs", "1m1.2s"], ["#kB", "3GB"]]) {
    const took = (index) => index === 1234 ? extreme : usual.replace("#", 10 + index % 80);
    const patterns = await patternsOf(lines(3000, (index) => `${at(index)} job done, used ${took(index)} in all`));
    assert.match(patterns, /A is from .*; the next largest is .*8/);
    assert.ok(patterns.includes(`largest A: ${at(1234)} job done, used ${extreme} in all`), patterns);
  }
  const exits = lines(3000, (index) => `${at(index)} task ${index} exited with code ${index === 99 ? 137 : 0}`);
  assert.match(await patternsOf(exits), /\[1× error, line 100\]\n.* code 137/);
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

Deno.test("a value that stops coming has its times, though its pattern goes on", async () => {
  const path = (n) => n % 150 === 0 && n < 3000 ? "/pay" : `/page${n % 60}`;
  assert.match(
    await patternsOf(lines(6000, (n) => `${at(n)} GET ${path(n)} ok`)),
    /\/pay ×20 \(00:00:00 to 00:47:30\)/,
  );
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

Deno.test("cutting and reordering leave no part of a secret unmasked", async () => {
  const random = seededRandom(3);
  const base64 = (length) => Buffer.from(Array.from({ length }, () => random(256))).toString("base64");
  const token = `ghp_${"a1B".repeat(12)}`;
  const key = Array.from({ length: 5 }, () => base64(48));
  const pem = ["BEGIN PRIVATE KEY", ...key, "END PRIVATE KEY"]
    .map((line) => `Mar  1 00:01:00 web1 app[7]: ${line.includes(" ") ? `-----${line}-----` : line}`);
  const log = makeLog("syslog", 3000, { 5: `{${"word ".repeat(96)}${token}`, 9: pem.join("\n") });
  const sent = new Masker().mask(await condense(log));
  for (const secret of [token, ...key]) assert.ok(!sent.includes(secret.slice(0, 10)), secret);
  assert.ok(sent.includes("Accepted publickey"));
});

Deno.test("a value that only its line shows to be a secret is not listed apart from it", async () => {
  const names = [..."abcdefghijkl"].map((letter) => `SETTING_${letter}`);
  const formats = [
    (secret) => `login user=bob password=${secret} ok`,
    (secret) => `{"user":"bob","api_key":"${secret}"}`,
    (secret) => `sent Authorization: Bearer ${secret}${secret}`,
    (secret) => `COMMAND=/usr/bin/mysql -u root -p${secret} shop`,
    (secret) => `connecting to postgres://shop:${secret}@db1/shop`,
    (secret) => `GET /login?user=bob&password=${secret} HTTP/1.1`,
    (secret) => `statement: ALTER USER bob PASSWORD '${secret}'`,
    (secret) => `password="tiger9 ${secret}"`,
    (secret, n) => n % 3 === 2 ? `export DB_PASSWORD=${secret}` : `export ${names[n % 11]}=plain${n % 4}`,
    (secret) => `customer ${secret} called`,
  ];
  for (const format of formats) {
    const masker = new Masker({ patterns: ["customer (\\w+)"] });
    // The last lines, from which the masker would learn the values, have none.
    const log = lines(3000, (n) => format(`tiger9lily${n % 5 ? n % 7 : n}x`, n)) +
      lines(3000, (n) => `served page ${n}`);
    const text = await condense(log, { secretPatterns: masker.patterns, budget: 16_384 });
    assert.ok(!masker.mask(format("tiger9lily1x", 2)).includes("tiger9"), format("", 2));
    assert.doesNotMatch(masker.mask(text), /tiger9/);
  }
});

Deno.test("what masking would find in the whole input does not get through in its digest", async () => {
  const variants = [1, 2, 3, 4].map((seed) => loadSamples(seed));
  const noise = (count) => lines(count, (n) => `served page ${n} to someone who asked for it`);
  const leaks = [];
  for (const [index, { title }] of variants[0].entries()) {
    const samples = variants.slice(0, index % 2 ? 1 : 4).map((each) => each[index]);
    const log = samples.map(({ text }) => `${text}\n${noise(3)}`).join("") + noise(500);
    const [whole, sent] = [log, await condense(log, { budget: 16_384 })].map((text) => new Masker().mask(text));
    const secrets = samples.flatMap(({ text, secrets }) =>
      secrets.flatMap((span) => text.slice(...span).split(/\s*\n\s*/))
    );
    if (secrets.some((secret) => secret.length >= 6 && !whole.includes(secret) && sent.includes(secret))) {
      leaks.push(title);
    }
  }
  assert.deepEqual(leaks, []);
});

Deno.test("nor do the last rows of a long table, whose heading is far above them", async () => {
  const table = `name,host,password\n${lines(5000, (n) => `switch${n},10.0.0.${n % 200},plainword${n}`)}`;
  assert.doesNotMatch(new Masker().mask(table), /plainword/);
  assert.doesNotMatch(new Masker().mask(await condense(table)), /plainword/);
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
