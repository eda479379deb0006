// Our extension, inside the real pi.
import assert from "node:assert/strict";
import { call, PLACEHOLDER, play, results } from "./agent_helpers.ts";
import { makeClient } from "./lab/client.ts";
import { PI, PI_FLAGS, piModels, startPi } from "./lab/pi.ts";
import { exists, freePort, must, until } from "./lab/process.ts";
import { startProvider } from "./lab/provider.ts";
import { startRelay } from "./lab/relay.ts";
import { ISOLATED, PASSWORD, startServer } from "./lab/server.ts";

const SECRET = "Zk8vQ2pX7wLm4Tn9";

Deno.test("pi install writes one file, and uninstall removes only ours", async () => {
  await using client = makeClient();
  const file = `${client.home}/.pi/agent/extensions/promptssh.js`;
  for (const _ of [1, 2]) assert.equal((await client.run(["pi", "install"])).status, 0);
  assert.ok(Deno.readTextFileSync(file).includes(JSON.stringify([client.program])));
  await client.run(["pi", "uninstall"]);
  assert.ok(!exists(file));
  Deno.writeTextFileSync(file, "// mine");
  for (const action of ["install", "uninstall"]) assert.match((await client.run(["pi", action])).stderr, /so it stays/);
  await client.run(["pi", "install"], { env: { PI_CODING_AGENT_DIR: "~/elsewhere" } });
  assert.ok(exists(`${client.home}/elsewhere/extensions/promptssh.js`));
  assert.equal((await client.run(["pi", "update"])).status, 2);
});

Deno.test("/ssh inside pi", { ignore: !PI }, async (t) => {
  const files = { "app/readme": "the server's\n", "app/logs/today": "", "app/db.conf": `password = ${SECRET}\n` };
  await using server = await startServer({ files });
  await using relay = await startRelay(server);
  await using provider = startProvider();
  const remote = { groups: { staging: [{ name: "shop", target: "web1:app" }, { name: "bad", target: "a b" }] } };
  await using client = makeClient({
    servers: { web1: relay, web2: server, vault: server, down: { ...server, port: freePort() } },
    files: {
      ...piModels(provider),
      ".pi/agent/ssh-remote.json": `\ufeff${JSON.stringify(remote)}\r\n`,
      "project/readme": "this machine's\n",
    },
    config: '[[ssh]]\nhost = "vault"\nmodel = "ollama/own"',
  });
  await client.run(["pi", "install"]);
  const [app, cwd] = [`${server.home}/app`, `${client.home}/project`];
  await using pi = startPi(client, { cwd });
  const toolNames = () => provider.requests.at(-1).body.tools.map((tool) => tool.function.name).sort();
  play(provider, call("read", { path: "readme" }), "Read.");
  await pi.ask("read it");
  const localTools = provider.requests[0].body.tools;

  await t.step("lists the hosts of all three files, and a failed connect stays local", async () => {
    assert.match(
      await pi.ssh("hosts"),
      /^shop {2}web1 {2}app {2}@staging\nvault[^]*web2[^]*ssh-remote.json: .*no host/,
    );
    assert.match(await pi.ssh("down"), /cannot connect to down/);
    assert.match(await pi.ssh("vault"), /pinned/);
    assert.match(await pi.ssh("help"), /\/ssh cd/);
    assert.equal(pi.status(), undefined);
    assert.equal((await pi.bash("pwd")).data.output, `${cwd}\n`);
  });

  await t.step("picks a host and a directory, and shows them in the status bar", async () => {
    pi.answers.push(/^shop/, "logs/", /this one/);
    await pi.ssh("");
    assert.equal(pi.status(), `⇄ shop @ ${app}`);
    await pi.ssh("cd");
    assert.equal(await pi.ssh("pwd"), `working in shop:${app}/logs`);
    await pi.ssh("cd ..");
    assert.match(await pi.ssh("status"), /Host: shop[^]*Mode: ask/);
  });

  await t.step("! runs on the server, masked, and its cd moves the status bar", async () => {
    const { output, exitCode } = (await pi.bash("pwd; cat db.conf; printf end; cd logs; false")).data;
    assert.match(output, new RegExp(`^${app}\npassword = PSSH_SECRET_\\w+\nend\n$`));
    assert.deepEqual([exitCode, pi.status()], [1, `⇄ shop @ ${app}/logs`]);
    await pi.bash("cd ..");
  });

  await t.step("the seven tools work there, and the model is told where", async () => {
    play(
      provider,
      call("read", { path: `${cwd}/readme` }),
      call("ls", {}),
      call("grep", { pattern: "server" }),
      call("find", { pattern: "today" }),
      ({ text }) => call("write", { path: "copy", content: text.match(PLACEHOLDER)[0] }),
      call("edit", { path: "readme", edits: [{ oldText: "server", newText: "host" }] }),
      call("bash", { command: "touch denied" }),
      "Done.",
    );
    pi.dialogs.length = 0;
    pi.answers.push("yes", "yes", undefined);
    await pi.ask("look around");
    assert.ok(provider.requests[0].text.includes(`Working directory: ${app}`));
    assert.match(
      results(provider).slice(-7).join("\n"),
      /the server's[^]*db.conf[^]*readme:1[^]*logs\/today[^]*denied/,
    );
    assert.match(pi.dialogs[1].title, /-the server's\n\+the host's/);
    assert.ok(pi.dialogs.every(({ options }) => options[0] === "no"));
    const read = (path) => Deno.readTextFileSync(path);
    assert.deepEqual([`${app}/copy`, `${app}/readme`, `${cwd}/readme`].map(read), [
      SECRET,
      "the host's\n",
      "this machine's\n",
    ]);
    assert.ok(!exists(`${app}/denied`) && !JSON.stringify(provider.requests).includes(SECRET));
  });

  await t.step("save makes a rule, and the mode is the user's to set", async () => {
    const touch = (name) => call("bash", { command: `touch ${name}` });
    play(provider, touch("ruled"), touch("ruled"), call("bash", { command: "uname" }), "Done.");
    pi.dialogs.length = 0;
    pi.answers.push("save");
    await pi.ask("twice");
    assert.deepEqual([pi.dialogs.length, exists(`${app}/ruled`)], [1, true]);
    await pi.ssh("mode read-only");
    play(provider, touch("barred"), "Done.");
    await pi.ask("again");
    assert.match(results(provider).at(-1), /read-only/);
    await pi.ssh("mode ask");
  });

  await t.step("the server's AGENTS.md reaches the model once it is trusted", async () => {
    Deno.writeTextFileSync(`${app}/logs/AGENTS.md`, "Never rotate these by hand.");
    await pi.ssh("cd logs");
    play(provider, "Noted.");
    pi.answers.push("yes");
    await pi.ask("hello");
    assert.match(pi.dialogs.at(-1).title, /logs\/AGENTS.md/);
    assert.match(provider.requests[0].text, /Never rotate these by hand/);
    await pi.ssh("cd ..");
  });

  await t.step("output is live, and an abort stops the command on the server", async () => {
    play(provider, call("bash", { command: "echo $$ >pid; echo half $((6 * 7)); sleep 600" }), "Stopped.");
    pi.answers.push("yes");
    const live = ({ type, partialResult }) =>
      type === "tool_execution_update" && /half 42/.test(JSON.stringify(partialResult));
    await pi.request({ type: "prompt", message: "build" }, live);
    await pi.request({ type: "abort" });
    await until(async () => (await server.exec(`ps -o stat= -p $(cat ${app}/pid) | grep -v Z`)).status !== 0);
  });

  await t.step("a secret that only a later line gives away does not reach the model through live output", async () => {
    for (const [index, way] of ["ended", "stopped", "tool"].entries()) {
      const [word, gate] = [`tulip${index}garden`, `${app}/gate${index}`];
      Deno.writeTextFileSync(`${app}/word`, word);
      const command = `echo "trying $(cat word) ${way}"; until [ -e ${gate} ]; do sleep 0.1; done; ` +
        `echo "password=$(cat word)"; echo "${way} $((6 * 7))"${way === "ended" ? "" : "; sleep 600"}`;
      const shows = (text) => until(() => JSON.stringify(pi.events).includes(text));
      play(provider, call("bash", { command }), "Done.");
      if (way === "tool") pi.answers.push("yes");
      const running = way === "tool" ? pi.ask("log in") : pi.bash(command);
      await shows(`trying ${word} ${way}`);
      Deno.writeTextFileSync(gate, "");
      if (way !== "ended") {
        await shows(`${way} 42`);
        await pi.request({ type: way === "tool" ? "abort" : "abort_bash" });
      }
      await running;
      play(provider, "Noted.");
      await pi.ask("what happened?");
      assert.match(provider.requests[0].text, new RegExp(`trying PSSH_\\w+ ${way}\npassword=PSSH_`));
      assert.ok(!provider.requests[0].text.includes(word), way);
    }
  });

  await t.step("the user may type any host, and the model name only those", async () => {
    const steps = ["web2", "local", `${server.user}@web2`].map((host) => call("ls", { host }));
    play(provider, steps[0], steps[1], call("user_ssh", { line: "web2" }), "No.");
    await pi.ask("go elsewhere");
    assert.match(results(provider).slice(-3).join("\n"), /web2 is no host[^]*local is no host[^]*not found/);
    await pi.ssh(`${server.user}@web2`);
    await pi.ssh("shop");
    play(provider, steps[2], "Yes.");
    await pi.ask("go elsewhere");
    assert.match(results(provider).at(-1), /@web2:[^]*app\//);
    const copy = (to) => call("copy", { from: "readme", to });
    play(provider, copy("local:planted"), copy(`${server.user}@web2:copied`), "Copied.");
    pi.answers.push("yes");
    await pi.ask("copy it");
    assert.deepEqual([exists(`${cwd}/planted`), exists(`${server.home}/copied`)], [false, true]);
  });

  await t.step("neither a lost link, the end of promptssh nor a new session falls back to this machine", async () => {
    const hung = pi.bash(": >begun; sleep 600");
    await until(() => exists(`${app}/begun`));
    relay.cut();
    assert.match((await hung).data.output, /was lost/);
    assert.equal((await pi.bash("pwd")).data.output, `${app}\n`);

    const processes = await must(["ps", "-Aww", "-o", "pid=,args="]);
    const [, pid] = processes.match(new RegExp(`^ *(\\d+) .* mcp --pi ${client.home}/`, "m"));
    Deno.kill(Number(pid), "SIGKILL");
    await until(async () => {
      const { data } = await pi.bash("pwd");
      assert.notEqual(data?.output, `${cwd}\n`);
      return data?.output === `${app}\n`;
    });

    await pi.request({ type: "new_session" });
    play(provider, call("read", { path: "readme" }), "Read.");
    await pi.ask("read it");
    assert.match(results(provider)[0], /the host's/);
    assert.ok(["find", "grep", "ls"].every((name) => toolNames().includes(name)));
  });

  await t.step("off gives pi its own tools back, and a resumed session is on its server again", async () => {
    {
      await using resumed = startPi(client, { cwd, args: ["--continue"] });
      assert.equal((await resumed.bash("pwd")).data.output, `${app}\n`);
    }
    await pi.ssh("off");
    play(provider, call("read", { path: "readme" }), "Read.");
    await pi.ask("read it");
    assert.match(results(provider).at(-1), /this machine's/);
    assert.deepEqual([pi.status(), provider.requests[0].body.tools], [undefined, localTools]);
  });
});

Deno.test("at a terminal pi hides a password, and shows the server's diff", { ignore: !PI || !ISOLATED }, async () => {
  await using server = await startServer({ auth: "password", sudo: "password", files: { conf: "port 80\n" } });
  await using provider = startProvider();
  await using client = makeClient({ server, files: { ...piModels(provider), conf: "port 80 on the laptop\n" } });
  await client.run(["pi", "install"]);
  const terminal = await client.terminal();
  const shows = (pattern) =>
    until(async () => pattern.test(await terminal.screen({ history: false })), terminal.screen);
  async function typePassword(question) {
    await shows(question);
    await terminal.write(PASSWORD);
    await shows(/•{12}/);
    assert.ok(!(await terminal.screen()).includes(PASSWORD));
    await terminal.press("Enter");
  }
  await terminal.type(`${PI} ${PI_FLAGS.join(" ")}`);
  await shows(/promptssh\.js[^]*scripted/);
  await terminal.type("/ssh web1");
  await typePassword(/password:/);
  await shows(/⇄ web1 @ \//);

  const edit = call("edit", { path: "conf", edits: [{ oldText: "80", newText: "81" }] });
  play(provider, edit, call("bash", { command: "id -un", sudo: true }), "All done.");
  await terminal.type("change the port");
  await shows(/\+port 81[^]*Allow\?/);
  await terminal.press("Down", "Enter");
  await shows(/runs as root[^]*Allow\?/);
  await terminal.press("Down", "Enter");
  await typePassword(/password for/);
  await shows(/edit "conf"[^]*-port 80\n *\+port 81\n[^]*All done/);
  assert.doesNotMatch(await terminal.screen(), /on the laptop/);
  assert.match(results(provider)[1], /\nroot\n/);
  assert.ok(!JSON.stringify(provider.requests).includes(PASSWORD));
});
