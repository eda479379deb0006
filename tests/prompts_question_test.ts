// What a person types, and what of it reaches the model.
import assert from "node:assert/strict";
import { makeClient } from "./lab/client.ts";
import { exists, writeFiles } from "./lab/process.ts";
import { echo, startProvider } from "./lab/provider.ts";
import { startLab } from "./lab/session.ts";

const LIST = `---
input: { schema: { "path?(array)": string, "question?!": string }, files: path }
---
{{json path}} {{question}}`;
const ONE = `---\ninput: { schema: { path: string, "question?!": string } }\n---\n{{cat path}} {{question}}`;
const FILES = { "a.log": "A\n", "a.log.1": "B\n", "syslog": "S\n", "my file": "M\n", "logs/x.log": "X\n" };

for (const place of ["locally", "on a server"]) {
  Deno.test(`files on the command line, ${place}`, async (t) => {
    const [prompts, files] = [{ list: LIST, one: ONE }, FILES];
    await using lab = await startLab({ client: { prompts, files }, server: { files } });
    const sh = (line) => (place === "locally" ? lab.client.sh : lab.run)(line.replace("@", "promptssh run "));

    await t.step("they stand before the question or after --path, and none is lost", async () => {
      for (
        const [words, expected] of [
          ["a.log* why the 502s", '["a.log","a.log.1"] why the 502s'],
          ["--path a.log*", '["a.log","a.log.1"]'],
          ["why --path a.log* --path syslog", '["a.log","a.log.1","syslog"] why'],
          ["'a.log*' 'my file' logs/ why?", '["a.log","a.log.1","my file","logs/"] why?'],
          ["a.log logs are missing", '["a.log"] logs are missing'],
          ["syslog -r is a.log fine", '["syslog"] is a.log fine'],
          ["a.log logs/typo.txt /var/log/typo why", '["a.log"] logs/typo.txt /var/log/typo why'],
          ["logs/x.log logs/typo.txt /var/log/typo why", '["logs/x.log","logs/typo.txt","/var/log/typo"] why'],
          ["--no-dry a.log --continue=no syslog why", '["a.log","syslog"] why'],
          ["a.log /dev/stdin why", '["a.log","-"] why'],
          ["-- a.log why", "[] a.log why"],
        ]
      ) assert.equal((await sh(`@list ${words}`)).stdout.trim(), expected, words);
    });

    await t.step("a word that only looks like a file stays in the question, and the user is told", async () => {
      const { stdout, stderr } = await sh("@list a.log /api/login fails");
      assert.equal(stdout, '["a.log"] /api/login fails\n');
      assert.match(stderr, /no file \/api\/login, so that is part of the question/);
    });

    await t.step("a file inside the question is not read, and the user is told", async () => {
      const { stdout, stderr } = await sh("@list a.log differs from a.log.1 and syslog");
      assert.equal(stdout, '["a.log"] differs from a.log.1 and syslog\n');
      assert.match(stderr, /not read: a.log.1, syslog; .* before the question/);
      assert.match((await sh("echo x | @analyze-logs 'why the 502s' a.log")).stderr, /not read: a.log;/);
      for (const words of ["a.log is a.log broken", "a.log is syslog running", "a.log -- a.log.1"]) {
        assert.doesNotMatch((await sh(`@list ${words}`)).stderr, /not read/, words);
      }
    });

    await t.step("a prompt that takes one file refuses a pattern's others", async () => {
      for (const pattern of ["a.log*", "'a.log*'"]) {
        const { status, stderr } = await sh(`@one --path ${pattern}`);
        assert.match(stderr, /--path takes one file, and a.log.1 is another/);
        assert.equal(status, 2);
      }
      assert.equal((await sh("@one --path a.log what is syslog")).stdout, "A\n what is syslog\n");
    });

    await t.step("-f adds each file under its name", async () => {
      const { stdout } = await sh("@ask -f a.log* -f syslog which differs");
      assert.match(
        stdout,
        /Path: a.log\n\nA\n[^]*Path: a.log.1\n\nB\n[^]*Path: syslog\n\nS\n<\/file>\n\nwhich differs\n$/,
      );
      assert.match((await sh("@explain -f syslog")).stdout, /Path: syslog\n\nS\n<\/file>\n\nExplain this/);
      assert.match((await sh("@analyze-logs logs why -r --render")).stdout, /<log>\nX\n[^]*\nwhy -r\n$/);
      assert.match((await sh("@explain -f nope")).stderr, /cannot read nope: no such file/);
    });

    await t.step("explain condenses a large pipe or file, and says so", async () => {
      const make =
        `awk 'BEGIN { for (n = 0; n < 30000; n++) print n == 9000 ? "disk on fire" : "GET /item/" n " 200 ok" }'`;
      for (const line of [`${make} | @explain`, `${make} >big; @explain -f big`]) {
        const { stdout, stderr } = await sh(line);
        assert.ok(stdout.includes("disk on fire") && stdout.length < 70_000, `${stdout.length} ${stderr}`);
        assert.match(stderr, /digest of /);
      }
    });

    await t.step("a bare ask or howto takes its question from a pipe", async () => {
      assert.equal((await sh(`echo "why can't it start > 1G" | @ask`)).stdout, "why can't it start > 1G\n");
      assert.match((await sh("echo 'list files > 1G' | @howto -r")).stdout, /The task: list files > 1G\n$/);
      assert.equal((await sh("@ask </dev/null")).status, 2);
    });
  });
}

Deno.test("the model is told the system and the notes, which cost one look in a session", async () => {
  await using lab = await startLab({ ssh: 'notes = "Postgres is under /data"', server: { files: { f: "a=1\n" } } });
  for (const line of ["ask hi", "explain hi", "echo x | why", "howto x", "analyze-config <f", "fix-config <f"]) {
    await lab.run(line);
    const { text } = lab.provider.requests.at(-1);
    assert.ok(text.includes("Postgres is under /data") && /Linux|Darwin/.test(text), `${line}: ${text}`);
  }
  assert.equal(lab.provider.requests.length, 6);
});

Deno.test("notices stay out of an answer that shares its file with stderr", async () => {
  await using provider = startProvider(echo);
  await using client = makeClient({ config: provider.config, prompts: { pass: "{{stdin}}" } });
  const stdin = "password = hunter2hunter2\n";
  assert.equal((await client.sh("promptssh run pass >out 2>&1; cat out", { stdin })).stdout, stdin);
  assert.equal((await client.sh("promptssh run pass 2>&1", { stdin })).stdout, stdin);
  assert.match((await client.sh("promptssh run pass", { stdin })).stderr, /masked 1 secret/);
});

Deno.test("an answer reaches no command and no path, by any route", async () => {
  await using provider = startProvider("touch ran");
  const words = `---\ninput: { schema: { line: string } }\n---\n`;
  const prompts = {
    x: "x",
    runner: `${words}{{exec "sh" "-c" line}}`,
    repeat: `${words}again {{line}}`,
    _run: `{{exec "sh" "-c" line}}`,
    _this: `{{exec "sh" "-c" this}}`,
    _whole: `{{exec "sh" "-c" (json this)}}`,
  };
  await using client = makeClient({ config: provider.config, prompts });
  const run = (template) => (client.writePrompt("p", template), client.run(["run", "p"]));
  const answer = '(prompt "x")';
  for (
    const template of [
      `{{exec "sh" "-c" ${answer}}}`,
      `{{cat (concat "/etc/" ${answer})}}`,
      `{{#with ${answer}}}{{exec "sh" "-c" this}}{{/with}}`,
      `{{#with ${answer} as |line|}}{{#if (exec "sh" "-c" (concat line ";"))}}{{/if}}{{/with}}`,
      `{{#with ${answer}}}{{#with "other"}}{{tail ../this}}{{/with}}{{/with}}`,
      `{{#with ${answer}}}{{media url=this}}{{/with}}`,
      `{{#with ${answer}}}{{digest "p" grep=this}}{{/with}}`,
      `{{exec "sh" "-c" (json ${answer})}}`,
      `{{env (lookup ${answer} 0)}}`,
      `{{> run line=${answer}}}`,
      `{{> this ${answer}}}`,
      `{{> whole line=${answer}}}`,
      `{{> (concat ${answer})}}`,
      `{{prompt "runner" line=${answer}}}`,
      `{{prompt ${answer}}}`,
    ]
  ) {
    const { status, stderr } = await run(template);
    assert.match(stderr, /cannot be given a model's answer/, template);
    assert.deepEqual([status, exists(`${client.home}/ran`)], [1, false]);
  }
  const allowed =
    `{{#if (eq ${answer} "touch ran")}}{{exec "echo" "branch"}}{{/if}}{{#with ${answer}}}{{this}}{{/with}}` +
    `{{prompt "repeat" line=${answer}}}`;
  assert.equal((await run(allowed)).status, 0);
  assert.deepEqual(provider.requests.slice(-2).map(({ text }) => text), [
    "again touch ran",
    "branch\ntouch rantouch ran",
  ]);
});

Deno.test("prompt_dirs are read in place, and the user's own prompts win", async () => {
  await using lab = await startLab({ client: { prompts: { both: "mine" } } });
  const { client } = lab;
  const config = `${client.home}/.config/promptssh/config.toml`;
  Deno.writeTextFileSync(config, `prompt_dirs = ["~/ops", "~/gone", "~/more/"]\n${Deno.readTextFileSync(config)}`);
  writeFiles(client.home, {
    "ops/deploys.prompt": "team {{> sign}}",
    "ops/both.prompt": "theirs",
    "ops/triage.prompt": "own triage",
    "more/deploys.prompt": "later",
    "more/_sign.prompt": "ops",
  });
  assert.equal((await lab.run("deploys; both; triage")).stdout, "team ops\nmine\nown triage\n");
  assert.match((await client.run(["list"])).stdout, /^deploys/m);
  assert.match((await client.run(["check"])).stderr, /prompt_dirs: cannot read .*gone/);
});
