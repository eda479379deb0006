import assert from "node:assert/strict";
import { at, condense, lines, patternsOf, section } from "../../../tests/lab/digests.ts";
import { makeLog } from "../../../tests/lab/logs.ts";
import { seededRandom } from "../../../tests/lab/random.ts";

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
  const planted = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [15_000 + 4 * n, request("203.9.100.7")]));
  const text = await condense(makeLog("nginx", 20_000, planted));
  const [, count] = /^over [\d,]+ values, commonest 203.9.100.7 ×(\d+)\+ \(at 00:05:00\)/.exec(
    section(text, "Addresses"),
  );
  assert.ok(count > 480 && count <= 500);
});

Deno.test("so is one that starts after a long time in which nothing stood out", async () => {
  for (const top of ["10.9.100.7", "198.51.100.7"]) {
    const address = (n) => n > 90_000 && n % 8 === 3 ? top : `10.${n >> 16}.${n >> 8 & 255}.${n & 255}`;
    const [, count] = new RegExp(`A is over .* commonest ${top} ×([\\d,]+)\\+`).exec(
      await patternsOf(lines(100_000, (n) => `from ${address(n)}`)),
    );
    assert.ok(count.replace(",", "") > 1000 && count.replace(",", "") <= 1250, count);
  }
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

Deno.test("a value that stops coming has its times, though its pattern goes on", async () => {
  const path = (n) => n % 150 === 0 && n < 3000 ? "/pay" : `/page${n % 60}`;
  assert.match(
    await patternsOf(lines(6000, (n) => `${at(n)} GET ${path(n)} ok`)),
    /\/pay ×20 \(00:00:00 to 00:47:30\)/,
  );
});

const client = (n) => `${[10, 172, 192][n % 3]}.${n % 31}.${n >> 8 & 255}.${n & 255}`;

Deno.test("a stranger is quoted though more values came before it than can be counted", async () => {
  const patterns = await patternsOf(lines(60_000, (n) => {
    const path = n === 55_000 ? "/uploads/cmd.php" : `/${n % 2 ? "cart" : "items"}/${n}`;
    return `${at(n)} ${n === 50_000 ? "203.0.113.9" : client(n)} got ${path}`;
  }));
  assert.match(patterns, /A is over .*; rarest 203.0.113.9 ×1\+?$/m);
  assert.match(patterns, /B is over .*; rarest \/uploads\/cmd.php ×1\+?; .*\/items\/… ×29,999\b(?!\+)/);
  assert.ok(patterns.includes(`a rare A: ${at(50_000)} 203.0.113.9 got /items/50000\n`));
  assert.match(patterns, /a rare B: .* got \/uploads\/cmd.php\n/);
});

Deno.test("no value is called rare only because its like went uncounted", async () => {
  // The second network is a new one, and then becomes as common as the first.
  const log = lines(90_000, (n) => `${at(n)} query from ${n > 9000 && n % 2 ? 100 : 10}.0.${n >> 8 & 255}.${n & 255}`);
  assert.doesNotMatch(await condense(log), /rare(?!st and)/);
  assert.doesNotMatch(await condense(lines(90_000, (n) => `${at(n)} query from ${client(n)}`)), /rare(?!st and)/);
});

Deno.test("a value that was counted late has the time when it began, as a bound", async () => {
  const from = (n) => n >= 7200 && n <= 9600 && n % 10 === 0 ? "10.9.200.41" : client(n);
  const text = await condense(lines(12_000, (n) => `${at(n)} client ${from(n)}#${32_768 + n}: query`));
  assert.match(section(text, "Addresses"), /commonest 10.9.200.41 ×24[01]\+ \(at least 02:00:[01]0 to 02:40:00\)/);
});

Deno.test("a number far below the others is quoted, and the low end of an even spread is not", async () => {
  const written = (size) => patternsOf(lines(5000, (n) => `${at(n)} volume v${n} wrote ${size(n)} blocks`));
  const one = await written((n) => n === 900 ? 0 : 800_000 + n * 7 % 1000);
  assert.match(one, /the next smallest is 800000\n {2}smallest B: .* volume v900 wrote 0 blocks/);
  const two = await written((n) => n === 60 || n === 120 ? 8 : 800_000 + n * 7 % 1000);
  assert.match(two, /all but 2 \(00:01:00 to 00:02:00\) are 800000 or more/);
  assert.doesNotMatch(await written((n) => n * 7 % 1000), /smallest/);
});

Deno.test("a slow spell has its times, and the end of a counter is none", async () => {
  const took = (n) => (80 + n * 7 % 41) * (n >= 3600 && n < 4200 ? 3 : 1);
  const patterns = await patternsOf(lines(9000, (n) => `${at(n)} request ${n} took ${took(n)}ms`));
  assert.match(patterns, /B is .*; 600 are 240ms or more \(01:00:00 to 01:09:59\)/);
  assert.doesNotMatch(patterns, /A is .*or more/);
});
