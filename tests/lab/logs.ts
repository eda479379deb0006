// Logs in the formats that servers write, made from a seed.
import { seededRandom } from "./random.ts";

type Random = (bound: number) => number;

const pick = <T>(random: Random, items: readonly T[]) => items[random(items.length)]!;
const letters = (random: Random, length: number) =>
  Array.from({ length }, () => String.fromCharCode(97 + random(26))).join("");
const hex = (random: Random) => random(2 ** 31).toString(16) + random(2 ** 31).toString(16);
const address = (random: Random) => `203.0.${random(256)}.${random(256)}`;
const iso = (line: number) => new Date(Date.UTC(2025, 2, 1) + line * 20).toISOString();
const path = (random: Random) =>
  pick(random, ["/", "/cart", `/items/${random(9999)}`, `/tag/${letters(random, 6)}`, `/static/${hex(random)}.js`]);

const AGENTS = [
  "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
  "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Safari/605.1.15",
  "curl/8.5.0",
];

function daemon(random: Random): string {
  const pid = 1000 + random(60_000);
  return pick(random, [
    () => `sshd[${pid}]: Accepted publickey for ${letters(random, 5)} from ${address(random)} port ${pid} ssh2`,
    () =>
      `sshd[${pid}]: Failed password for invalid user ${letters(random, 7)} from ${address(random)} port ${pid} ssh2`,
    () => `CRON[${pid}]: pam_unix(cron:session): session opened for user root(uid=0) by (uid=0)`,
    () => `systemd[1]: Started session-${pid}.scope - Session ${pid} of User ${letters(random, 5)}.`,
    () => `postfix/smtp[${pid}]: ${hex(random)}: to=<${letters(random, 6)}@example.com>, delay=0.${pid}, status=sent`,
    () =>
      `kernel: [${pid}.${random(999)}] [UFW BLOCK] IN=eth0 OUT= SRC=${address(random)} PROTO=TCP DPT=${random(999)}`,
  ])();
}

export const FORMATS = {
  syslog: (random: Random, line: number) => `Mar  1 ${iso(line).slice(11, 19)} web1 ${daemon(random)}`,
  journald: (random: Random, line: number) => `${iso(line).slice(0, 19)}+0000 web1 ${daemon(random)}`,
  nginx: (random: Random, line: number) =>
    `${address(random)} - - [01/Mar/2025:${iso(line).slice(11, 19)} +0000] "${pick(random, ["GET", "GET", "POST"])} ${
      path(random)
    } HTTP/1.1" ${pick(random, [200, 200, 200, 304, 404])} ${random(90_000)} "-" "${pick(random, AGENTS)}"`,
  java(random: Random, line: number) {
    const start = `${iso(line).replace("T", " ").slice(0, -1)} `;
    if (random(200)) {
      return `${start} INFO [http-exec-${random(50)}] c.shop.Orders - Order ${random(1e6)} placed by ${
        letters(random, 6)
      }`;
    }
    return `${start}ERROR [http-exec-${random(50)}] c.shop.Payments - Payment ${random(1e6)} failed\n` +
      "java.net.SocketTimeoutException: Read timed out\n\tat java.base/sun.nio.ch.NioSocketImpl.timedRead(NioSocketImpl.java:288)\n" +
      "\tat com.shop.Payments.charge(Payments.java:71)";
  },
  json: (random: Random, line: number) =>
    JSON.stringify({
      level: "info",
      time: iso(line),
      msg: pick(random, ["request completed", "cache refreshed", "job queued"]),
      path: path(random),
      user: letters(random, 6),
      trace: hex(random),
      error: null,
    }),
};

/** `count` entries. `planted` puts given ones in place of some, by their index. `start` is how many came before. */
export function makeLog(
  format: keyof typeof FORMATS,
  count: number,
  planted: Record<number, string> = {},
  seed = 1,
  start = 0,
): string {
  const random = seededRandom(seed);
  return Array.from({ length: count }, (_, index) => `${planted[index] ?? FORMATS[format](random, start + index)}\n`)
    .join("");
}

export const OOM = "Mar  1 00:03:20 web1 kernel: [912.4] Out of memory: Killed process 4121 (java) total-vm:8123456kB";
