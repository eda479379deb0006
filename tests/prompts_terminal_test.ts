// deno-lint-ignore-file no-control-regex
import assert from "node:assert/strict";
import { until, which } from "./lab/process.ts";
import { echo } from "./lab/provider.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

for (const place of ["on a server", "locally"]) {
  Deno.test(`at a terminal, ${place}`, async (t) => {
    const prompts = {
      quiz: `{{prompt "first"}}+{{prompt "second"}}+{{stdin}}`,
      first: `{{ask "First?"}}`,
      second: `{{ask "Second:"}}`,
    };
    await using lab = await startLab({ client: { prompts } });
    const { provider } = lab;
    const terminal = await (place === "locally" ? lab.client.terminal() : lab.login());
    const run = place === "locally" ? "promptssh run " : "";

    await t.step("a spinner turns until the first token, and the answer streams, styled", async () => {
      const [first, second] = [Promise.withResolvers(), Promise.withResolvers()];
      provider.script = { chunks: [first.promise, second.promise] };
      await terminal.type(`${run}ask spin`);
      await terminal.waitFor(/spin\n[|/\\-]$/);
      first.resolve("Use **this** \x1b[2Jnow");
      await terminal.waitFor(/spin\nUse this now$/);
      second.resolve(":\n```\nls **/a **b**\n```");
      await terminal.waitFor(/\nls \*\*\/a \*\*b\*\*\n```\n\w+\$$/);
      assert.match(await terminal.screen({ styles: true }), /\x1b\[1mthis/);
    });

    await t.step("neither shows in a pipe, and NO_COLOR leaves the text as it is", async () => {
      provider.script = { text: "**plain**", delay: 400 };
      assert.equal(await terminal.command(`${run}ask x | cat`), "**plain**\n");
      assert.equal(await terminal.command(`NO_COLOR=1 ${run}ask x`), "**plain**\n");
    });

    await t.step("ask uses the terminal, one question at a time, while stdin is a pipe", async () => {
      provider.script = echo;
      await terminal.type(`echo piped | ${run}quiz`);
      for (const [question, answer] of [[/First\?$/, "one"], [/Second:$/, "$(two)"]]) {
        await terminal.waitFor(question);
        await terminal.type(answer);
      }
      await terminal.waitFor(/one\+\$\(two\)\+piped\n\w+\$$/);
    });

    await t.step("a prompt that needs input says that it is reading the terminal", async () => {
      await terminal.type(`${run}pass`);
      await terminal.waitFor("Ctrl-D");
      await terminal.type("typed");
      await terminal.press("C-d");
      await terminal.waitFor(/typed\ntyped\n\w+\$$/);
    });

    await t.step("-c follows up without waiting for input", async () => {
      provider.script = "noted";
      assert.equal(await terminal.command(`${run}analyze-config -c and now`), "noted\n");
      assert.match(provider.requests.at(-1).text, /typed[^]*and now/);
    });

    await t.step("a bare ask reads one line, which no shell sees", async () => {
      provider.script = "heard";
      await terminal.type(`${run}ask`);
      await terminal.waitFor(/ask>$/);
      await terminal.type("why can't it list files > 1G? $(id) *");
      await terminal.waitFor(/heard\n\w+\$$/);
      assert.equal(provider.requests.at(-1).body.messages.at(-1).content, "why can't it list files > 1G? $(id) *");
    });

    await t.step("a pipe that does not end is sent at Enter, in whole lines", async () => {
      for (const name of ["explain", "ask what is this"]) {
        provider.script = `sent by ${name}`;
        await terminal.type(`printf 'one\\ntwo\\nhal' >growing; tail -f growing | ${run}${name}`);
        await terminal.waitFor(/still reading stdin; Enter sends what has come so far$/);
        await terminal.press("Enter");
        await terminal.waitFor(`sent by ${name}`);
        assert.match(provider.requests.at(-1).text, /<input>\none\ntwo\n\n<\/input>/);
        // Not every tail notices that its reader has gone.
        await terminal.press("C-c");
        await terminal.waitFor(/\w\$$/);
      }
    });

    await t.step("a pipe that ends after a while needs no key, and leaves the keys to the shell", async () => {
      provider.script = echo;
      assert.match(
        await terminal.command(`{ echo a; sleep 2; printf b; } | ${run}explain`),
        /<input>\na\nb\n<\/input>/,
      );
      assert.equal(await terminal.command("echo next"), "next\n");
    });

    await t.step("analyze-logs ends a pipe at Enter too, in whole lines", async () => {
      for (const [flags, log] of [["", /<log>\none\ntwo\n+<\/log>/], ["--grep 'two|hal'", /two\n+<\/log>/]]) {
        provider.script = `sent with ${flags.length}`;
        await terminal.type(`printf 'one\\ntwo\\nhal' >growing; tail -f growing | ${run}analyze-logs ${flags}`);
        await terminal.waitFor(/Enter sends what has come so far$/);
        await terminal.press("Enter");
        await terminal.waitFor(provider.script);
        assert.match(provider.requests.at(-1).text, log);
        await terminal.press("C-c");
        await terminal.waitFor(/\w\$$/);
      }
    });

    await t.step("analyze-logs leaves the keys to the shell when its pipe ends, or at Ctrl-C", async () => {
      provider.script = echo;
      assert.match(await terminal.command(`{ echo first; sleep 2; printf b; } | ${run}analyze-logs`), /first\nb\n/);
      await terminal.type(`tail -f growing | ${run}analyze-logs`);
      await terminal.waitFor(/Enter sends what has come so far$/);
      await terminal.press("C-c");
      await terminal.waitFor(/\w\$$/);
      assert.equal(await terminal.command("echo next"), "next\n");
    });

    await t.step("into a pipe, analyze-logs says why it waits", async () => {
      await terminal.type(`sleep 60 | ${run}analyze-logs | cat`);
      await terminal.waitFor(/until the command before ends$/);
      await terminal.press("C-c");
      await terminal.waitFor(/\w\$$/);
    });

    await t.step("an empty pipe gets the hint about 2>&1, and the question does not go alone", async () => {
      const asked = provider.requests.length;
      for (const line of ["explain why does this fail", "ask why"]) {
        assert.match(await terminal.command(`sh -c 'echo failed >&2' | ${run}${line}`), /stdin is empty\n.*add 2>&1/);
      }
      assert.equal(provider.requests.length, asked);
    });

    await t.step("as an editor's filter, fix-config gives back the file and no notice", async () => {
      provider.script = "<<<<<<< SEARCH\nprot = 80\n=======\nport = 80\n>>>>>>> REPLACE";
      const filter = `printf 'prot = 80\\npassword = hunter2hunter2\\n' >in; (${run}fix-config) <in >out 2>&1; cat out`;
      assert.equal(await terminal.command(filter), "port = 80\npassword = hunter2hunter2\n");
    });

    await t.step("an edit takes effect at the next call", async () => {
      provider.script = echo;
      for (const text of ["one", "two"]) {
        lab.client.writePrompt("quiz", text);
        assert.equal(await terminal.command(`${run}quiz`), `${text}\n`);
      }
    });

    await t.step("Ctrl-C cancels the request and exits 130", async () => {
      provider.script = { chunks: ["begun"], fault: "stall" };
      await terminal.type(`${run}ask wait`);
      await terminal.waitFor(/begun$/);
      await terminal.press("C-c");
      await until(() => provider.requests.at(-1).cancelled);
      await terminal.waitFor(/\w\$$/);
      await terminal.type("echo status $?");
      await terminal.waitFor("status 130");
    });
  });
}

Deno.test("which prompts send the screen", async (t) => {
  await using lab = await startLab({ script: "noted", client: { prompts: { few: "{{screen lines=3}}" } } });
  const terminal = await lab.login();
  await terminal.command("echo marker-$((6 * 7)) password=hunter2$((1 + 1))hunter");
  async function sent(line) {
    await terminal.command(line);
    return lab.provider.requests.at(-1).body.messages.at(-1).content;
  }

  await t.step("why, a bare explain, and any with -s do, masked", async () => {
    for (const line of ["why", "why is that", "explain", "ask -s what", "explain --screen what", "howto -s mend it"]) {
      assert.match(await sent(line), /<screen>[^]*marker-42 password=PSSH_SECRET_/, line);
    }
  });

  await t.step("why is told the last command's status", async () => {
    assert.match(await sent("sh -c 'exit 3'; why"), /exit status was 3/);
  });

  await t.step("nothing else does", async () => {
    for (
      const line of ["ask what", "explain ls -s", "echo x | explain", "echo x | why", "explain -c", "howto x", "few"]
    ) {
      assert.doesNotMatch(await sent(line), /marker-42|<screen>/, line);
    }
  });

  await t.step("--dry shows it, and the log names it", async () => {
    assert.match(await terminal.command("why --dry"), /<screen>[^]*marker-42 password=PSSH_SECRET_/);
    await until(async () => (await lab.client.run(["log", "--json", "-n", "1"])).stdout.includes('"kind":"screen"'));
  });

  await t.step("where none is kept, why says so", async () => {
    assert.match((await lab.client.run(["run", "why"])).stderr, /no screen to read here[^]*2>&1 \| explain/);
  });
});

Deno.test("with screen = false, why names the setting and explain reads the terminal", async () => {
  await using lab = await startLab({ ssh: "screen = false" });
  const terminal = await lab.login();
  for (const line of ["why", "ask -s what"]) assert.match(await terminal.command(line), /screen = false/);
  await terminal.type("explain");
  await terminal.waitFor("Ctrl-D");
  assert.equal(lab.provider.requests.length, 0);
});

Deno.test("vim's :%!fix-config puts only the file into the buffer", async () => {
  const vim = which("vim");
  const files = { "app.conf": "prot = 80\npassword = hunter2hunter2\n" };
  await using lab = await startLab({
    server: { files },
    script: "<<<<<<< SEARCH\nprot = 80\n=======\nport = 80\n>>>>>>> REPLACE",
  });
  const terminal = await lab.login();
  await terminal.command(`${vim} -u NONE -N --cmd 'set shellredir=>%s\\ 2>&1' -c '%!fix-config' -c wq -e -s app.conf`);
  assert.equal(Deno.readTextFileSync(`${lab.server.home}/app.conf`), files["app.conf"].replace("prot", "port"));
});

Deno.test("in zsh, a pattern is a file's or else part of the question", async () => {
  await using lab = await startLab({ server: { shell: "zsh", files: { "a.conf": "A\n", "b.conf": "B\n" } } });
  const terminal = await lab.login();
  const shown = await terminal.command("ask -f *.conf why does rm * differ?");
  assert.match(shown, /Path: a.conf[^]*Path: b.conf[^]*why does rm \* differ\?/);
});

for (const sh of ["bash", "busybox", "mksh", "ksh"]) {
  Deno.test(`Enter ends a pipe into analyze-logs with ${sh} as /bin/sh`, { ignore: !ISOLATED }, async () => {
    await using lab = await startLab({ server: { shell: "zsh", setup: `mount --bind ${which(sh)} /bin/sh` } });
    const terminal = await lab.login();
    await terminal.type("printf 'one\\ntwo\\nhal' >growing; tail -f growing | analyze-logs");
    await terminal.waitFor(/Enter sends what has come so far$/);
    await terminal.press("Enter");
    await until(() => lab.provider.requests.length);
    assert.match(lab.provider.requests[0].text, /<log>\none\ntwo\n+<\/log>/);
  });
}

Deno.test("why sends this session's screen, masked, and nothing that was typed unseen", async () => {
  const body = Array.from(
    { length: 6 },
    (_, row) => btoa(`${row} is a line of a private key, as long as the real ones`),
  );
  const key = ["-----BEGIN OPENSSH PRIVATE KEY-----", ...body, "-----END OPENSSH PRIVATE KEY-----\n"].join("\n");
  await using lab = await startLab({ script: ["Fine.", "Fine."], server: { files: { key } } });
  const terminal = await lab.client.terminal();
  await terminal.resize(50, 20);
  await terminal.type("echo before-login; promptssh web1");
  await terminal.waitFor(/web1\$$/);
  await terminal.type("cat key; printf '1%%\\r99%%\\n'; read -rsp 'Word''?' word");
  await terminal.waitFor("Word?");
  await terminal.type("swordfish");
  await terminal.command("why");
  const [{ text }] = lab.provider.requests;
  assert.match(text, /web1\$ cat key; printf '1%%\\r99%%\\n'; read -rsp 'Word''\?' word\n[^]*\n99%\n/);
  assert.doesNotMatch(text, /before-login|swordfish/);

  // The key's first lines have now left the 200 that are sent.
  await terminal.command("cat key; seq 195; why");
  assert.doesNotMatch(lab.provider.requests[1].text, /BEGIN OPENSSH/);
  for (const { text } of lab.provider.requests) {
    for (const line of body) assert.ok(!text.includes(line.slice(8, 40)), text);
  }
});
