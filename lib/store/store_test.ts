import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { ask, fails, modelLab, temporaryStore } from "../../tests/lab/gateway.ts";
import { must, run, until } from "../../tests/lab/process.ts";
import * as agent from "./agent_conversations.ts";
import { loadAnswer, MOST_ANSWER_BYTES, MOST_ANSWERS, saveAnswer, slotFor } from "./answers.ts";
import { loadConversation, saveConversation } from "./conversations.ts";
import { closeStore, FORMAT, sql, storeFile, takeDamageNotice, transaction } from "./database.ts";
import { MOST_RUNS, prune, readRuns, runSaver } from "./runs.ts";
import { flush } from "./writer.ts";

const RUN = {
  host: "web1",
  kind: "prompt",
  name: "ask",
  reads: [],
  calls: [],
  masked: 0,
  admitted: 1,
  milliseconds: 1,
};
const record = (more) => ({ ...RUN, at: Date.now(), outcome: "ok", ...more });

/** The arguments of another process that uses the same store. */
function elsewhere(store, script) {
  const from = (file) => JSON.stringify(import.meta.resolve(file));
  return [
    Deno.execPath(),
    "eval",
    "--no-config",
    `import { sql, transaction, useStoreIn } from ${from("./database.ts")};
     import { runSaver } from ${from("./runs.ts")};
     import { flush } from ${from("./writer.ts")};
     useStoreIn(${JSON.stringify(store.directory)});
     const save = (more) => runSaver()({ ...${JSON.stringify(record())}, ...more });
     ${script}`,
  ];
}

Deno.test("processes that start together share one private store, and an exit loses no run", async () => {
  using store = temporaryStore();
  const script = "for (let n = 0; n < 100; n++) { save(); if (n % 3 === 1) flush(); } Deno.exit(0);";
  await Promise.all([1, 2, 3, 4, 5, 6].map(() => must(elsewhere(store, script))));
  assert.equal(store.runs().length, 600);
  for (const path of [store.directory, ...["", "-wal", "-shm"].map((suffix) => storeFile() + suffix)]) {
    assert.equal(Deno.statSync(path).mode & 0o077, 0, path);
  }
});

Deno.test("a writer that holds the store delays no answer, and its death in mid-write harms nothing", async () => {
  await using lab = modelLab();
  await ask(lab.scope(), "first");
  flush();
  const [program, ...args] = elsewhere(
    lab.store,
    `transaction(5000, () => {
       sql("UPDATE runs SET detail = hex(randomblob(2000000))").run();
       console.log("writing");
       for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
     });`,
  );
  const child = new Deno.Command(program, { args, stdout: "piped" }).spawn();
  try {
    await child.stdout.values().next();
    await ask(lab.scope(), "second");
    flush(0);
    assert.equal(readRuns().toArray().length, 1);
  } finally {
    child.kill("SIGKILL");
    await child.status;
  }
  await until(() => readRuns().toArray().length === 2);
  assert.deepEqual(lab.store.runs().map(({ outcome, detail }) => [outcome, detail]), [["ok", undefined], [
    "ok",
    undefined,
  ]]);
  assert.equal(sql("PRAGMA integrity_check").get().integrity_check, "ok");
});

Deno.test("a request is on record while it is still under way", async () => {
  const held = Promise.withResolvers();
  await using lab = modelLab({ chunks: ["a", held.promise] });
  const answer = ask(lab.scope(), "12345");
  const run = await until(() => readRuns().find(({ calls }) => calls.length));
  assert.deepEqual([run.outcome, run.calls[0].sentBytes], ["unfinished", 5]);
  held.resolve();
  await answer;
  assert.deepEqual(lab.store.runs().map(({ outcome }) => outcome), ["ok"]);
});

Deno.test("a host's limits count what other processes have spent", async () => {
  await using lab = modelLab();
  const scope = lab.scope("[[ssh]]\nmax_tokens_per_hour = 1000");
  await ask(scope, "hi");
  const spend = (more) =>
    must(elsewhere(lab.store, `save({ calls: [{ inputTokens: 990, outputTokens: 0 }], ${more} })`));
  await Promise.all([spend(`host: "web2"`), spend("at: Date.now() - 3_700_000")]);
  await ask(scope, "hi");
  await spend(`outcome: "unfinished"`);
  await fails(ask(scope, "hi"), /used 1,020 of its limit/);
  await must(
    elsewhere(lab.store, `sql("UPDATE runs SET tokens = 2000, outcome = 'ok' WHERE outcome = 'unfinished'").run()`),
  );
  for (const _ of [1, 2]) await fails(ask(scope, "hi"), /used 2,030 of its limit/);
});

Deno.test("a damaged store is set aside, and a newer one is left alone", async () => {
  await using lab = modelLab();
  Deno.mkdirSync(lab.store.directory);
  Deno.writeTextFileSync(storeFile(), "not a database ".repeat(100));
  const told = [...(await ask(lab.scope(), "hi")).notices, takeDamageNotice()].join();
  assert.match(told, /store.db was damaged.* kept as .*store.db.damaged-/);
  assert.equal(lab.store.runs().length, 1);
  assert.ok([...Deno.readDirSync(lab.store.directory)].some(({ name }) => name.startsWith("store.db.damaged")));

  closeStore();
  using other = new DatabaseSync(storeFile());
  other.exec(`PRAGMA user_version = ${FORMAT + 1}`);
  const { text, notices } = await ask(lab.scope(), "hi");
  assert.equal(text, "The server looks healthy.");
  assert.match(notices.join(), new RegExp(`this run is not logged: .* has format ${FORMAT + 1}`));
  flush();
  assert.equal(other.prepare("SELECT count(*) AS runs FROM runs").get().runs, 1);
  other.exec(`PRAGMA user_version = ${FORMAT}`);
});

/** Overwrites the first page of a table, which opening the store does not read. */
function damage(table) {
  flush();
  const { rootpage } = sql("SELECT rootpage FROM sqlite_master WHERE name = ?").get(table);
  closeStore();
  Deno.writeFileSync(storeFile(), Deno.readFileSync(storeFile()).fill(0x79, (rootpage - 1) * 4096, rootpage * 4096));
}

Deno.test("damage within the store is told of by whatever meets it, and the run that met it is logged", () => {
  using store = temporaryStore();
  runSaver()(record());
  damage("runs");
  assert.deepEqual(readRuns().toArray(), []);
  assert.match(takeDamageNotice(), /was damaged/);

  saveConversation("web1", { model: "m", messages: [] });
  damage("conversations");
  assert.equal(loadConversation("web1"), undefined);
  assert.match(takeDamageNotice(), /was damaged/);

  damage("runs");
  runSaver()(record());
  assert.equal(store.runs().length, 1);
  assert.match(takeDamageNotice(), /was damaged/);
});

Deno.test("a session that meets damage leaves alone the new store that another process has started", async () => {
  using store = temporaryStore();
  runSaver()(record());
  damage("runs");
  sql("SELECT 1").get();
  assert.match((await run(elsewhere(store, "save()"))).stderr, /was damaged/);
  assert.equal(store.runs().length, 1);
  assert.equal(takeDamageNotice(), undefined);
});

Deno.test("a store that release 0.1.0 wrote opens whole", async () => {
  using store = temporaryStore();
  Deno.mkdirSync(store.directory);
  const archive = new URL("../../tests/fixtures/store_format_1.tar.gz", import.meta.url).pathname;
  await must(["tar", "-xzf", archive, "-C", store.directory]);
  const rowsOf = (all) => ["runs", "answers", "conversations", "shares"].map((table) => all(`SELECT * FROM ${table}`));
  const old = new DatabaseSync(storeFile(), { readOnly: true });
  const before = rowsOf((query) => old.prepare(query).all());
  assert.equal(old.prepare("PRAGMA user_version").get().user_version, 1);
  assert.deepEqual(before.map((rows) => rows.length), [2, 2, 1, 0]);
  old.close();

  assert.partialDeepStrictEqual(rowsOf((query) => sql(query).all()), before);
  assert.equal(sql("PRAGMA user_version").get().user_version, FORMAT);
  assert.deepEqual(sql("SELECT * FROM agent_conversations").all(), []);
  runSaver()(record({ at: Number.MAX_SAFE_INTEGER }));
  assert.deepEqual(store.runs().map(({ host }) => host), ["local", "local", "web1"]);
});

Deno.test("a process that prints no notices still says that it set a damaged store aside", async () => {
  using store = temporaryStore();
  Deno.mkdirSync(store.directory);
  Deno.writeTextFileSync(storeFile(), "not a database ".repeat(100));
  assert.match((await run(elsewhere(store, "save()"))).stderr, /^promptssh: .*store.db was damaged/);
});

Deno.test("the log is bounded, at the cost of the host that fills it", () => {
  using store = temporaryStore();
  runSaver()(record({ host: "quiet", at: 0 }));
  for (let at = 1; at <= MOST_RUNS + 600; at++) {
    runSaver()(record({ at }));
    if (at % 5000 === 0) flush();
  }
  flush();
  assert.ok(sql("SELECT count(*) AS runs FROM runs").get().runs <= MOST_RUNS);
  transaction(0, () => prune(3));
  assert.deepEqual(store.runs().map(({ at }) => at), [0, MOST_RUNS + 599, MOST_RUNS + 600]);
});

Deno.test("the next run erases a conversation that is a day old", async () => {
  await using lab = modelLab();
  await ask(lab.scope("", { trusted: true }), "yesterday's input");
  flush();
  sql("UPDATE conversations SET at = at - 24 * 3600001").run();
  await ask(lab.scope(), "hi");
  flush();
  closeStore();
  assert.doesNotMatch(lab.store.text(), /yesterday/);
});

Deno.test("the cache is bounded in answers and in bytes, and drops the oldest", async () => {
  using _store = temporaryStore();
  const totals = () => (flush(), sql("SELECT count(*) AS answers, sum(size) AS bytes FROM answers").get());
  for (let n = 0; n <= MOST_ANSWERS; n++) await saveAnswer(await slotFor(`${n}`), 600, `answer ${n}`);
  assert.equal(totals().answers, MOST_ANSWERS);
  assert.equal(await loadAnswer(await slotFor("0"), 600), undefined);
  assert.equal(await loadAnswer(await slotFor("1"), 600), "answer 1");
  for (let n = 0; n < 10; n++) await saveAnswer(await slotFor(`large ${n}`), 600, "x".repeat(4_000_000));
  assert.ok(totals().bytes <= MOST_ANSWER_BYTES);
});

Deno.test("the agent's conversations are bounded in number, bytes and age, and the oldest go", () => {
  using store = temporaryStore();
  const save = (id, content) =>
    agent.saveAgentConversation({ id, title: id, places: [], messages: [{ role: "user", content }] });
  const ids = () => agent.listAgentConversations().map(({ id }) => id);
  for (let n = 0; n <= agent.MOST_CONVERSATIONS; n++) save(`${n}`, "small");
  assert.deepEqual([ids().length, ids()[0], ids().at(-1)], [agent.MOST_CONVERSATIONS, "100", "1"]);
  for (const id of ["a", "b", "c"]) save(id, "x".repeat(agent.MOST_SAVED_BYTES * 0.4));
  save("last month", "last month's words");
  assert.deepEqual(ids(), ["last month", "c", "b"]);

  sql("UPDATE agent_conversations SET at = at - 31 * 24 * 3600000").run();
  assert.deepEqual(ids(), []);
  runSaver()(record());
  flush();
  closeStore();
  assert.ok(!store.text().includes("last month's words"));
});
