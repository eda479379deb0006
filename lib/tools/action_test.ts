// Approval, with the real tools on this machine, in a temporary directory.
import assert from "node:assert/strict";
import { exists, writeFiles } from "../../tests/lab/process.ts";
import { parseConfig } from "../config/config.ts";
import { DEFAULT_HOST_SETTINGS } from "../config/hosts.ts";
import { localHost } from "../host/local.ts";
import { createScope } from "../policy/scope.ts";
import { readRuns } from "../store/runs.ts";
import { flush } from "../store/writer.ts";
import { perform } from "./action.ts";
import { describeQuestion } from "./approval/wording.ts";
import { openToolbox } from "./toolbox.ts";
import { toolPolicy } from "./workspace.ts";

const ROOT = Deno.realPathSync(Deno.makeTempDirSync());
Deno.env.set("XDG_STATE_HOME", `${ROOT}/state`);
addEventListener("unload", () => Deno.removeSync(ROOT, { recursive: true }));

/** `call(name, args, ...answers)` gives the result and the questions that were put. With no answer left, nobody is there. */
async function open(mode, settings = {}) {
  const directory = Deno.makeTempDirSync({ dir: ROOT });
  writeFiles(directory, { "app.conf": "port = 80\nname = shop\n", ".env": "name = hidden-value\n" });
  const toolbox = await openToolbox(localHost());
  await toolbox.changeDirectory(directory);
  const all = { ...DEFAULT_HOST_SETTINGS, ...settings };
  const scope = createScope({ config: parseConfig(""), hostName: directory.slice(-8), settings: all, trusted: true });
  const place = { ...toolPolicy(scope, mode), toolbox };
  async function call(name, { holdsSecret, ...args }, ...answers) {
    const questions = [];
    function ask(question) {
      questions.push(describeQuestion("here", question, false));
      const answer = answers.shift();
      return Promise.resolve(answer && { answer, reason: "not now" });
    }
    const options = { kind: "tool", approver: { ask, unattended: "ADVICE" }, signal: new AbortController().signal };
    return { ...await perform(place, { name, arguments: args, holdsSecret }, options), questions };
  }
  const log = async () => {
    await flush();
    return [...readRuns({ hosts: [scope.hostName] })].map((run) => `${run.name}: ${run.decision}, ${run.outcome}`);
  };
  return { directory, call, log, read: (name) => Deno.readTextFileSync(`${directory}/${name}`) };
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
  for (
    const [name, args] of [
      ["read", { path: ".env" }],
      ["read", { path: "notes.txt" }],
      ["grep", { pattern: "name", path: ".env" }],
      ["grep", { pattern: "name", path: "notes.txt" }],
      ["grep", { pattern: "name" }],
      ["grep", { pattern: "= a guess", path: ".env" }],
      ["edit", { path: ".env", edits: [{ oldText: "= a guess", newText: "" }] }],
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
