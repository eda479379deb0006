// What the program prints fits a terminal of 80 columns.
import assert from "node:assert/strict";
import { COMMANDS } from "../lib/cli/commands.ts";
import { makeClient } from "./lab/client.ts";
import { startProvider } from "./lab/provider.ts";

const tooWide = (text) => text.split("\n").filter((line) => [...line].length > 80);
const SENTENCE = "The journal has no limit, so it grew until the disk was full. ";

Deno.test("every --help fits, and so does the list of the built-in prompts", async () => {
  await using client = makeClient();
  const list = (await client.run(["list"])).stdout;
  const calls = [
    [],
    ...Object.keys(COMMANDS).map((name) => [name]),
    ...list.match(/^\S+/gm).map((name) => ["run", name]),
  ];
  const wide = tooWide(list);
  for (const words of calls) {
    const { stdout } = await client.run([...words, "--help"]);
    assert.match(stdout, /Usage:/, words.join(" "));
    wide.push(...tooWide(stdout));
  }
  assert.deepEqual(wide, []);
});

Deno.test("an answer, list and stats fit a real terminal", async () => {
  const usage = {
    prompt_tokens: 1_234_567,
    completion_tokens: 98_765,
    prompt_tokens_details: { cached_tokens: 1_000_000 },
  };
  await using model = startProvider({ text: SENTENCE.repeat(3), usage });
  const config = `[providers.own]\nendpoint = "${model.url}"\nmodel = "meta-llama/llama-3.3-70b-instruct"`;
  await using client = makeClient({ config, prompts: { hi: `---\ndescription: ${SENTENCE.repeat(2)}\n---\nHello` } });
  const terminal = await client.terminal();
  await terminal.resize(80, 60);
  for (const command of ["run hi", "list", "stats"]) await terminal.command(`promptssh ${command}`);
  const screen = await terminal.screen();
  assert.deepEqual(tooWide(screen), []);
  assert.match(screen, /was full\. The journal has no\nlimit, so/);
  assert.match(screen, /CACHED IN\n.*instruct\n +1 +0 +0 +1,234,567 +98,765 +1,000,000\n/);
  assert.match(screen, /^hi +The journal.*\n {10,}\S/m);
});
