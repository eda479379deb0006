import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { writeFiles } from "../lab/process.ts";
import { ISOLATED } from "../lab/server.ts";
import { put, sh } from "./fixture.ts";
import { startTools, testTools } from "./toolboxes.ts";

const lines = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => `line ${from + index}\n`).join("");
const PNG = Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), randomBytes(200_000)]);

testTools("read and ls", async (t, { server, host, toolbox, tool, text }) => {
  const { home } = toolbox.system;
  await put(host, {
    "small": lines(1, 5),
    "long": lines(1, 50_000),
    "wide": `${"é".repeat(40)}\n`.repeat(1500),
    "one line": "word ".repeat(100_000),
    "-it's $(odd)\n*": "odd",
    "latin": Buffer.from("caf\xe9\r\n", "latin1"),
    "empty": "",
    "photo.png": PNG,
    "text.png": "not a picture",
    "program": Buffer.from("\x7fELF\0\x01\0\x02".repeat(100)),
    "dir/.hidden": "",
    "dir/sub/secret": "key",
  });

  await t.step("a range is the same from a small file and a long one", async () => {
    assert.equal(await text("read", { path: "~/small" }), lines(1, 5));
    for (const path of ["small", "long"]) {
      assert.match(
        await text("read", { path, offset: 2, limit: 2 }),
        /^line 2\nline 3\n\[Showing lines 2 to 3;.*offset=4\.\]$/,
      );
    }
    assert.equal(await text("read", { path: "small", offset: -2, limit: null }), lines(4, 5));
    assert.equal(await text("read", { path: "long", offset: -2 }), lines(49_999, 50_000));
    assert.equal(await text("read", { path: "long", offset: 49_999 }), lines(49_999, 50_000));
    await assert.rejects(text("read", { path: "small", offset: 9 }), /only 5 lines/);
    await assert.rejects(text("read", { path: "long", offset: 50_001 }), /fewer than 50001 lines/);
  });

  await t.step("a long file keeps both ends under 50 KB, and paging loses no line", async () => {
    const long = await text("read", { path: "long" });
    assert.match(long, /^line 1\n[^]*line 2000\n\[.*offset=2001\. It ends with:\]\nline \d+\n[^]*line 50000\n$/);
    let [seen, offset] = ["", 1];
    while (offset) {
      const page = await text("read", { path: "wide", offset, limit: 5000 });
      assert.ok(Buffer.byteLength(page) < 50_000);
      seen += page.replace(/\[Showing.*$/, "");
      offset = Number(page.match(/offset=(\d+)/)?.[1]);
    }
    assert.equal(seen, `${"é".repeat(40)}\n`.repeat(1500));
    const line = await text("read", { path: "one line" });
    assert.ok(line.length < 50_000 && line.includes("only the start of line 1"));
  });

  await t.step("a 10 GB log is cut on the server", async () => {
    Deno.writeTextFileSync(`${server.home}/huge`, lines(1, 9000));
    Deno.truncateSync(`${server.home}/huge`, 10e9);
    Deno.writeTextFileSync(`${server.home}/huge`, "\nthe end\n", { append: true });
    assert.match(await text("read", { path: "huge", offset: 7, limit: 1 }), /^line 7\n.*10000000009 bytes/);
    assert.match(await text("read", { path: "huge" }), /^line 1\n[^]*the end\n$/);
  });

  await t.step("images are images, and other bytes do no harm", async () => {
    assert.deepEqual((await tool("read", { path: "photo.png" })).image, {
      mimeType: "image/png",
      data: PNG.toString("base64"),
    });
    assert.deepEqual(await tool("read", { path: "text.png" }), { text: "not a picture" });
    assert.match(await text("read", { path: "program" }), /is a binary file of 800 bytes/);
    assert.equal(await text("read", { path: "latin" }), "café\r\n");
    assert.equal(await text("read", { path: "empty" }), "[the file is empty]");
    assert.equal(await text("read", { path: "-it's $(odd)\n*" }), "odd");
    if (Deno.build.os === "linux") assert.match(await text("read", { path: "/proc/meminfo" }), /^MemTotal/);
  });

  await t.step("what cannot be read is refused at once, with the cause", async () => {
    await sh(host, "mkfifo pipe; ln -s loop loop; echo >closed; chmod 0 closed");
    const causes = {
      pipe: /not a regular/,
      "/dev/zero": /not a regular/,
      dir: /is a directory/,
      loop: /too many levels/,
    };
    for (const [path, cause] of Object.entries({ ...causes, "no/such": /no such file/, closed: /permission denied/ })) {
      await assert.rejects(text("read", { path }), cause);
    }
    await assert.rejects(text("read", { path: "closed" }), ({ hint }) => /sudo/.test(hint));
    assert.throws(() => toolbox.parse("read", { file: "small" }), /wrong arguments for read: path/);
    assert.throws(() => toolbox.parse("cat", {}), /no tool named cat/);
  });

  await t.step("a plan names the file behind the links", async () => {
    await sh(host, "ln -s dir/sub shortcut; ln -s ../shortcut/secret dir/notes; ln -s dir/notes readme");
    assert.deepEqual((await toolbox.parse("read", { path: "readme" }).plan()).files, [`${home}/dir/sub/secret`]);
    assert.deepEqual((await toolbox.parse("read", { path: "shortcut/../.hidden" }).plan()).files, [
      `${home}/dir/.hidden`,
    ]);
  });

  await t.step("ls marks kinds and says what it left out", async () => {
    assert.equal(await text("ls", { path: "dir" }), ".hidden\nnotes@\nsub/\n");
    assert.equal(await text("ls", { path: "dir", limit: 1 }), ".hidden\n[Showing at most 1 of 3 entries.]");
    await assert.rejects(text("ls", { path: "small" }), /not a directory/);
    assert.deepEqual(await toolbox.subdirectories("dir"), ["sub"]);
    await assert.rejects(toolbox.changeDirectory("nowhere"), /cannot enter/);
    await toolbox.changeDirectory("dir/sub");
    assert.equal(await text("ls", {}), "secret\n");
  });
});

Deno.test("a read that never ends is given up, and the next call works", async () => {
  const commands = Deno.makeTempDirSync({ dir: "/var/tmp" });
  Deno.chmodSync(commands, 0o755);
  writeFiles(commands, { tail: "#!/bin/sh\nexec sleep 999\n" });
  const server = { commands: { tail: `${commands}/tail` }, files: { stuck: "line\n".repeat(9000) } };
  await using tools = await startTools(server, { lookSeconds: 1 });
  await assert.rejects(tools.text("read", { path: "stuck" }), /read of .*stuck took over 1 seconds/)
    .finally(() => Deno.removeSync(commands, { recursive: true }));
  assert.match(await tools.text("bash", { command: "echo next" }), /^next/);
});

Deno.test("~bob alone is that user's home", { ignore: !ISOLATED }, async () => {
  await using tools = await startTools({ files: { "~other/wrong": "" } });
  Deno.writeTextFileSync(`${tools.server.root}/other/right`, "");
  assert.equal(await tools.text("ls", { path: "~other" }), "right\n");
  assert.equal(await tools.text("ls", { path: "./~other" }), "wrong\n");
});
