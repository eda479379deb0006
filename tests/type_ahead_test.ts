// Only what is typed after a question is shown may answer it.
import assert from "node:assert/strict";
import { call, dialogue, play, QUESTION } from "./agent_helpers.ts";
import { exists, until } from "./lab/process.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

const STUCK = call("bash", { command: "echo stuck; until [ -e go ]; do sleep 1; done; rm go" });
const SHELL = /(local|web1)\$$/;

/** Approves a command, types `early` while it hangs, and then denies the next. */
async function typeDuringCommand({ provider, server }, terminal, start, early) {
  const say = dialogue(terminal);
  play(provider, STUCK, call("bash", { command: ": >unseen" }), "Left alone.");
  await say(start, QUESTION);
  await say("y", /\nstuck$/);
  await terminal.write(early);
  Deno.writeTextFileSync(`${server.home}/go`, "");
  await terminal.waitFor(/unseen\nAllow[^\n]*:$/);
  await say("n", /Left alone[^]*[$>]$/);
  assert.ok(!exists(`${server.home}/unseen`));
  assert.match(provider.requests.at(-1).text, /denied/);
}

Deno.test("keys typed before a question do not answer it", async (t) => {
  await using lab = await startLab({ server: { files: { "app.conf": "old\n" } } });
  const here = await lab.client.terminal();
  const there = await lab.login();

  for (const early of ["y\r", "y\ry\ry"]) {
    const keys = JSON.stringify(early);
    await t.step(`${keys} in a task`, () => typeDuringCommand(lab, here, "promptssh agent web1 go", early));
    await t.step(`${keys} on the server`, () => typeDuringCommand(lab, there, "promptssh agent go", early));
  }

  await t.step("in a conversation", async () => {
    await dialogue(here)("promptssh agent web1");
    await typeDuringCommand(lab, here, "go", "y\r");
  });

  await t.step("while --apply waits for the model", async () => {
    const held = Promise.withResolvers();
    play(lab.provider, { chunks: [held.promise] });
    await there.type("fix-config --path app.conf --apply");
    await until(() => lab.provider.requests.length);
    await there.type("y");
    await there.waitFor(/--apply\ny.?\n[|/\\-]$/);
    held.resolve("```\nnew\n```");
    await there.waitFor(/\[y\/N\]$/);
    assert.match(await dialogue(there)("n", SHELL), /left as it was/);
    assert.equal(Deno.readTextFileSync(`${lab.server.home}/app.conf`), "old\n");
  });
});

Deno.test("nor do they on a server without stty", { ignore: !ISOLATED }, async () => {
  await using lab = await startLab({ server: { dropbear: true } });
  await typeDuringCommand(lab, await lab.login(), "promptssh agent go", "y\ry");
});
