import assert from "node:assert/strict";
import { must } from "../../tests/lab/process.ts";
import { seededRandom } from "../../tests/lab/random.ts";
import { loadSamples, score } from "../../tests/masking/corpus.ts";
import { HOSTILE, OPENINGS, repeated } from "../../tests/masking/hostile.ts";
import { quote } from "../base/sh.ts";
import { findSecrets } from "./find.ts";

Deno.test("every labelled secret is found, and nothing else", () => {
  for (let seed = 1; seed <= 20; seed++) {
    for (const sample of loadSamples(seed)) {
      const { missed, wrong } = score(sample);
      assert.deepEqual({ missed, wrong }, { missed: [], wrong: [] }, `${sample.title}, seed ${seed}`);
    }
  }
});

Deno.test("CRLF and a byte order mark change nothing", () => {
  const secretsOf = (text) => findSecrets(text).map((span) => text.slice(...span).replaceAll("\r", ""));
  for (const { title, text } of loadSamples()) {
    assert.deepEqual(secretsOf(text.replaceAll("\n", "\r\n")), secretsOf(text), title);
    assert.deepEqual(secretsOf(`\ufeff${text}`), secretsOf(text), title);
  }
});

const eachLine = (prefixOf) => (text) =>
  text.split(/(?<=\n)/).map((line, index) => prefixOf(index + 1) + line).join("");
const WRAPPERS = {
  "grep -r": eachLine(() => "/etc/app/main.conf:"),
  "grep -r, in the directory": eachLine(() => "main.conf:"),
  "grep -rn": eachLine((number) => `conf.d/main:${number}:`),
  "grep -n": eachLine((number) => `${number}:`),
  "grep -rn -C": eachLine((number) => `./main.conf-${number}-`),
  "cat -n": eachLine((number) => `${String(number).padStart(6)}\t`),
  "vim's numbers": eachLine((number) => `${String(number).padStart(3)} `),
  "vim's numbers, further down": eachLine((number) => `${number + 120} `),
  "less -N": eachLine((number) => `${String(number).padStart(7)} `),
  "a shell's prompt": eachLine(() => "deploy@web1:/srv/the-app$ "),
  "Red Hat's prompt": eachLine(() => "[root@web1 ~]# "),
  "a router's prompt": eachLine(() => "sw1(config-line)#"),
  "bat": eachLine((number) => `${String(number).padStart(4)}   │ `),
  "git blame": eachLine((number) => `3f2a9c1d (Jo Smith 2031-03-01 10:00:00 +0100 ${String(number).padStart(2)}) `),
  "the console": eachLine(() => "[   12.345678] cloud-init[812]: "),
  "a CI job": eachLine(() => "[2031-03-01T10:00:00.123Z] "),
  "kubectl logs --prefix": eachLine(() => "[pod/web-7d4b9c8f6-x2x9k/app] "),
  "docker build": eachLine(() => "#8 0.412 "),
  "diff, added": eachLine(() => "+"),
  "diff, removed": eachLine(() => "-"),
  "diff, context": eachLine(() => " "),
  "diff without -u": eachLine(() => "> "),
  "syslog": eachLine(() => "Mar  1 10:00:00 web1 app[7]: "),
  "the journal": eachLine(() => "2031-03-01T10:00:00+0100 web1 deploy.sh[7]: "),
  "Compose": eachLine(() => "web-1  | "),
  "JSON": (text) => JSON.stringify({ level: "debug", content: text }),
  "a JSON string alone": (text) => JSON.stringify(text),
  "Docker's JSON lines": (text) =>
    text.split(/(?<=\n)/).map((log) => `${JSON.stringify({ log, stream: "stdout" })}\n`).join(""),
};

Deno.test("what is masked in a plain file is masked in any wrapping, or two", () => {
  const random = seededRandom(1);
  const names = Object.keys(WRAPPERS);
  const without = (text) =>
    findSecrets(text).reduceRight((left, [a, b]) => `${left.slice(0, a)}\0${left.slice(b)}`, text);
  const leaks = [];
  for (const { title, text, secrets } of loadSamples()) {
    const plain = without(text);
    // Words that a wrapper leaves as they are.
    const words = secrets.flatMap((span) => text.slice(...span).match(/\w{4,}/g) ?? []).filter((word) =>
      !plain.includes(word)
    );
    const pairs = Array.from(
      { length: 3 },
      () => [names[random(names.length)], ["syslog", "JSON", "cat -n"][random(3)]],
    );
    for (const wrappers of [...names.map((name) => [name]), ...pairs]) {
      const wrap = (inner) => wrappers.reduce((wrapped, name) => WRAPPERS[name](wrapped), inner);
      const left = without(wrap(text));
      const leaked = words.filter((word) => left.includes(word) && !wrap(plain).includes(word));
      if (leaked.length) leaks.push(`${title}, in ${wrappers.join(" in ")}: ${leaked}`);
    }
  }
  assert.deepEqual(leaks, []);
});

Deno.test("nearly every random token is found by its shape alone", () => {
  const random = seededRandom(1);
  const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  for (const [length, least] of [[12, 850], [16, 930], [24, 980], [40, 995]]) {
    const tokens = Array.from({ length: 1000 }, () => Array.from({ length }, () => alphabet[random(62)]).join(""));
    const found = tokens.filter((token) => findSecrets(`run ${token} now`).join() === `4,${4 + length}`).length;
    assert.ok(found >= least, `${found} of 1000 with ${length} characters`);
  }
});

Deno.test("a token alone on its line takes only more base64 with it", () => {
  for (const next of ["17", "Restarting", "web1", "ExecStart", "OK"]) {
    assert.deepEqual(findSecrets(`Zk8vQ2pX7wLm4Tn9\n${next}\n`), [[0, 16]], next);
  }
  assert.deepEqual(findSecrets("Zk8vQ2pX7wLm4Tn9\nabc=\n"), [[0, 21]]);
});

Deno.test("a setting is found in a coloured log and in a process's environment", () => {
  for (const text of ["login \x1b[36mpassword\x1b[0m=foobared ok", "A=1\0DB_PASSWORD=foobared\0B=2"]) {
    assert.deepEqual(findSecrets(text).map((span) => text.slice(...span)), ["foobared"]);
  }
});

Deno.test("the carriage return that cat -A shows is not hidden with the secret before it", () => {
  const text = "user=shop^M$\npassword=marmalade^M$\nrequirepass gooseberry^M\n";
  assert.deepEqual(findSecrets(text).map((span) => text.slice(...span)), ["marmalade", "gooseberry"]);
});

Deno.test("a line of a key that looks like words is masked with its neighbours", () => {
  const [random, wordy] = ["Zk8vQ2pX7wLm4Tn9Rb3Yc6Hd", "sentRAINatestoreinterset"];
  assert.deepEqual(findSecrets(`${wordy}\n`), []);
  for (const prefix of ["", "top - 10:00 │"]) {
    const text = [wordy, wordy, random, wordy, wordy].map((line) => `${prefix}${line}\n`).join("");
    const masked = findSecrets(text).flatMap((span) => text.slice(...span).split("\n"));
    assert.deepEqual(masked, [wordy, wordy, random, wordy, wordy]);
  }
  assert.deepEqual(findSecrets(`${"3f2a9c1d".repeat(5)}\n${random}\nAbstractSingletonProxyFactory\n`), [[41, 65]]);
});

Deno.test("no line of a real private key is left, whole or cut", async () => {
  const directory = Deno.makeTempDirSync();
  for (const [index, kind] of ["-t ed25519", "-t ecdsa -m PEM", "-t rsa -b 2048 -m PKCS8"].entries()) {
    await must(["ssh-keygen", "-q", ...kind.split(" "), "-N", "", "-f", `${directory}/${index}`]);
    const lines = Deno.readTextFileSync(`${directory}/${index}`).trimEnd().split("\n");
    const body = lines.slice(1, -1);
    for (const part of [lines, lines.slice(0, 3), lines.slice(-3), body, body.slice(1, 3)]) {
      const narrow = part.flatMap((line) => line.match(/.{1,40}/g)).join("\n");
      const beside = part.map((line) => `top - 10:00 │${line}`).join("\n");
      for (const text of [part.join("\n"), part.join("\r\n"), JSON.stringify(part.join("\n")), narrow, beside]) {
        let left = text;
        for (const [start, end] of findSecrets(text).reverse()) left = left.slice(0, start) + left.slice(end);
        assert.deepEqual(
          body.flatMap((line) => line.match(/.{20}/g) ?? []).filter((piece) => left.includes(piece)),
          [],
          text,
        );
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
  for (const { text, secrets } of loadSamples()) {
    for (const [, end] of secrets) {
      const input = text.slice(0, text.indexOf("\n", end));
      assert.deepEqual(secretsOf(`${input}</config>\n`), secretsOf(`${input}\n</config>\n`), input.slice(-80));
    }
  }
});
