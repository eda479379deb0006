import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFile, readFiles } from "../../lib/host/files.ts";
import { changeFiles } from "../../lib/host/write.ts";
import { makeClient } from "../lab/client.ts";
import { exists, LINUX, until } from "../lab/process.ts";
import { startRelay } from "../lab/relay.ts";
import { ISOLATED, startServer } from "../lab/server.ts";
import { connectTo, put, sh } from "./fixture.ts";
import { startTools, testTools } from "./toolboxes.ts";

const change = (oldText, newText) => [{ oldText, newText }];

testTools("write and edit", async (t, { server, host, toolbox, text }) => {
  const bytes = (path) => Buffer.from(Deno.readFileSync(`${server.home}/${path}`)).toString("latin1");
  const stat = (path) => Deno.statSync(`${server.home}/${path}`);

  await t.step("write makes parents, and a plan alone changes nothing", async () => {
    const [path, content] = ["new/it's deep/-f $x", "a\0'b'\\n%s\n\n"];
    const plan = await toolbox.parse("write", { path, content }).plan();
    assert.deepEqual(plan.change, { path: `${toolbox.directory}/${path}`, before: undefined, after: content });
    assert.ok(!exists(`${server.home}/new`));
    await plan.run();
    assert.equal(bytes(path), content);
    for (const next of ["longer than it was before", "short", ""]) {
      await text("write", { path, content: next });
      assert.equal(bytes(path), next);
    }
  });

  await t.step("mode, links and every other byte are kept", async () => {
    await put(host, { conf: Buffer.from("# caf\xe9\r\nport 80\r\nroot /a\r\nlast", "latin1") });
    await sh(host, "chmod 750 conf; ln conf hard; ln -s conf soft");
    const before = stat("conf");
    await text("edit", { path: "soft", edits: change("port 80\nroot /a", "port 443\nname é\nroot /b") });
    assert.equal(bytes("hard"), "# caf\xe9\r\nport 443\r\nname \xe9\r\nroot /b\r\nlast");
    assert.deepEqual([stat("conf").ino, stat("conf").mode], [before.ino, before.mode]);
    assert.ok(Deno.lstatSync(`${server.home}/soft`).isSymlink);
  });

  await t.step("new content does not inherit a setuid or setgid bit, and that is said", async () => {
    await put(host, { privileged: "one" });
    await sh(host, "chmod 6755 privileged");
    assert.match(await text("write", { path: "privileged", content: "two" }), /lost its setuid or setgid bit/);
    assert.equal(stat("privileged").mode & 0o7777, 0o755);
  });

  await t.step("a running script finishes as it was, whatever it is named", async () => {
    const body = `: >started\nuntil [ -e go ]; do sleep 0.05; done\n${"# padding\n".repeat(2000)}echo old >result\n`;
    for (const [path, first] of [["deploy.sh", ""], ["deploy", "#!/bin/sh\n"], ["nameless", ""]]) {
      if (path === "nameless" && !LINUX) continue;
      await put(host, { [path]: first + body });
      await sh(host, `rm -f go started result; chmod 751 ${path}; sh ${path} >/dev/null 2>&1 &`);
      await until(() => exists(`${server.home}/started`));
      const content = `${first}${"# then echo harmed >result; exit\n".repeat(1000)}`;
      await text("write", { path, content });
      await sh(host, ": >go");
      await until(() => exists(`${server.home}/result`) && bytes("result"));
      assert.deepEqual([bytes("result"), bytes(path), stat(path).mode & 0o777], ["old\n", content, 0o751]);
    }
  });

  await t.step("a script with a second link is written in place, but not while it runs", async () => {
    await put(host, { "linked.sh": ": >began; until [ -e end ]; do sleep 0.05; done; : >ended\n" });
    await sh(host, "ln linked.sh twin.sh; sh linked.sh >/dev/null 2>&1 &");
    await until(() => exists(`${server.home}/began`));
    const write = () => text("write", { path: "linked.sh", content: "new" });
    await assert.rejects(write(), /it is running.*as it was/);
    await sh(host, ": >end");
    await until(() => write().catch(() => false));
    assert.equal(bytes("twin.sh"), "new");
  });

  await t.step("an ambiguous edit writes nothing", async () => {
    await put(host, { twice: "a\nb\nb\n" });
    await assert.rejects(
      text("edit", { path: "twice", edits: [...change("a", "x"), ...change("b", "y")] }),
      /more than once/,
    );
    assert.equal(bytes("twice"), "a\nb\nb\n");
  });

  await t.step("a file that changed since it was read is refused, even at the same size", async () => {
    await put(host, { busy: "one two" });
    await text("read", { path: "busy" });
    await put(host, { busy: "one 222" });
    await assert.rejects(text("edit", { path: "busy", edits: change("one", "1") }), /changed since it was read/);
    await assert.rejects(text("write", { path: "busy", content: "" }), /changed since it was read/);
    await text("read", { path: "busy" });
    await text("edit", { path: "busy", edits: change("one", "1") });
    await text("edit", { path: "busy", edits: change("222", "2") });
    assert.equal(bytes("busy"), "1 2");
  });

  await t.step("a file that was only just read is not taken on trust", async () => {
    await text("write", { path: "fresh", content: "mine" });
    await put(host, { fresh: "theirs" });
    await assert.rejects(text("write", { path: "fresh", content: "mine" }), /changed since/);
    await text("read", { path: "fresh" });
    await text("bash", { command: "rm fresh" });
    assert.match(await text("write", { path: "fresh", content: "again" }), /^Created/);
  });

  await t.step("a change is noticed in a long file of which only a part was read", async () => {
    await put(host, { long: `first\n${"filler\n".repeat(30_000)}` });
    await text("read", { path: "long", limit: 1 });
    await sh(host, "echo more >>long");
    await assert.rejects(text("edit", { path: "long", edits: change("first", "1st") }), /changed since/);
    await text("read", { path: "long", limit: 1 });
    await text("edit", { path: "long", edits: change("first", "1st") });
    assert.equal(bytes("long"), `1st\n${"filler\n".repeat(30_000)}more\n`);
  });

  await t.step("and in one that changed or appeared while the user was being asked", async () => {
    const plans = await Promise.all(
      ["busy", "late"].map((path) => toolbox.parse("write", { path, content: "x" }).plan()),
    );
    await put(host, { busy: "1 3", late: "theirs" });
    for (const plan of plans) await assert.rejects(plan.run(), /changed since/);
    assert.deepEqual([bytes("busy"), bytes("late")], ["1 3", "theirs"]);
  });

  await t.step("undo goes back change by change, but not over someone else's", async () => {
    await text("write", { path: "draft", content: "one" });
    await text("write", { path: "draft", content: "two" });
    await put(host, { draft: "theirs" });
    await assert.rejects(toolbox.planUndo().run(), /changed since/);
    await put(host, { draft: "two" });
    await toolbox.planUndo().run();
    assert.equal(bytes("draft"), "one");
    await toolbox.planUndo().run();
    assert.ok(!exists(`${server.home}/draft`));
  });

  await t.step("a link to a name that is not UTF-8 makes no other file", async () => {
    await sh(host, `name=$(printf 'caf\\351'); mkdir "$name"; ln -s "$name" cafe`);
    await assert.rejects(text("write", { path: "cafe/menu", content: "x" }), /not UTF-8/);
  });

  await t.step("input that ends early, at any byte, writes nothing", async () => {
    await put(host, { cut: "ab", nothing: "" });
    for (const [path, old] of [["cut", "ab"], ["nothing", ""], ["absent", undefined]]) {
      const expected = old === undefined ? old : Buffer.from(old);
      for (let length = 0; length < 2 + (old?.length ?? 0); length++) {
        const run = (script, options) => host.run(script, { ...options, stdin: options.stdin.subarray(0, length) });
        await assert.rejects(changeFiles({ run }, [{ path, before: expected, after: Buffer.from("ba") }]), /as it was/);
        assert.equal(exists(`${server.home}/${path}`) ? bytes(path) : undefined, old);
      }
    }
  });

  await t.step("what cannot be written is refused before anyone is asked", async () => {
    await sh(host, "chmod 444 twice");
    await text("read", { path: "twice" });
    const causes = {
      twice: /permission denied/,
      "/etc/new": /permission denied/,
      new: /directory/,
      "gone/../x": /no such/,
    };
    for (const [path, cause] of Object.entries(causes)) {
      await assert.rejects(toolbox.parse("write", { path, content: "" }).plan(), cause);
    }
  });
});

const changeOf = (path, before, after) => ({
  path,
  before: before && Buffer.from(before),
  after: after && Buffer.from(after),
});
const THREE = [changeOf("a", "old a", "a newer a"), changeOf("b.sh", "old b", "b"), changeOf("d/c", undefined, "c")];
const [UNCHANGED, CHANGED] = [["old a", "old b", undefined], ["a newer a", "b", "c"]];

function contentsIn({ home }) {
  return THREE.map(({ path }) => exists(`${home}/${path}`) ? Deno.readTextFileSync(`${home}/${path}`) : undefined);
}

testTools("several files and a check", async (t, { server, host }) => {
  const step = (title, body) =>
    t.step(title, async () => {
      await sh(host, "rm -rf a b.sh d checking");
      await put(host, { a: "old a", "b.sh": "old b" });
      await body();
    });

  await step("the check sees them all, and the change can be taken back", async () => {
    assert.deepEqual(await changeFiles(host, THREE, { check: "cat a b.sh d/c" }), { status: 0, output: "a newer abc" });
    const files = await readFiles(host, ["a", "missing", "d/c"], { limit: 100 });
    assert.deepEqual(files.map(({ content }) => content?.length), [9, undefined, 1]);
    await changeFiles(host, THREE.map(({ path, before, after }) => ({ path, before: after, after: before })));
    assert.deepEqual(contentsIn(server), UNCHANGED);
  });

  await step("a failed check restores them with their modes, unless they are to be kept", async () => {
    await sh(host, "chmod 4755 a");
    const check = "echo done; echo failed 0 73 >&2; exit 3";
    assert.deepEqual(await changeFiles(host, THREE, { check }), { status: 3, output: "done\nfailed 0 73" });
    assert.deepEqual([contentsIn(server), Deno.statSync(`${server.home}/a`).mode & 0o7777], [UNCHANGED, 0o4755]);
    assert.equal((await changeFiles(host, THREE, { check, keep: true })).status, 3);
    assert.deepEqual(contentsIn(server), CHANGED);
  });

  await step("the check runs when nothing changes", async () => {
    await sh(host, "chmod 444 a");
    for (const changes of [[], [changeOf("a", "old a", "old a")]]) {
      assert.equal((await changeFiles(host, changes, { check: "exit 4" })).status, 4);
    }
  });

  await step("one file that has changed or cannot be written leaves them all", async () => {
    await put(host, { "b.sh": "other" });
    await assert.rejects(changeFiles(host, THREE), /b.sh has changed since/);
    await put(host, { "b.sh": "old b", d: "no directory" });
    await assert.rejects(changeFiles(host, THREE), /cannot write d\/c: .*all the files are as they were/);
    await sh(host, "rm d");
    assert.deepEqual(contentsIn(server), UNCHANGED);
  });

  await step("a check that is stopped or never ends has failed, even if it exits 0", async () => {
    const check = "trap 'exit 0' TERM; : >checking; sleep 99 & wait";
    const stop = new AbortController();
    const changing = changeFiles(host, THREE, { check, signal: stop.signal });
    await until(() => exists(`${server.home}/checking`));
    stop.abort(new Error("interrupted"));
    await assert.rejects(changing, /interrupted; a is restored; b.sh is restored; d\/c is restored/);
    const { status, output } = await changeFiles(host, THREE, { check, checkSeconds: 1 });
    assert.ok(status !== 0 && output.includes("stopped after 1 seconds"), output);
    assert.deepEqual(contentsIn(server), UNCHANGED);
  });

  await step("a check that leaves a daemon running does not hold the call up", async () => {
    const check = "(until [ -e checking ]; do sleep 0.05; done; rm checking) &";
    assert.equal((await changeFiles(host, THREE, { check })).status, 0);
    await sh(host, ": >checking");
    await until(() => !exists(`${server.home}/checking`));
  });

  await step("what someone else writes during the check is not overwritten, and the old content is kept", async () => {
    const error = await changeFiles(host, THREE, { check: "echo theirs >a; false" }).catch((error) => error);
    assert.match(error.message, /a was changed by something else.*; b.sh, d\/c are as they were/);
    assert.deepEqual(contentsIn(server), ["theirs\n", "old b", undefined]);
    const [, command, staged] = error.hint.match(/the 5 bytes that `(.* (\S+))`/);
    assert.match((await sh(host, `${command}; rm ${staged}`)).text, /^old a/);
  });
});

Deno.test("a link that is cut during the check leaves only what passes it", async () => {
  await using server = await startServer({ files: { a: "old a", "b.sh": "old b" } });
  await using relay = await startRelay(server);
  await using client = makeClient({ server: relay });
  for (const [verdict, contents] of [["false", UNCHANGED], ["true", CHANGED]]) {
    await using host = await connectTo(client);
    const check = `: >checking; while [ -e checking ]; do sleep 0.05; done; ${verdict}`;
    const changing = changeFiles(host, THREE, { check });
    await until(() => exists(`${server.home}/checking`));
    relay.cut();
    await assert.rejects(changing, /was lost.*stays only if the check passed/);
    Deno.removeSync(`${server.home}/checking`);
    await server.waitUntilClean();
    assert.deepEqual(contentsIn(server), contents);
  }
});

for (const dropbear of [false, true]) {
  Deno.test(
    `a full disk leaves the file as it was, and a full /tmp is done without${dropbear ? ", with BusyBox" : ""}`,
    { ignore: !ISOLATED },
    async () => {
      await using tools = await startTools({ dropbear, files: { "disk/.keep": "" } });
      const { server, host, text } = tools;
      const mount = (path) => server.exec(`mount -t tmpfs -o size=64k,mode=1777 none ${path}`);
      await mount(`${server.home}/disk`);
      const [old, content] = ["old\n".repeat(5000), "new\n".repeat(50_000)];
      await put(host, { "disk/conf": old, roomy: old });
      for (const path of ["disk/conf", "disk/other"]) {
        await assert.rejects(text("write", { path, content }), /as it was/);
      }
      assert.equal((await sh(host, "cat disk/*")).text, old);

      await mount(dropbear ? server.tmp : "/tmp");
      await text("write", { path: "roomy", content });
      assert.equal((await sh(host, "cat roomy; ls /tmp")).text, content);

      if (!dropbear) await mount("/dev/shm");
      await sh(host, "chmod 555 .");
      await assert.rejects(text("write", { path: "roomy", content: old }), /no temporary directory has room/);
      assert.equal((await sh(host, "cat roomy; ls /tmp")).text, content);
    },
  );
}

Deno.test("a check that fills /tmp and fails is still undone", { ignore: !ISOLATED }, async () => {
  await using tools = await startTools({ files: { a: "old a", "b.sh": "old b" } });
  await tools.server.exec("mount -t tmpfs -o size=64k,mode=1777 none /tmp");
  const { status } = await changeFiles(tools.host, THREE, { check: "cat /dev/zero >/tmp/filler" });
  assert.notEqual(status, 0);
  assert.deepEqual(contentsIn(tools.server), UNCHANGED);
  assert.equal((await sh(tools.host, "ls /tmp")).text, "filler\n");
});

Deno.test("a config and a script that are bind mounts are written through", { ignore: !ISOLATED }, async () => {
  await using tools = await startTools({ files: { conf: "old", "run.sh": "old", mounted: "", "mounted.sh": "" } });
  await tools.server.exec(`cd ${tools.server.home}; mount --bind conf mounted; mount --bind run.sh mounted.sh`);
  for (const path of ["conf", "mounted.sh"]) await tools.text("write", { path, content: "new" });
  assert.equal((await sh(tools.host, "cat mounted run.sh; ls -A | grep promptssh")).text, "newnew");
});

Deno.test("a file that the group may write keeps its owner", { ignore: !ISOLATED }, async () => {
  await using tools = await startTools();
  await tools.server.exec("mkdir /tmp/d; echo old >/tmp/d/f; chown other:admin /tmp/d/f; chmod 660 /tmp/d/f");
  await tools.text("write", { path: "/tmp/d/f", content: "new" });
  assert.equal((await tools.server.exec("stat -c '%U %a' /tmp/d/f; cat /tmp/d/f")).stdout, "other 660\nnew");
});

Deno.test("a link that is cut during a write leaves the whole old file", async () => {
  await using server = await startServer({ files: { conf: "old\n" } });
  await using relay = await startRelay(server, { roundTrip: 300 });
  await using client = makeClient({ server: relay });
  await using host = await connectTo(client);
  const { content: expected } = await readFile(host, "conf", { limit: 100 });
  const changes = [{ path: "conf", before: expected, after: Buffer.alloc(15_000_000, "new\n") }];
  const writing = assert.rejects(changeFiles(host, changes), /was lost.*change to conf is made whole or not at all/);
  await until(() => [...Deno.readDirSync(server.tmp)].length > 0);
  relay.cut();
  await writing;
  await server.waitUntilClean();
  assert.equal(Deno.readTextFileSync(`${server.home}/conf`), "old\n");
});
