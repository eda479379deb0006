import assert from "node:assert/strict";
import { call, play, PNG, results } from "./agent_helpers.ts";
import { makeClient } from "./lab/client.ts";
import { exists } from "./lab/process.ts";
import { startProvider } from "./lab/provider.ts";
import { ISOLATED, startServer } from "./lab/server.ts";

Deno.test("an agent with a task", async (t) => {
  const big = Array.from({ length: 900 }, (_, line) => `line ${line} of a rather long log file\n`).join("");
  await using server = await startServer({ files: { "note": "all is well\n", "big.log": big, "dot.png": PNG } });
  await using provider = startProvider();
  await using client = makeClient({
    servers: { web1: server, careful: server, closed: server, narrow: server },
    config: `${provider.config}
      [[ssh]]\nhost = "careful"\nagent = "read-only"\ntools = ["read", "write", "ls"]
      [[ssh]]\nhost = "closed"\nagent = "off"
      [[ssh]]\nhost = "narrow"\nmax_input_bytes = 50000`,
  });
  const agent = (...args) => client.run(["agent", ...args]);
  const touch = call("bash", { command: "touch made" });

  await t.step("prints the answer alone on stdout", async () => {
    play(provider, { text: "Looking.", ...call("read", { path: "note" }) }, "All is well.");
    const { status, stdout, stderr } = await agent("web1", "how", "is", "it?");
    assert.deepEqual([status, stdout], [0, "All is well.\n"]);
    assert.equal(stderr, `Looking.\n● read web1:${server.home}/note\n`);
    assert.match(provider.requests[0].text, /how is it\?$/);
  });

  await t.step("with nobody to ask refuses, tells the model, and exits 4", async () => {
    play(provider, touch, "I could not.");
    assert.equal((await agent("web1", "make it")).status, 4);
    assert.match(results(provider)[0], /nobody to ask.*--mode auto/);
    assert.ok(!exists(`${server.home}/made`));
  });

  await t.step("keeps to the host's agent and tools, whatever the flag", async () => {
    play(provider, call("write", { path: "made", content: "" }), "I could not.");
    assert.match((await agent("careful", "--mode", "auto", "make it")).stderr, /stays read-only/);
    assert.deepEqual(provider.requests[0].body.tools.map((tool) => tool.function.name), ["read", "ls"]);
    assert.ok(!exists(`${server.home}/made`));
    const logins = server.logins();
    const { status, stderr } = await agent("closed", "--mode", "auto", "make it");
    assert.match(stderr, /turned off for closed/);
    assert.deepEqual([status, server.logins()], [1, logins]);
  });

  await t.step("gives events with --json", async () => {
    play(provider, call("bash", { command: "echo hi; exit 7" }), "It failed.");
    const { stdout, stderr } = await agent("web1", "try", "--json", "--mode=auto");
    const events = stdout.trim().split("\n").map((line) => JSON.parse(line));
    assert.deepEqual(events.map(({ type }) => type), [
      "start",
      "tool_call",
      "tool_output",
      "tool_result",
      "text",
      "done",
    ]);
    assert.partialDeepStrictEqual(events[3], { ok: false, status: 7, decision: "auto", id: events[1].id });
    assert.partialDeepStrictEqual(events[5], { status: 0, answer: "It failed.", steps: 2 });
    assert.equal(stderr, "");
  });

  await t.step("exits 3 at the step limit, 1 at an error, and 2 at wrong usage", async () => {
    play(provider, call("ls", {}));
    assert.equal((await agent("web1", "--max-steps", "3", "loop")).status, 3);
    assert.equal(provider.requests.length, 3);
    play(provider, { status: 401 });
    const failed = await agent("web1", "--json", "go");
    assert.partialDeepStrictEqual(JSON.parse(failed.stdout.trim().split("\n").at(-1)), { type: "error", status: 1 });
    assert.equal(failed.status, 1);
    for (
      const args of [["why is it down?"], ["web1", "--json"], ["web1", "--max-steps=0", "x"], ["web1", " "], [
        "--mode=off",
      ]]
    ) {
      assert.equal((await agent(...args)).status, 2, args.join(" "));
    }
  });

  await t.step("takes stdin for a dash, survives broken calls, and sends an image as an image", async () => {
    play(provider, {
      toolCalls: [{ name: "read", arguments: "{oops" }, { name: "read", arguments: { path: "dot.png" } }],
    }, "Ok.");
    assert.equal((await client.run(["agent", "web1", "explain", "-"], { stdin: "a trace\n" })).status, 0);
    assert.match(provider.requests[0].text, /explain\n\na trace/);
    assert.match(results(provider)[0], /not run: .*JSON/);
    assert.match(JSON.stringify(provider.requests[1].body), /"image_url".*data:image\/png;base64,iVBOR/);
  });

  await t.step("trims a long conversation to the host's limit and to the model's, and says so", async () => {
    const read = call("read", { path: "big.log" });
    play(provider, read, read, read, "Read.");
    assert.match((await agent("narrow", "read it")).stderr, /conversation was trimmed/);
    assert.ok(provider.requests.every(({ text }) => text.length < 50_000));

    const overflow = { status: 400, text: "This model's maximum context length is 8192 tokens." };
    play(provider, read, read, ({ text }) => text.length > 50_000 ? overflow : "Read.");
    const { status, stderr } = await agent("web1", "read it");
    assert.deepEqual([status, /conversation was trimmed/.test(stderr)], [0, true]);
    assert.match(provider.requests.at(-1).text, /read it[^]*was removed/);
  });

  await t.step("takes piped text as one task, and never as commands", async () => {
    play(provider, "One.");
    const { status, stdout } = await client.run(["agent", "web1"], { stdin: "!touch made\n/ssh off\n" });
    assert.deepEqual([status, stdout, provider.requests.length], [0, "One.\n", 1]);
    assert.ok(!exists(`${server.home}/made`));
  });

  await t.step("shows only the start of a flood", async () => {
    play(provider, call("bash", { command: "seq 999999; echo 1000000" }), "Counted.");
    const { stderr } = await agent("web1", "--mode=auto", "count");
    assert.ok(stderr.length < 1_500_000 && stderr.includes("output is not shown"));
    assert.match(results(provider)[0], /\n1000000\n/);
  });

  await t.step("exits 130 at Ctrl-C, having stopped the command on the server", async () => {
    play(provider, call("bash", { command: "echo $$ >pid; echo started; sleep 600" }));
    const terminal = await client.terminal(["agent", "web1", "--mode=auto", "wait"]);
    await terminal.waitFor(/\nstarted$/);
    await terminal.press("C-c");
    await terminal.waitFor("[exit 130]");
    assert.notEqual((await server.exec(`ps -o stat= -p $(cat ${server.home}/pid) | grep -v Z`)).status, 0);
    await server.waitUntilClean();
  });
});

Deno.test("the agent works on the smallest server, over ssh and in its shell", { ignore: !ISOLATED }, async () => {
  await using server = await startServer({ dropbear: true });
  await using provider = startProvider();
  await using client = makeClient({ server, config: `${provider.config}[[ssh]]\nagent = "auto"` });
  for (const args of [["agent", "web1", "go"], ["web1", "promptssh agent go"]]) {
    const write = call("write", { path: "etc/app.conf", content: `by ${args[0]}\n` });
    play(provider, write, call("grep", { pattern: "^by" }), call("bash", { command: "cat etc/app.conf" }), "Done.");
    assert.partialDeepStrictEqual(await client.run(args), { status: 0, stdout: "Done.\n" });
    assert.ok(results(provider).slice(1).every((text) => text.includes(`by ${args[0]}`)), results(provider).join());
  }
  await server.waitUntilClean();
});
