// One set of expectations, whichever programs the server has.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { put, sh } from "./fixture.ts";
import { testTools } from "./toolboxes.ts";

const FILES = {
  "p/.gitignore": "build\n",
  "p/.git/config": "port 1\n",
  "p/node_modules/x/a.js": "port 2\n",
  "p/.env": "port 3\n",
  "p/build/out.js": "port 4\n",
  "p/src/a.ts": "one\nport 80\nthree\nfour\nfive\nPort 443\n",
  "p/src/deep/b c:1:.js": "export 5\nport 6\r\n",
  "p/-dash": "CAFÉ a.b (x) [y] a{b\n",
  "p/latin": Buffer.from("caf\xe9 latin\n", "latin1"),
  "p/binary": "\0\0\nport 7\n",
  "p/new\nline": "port 8\n",
  "q/many": "hit and some more words\n".repeat(5000),
  "q/wide": `hit ${"word ".repeat(1000)}\n`,
};

testTools("grep and find", async (t, { host, toolbox, text }) => {
  await put(host, FILES);
  await sh(host, "ln -s src p/link; ln -s src/a.ts p/alias.ts; mkfifo p/pipe");
  await toolbox.changeDirectory("p");
  const grep = (pattern, more) => text("grep", { pattern, ...more });
  const find = (pattern, more) => text("find", { pattern, ...more });

  await t.step("grep covers hidden and ignored files, and skips binaries, links and .git", async () => {
    const expected = ".env:1: port 3\nbuild/out.js:1: port 4\nsrc/a.ts:2: port 80\nsrc/deep/b c:1:.js:2: port 6\n";
    assert.equal(await grep("^port\\s\\d+$"), expected);
    assert.equal(await grep("\\bport [0-9]"), expected);
    assert.equal(await grep("absent"), "[Nothing matches.]");
  });

  await t.step("patterns mean the same everywhere", async () => {
    const line = "-dash:1: CAFÉ a.b (x) [y] a{b\n";
    for (const pattern of ["\\(x\\)", "[\\[]y[\\]]", "a{b", "(?:É|z)\\W.+?b", "(?i)café a", "[[:upper:]]{3}[ÉÈ]"]) {
      assert.equal(await grep(pattern), line, pattern);
    }
    assert.equal(await grep("a.b (x) [", { literal: true }), line);
    assert.equal(await grep("latin"), "latin:1: café latin\n");
    await assert.rejects(grep("port(?= )"), /lookaround/);
  });

  await t.step("glob, case, context and limit", async () => {
    assert.equal(await grep("PORT", { glob: "*.ts", ignoreCase: true }), "src/a.ts:2: port 80\nsrc/a.ts:6: Port 443\n");
    assert.equal(await grep("port [46]", { glob: "src/**/*.{js,ts}" }), "src/deep/b c:1:.js:2: port 6\n");
    assert.equal(
      await grep("ort", { path: "link", context: 1, limit: 1 }),
      "a.ts-1- one\na.ts:2: port 80\na.ts-3- three\n[There are more matches: narrow the search, or raise limit.]",
    );
    assert.equal(await grep("five", { path: "alias.ts" }), `${toolbox.directory}/src/a.ts:5: five\n`);
  });

  await t.step("a plan names the files, and any of them can be withheld", async () => {
    const plan = await toolbox.parse("grep", { pattern: "port [34]" }).plan();
    assert.deepEqual(plan.files, [".env", "build/out.js"].map((name) => `${toolbox.directory}/${name}`));
    assert.match(
      (await plan.run({ withhold: [plan.files[0]] })).text,
      /^build\/out.js:1: port 4\n\[Matches are withheld/,
    );
  });

  await t.step("a large result keeps both ends", async () => {
    const result = await grep("hit", { path: "~/q", limit: 9000 });
    assert.ok(Buffer.byteLength(result) < 50_000);
    assert.match(
      result,
      /^many:1: hit[^]*\[\d+ lines \(\d+ bytes\) cut here\][^]*\nwide:1: hit word.* \[line cut\]\n$/,
    );
  });

  await t.step("find matches names or whole paths", async () => {
    assert.equal(await find("*.{js,ts}"), "alias.ts\nbuild/out.js\nsrc/a.ts\nsrc/deep/b c:1:.js\n");
    assert.equal(await find("src/**"), "src/a.ts\nsrc/deep/\nsrc/deep/b c:1:.js\n");
    assert.equal(await find("*/[!b-z].?s"), "src/a.ts\n");
    assert.equal(await find(`${toolbox.directory}/l*`), "latin\nlink\n");
    assert.equal(
      await find("*", { limit: 2 }),
      "-dash\n.env\n[Showing the first 2: narrow the pattern, or raise limit.]",
    );
    assert.equal(await find("*line"), "[Nothing matches.]");
    await assert.rejects(find("*", { path: "nowhere" }), /no such file/);
  });

  await t.step("what could not be searched is said", async () => {
    await sh(host, "chmod 0 p/build");
    const note = "[Nothing matches. Some paths were skipped: permission denied.]";
    assert.deepEqual([await grep("port 4"), await find("out.js")], [note, note]);
    await sh(host, "chmod 700 p/build");
  });
}, { posix: true });
