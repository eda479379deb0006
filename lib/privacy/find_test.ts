import assert from "node:assert/strict";
import { must } from "../../tests/lab/process.ts";
import { seededRandom } from "../../tests/lab/random.ts";
import { loadSamples, score } from "../../tests/masking/corpus.ts";
import { HOSTILE, OPENINGS, repeated } from "../../tests/masking/hostile.ts";
import { quote } from "../base/sh.ts";
import { findSecrets } from "./find.ts";

Deno.test("every labelled secret is found, and nothing else", () => {
  for (let seed = 1; seed <= 20; seed++) {
    for (const sample of loadSamples("tuned", seed)) {
      const { missed, wrong } = score(sample);
      assert.deepEqual({ missed, wrong }, { missed: [], wrong: [] }, `${sample.title}, seed ${seed}`);
    }
  }
});

Deno.test("CRLF and a byte order mark change nothing", () => {
  const secretsOf = (text) => findSecrets(text).map((span) => text.slice(...span).replaceAll("\r", ""));
  for (const { title, text } of loadSamples("tuned")) {
    assert.deepEqual(secretsOf(text.replaceAll("\n", "\r\n")), secretsOf(text), title);
    assert.deepEqual(secretsOf(`\ufeff${text}`), secretsOf(text), title);
  }
});

Deno.test("a setting is found behind the prefixes of grep, cat -n and diff", () => {
  for (const prefix of ["conf/redis.conf:12:", "/etc/redis.conf:", "12:", "    12\t", "+", "-", "> "]) {
    const text = `${prefix}requirepass foobared\n`;
    assert.deepEqual(findSecrets(text).map((span) => text.slice(...span)), ["foobared"], prefix);
  }
});

Deno.test("a setting is found in a coloured log and in a process's environment", () => {
  for (const text of ["login \x1b[36mpassword\x1b[0m=foobared ok", "A=1\0DB_PASSWORD=foobared\0B=2"]) {
    assert.deepEqual(findSecrets(text).map((span) => text.slice(...span)), ["foobared"]);
  }
});

Deno.test("no line of a real private key is left, whole or cut", async () => {
  const directory = Deno.makeTempDirSync();
  for (const [index, kind] of ["-t ed25519", "-t ecdsa -m PEM", "-t rsa -b 2048 -m PKCS8"].entries()) {
    await must(["ssh-keygen", "-q", ...kind.split(" "), "-N", "", "-f", `${directory}/${index}`]);
    const lines = Deno.readTextFileSync(`${directory}/${index}`).trimEnd().split("\n");
    const body = lines.slice(1, -1);
    for (const part of [lines, lines.slice(0, 3), lines.slice(-3), body]) {
      for (
        const text of [part.join("\n"), part.join("\r\n"), ...(part === body ? [] : [JSON.stringify(part.join("\n"))])]
      ) {
        let left = text;
        for (const [start, end] of findSecrets(text).reverse()) left = left.slice(0, start) + left.slice(end);
        assert.deepEqual(body.filter((line) => line.length > 12 && left.includes(line)), [], text);
      }
    }
  }
  Deno.removeSync(directory, { recursive: true });
});

// At this size a quadratic finder would run for minutes, and a recursive one would overflow its stack.
Deno.test("hostile lines are read to their end", () => {
  const last = "\nPASSWORD=the-last-one\n";
  const texts = [
    ...HOSTILE.map((piece) => repeated(piece, 200_000)),
    ...OPENINGS.map((start) => start + "a".repeat(8e6)),
  ];
  for (const text of texts) {
    assert.ok(findSecrets(text + last).at(-1)[1] >= text.length + last.length - 1, text.slice(0, 40));
  }
});

Deno.test("too many secrets are refused, never let through", () => {
  assert.throws(() => findSecrets("password=abc1\n".repeat(100_001)), /more than 100000 secrets/);
});

Deno.test("a generated password is masked whole, whatever signs it holds", () => {
  const random = seededRandom(1);
  const forms = [
    (password) => `DB_PASSWORD=${quote(password)}\nPORT=1`,
    (password) => `DB_PASSWORD="${password.replace(/["\\]/g, "\\$&")}"\nPORT=1`,
    (password) => JSON.stringify({ password, port: 1 }),
    (password) => `db:\n  password: '${password.replaceAll("'", "''")}'\n  port: 1`,
    (password) => `define('DB_PASSWORD', '${password.replace(/['\\]/g, "\\$&")}');`,
    (password) => `<password>${password.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</password>`,
    (password) => `mysql -u app -p${quote(password)} shop`,
  ];
  const masked = (text) => findSecrets(text).reduceRight((left, [a, b]) => left.slice(0, a) + left.slice(b), text);
  for (let round = 0; round < 300; round++) {
    const password = String.fromCharCode(...Array.from({ length: 20 }, () => 33 + random(94)));
    for (const form of forms) assert.equal(masked(form(password)), masked(form("Zq9!xW2k")), form(password));
  }
});

Deno.test("a template's closing tag is no part of a last line that has no line break", () => {
  const secretsOf = (text) => findSecrets(text).map((span) => text.slice(...span));
  for (const { text, secrets } of loadSamples("tuned")) {
    for (const [, end] of secrets) {
      const input = text.slice(0, text.indexOf("\n", end));
      assert.deepEqual(secretsOf(`${input}</config>\n`), secretsOf(`${input}\n</config>\n`), input.slice(-80));
    }
  }
});
