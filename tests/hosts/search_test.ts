// One set of expectations, whichever programs the server has.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { put, sh } from "./fixture.ts";
import { which } from "../lab/process.ts";
import { startTools, testTools } from "./toolboxes.ts";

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
  "p/binary": `${"\0\x01".repeat(20)} port 7\n`,
  "p/new\nline": "port 8\n",
  "q/many": "hit and some more words\n".repeat(5000),
  "q/wide": `hit ${"word ".repeat(1000)}\n`,
};

testTools("grep and find", async (t, { host, toolbox, text }) => {
  await put(host, FILES);
  await sh(host, "ln -s src p/link; ln -s src/a.ts p/alias.ts; mkfifo p/pipe");
  await toolbox.changeDirectory("p");
  const SKIPPED = "Not entered: node_modules. Linked directories were not entered: link. Give one as path. " +
    "Names that hold a newline were skipped.";
  const tidy = (result) => result.replace(`[${SKIPPED}]`, "").replace(` ${SKIPPED}`, "");
  const grep = async (pattern, more) => tidy(await text("grep", { pattern, ...more }));
  const find = async (pattern, more) => tidy(await text("find", { pattern, ...more }));

  await t.step("grep covers hidden files and links to files, and names what it skipped", async () => {
    const expected = ".env:1: port 3\nalias.ts:2: port 80\nbuild/out.js:1: port 4\nsrc/a.ts:2: port 80\n" +
      "src/deep/b c:1:.js:2: port 6\n";
    assert.equal(await grep("^port\\s\\d+\\s?$"), expected);
    assert.match(await grep("\\bport [0-9]"), /js:2: port 6\n(\[Binary files match too: binary.\])?$/);
    assert.equal(await text("grep", { pattern: "absent" }), `[Nothing matches. ${SKIPPED}]`);
  });

  await t.step("a log with NULs is text, and a compressed one is named", async () => {
    await put(host, {
      "logs/syslog": `start\n${"\0".repeat(5000)}kernel: panic\nlater panic\n`,
      "logs/syslog.2.gz": "x",
    });
    assert.match(
      await grep("panic", { path: "~/logs" }),
      /^syslog:\d+: ␀\S* ?kernel: panic\nsyslog:\d+: later panic\n\[Compressed files were not unpacked: syslog.2.gz.\]$/,
    );
  });

  await t.step("many files are all searched, in order", async () => {
    await sh(host, 'mkdir lots; i=100; while [ $((i += 1)) -lt 1000 ]; do echo "é $((i % 300))" >lots/$i; done');
    assert.equal(await grep("^é\\s7$", { path: "~/lots" }), "307:1: é 7\n607:1: é 7\n907:1: é 7\n");
  });

  await t.step("! excludes names and directories", async () => {
    assert.equal(await find("*.js !build"), "src/deep/b c:1:.js\n");
    assert.equal(await find("{*.ts,*.js,!src/**}"), "alias.ts\nbuild/out.js\n");
    assert.equal(await grep("port [346]", { glob: "!*.{js,ts}" }), ".env:1: port 3\n");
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
    assert.equal(
      await grep("PORT", { glob: "*.ts", ignoreCase: true }),
      ["alias.ts", "src/a.ts"].map((name) => `${name}:2: port 80\n${name}:6: Port 443\n`).join(""),
    );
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
      /^build\/out.js:1: port 4\n\[Left out, since they hold credentials: .env/,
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
    const note = "[Nothing matches. Permission was denied: build.]";
    assert.deepEqual([await grep("port 4"), await find("out.js")], [note, note]);
    await sh(host, "chmod 700 p/build");
  });
}, { posix: true });

Deno.test("what git ignores is left out and named, unless it is asked for", async () => {
  which("git");
  await using tools = await startTools();
  const { host, text, server } = tools;
  const names = ["a.js", "a.log", "a.log2", "kept.log", "dist/b.js", "src/dist.js", "src/c.log"];
  await put(host, {
    "srv/app/.gitignore": "/dist\n*.log\n",
    ...Object.fromEntries(names.map((name) => [`srv/app/${name}`, "hit\n"])),
  });
  await sh(host, `cd srv/app; git init -q .; git add -f kept.log; git config core.fsmonitor ': >"$HOME/ran"; false'`);
  const found = async (more) => (await text("grep", { pattern: "hit", ...more })).replaceAll(":1: hit\n", " ");

  const note = (names) => `[Left out, since git ignores them: ${names}. Set includeIgnored to search them.]`;
  assert.equal(await found({ path: "srv/app" }), `a.js a.log2 kept.log src/dist.js ${note("a.log, dist/, src/c.log")}`);
  assert.equal(await found({ path: "srv/app/src" }), `dist.js ${note("c.log")}`);
  assert.equal(await found({ path: "srv/app/dist" }), "b.js ");
  assert.equal(await found({ path: "srv/app/src", includeIgnored: true }), "c.log dist.js ");
  assert.equal(
    await text("find", { pattern: "*.js", path: "srv" }),
    `app/a.js\napp/src/dist.js\n${note("app/a.log, app/dist/, app/src/c.log")}`,
  );
  assert.throws(() => Deno.statSync(`${server.home}/ran`));
});
