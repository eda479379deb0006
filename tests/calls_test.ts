// A prompt in a session behaves as a Unix program.
import assert from "node:assert/strict";
import { until } from "./lab/process.ts";
import { echo } from "./lab/provider.ts";
import { startLab } from "./lab/session.ts";

Deno.test("calls under MaxSessions 2", async (t) => {
  const prompts = {
    show: "---\ninput:\n  schema:\n    path: string, The file\n---\n{{cat path}}",
    broken: "---\ninput: [\n---\n",
    edited: "{{stdin}}",
  };
  await using lab = await startLab({
    server: { sshd: ["MaxSessions 2", "DisableForwarding yes"] },
    client: { prompts },
  });
  const { provider, server } = lab;
  const terminal = await lab.login();
  const step = (title, body) =>
    t.step(title, async () => {
      provider.script = echo;
      await body(provider.requests.length);
    });

  await step("help goes to stdout, and a usage error exits 2", async () => {
    assert.match(await terminal.command("show --help 2>/dev/null"), /--path.*The file/);
    assert.match(await terminal.command("show >/dev/null; echo status $?"), /--path[^]*status 2\n$/);
    assert.match(await terminal.command("promptssh frobnicate; echo status $?"), /frobnicate[^]*status 2\n$/);
  });
  await step("a missing file fails before the model is asked", async (before) => {
    assert.match(await terminal.command("show --path nope; echo status $?"), /nope[^]*status 1\n$/);
    assert.equal(provider.requests.length, before);
  });
  await step("a broken prompt file affects only itself", async () => {
    assert.match(await terminal.command("broken; say fine"), /broken\.prompt:\d+[^]*said fine\n$/);
  });
  await step("stdin is left alone unless the template reads it", async () => {
    assert.equal(await terminal.command("echo kept | { say x; pass --help >/dev/null; cat; }"), "said x\nkept\n");
  });
  await step("an edited prompt takes effect, and no longer takes stdin", async () => {
    assert.equal(await terminal.command("echo old | edited"), "old\n");
    lab.client.writePrompt("edited", "new");
    await until(async () => !(await server.exec(`cat ${server.tmp}/promptssh.*/eager`)).stdout.includes("edited"));
    assert.equal(await terminal.command("echo kept | { edited; cat; }"), "new\nkept\n");
  });
  await step("a NUL or a Latin-1 byte does not cut the input short", async () => {
    assert.match(await terminal.command("printf 'a\\0b\\351c\\nend' | pass | tail -n 1"), /^end\n$/);
  });
  await step("a pipe gets the exact answer, and a terminal no control sequences", async () => {
    provider.script = "a\x1b]0;title\x07\x1b[31mb\r";
    await terminal.command("say x >answer");
    assert.equal(Deno.readTextFileSync(`${server.home}/answer`), "a\x1b]0;title\x07\x1b[31mb\r\n");
    assert.equal(await terminal.command("say x"), "ab\n");
    assert.ok(!(await terminal.screen({ styles: true })).includes("\x1b[31m"));
  });
  await step("the answer is never run, whatever it looks like", async () => {
    provider.script = "x\n!script touch ran\n!run 9 none whole 9\n$(touch ran) `touch ran` \\c'";
    assert.equal(await terminal.command("say x | cat; test -e ran && echo ran"), `${provider.script}\n`);
  });
  await step("process substitution, a closed stdin and a deleted directory work", async () => {
    assert.equal(
      await terminal.command("show --path <(echo substituted); say closed <&-"),
      "substituted\nsaid closed\n",
    );
    const line = "(mkdir gone; cd gone; rmdir ../gone; echo here >~/file; show --path ~/file) 2>/dev/null";
    assert.equal(await terminal.command(line), "here\n");
  });
  await step("a closed pipe exits 141 and cancels the request", async (before) => {
    provider.script = { chunks: Array(100_000).fill("line\n"), interval: 5 };
    assert.equal(await terminal.command("say x | head -n 1; echo ${PIPESTATUS[0]}"), "line\n141\n");
    await until(() => provider.requests[before].cancelled);
  });
  await step("Ctrl-C breaks out of a loop", async (before) => {
    provider.script = { fault: "stall" };
    await terminal.type("for i in 1 2 3; do say $i; done");
    await until(() => provider.requests[before]);
    await terminal.press("C-c");
    await until(() => provider.requests[before].cancelled);
    await terminal.command(":");
    assert.equal(provider.requests.length, before + 1);
  });
  await step("a stalled or stopped caller delays no other", async (before) => {
    provider.script = ({ text }) => text.includes("flood") ? "0123456789\n".repeat(50_000) : text;
    // A group that is orphaned while a member is stopped gets a hang-up, so the caller is stopped only afterwards.
    const stop = "until [ -e go ]; do sleep 0.05; done; say flood & kill -STOP $!; echo $! >stopped";
    await terminal.command(`(say flood | sleep 600 & echo $! >stalled; sh -c '${stop}' &)`);
    await terminal.command(": >go; until [ -s stopped ]; do sleep 0.05; done");
    await until(() => provider.requests[before]);
    assert.equal(await terminal.command("say meanwhile; kill -9 $(cat stalled stopped)"), "said meanwhile\n");
  });
  await step("128 calls run at once, pipelines among them", async (before) => {
    const all = Promise.withResolvers();
    provider.script = async (request) => {
      if (provider.requests.length - before >= 96) all.resolve();
      await all.promise;
      return echo(request);
    };
    await terminal.type(
      "(for i in $(seq 64); do say $i >many.$i & done; for i in $(seq 65 96); do say $i | pass >many.$i & done; wait); echo all''done",
    );
    await terminal.waitFor("alldone", 60);
    for (let i = 1; i <= 96; i++) assert.equal(Deno.readTextFileSync(`${server.home}/many.${i}`), `said ${i}\n`);
  });
  await step("calls leave no file or process behind", async () => {
    const left = async () => (await server.exec(`ls ${server.tmp}/promptssh.* | grep '^[0-9]'`)).stdout;
    await until(async () => await left() === "", left);
  });
});

Deno.test("input is taken up to max_input_bytes, and refused one byte later", async () => {
  await using lab = await startLab({ ssh: "max_input_bytes = 1000" });
  assert.equal((await lab.run("pass", { stdin: "x".repeat(1000) })).stdout, `${"x".repeat(1000)}\n`);
  const { stdout, stderr, status } = await lab.run("pass", { stdin: "x".repeat(1001) });
  assert.match(stderr, /hint: .*max_input_bytes/);
  assert.deepEqual({ stdout, status, asked: lab.provider.requests.length }, { stdout: "", status: 1, asked: 1 });
});

Deno.test("with no model, login and --render work, and a call says how to set one up", async () => {
  await using lab = await startLab({ client: { config: undefined } });
  const terminal = await lab.login();
  assert.match(await terminal.command("say --render it"), /said it/);
  assert.match(await terminal.command("say it; echo status $?"), /no model is set up[^]*hint: [^]*status 1\n$/);
});

Deno.test("a host gets only the prompts that it was given", async () => {
  await using lab = await startLab({ ssh: 'prompts = ["say*"]' });
  const { stdout, stderr } = await lab.run("promptssh list; command -v pass; promptssh run pass; promptssh agent x");
  assert.deepEqual(stdout.match(/^\S+/gm), ["say", "say-it"]);
  assert.match(stderr, /pass[^]*agent/);
  assert.equal(lab.provider.requests.length, 0);
});
