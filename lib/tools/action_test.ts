// Approval, with the real tools on this machine, in a temporary directory.
import assert from "node:assert/strict";
import { answering, request, workspaceOf } from "../../tests/hosts/policy.ts";
import { exists, writeFiles } from "../../tests/lab/process.ts";
import { localHost } from "../host/local.ts";
import { readRuns } from "../store/runs.ts";
import { flush } from "../store/writer.ts";
import { onlyReads, perform } from "./action.ts";
import { runUsersCall } from "./by_user.ts";
import { openToolbox } from "./toolbox.ts";

const ROOT = Deno.realPathSync(Deno.makeTempDirSync());
Deno.env.set("XDG_STATE_HOME", `${ROOT}/state`);
addEventListener("unload", () => Deno.removeSync(ROOT, { recursive: true }));

/** `call(name, args, ...answers)` gives the result and the questions that were put. With no answer left, nobody is there. */
async function open(mode, settings = {}) {
  const directory = Deno.makeTempDirSync({ dir: ROOT });
  writeFiles(directory, { "app.conf": "port = 80\nname = shop\n", ".env": "name = hidden-value\n" });
  const toolbox = await openToolbox(localHost());
  await toolbox.changeDirectory(directory);
  const place = workspaceOf(toolbox, mode, { allow_looking: false, ...settings }, directory.slice(-8));
  const { scope } = place;
  const call = (...args) => request(place, ...args);
  const log = async () => {
    await flush();
    return [...readRuns({ hosts: [scope.hostName] })].map((run) => `${run.name}: ${run.decision}, ${run.outcome}`);
  };
  return { place, directory, call, log, read: (name) => Deno.readTextFileSync(`${directory}/${name}`) };
}

const PORT = { path: "app.conf", edits: [{ oldText: "= 80", newText: "= 8080" }] };

Deno.test("reading runs unasked, a change shows its diff, and each decision is logged", async () => {
  const { call, read, log } = await open();
  for (const [name, args] of [["read", { path: "app.conf" }], ["ls", {}], ["find", { pattern: "*" }]]) {
    const { questions, failed } = await call(name, args);
    assert.deepEqual([questions, failed], [[], undefined]);
  }
  const unattended = await call("edit", PORT);
  assert.match(unattended.text, /nobody to ask; ADVICE/);
  assert.match(unattended.questions[0], /^-port = 80\n\+port = 8080$/m);
  assert.equal((await call("edit", PORT, "no")).text, "the user denied this: not now");
  assert.match(read("app.conf"), /= 80\n/);
  await call("edit", PORT, "yes");
  assert.match(read("app.conf"), /= 8080\n/);
  await call("bash", { command: "exit 3" }, "yes");
  assert.deepEqual((await log()).slice(2), [
    "find: reading, ok",
    "edit: nobody to ask, refused",
    "edit: denied, refused",
    "edit: approved, ok",
    "bash: approved, failed",
  ]);
});

Deno.test("a credential file asks, through a link and in a search too", async () => {
  const { call, directory } = await open(undefined, { allow: ["cat *", "grep *"] });
  Deno.symlinkSync(".env", `${directory}/notes.txt`);
  writeFiles(directory, { ".ssh/deploy": "BEGIN hidden-value" });
  for (
    const [name, args] of [
      ["read", { path: ".env" }],
      ["read", { path: "notes.txt" }],
      ["grep", { pattern: "name", path: ".env" }],
      ["grep", { pattern: "name", path: "notes.txt" }],
      ["grep", { pattern: "name" }],
      ["grep", { pattern: "= a guess", path: ".env" }],
      ["edit", { path: ".env", edits: [{ oldText: "= a guess", newText: "" }] }],
      ["edit", { path: "notes.txt", edits: [{ oldText: "= a guess", newText: "" }] }],
      ["edit", { path: "notes.txt", edits: [{ oldText: "= a guess", newText: "" }], sudo: true }],
      ["bash", { command: "grep -r name" }],
      ["bash", { command: "grep --recur name" }],
      ["bash", { command: "grep -d recurse app.conf" }],
      ["bash", { command: "grep -fnotes.txt app.conf" }],
      ["bash", { command: "cat ./.env" }],
      ["bash", { command: "cat app.conf notes.txt" }],
      ["bash", { command: "grep -r BEGIN .ssh/" }],
    ]
  ) {
    const { questions, text } = await call(name, args, "no");
    assert.equal(questions.length, 1, JSON.stringify(args));
    assert.doesNotMatch(text, /hidden-value/);
  }
  assert.match((await call("grep", { pattern: "name" })).text, /name = shop/);
  assert.match((await call("read", { path: ".env" }, "yes")).text, /hidden-value/);
  const edit = await call("edit", { path: ".env", edits: [{ oldText: "hidden", newText: "other" }] }, "yes");
  assert.deepEqual([edit.decision, edit.questions.length], ["approved", 1]);
});

Deno.test("a search says the same whether or not it matched in a credential file", async () => {
  const { call, directory } = await open(undefined, { allow: ["grep *"] });
  writeFiles(directory, { "d/a": "x\n" });
  Deno.symlinkSync("../.env", `${directory}/d/link`);
  for (const path of [".", "d"]) {
    const [right, wrong] = [
      await call("grep", { pattern: "hidden", path }),
      await call("grep", { pattern: "other", path }),
    ];
    assert.equal(right.text, wrong.text);
    assert.match(right.text, /Left out, since they hold credentials: .*link/);
  }
  assert.equal((await call("bash", { command: "grep -c name app.conf" })).decision, "allow rule");
});

Deno.test("a credential file's values are masked whichever tool shows them, and our own words never are", async () => {
  for (
    const [name, args] of [["read", { path: "notes" }], ["grep", { pattern: "=" }], ["bash", { command: "cat .env" }]]
  ) {
    const { place, directory } = await open("auto");
    Deno.symlinkSync(".env", `${directory}/notes`);
    writeFiles(directory, { ".env": "PAYMENTS=tulips\n" });
    const { text } = await perform(place, { name, arguments: args }, { ...answering(), mask: true });
    assert.match(text, /PAYMENTS=PSSH_/, name);
  }
  const { place } = await open("auto");
  const masked = async (name, args) =>
    (await perform(place, { name, arguments: args }, { ...answering(), mask: true })).text;
  assert.match(await masked("read", { path: "db_password" }), /db_password: no such file or directory$/);
  assert.match(await masked("bash", { command: "printf 'password:'" }), /^password:\n\[exit status 0, [\d.]+ s\]$/);
  assert.match(await masked("bash", { command: "printf 'password=hun\\033[0mter2x9\\n'" }), /^password=PSSH_\w+\n/);
});

Deno.test("sudo that is typed into a command asks in every mode, whatever the rules", async () => {
  for (const mode of ["ask", "auto"]) {
    const { call } = await open(mode, { allow: ["*"] });
    assert.match((await call("bash", { command: "sudo id" })).text, /through sudo.*every mode/);
    await call("bash", { command: "export AS=doas" }, "always");
    assert.match((await call("bash", { command: "$AS id" })).text, /through doas.*every mode/);
  }
});

Deno.test("always does not follow a cd or an export", async () => {
  const { call, directory } = await open();
  writeFiles(directory, { "other/build/keep": "" });
  const command = 'rm -rf "${WHAT:-build}"';
  await call("bash", { command }, "always");
  await call("bash", { command: "cd other" }, "yes");
  assert.ok((await call("bash", { command })).refused);
  await call("bash", { command: "cd .." }, "yes");
  assert.equal((await call("bash", { command })).decision, "approved earlier");
  await call("bash", { command: "export WHAT=other" }, "yes");
  assert.ok((await call("bash", { command })).refused);
  assert.ok(exists(`${directory}/other/build/keep`));
});

Deno.test("a conversation stops its own jobs unasked, and another's only with approval", async () => {
  const [one, two] = [await open(), await open()];
  const start = async () => (await one.call("bash", { command: "sleep 99", background: true }, "yes")).text;
  for (const [who, answers] of [[one, []], [two, ["yes"]]]) {
    const [, directory, id] = (await start()).match(/^(\S+\.(\w+))\/status/m);
    assert.equal((await two.call("jobs", { action: "wait", id, timeout: 0 })).decision, "reading");
    assert.ok((await two.call("jobs", { action: "stop", id })).refused);
    assert.match((await who.call("jobs", { action: "stop", id }, ...answers)).text, /exit status 143/);
    Deno.removeSync(directory, { recursive: true });
  }
  assert.match((await one.call("jobs", { action: "wait", id: "../x" })).text, /eight hexadecimal digits/);
});

Deno.test("a stopped command gives its output so far", async () => {
  const { place } = await open("auto");
  const stop = new AbortController();
  let soFar;
  const options = {
    ...answering(),
    signal: stop.signal,
    onOutput: () => stop.abort("enough"),
    onStopped: (text) => soFar = text,
  };
  await assert.rejects(
    perform(place, { name: "bash", arguments: { command: "echo half; sleep 99" } }, options),
    /enough/,
  );
  assert.equal(soFar, "half\n");
});

Deno.test("the calls that only read are told from the rest", async () => {
  const { place } = await open(undefined, { allow_looking: true });
  const calls = [
    ["grep", {}],
    ["bash", { command: "df -h" }],
    ["jobs", { action: "wait" }],
    ["edit", {}],
    ["jobs", { action: "stop" }],
    ["bash", { command: "cd /; ls" }],
    ["bash", { command: "make" }],
    ["bash", {}],
  ];
  assert.deepEqual(calls.filter(([name, args]) => onlyReads(place, { name, arguments: args })), calls.slice(0, 3));
});

Deno.test("a command shows in full, with hidden characters spelt out", async () => {
  const { call } = await open();
  const { questions } = await call("bash", { command: "rm -rf x #\r\x1b[2Kls\u202e\nAllow?" }, "no");
  assert.match(questions[0], /\n {2}\$ rm -rf x #<CR><ESC>\[2Kls<U\+202E>\n {2}> Allow\?\n$/);
});

Deno.test("always covers that command or that file, and nothing else", async () => {
  const { call } = await open();
  await call("bash", { command: "echo one" }, "always");
  await call("write", { path: "a", content: "1" }, "always");
  assert.equal((await call("bash", { command: "echo one" })).decision, "approved earlier");
  assert.equal((await call("write", { path: "a", content: "2" })).decision, "approved earlier");
  assert.ok((await call("bash", { command: "echo one; id" })).refused);
  assert.ok((await call("bash", { command: "echo one", sudo: true })).refused);
  assert.ok((await call("write", { path: "b", content: "2" })).refused);
});

Deno.test("an allow rule runs a plain command, unless it holds a secret", async () => {
  const { call } = await open(undefined, { allow: ["echo *", "wc *"] });
  assert.equal((await call("bash", { command: "echo hi | wc -c" })).decision, "allow rule");
  assert.ok((await call("bash", { command: "echo hi > x" })).refused);
  assert.ok((await call("bash", { command: "echo hi", holdsSecret: true })).refused);
});

Deno.test("auto asks for sudo and for a secret in a command, every time, and for nothing else", async () => {
  const { call } = await open("auto");
  for (const [name, args] of [["edit", PORT], ["read", { path: ".env" }], ["bash", { command: "true" }]]) {
    assert.equal((await call(name, args)).decision, "auto");
  }
  await call("bash", { command: "true", holdsSecret: true }, "always");
  assert.match((await call("bash", { command: "true", holdsSecret: true })).text, /holds a secret.*every mode/);
  for (const [name, args] of [["edit", PORT], ["ls", {}], ["bash", { command: "true" }]]) {
    assert.match((await call(name, { ...args, sudo: true })).text, /runs as root.*nobody to ask/);
  }
});

Deno.test("read-only and the host's tools refuse without asking", async () => {
  const { call, directory, log } = await open("read-only", { allow: ["touch *"], tools: ["read", "write", "bash"] });
  for (const [name, args] of [["write", { path: "x", content: "" }], ["bash", { command: "touch x" }], ["ls", {}]]) {
    const { refused, questions } = await call(name, args, "yes");
    assert.deepEqual([refused, questions], [true, []]);
  }
  assert.ok(!exists(`${directory}/x`));
  assert.deepEqual(await log(), [
    "write: read-only, refused",
    "bash: read-only, refused",
    "ls: tool not allowed, refused",
  ]);
});

Deno.test("a wrong call is an error for the model, and asks nothing", async () => {
  const { call } = await open();
  for (
    const [name, args] of [["rm", {}], ["bash", { command: 3 }], ["read", { path: "missing" }], ["edit", { path: [] }]]
  ) {
    const { failed, refused, questions } = await call(name, args);
    assert.deepEqual([failed, refused, questions], [true, false, []]);
  }
});

Deno.test("a credential file's values are known to the masker before a command's output is shown", async () => {
  const args = { command: "cat prod.env" };
  const byModel = (place, onOutput) => perform(place, { name: "bash", arguments: args }, { ...answering(), onOutput });
  const byUser = (place, onOutput) => runUsersCall(place, "bash", args, { ...answering(), onOutput });
  for (const run of [byModel, byUser]) {
    const { place, directory } = await open("auto");
    writeFiles(directory, { "prod.env": "MAILER=sunshine\n" });
    let shown = "";
    await run(place, (text) => void (shown += place.masker.mask(text)));
    assert.match(shown, /^MAILER=PSSH_\w+\n$/);
  }
});

Deno.test("a credential file's values are masked by whichever route a command prints them", async () => {
  for (
    const command of [
      "cat conf/*",
      "cat settings",
      "cut -d= -f2 settings",
      "cut -d= -f2 conf/*.env",
      "grep -r MAILER .",
      "grep -rhn MAILER conf",
      "touch made; cd conf && cat prod.env; rm prod.env",
      'while read -r line; do echo "$line"; done <settings',
      "sh -c 'cat conf/prod.env'",
      "env LC_ALL=C cut -d= -f2 conf/prod.env",
      "cat --squeeze-blank settings",
      ". ./settings; echo $PAYMENTS",
    ]
  ) {
    const { place, directory } = await open("auto");
    writeFiles(directory, { "conf/prod.env": "A=1\nMAILER=sunshine\nPAYMENTS=Blue7tulips!x\nZ=1\n" });
    Deno.symlinkSync("conf/prod.env", `${directory}/settings`);
    let live = "";
    const options = { ...answering(), mask: true, onOutput: (text) => void (live += place.masker.mask(text)) };
    const { text } = await perform(place, { name: "bash", arguments: { command } }, options);
    assert.match(text, /PSSH_/, command);
    assert.doesNotMatch(text + live, /sunshine|tulips/, command);
  }
});

Deno.test("a command that only passes a credential file by runs once, and nothing else that it prints is masked", async () => {
  const { place, directory, read } = await open("auto");
  writeFiles(directory, { "db/password": "shop\n" });
  Deno.symlinkSync("app.conf", `${directory}/link`);
  for (const command of ["chmod 600 db/password", "grep -r port .", "echo x >>runs; cat link", "cat .e* app.conf"]) {
    const request = { name: "bash", arguments: { command: `${command}; echo shop is up` } };
    const { text } = await perform(place, request, { ...answering(), mask: true });
    assert.match(text, /^shop is up$/m, command);
  }
  assert.equal(read("runs"), "x\n");
});

Deno.test("a table of passwords is masked on both sides of a cut", async () => {
  const { place, directory } = await open("auto");
  const rows = Array.from({ length: 4000 }, (_, row) => `u${row},hunter${row}x,/bin/sh\n`);
  writeFiles(directory, { "users.csv": `username,password,shell\n${rows.join("")}` });
  const request = { name: "bash", arguments: { command: "cat users.csv" } };
  const { text } = await perform(place, request, { ...answering(), mask: true });
  assert.ok(!text.includes("hunter") && /cut here[^]*u3999,PSSH_/.test(text));
});
