// The agent's own terminal: pastes, keys, long output and the commands about the model.
import assert from "node:assert/strict";
import { call, dialogue, play, results } from "./agent_helpers.ts";
import { LINUX, must, until, which } from "./lab/process.ts";
import { startProvider } from "./lab/provider.ts";
import { startLab } from "./lab/session.ts";

const ESC = { key: "Escape" };

/** As a terminal does: with marks if the program asked for them. */
async function paste({ client }, text, { marked = true, terminal = 0 } = {}) {
  Deno.writeTextFileSync(`${client.home}/pasted`, text);
  const tmux = [which("tmux"), "-S", `${client.home}/tmux${terminal}`];
  await must([...tmux, "load-buffer", `${client.home}/pasted`, ";", "paste-buffer", ...marked ? ["-p"] : []]);
}

Deno.test("the agent's terminal", async (t) => {
  await using second = startProvider("From the second.");
  await using lab = await startLab({
    ssh: `agent = "auto"\n[providers.second]\nendpoint = "${second.url}"\nmodel = "m2"`,
  });
  const { provider } = lab;
  const terminal = await lab.client.terminal();
  const say = dialogue(terminal);
  const sent = () => provider.requests.at(-1).body.messages.at(-1).content;
  await say("promptssh agent web1");

  await t.step("a paste of 1 MB is shown by a label, and sent whole", async () => {
    const log = Array.from({ length: 20_000 }, (_, line) => `!line ${line}\tof a log, with ␤ and é ${"x".repeat(15)}`);
    play(provider, "Seen.");
    await paste(lab, log.join("\n"));
    await terminal.waitFor(/> \[paste 1: 20,000 lines\]$/);
    await say(" why?");
    assert.ok(sent() === `${log.join("\n")} why?`);
    await say("/new");
  });

  await t.step("so is a long one from a terminal that does not mark it", async () => {
    const text = Array.from({ length: 300 }, (_, line) => `!echo ${line}`).join("\n");
    await paste(lab, text, { marked: false });
    await terminal.waitFor(/> \[paste 1: 300 lines\]$/);
    await say("");
    assert.equal(sent(), text);
  });

  await t.step("Ctrl-J, Alt-Enter and a backslash start a new line", async () => {
    for (const [text, key] of [["one", "C-j"], ["two", "M-Enter"], ["three\\", "Enter"]]) {
      await terminal.write(text);
      await terminal.waitFor(new RegExp(`${RegExp.escape(text)}$`));
      await say({ key }, /\n\.\.\.$/);
    }
    await say("four");
    assert.equal(sent(), "one\ntwo\nthree\nfour");
  });

  await t.step("Esc stops an answer, an arrow key does not, and what was typed meanwhile is kept", async () => {
    play(provider, { chunks: ["So far so good. "], fault: "stall" }, "Next.");
    await say("tell me", /So far/);
    await terminal.press("Left");
    await terminal.write("later");
    assert.ok(!provider.requests[0].cancelled);
    await until(async () => (await terminal.press("Escape"), provider.requests[0].cancelled));
    await terminal.waitFor(/stopped\n.*> later$/);
    await say("", /Next\.[^]*>$/);
    assert.equal(sent(), "later");
  });

  await t.step("Esc stops a command, and the model gets its output so far", async () => {
    play(provider, call("bash", { command: "echo half $((6 * 7)); sleep 600" }), "I see.");
    await say("build", /half 42$/);
    assert.match(await say(ESC), /stopped/);
    await say("well?");
    assert.match(results(provider).at(-1), /stopped this call[^]*half 42/);
  });

  await t.step("long output is folded to its two ends, and /more shows the rest", async () => {
    play(provider, call("bash", { command: "seq 500" }), "Counted.");
    assert.match(await say("count"), /\n10\n\[485 lines folded: \/more shows everything\]\n496\n497\n498\n499\n500\n/);
    assert.match(results(provider).at(-1), /\n250\n/);
    assert.match(await say({ key: "C-o" }), /\n249\n250\n/);
  });

  await t.step("/compact puts a summary in the conversation's place, and /export still has all of it", async () => {
    play(provider, "We counted to 500.", "Ok.");
    assert.match(await say("/compact the numbers"), /compacted the conversation from [\d.]+ KB to \d+ B/);
    assert.match(sent(), /summary[^]*the numbers$/);
    await say("go on");
    assert.deepEqual(provider.requests[1].body.messages.slice(1).map(({ content }) => content), [
      "[A summary of the conversation so far]\nWe counted to 500.",
      "go on",
    ]);
    await say("/export all.md");
    assert.match(Deno.readTextFileSync(`${lab.client.home}/all.md`), /seq 500/);
  });

  await t.step("/model goes on with another model, and a wrong name changes nothing", async () => {
    assert.match(await say("/model", /cancels\):$/), /model is openai\/scripted\n[^]* 3 +second/);
    assert.match(await say("3"), /model is second\/m2/);
    assert.match(await say("/model nowhere/x"), /promptssh: /);
    assert.match(await say("and you?"), /From the second/);
    assert.match(second.requests[0].text, /counted to 500/);
  });

  async function pasteOnServer(there, terminal) {
    play(provider, "Seen there.");
    await paste(lab, "!touch pasted\tor not\nsecond\n\nthird\n", { terminal });
    await there.waitFor("Seen there.");
    assert.equal(sent(), "!touch pasted\tor not\nsecond\n\nthird");

    const log = Array.from({ length: 20_000 }, (_, line) => `line ${line} ${"x".repeat(40)}`).join("\n");
    play(provider, "All of it.");
    await there.waitFor(/>$/);
    await paste(lab, `${log}\n`, { terminal });
    await there.waitFor(/All of it[^]*>$/);
    assert.ok(sent() === log, `${sent().length} of ${log.length} characters`);
  }

  await t.step("on a server a paste is one message too, and no line of it runs", async () => {
    const there = await lab.login();
    await dialogue(there)("TERM=dumb promptssh agent");
    await pasteOnServer(there, 1);
    await paste(lab, `${"y".repeat(5000)}\n`, { terminal: 1 });
    if (LINUX) await there.waitFor("not sent: the terminal cut a line");
  });

  const ignore = Number(await must(["bash", "-c", "echo $BASH_VERSINFO"])) < 5;
  await t.step({
    name: "on a server with bash, Up recalls a line and Tab completes a command",
    ignore,
    async fn() {
      const there = await lab.login();
      const say = dialogue(there);
      const modes = await there.command("stty -g");
      await there.waitFor(/web1\$$/);
      await say("promptssh agent");
      play(provider, "Heard.");
      await say("qué pasa?");
      await say("!echo $((6 * 7))");
      await there.write("never sent");
      await there.waitFor(/never sent$/);
      await say({ key: "C-c" }, /\^C\n.*>$/);
      await there.press("Up", "Up", "Left");
      await say(" hoy", /Heard[^]*>$/);
      assert.deepEqual([sent(), provider.requests.length], ["qué pasa hoy?", 2]);

      await there.write("/und\t");
      assert.match(await say("", /no file change[^]*>$/), /no file change to undo/);
      await there.write("one");
      await there.waitFor(/> one$/);
      await there.press("C-z");
      await there.waitFor(/Stopped[^]*web1\$$/);
      await there.type("fg");
      await there.waitFor(/fg\n[^]*> one$/);
      await say({ key: "M-Enter" }, /\n\.\.\.$/);
      await say("x".repeat(5000), /Heard[^]*>$/);
      assert.equal(sent(), `one\n${"x".repeat(5000)}`);
      await pasteOnServer(there, 2);
      await there.press("C-d");
      await there.waitFor(/web1\$$/);
      assert.equal(await there.command("stty -g"), modes);
    },
  });
});
