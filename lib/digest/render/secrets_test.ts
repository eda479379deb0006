import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { condense, lines } from "../../../tests/lab/digests.ts";
import { makeLog } from "../../../tests/lab/logs.ts";
import { seededRandom } from "../../../tests/lab/random.ts";
import { loadSamples } from "../../../tests/masking/corpus.ts";
import { Masker } from "../../privacy/masker.ts";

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
