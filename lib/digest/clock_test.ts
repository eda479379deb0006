import assert from "node:assert/strict";
import { describeWindow, formatTime, parseWindow } from "./clock.ts";
import { groupRotated } from "./read/files.ts";
import { DigestClock, TimestampReader } from "./read/timestamps.ts";

/** 2026-05-04 10:30 on a server two hours east of UTC. */
const CLOCK = { now: Date.UTC(2026, 4, 4, 8, 30) / 1000, offset: 7200 };

Deno.test("since and until are read as people type them", () => {
  const cases = [
    ["2h", undefined, "from 2026-05-04 08:30:00"],
    ["1h30m", "10 minutes ago", "from 2026-05-04 09:00:00 to 2026-05-04 10:20:00"],
    ["-2 Days", "now", "from 2026-05-02 10:30:00 to 2026-05-04 10:30:00"],
    ["02:00", "02:05", "from 2026-05-04 02:00:00 to 2026-05-04 02:05:59"],
    ["23:50", "00:10", "from 2026-05-03 23:50:00 to 2026-05-04 00:10:59"],
    ["10:00", "11:00", "from 2026-05-04 10:00:00 to 2026-05-04 11:00:59"],
    ["yesterday", "yesterday", "from 2026-05-03 00:00:00 to 2026-05-03 23:59:59"],
    ["Yesterday 2pm", "3:15 PM", "from 2026-05-03 14:00:00 to 2026-05-03 15:15:59"],
    ["2026-05-01 02:00", "03:00:30", "from 2026-05-01 02:00:00 to 2026-05-01 03:00:30"],
    ["2026-05-01T02:00:00Z", undefined, "from 2026-05-01 04:00:00"],
    ["Dec  3 04:00", undefined, "from 2025-12-03 04:00:00"],
    [undefined, "2026/5/1", "to 2026-05-01 23:59:59"],
  ];
  for (const [since, until, meant] of cases) assert.equal(describeWindow(parseWindow(since, until, CLOCK)), meant);
});

Deno.test("what is no time is refused by name", () => {
  for (const text of ["", "2", "soon", "25:00", "2026-02-30", "5 parsecs", "99999999w", "1 ".repeat(5000)]) {
    assert.throws(() => parseWindow(text, undefined, CLOCK), /since is not a time/, text);
  }
  assert.throws(() => parseWindow("1h", "2026-05-04 08:00", CLOCK), { status: 1 });
  assert.throws(() => parseWindow("2026-05-04 09:00", "2026-05-04 08:00", CLOCK), { status: 2 });
  assert.throws(() => parseWindow("1h", "2h", CLOCK), /since \(2026-05-04 09:30:00\) is later than until/);
});

Deno.test("timestamps of every format come to the server's clock", () => {
  const lines = [
    "2026-05-03T14:05:09.123+02:00 a",
    "2026-05-03T12:05:09Z a",
    "2026-05-03 12:05:09.123 UTC [7] LOG:  a",
    "2026-05-03 14:05:09,123 INFO a",
    "2026/05/03 14:05:09 [error] 7#7: a",
    "[GIN] 2026/05/03 - 14:05:09 | 200",
    '2001:db8:11:22:33::1 - - [03/May/2026:07:05:09 -0500] "GET',
    "May  3 14:05:09 web1 a",
    "[Sun May 03 14:05:09.123456 2026] [core:error]",
    "Sun May  3 14:05:09 CEST 2026 a",
    "7:M 03 May 2026 14:05:09.123 * a",
    "03-May-2026 14:05:09.123 INFO",
    "May 03, 2026 2:05:09 PM Shop main",
    "5/3/2026 2:05:09 PM a",
    "03.05.2026 14:05:09 a",
    "E0503 14:05:09.123456 7 a.go:1] a",
    "# Time: 260503 14:05:09",
    "1777809909.123 7 10.0.0.1 TCP_MISS/200",
    '{"level":30,"time":1777809909123}',
    '{"__REALTIME_TIMESTAMP":"1777809909123456"}',
    "type=AVC msg=audit(1777809909.123:7): a",
  ];
  // One reader for all, since it remembers the last format.
  const reader = new TimestampReader(new DigestClock(CLOCK, true), CLOCK.now);
  for (const line of [...lines, ...lines.toReversed()]) {
    assert.ok(reader.read(line), line);
    assert.equal(formatTime(reader.time), "2026-05-03 14:05:09", line);
  }
  for (const line of ["[ 12.5] eth0: 00:11:22:33:44:55", "WHERE a > '2026-05-03 14:05:09'", "id 1777809909"]) {
    assert.ok(!reader.read(line), line);
  }
});

Deno.test("one log keeps its own zone, and a year begins after December", () => {
  const reader = new TimestampReader(new DigestClock(CLOCK, false), Date.UTC(2026, 0, 2) / 1000);
  const read = (line) => reader.read(line) && formatTime(reader.time);
  assert.equal(read("2026-01-01T09:00:00-05:00"), "2026-01-01 09:00:00");
  assert.equal(read("Dec 31 23:59:59 a"), "2025-12-31 23:59:59");
  assert.equal(read("Jan  1 00:00:00 a"), "2026-01-01 00:00:00");
});

Deno.test("rotated files are one log, the oldest first, under a label that tells logs apart", () => {
  const names = "a/x.log a/x.log.1 a/x.log.10.gz a/x.log.2.xz b/x.log-20260502.gz b/x.log b/x.log-20260501 " +
    "c/pg-2026-05-02_000000.log c/pg-2026-05-01_000000.log c/php8.2.log c/php7.4.log c/10.0.0.1.log";
  const logs = groupRotated(names.split(" ").map((name) => ({ name })));
  assert.deepEqual(logs.map(({ label, files }) => `${label}: ${files.map(({ name }) => name.slice(2)).join(" ")}`), [
    "a/x.log: x.log.10.gz x.log.2.xz x.log.1 x.log",
    "b/x.log: x.log-20260501 x.log-20260502.gz x.log",
    "c/pg.log: pg-2026-05-01_000000.log pg-2026-05-02_000000.log",
    "c/php8.2.log: php8.2.log",
    "c/php7.4.log: php7.4.log",
    "c/10.0.0.1.log: 10.0.0.1.log",
  ]);
});
