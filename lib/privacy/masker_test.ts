import * as fc from "fast-check";
import assert from "node:assert/strict";
import { loadSamples } from "../../tests/masking/corpus.ts";
import { Masker } from "./masker.ts";
import { PLACEHOLDER } from "./placeholder.ts";

const LINES = loadSamples().flatMap(({ text }) => text.split(/(?<=\n)/));
const FRAGMENTS = [
  "PSSH_SECRET_",
  "PSSH",
  "pssh secret",
  "_SECRET_",
  "SECRET_",
  "0123abcd",
  "password=",
  '"',
  "\\",
  "\n",
  " ",
  "P",
];
const texts = fc.array(
  fc.oneof(fc.constantFrom(...LINES), fc.constantFrom(...FRAGMENTS), fc.string({ unit: "binary", maxLength: 4 })),
)
  .map((parts) => parts.join(""));

function streamed(masker, text, sizes) {
  const restorer = masker.restorer();
  let restored = "";
  for (let at = 0, index = 0; at < text.length;) {
    restored += restorer.push(text.slice(at, at += sizes[index++ % sizes.length]));
  }
  return restored + restorer.end();
}

Deno.test("any text comes back as it was, however the answer is split", async () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });
  await fc.assert(
    fc.property(texts, sizes, (text, sizes) => {
      const masker = new Masker();
      assert.equal(streamed(masker, masker.mask(text), sizes), text);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

Deno.test("a secret keeps its placeholder, and is masked wherever else it stands", () => {
  const masker = new Masker();
  const [first] = masker.mask("DB_PASSWORD=Tr0ub4dor\n").match(PLACEHOLDER);
  assert.equal(masker.mask("login with Tr0ub4dor failed"), `login with ${first} failed`);
  assert.deepEqual(
    new Masker({ seed: "a" }).maskValue(["saw Tr0ub4dor", "password=Tr0ub4dor"]).join().includes("Tr0ub"),
    false,
  );
  assert.equal(masker.count, 1);
});

Deno.test("a password that is an ordinary word is masked only where it is a password", () => {
  assert.match(new Masker().mask("user=postgres password=postgres"), /^user=postgres password=PSSH_SECRET_\w{8}$/);
});

Deno.test("a placeholder means nothing to another conversation", () => {
  const [ours, theirs] = [new Masker(), new Masker()];
  theirs.mask("password=theirs1");
  assert.throws(() => theirs.restore(ours.mask("password=ours1")), /no placeholder for a secret/);
});

Deno.test("a mangled or invented placeholder fails, wherever it is split", () => {
  const masker = new Masker({ seed: "fixed" });
  const [real] = masker.mask("password=hunter2").match(PLACEHOLDER);
  const other = real.slice(0, -1) + (real.endsWith("0") ? "1" : "0");
  const mangled = [
    other,
    real.slice(0, -1),
    `${real}0`,
    real.toLowerCase(),
    real.replaceAll("_", "\\_"),
    real.slice(5),
    "PSSH_SECRET_X",
  ];
  for (const word of mangled) {
    for (let size = 1; size < 30; size++) {
      assert.throws(() => streamed(masker, `a = ${word}\n`, [size]), /no placeholder/, word);
      assert.throws(() => streamed(masker, word, [size]), /no placeholder/, word);
    }
  }
});

Deno.test("input that looks like a placeholder survives, and gives no secret away", () => {
  const masker = new Masker();
  const [real] = masker.mask("password=hunter2").match(PLACEHOLDER);
  assert.equal(masker.restore(masker.mask(`echo ${real}`)), `echo ${real}`);
  assert.equal(masker.count, 1);
});

Deno.test("a secret is escaped in a JSON answer", () => {
  const masker = new Masker();
  const [placeholder] = masker.mask(`password = a"b\\c`).match(PLACEHOLDER);
  const restorer = masker.restorer({ json: true });
  assert.deepEqual(JSON.parse(restorer.push(`["${placeholder}"]`) + restorer.end()), ['a"b\\c']);
});

Deno.test("an answer goes back to the model with its placeholders", () => {
  const masker = new Masker();
  const answer = `Use ${masker.mask("password=sunshine").match(PLACEHOLDER)[0]} there.`;
  assert.equal(masker.mask(masker.restore(answer)), answer);
});

Deno.test("the user's patterns mask their first group or their whole match", () => {
  const masker = new Masker({ patterns: ["(?i)acme-\\d+", "employee (\\w+)", "x*"] });
  assert.equal(masker.mask("ACME-12, employee bob").replace(PLACEHOLDER, "?"), "?, employee ?");
});

Deno.test("with masking off, text passes both ways untouched", () => {
  const masker = new Masker({ enabled: false });
  const text = "password=hunter2 PSSH_SECRET_0";
  assert.equal(masker.mask(text), text);
  assert.equal(masker.restore(text), text);
});

Deno.test("a name that ends like a placeholder is no mangled one, wherever it is split", () => {
  const text = "APP_SECRET_1345b796 is set, and so on for a while\n";
  const restorer = new Masker().restorer();
  assert.equal([...text].map((character) => restorer.push(character)).join("") + restorer.end(), text);
});

Deno.test("types, expressions and paths are not masked, there or in a later text", () => {
  const masker = new Masker();
  for (
    const text of [
      "interface Login {\n  password: string;\n}\n",
      "class Settings:\n    api_key: Optional[str]\n",
      "ops : TTY=pts/0 ; PWD=/backup ; USER=root ; COMMAND=/bin/ls\n",
      "name: string;\nlimit: Optional[str]\n/dev/sdb1 on /backup\n",
    ]
  ) assert.equal(masker.mask(text), text);
});

Deno.test("two lines that share an id still do when it is masked", () => {
  for (const id of ["8fKq2ZxW7vTb9LmQ4yHd", "6f1c2a9e-4b7d-4e31-9a55-0c8d7e2b1f34"]) {
    const log =
      `[${id}] started\nlogin session=${id} ok\nGET /cart/${id}/items\nrequest_id=${id}\n{"m":"lost\\n${id}"}\n`;
    const placeholders = new Masker().mask(log).match(/PSSH_SECRET_\w{8}/g);
    assert.deepEqual([placeholders.length, new Set(placeholders).size], [5, 1], id);
  }
});

Deno.test("a factory default is masked, and named as one", () => {
  const masker = new Masker();
  const masked = masker.mask("rocommunity public\nrequirepass foobared\nmasterauth tigerlily\n");
  const [community, password, chosen] = masked.match(/PSSH_SECRET_\w{8}/g);
  assert.ok(chosen);
  assert.equal(
    masker.noteOnDefaults(masked),
    `These placeholders stand for well-known default values: ${community}, ${password}.`,
  );
  assert.equal(masker.noteOnDefaults(chosen), undefined);
});
