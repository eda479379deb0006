// A prompt as a Unix program, run on this machine.
import assert from "node:assert/strict";
import { makeClient } from "./lab/client.ts";
import { exists, until, writeFiles } from "./lab/process.ts";
import { echo, startProvider } from "./lab/provider.ts";

const PNG = Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10, 0, 0xff);
const WORDS = "input: { schema: { 'words?!': string } }";

Deno.test("prompts run locally", async (t) => {
  await using provider = startProvider(echo);
  await using client = makeClient({
    config: provider.config,
    files: { "lines": "1\n2\n3\n", "-n": "dash", "a.png": PNG },
  });
  const { requests } = provider;

  /** Runs a template as the prompt `p`. */
  function run(text, args = [], options = {}) {
    client.writePrompt("p", text);
    return client.run(["run", "p", ...args], options);
  }
  const step = (name, body) =>
    t.step(name, () => {
      requests.length = 0;
      provider.script = echo;
      return body();
    });
  function assertFails({ status, stdout, stderr }, message, expected = 1) {
    assert.match(stderr, message);
    assert.deepEqual([status, stdout], [expected, ""]);
  }

  await step("arguments, input and the answer arrive as they were", async () => {
    const text = `'"$(touch x)" \`id\` {{exec "touch" "x"}} \\n \\0 %s <&> é世界 \x1b[31m`;
    const template = `---\n${WORDS}\n---\n{{words}}|{{stdin}}|{{exec "printf" "%s" words}}|{{env "V"}}`;
    const result = await run(template, [text], { stdin: text, env: { V: text } });
    assert.deepEqual([result.status, result.stdout, result.stderr], [0, `${Array(4).fill(text).join("|")}\n`, ""]);
    assert.ok(!exists(`${client.home}/x`));
  });

  await step("a NUL or a Latin-1 byte does not cut the input short", async () => {
    assert.equal((await run("{{STDIN}}", [], { stdin: Uint8Array.of(97, 0, 0xe9, 98) })).stdout, "a\0\ufffdb\n");
  });

  await step("files, commands and variables are read in the order of the file", async () => {
    const { stdout } = await run(
      `{{head "lines" lines=1}}{{tail "~/lines" lines=2}}{{cat "-n"}} {{env "NONE" "d"}}{{env "NONE"}} ` +
        `{{exec "sh" "-c" "sleep 0.1; echo made >new; echo err >&2; exit 3" check=false}}{{cat "new"}}`,
    );
    assert.equal(stdout, "1\n2\n3\ndash d err\nmade\n");
  });

  await step("a failed helper stops the rest, and no model is asked", async () => {
    client.writePrompt("inner", "inner");
    const missing = await run(`{{prompt "inner"}}{{cat "nope"}}{{exec "touch" "later"}}`);
    assertFails(missing, /^promptssh: cannot read nope: no such file or directory\n$/);
    assertFails(await run(`{{exec "sh" "-c" "echo why >&2; exit 4"}}`), /sh exited with status 4: why/);
    assertFails(await run(`{{exec "touch later"}}`), /command not found[^]*each word on its own/);
    assertFails(await run(`{{exec "eval" "touch later"}}`), /eval: command not found/);
    assertFails(await run("{{stdin}}"), /stdin is empty/);
    assert.deepEqual([exists(`${client.home}/later`), requests.length], [false, 0]);
  });

  await step("stdin is left alone unless the template reads it", async () => {
    client.writePrompt("p", `{{#if no}}{{stdin}}{{/if}}{{exec "cat"}}hi`);
    assert.equal((await client.sh("echo kept | { promptssh run p; cat; }")).stdout, "hi\nkept\n");
    assert.equal((await run("{{#if stdin}}some{{else}}none{{/if}}")).stdout, "none\n");
  });

  await step("endless input is refused at once, with the setting and the way out", async () => {
    assertFails(await client.sh("yes | promptssh run ask why"), /max_input_bytes[^]*analyze-logs/);
    assertFails(await client.sh("yes | promptssh run explain"), /the most that is condensed[^]*analyze-logs/);
    assertFails(await run(`{{exec "yes"}}`), /max_input_bytes/);
    assert.equal(requests.length, 0);
  });

  await step("wrong usage exits 2", async () => {
    assertFails(await client.run(["run", "explian"]), /did you mean explain/, 2);
    assertFails(await client.run(["run", "howto"]), /TASK is required/, 2);
  });

  await step("nested prompts run at once, share stdin, and take -m", async () => {
    const both = Promise.withResolvers();
    provider.script = async (request) => {
      if (requests.length === 2) both.resolve();
      await both.promise;
      return `(${echo(request)})`;
    };
    client.writePrompt(
      "inner",
      "---\nmodel: openai/own\ninput: { schema: { n: integer } }\n---\n{{#if (eq n 2)}}two {{/if}}{{stdin}}",
    );
    const template = `{{prompt "inner" n=1}}{{prompt "inner" n="2"}}{{stdin}}`;
    assert.equal((await run(template, ["-m", "openai/chosen"], { stdin: "in" })).stdout, "((in)(two in)in)\n");
    assert.deepEqual(requests.map(({ body }) => body.model), ["chosen", "chosen", "chosen"]);
    assertFails(await run(`\n{{prompt "inner"}}`), /p.prompt:2: the prompt inner: n is required/);
  });

  await step("a cycle is refused", async () => {
    client.writePrompt("inner", `{{prompt "p"}}`);
    assertFails(await run(`{{prompt "inner"}}`), /inner.prompt:1: .*cycle: p → inner → p/);
  });

  await step(
    "--render and --dry call no model, even for a nested prompt, and --dry shows what would leave",
    async () => {
      client.writePrompt("inner", "password=hunter2hunter2");
      const template = `{{role "system"}}S{{role "user"}}{{prompt "inner"}} {{stdin}}`;
      const stdin = "DB_PASSWORD=correct-horse-9";
      assert.match(
        (await run(template, ["-r"], { stdin })).stdout,
        /^\[system\]\nS\n\n\[user\]\n.*inner[^]*correct-horse-9\n$/,
      );
      const { stdout } = await run(template, ["--dry"], { stdin });
      assert.match(stdout, /nested prompt inner[^]*password=PSSH_[^]*model: openai\/scripted[^]*DB_PASSWORD=PSSH_/);
      assert.doesNotMatch(stdout, /hunter2|correct-horse/);
      assert.equal(requests.length, 0);
    },
  );

  await step("roles, images and settings reach the provider", async () => {
    await run(
      `---\nconfig: { temperature: 0.5 }\n---\n{{role "system"}}S{{role "user"}}Q{{role "model"}}A{{role "user"}}See{{media url="a.png"}}`,
      ["--config-temperature", "0.1"],
    );
    const { messages, temperature } = requests[0].body;
    assert.deepEqual([messages.map(({ role }) => role), temperature], [["system", "user", "assistant", "user"], 0.1]);
    assert.equal(messages[3].content[1].image_url.url, `data:image/png;base64,${PNG.toBase64()}`);
    assertFails(await run(`{{media url="lines" contentType="image/png"}}`), /lines is not a PNG/);
  });

  await step("a file with a shebang runs by its path, with the partials beside it", async () => {
    writeFiles(client.home, {
      "dir/hi.prompt": "#!/usr/bin/env promptssh\n---\n---\n{{> who}}",
      "dir/_who.prompt": "me",
    });
    assert.equal((await client.sh("dir/hi.prompt")).stdout, "me\n");
  });

  await step("code or JSON that is cut off or invalid prints nothing", async () => {
    provider.script = { text: "```\nhalf", finish: "length" };
    assertFails(await run("---\noutput: { format: code }\n---\nx"), /./);
    const json = "---\noutput: { format: json, schema: { n: integer } }\n---\nx";
    provider.script = '{"n": "1"}';
    assertFails(await run(json), /does not fit output.schema at n/);
    provider.script = '```json\n{"n": 1}\n```';
    assert.equal((await run(json)).stdout, '{"n": 1}\n');
  });

  await step("a reader that goes away cancels the request", async () => {
    provider.script = { chunks: Array(1000).fill("line\n"), interval: 10 };
    const { stdout, stderr } = await client.sh("{ promptssh run ask hi; echo $? >&2; } | head -n 1");
    assert.deepEqual([stdout, stderr], ["line\n", "141\n"]);
    await until(() => requests[0].cancelled);
  });

  await step("-c continues the last answer from one run to the next", async () => {
    provider.script = ["first answer", "second answer", "third answer"];
    await client.run(["run", "explain"], { stdin: "the input" });
    await client.run(["run", "ask", "-c", "and why?"]);
    assert.match(requests[1].text, /the input[^]*first answer\nand why\?$/);
    await run("---\ninput: { schema: { needed: string } }\n---\n{{exec 'false'}}", ["-c", "and", "then?"]);
    assert.match(requests[2].text, /first answer[^]*second answer\nand then\?$/);
  });

  await step("digest takes a path, or stdin even after it was tested", async () => {
    assert.match(
      (await run(`{{#if stdin}}{{digest tail=1}}{{/if}}{{digest "lines" grep="2"}}`, ["-r"], { stdin: "a\nb\n" }))
        .stdout,
      /^\[.*\]\nb\n\[.*\]\n2\n$/,
    );
  });

  await step("the log names the files and commands that were read", async () => {
    await run(`{{cat "lines"}}{{exec "echo" "a b"}}{{stdin}}`, [], { stdin: "in" });
    const { reads } = JSON.parse((await client.run(["log", "--json", "-n", "1"])).stdout);
    assert.deepEqual(reads.toSorted((a, b) => a.kind.localeCompare(b.kind)), [
      { kind: "command", name: "echo 'a b'", bytes: 4 },
      { kind: "file", name: "lines", bytes: 6 },
      { kind: "stdin", bytes: 2 },
    ]);
  });
});

Deno.test("with no model set up, --render works and a call says how to set one up, before anything runs", async () => {
  await using client = makeClient({ prompts: { p: `{{exec "touch" "ran"}}x` } });
  const { status, stderr } = await client.run(["run", "p"]);
  assert.match(stderr, /no model is set up[^]*API_KEY/);
  assert.deepEqual([status, exists(`${client.home}/ran`)], [1, false]);
  assert.equal((await client.run(["run", "p", "-r"])).stdout, "x\n");
});
