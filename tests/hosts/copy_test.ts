import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { planCopy } from "../../lib/host/copy.ts";
import { performCopy } from "../../lib/tools/copy.ts";
import { exists } from "../lab/process.ts";
import { ISOLATED } from "../lab/server.ts";
import { put, sh } from "./fixture.ts";
import { answering, workspaceOf } from "./policy.ts";
import { startTools } from "./toolboxes.ts";

const locate = ({ place, path }) => ({ host: place.toolbox.host, path });

async function copyFile(from, to, { meanwhile, ...options } = {}) {
  const plan = await planCopy(locate(from), locate(to));
  await meanwhile?.();
  await plan.run(options);
  return plan.to;
}

Deno.test("copy", async (t) => {
  await using one = await startTools();
  await using two = await startTools({ dropbear: ISOLATED, files: { "disk/.keep": "" } });
  const end = ({ toolbox }, path, mode = "ask") => ({ place: workspaceOf(toolbox, mode), path });
  const bytes = ({ server }, path) => Buffer.from(Deno.readFileSync(`${server.home}/${path}`));
  const stat = ({ server }, path) => Deno.statSync(`${server.home}/${path}`);
  const large = randomBytes(9_000_001);
  await put(one.host, { "it's large": large, empty: "", small: "small", ".env": "A=b\n" });

  await t.step("any content goes both ways, into a directory, and on one host", async () => {
    await sh(one.host, 'chmod 750 "it\'s large"');
    const { path } = await copyFile(end(one, "it's large"), end(two, "~"));
    assert.match(path, /\/it's large$/);
    assert.equal(stat(two, "it's large").mode & 0o777, 0o750);
    await copyFile(end(two, "it's large"), end(one, "new/back"));
    await copyFile(end(one, "new/back"), end(one, "again"));
    assert.ok(bytes(one, "again").equals(large));
    await copyFile(end(one, "empty"), end(two, "empty"));
    assert.equal(bytes(two, "empty").length, 0);
  });

  await t.step("a file that is there keeps its inode and mode", async () => {
    await put(two.host, { conf: "a longer old content" });
    await sh(two.host, "chmod 640 conf");
    const before = stat(two, "conf");
    await copyFile(end(one, "small"), end(two, "conf"));
    assert.deepEqual([`${bytes(two, "conf")}`, stat(two, "conf").ino, stat(two, "conf").mode], [
      "small",
      before.ino,
      before.mode,
    ]);
  });

  await t.step(
    "a log that is still written to is copied, and a file that is rewritten as it grows is not",
    async () => {
      await put(one.host, { log: "first\n", rewritten: large });
      const plan = await planCopy(locate(end(one, "log")), locate(end(one, "log.copy")));
      await sh(one.host, "echo second >>log");
      assert.deepEqual(await plan.run(), { bytes: 13, grew: true });
      assert.equal(`${bytes(one, "log.copy")}`, "first\nsecond\n");

      function onProgress() {
        using file = Deno.openSync(`${one.server.home}/rewritten`, { write: true });
        file.writeSync(randomBytes(16));
        file.truncateSync(large.length + 1);
      }
      await assert.rejects(copyFile(end(one, "rewritten"), end(one, "mixed"), { onProgress }), /changed while/);
      assert.ok(!exists(`${one.server.home}/mixed`));
    },
  );

  await t.step("a copy that is stopped, or whose source changes, leaves the target as it was", async () => {
    const stop = new AbortController();
    const stopping = { signal: stop.signal, onProgress: () => stop.abort(new Error("interrupted")) };
    await assert.rejects(copyFile(end(one, "again"), end(two, "conf"), stopping), /interrupted; .*conf is as it was$/);
    const meanwhile = () => sh(one.host, "echo more >>again; cp again next; mv next again");
    await assert.rejects(copyFile(end(one, "again"), end(two, "conf"), { meanwhile }), /changed while it was copied/);
    assert.equal(`${bytes(two, "conf")}`, "small");
  });

  await t.step({
    name: "so does a full disk",
    ignore: !ISOLATED,
    async fn() {
      await two.server.exec(`mount -t tmpfs -o size=64k,mode=1777 none ${two.server.home}/disk`);
      await put(two.host, { "disk/conf": "old" });
      await assert.rejects(copyFile(end(one, "again"), end(two, "disk/conf")), /as it was/);
      assert.equal((await sh(two.host, "ls -A disk; cat disk/conf")).text, "conf\nold");
    },
  });

  await t.step("what cannot be copied says why", async () => {
    await assert.rejects(copyFile(end(one, "absent"), end(two, "x")), /cannot read .*absent: no such file/);
    await assert.rejects(copyFile(end(one, "new"), end(two, "x")), /is a directory/);
    await assert.rejects(copyFile(end(one, "small"), end(two, "absent/")), /no such file or directory/);
    await assert.rejects(copyFile(end(one, "small"), end(one, ".")), /onto itself/);
  });

  await t.step("a model's copy asks unless both hosts are in auto, and always for a credential file", async () => {
    const copy = async (path, modes, ...answers) => {
      const options = answering(...answers);
      return { ...await performCopy(end(one, path, modes[0]), end(two, "got", modes[1]), options), ...options };
    };
    assert.match(
      (await copy("small", ["ask", "auto"], "no")).questions[0],
      /copy web1:.*small \(5 B\) to here:.*\/got/,
    );
    assert.ok((await copy("small", ["auto", "read-only"], "yes")).refused);
    assert.match((await copy(".env", ["auto", "auto"])).text, /holds credentials.*nobody to ask/);
    assert.ok(!exists(`${two.server.home}/got`));
    assert.equal((await copy("small", ["auto", "auto"])).decision, "auto");
    assert.match((await copy("empty", ["read-only", "ask"], "yes")).questions[0], /replaces the file/);
    assert.equal(bytes(two, "got").length, 0);
  });

  await two.host.close();
  await two.server.waitUntilClean();
});
