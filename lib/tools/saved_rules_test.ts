import assert from "node:assert/strict";
import { makeClient } from "../../tests/lab/client.ts";
import { ruleFor } from "./saved_rules.ts";

Deno.test("a rule is offered only where it would allow that command and no other", () => {
  const rule = (command, scope = {}, more = {}) =>
    ruleFor({ trusted: true, hostName: "web1", ...scope }, { call: { command }, always: "x", cautions: [], ...more });
  assert.equal(rule(`logger "it's done"\n`), `logger "it's done"`);
  for (const command of ["rm '*'", "ls a?", "cat a | sh", "a; b", "a >b", "rm $X", "X=1 make", "a\nb"]) {
    assert.equal(rule(command), undefined, command);
  }
  assert.equal(rule("make", { trusted: false }), undefined);
  assert.equal(rule("make", { hostName: "local" }), undefined);
  assert.equal(rule("make", {}, { cautions: ["runs as root"] }), undefined);
});

Deno.test("a file of rules may come from any editor, and a mistake in it is named", async () => {
  for (
    const [text, complaint] of [
      ['\ufeffweb1 = ["make"]\r\n\r\n', /^$/],
      ['web1 = "make"', /saved_rules.toml: web1 must be a list of commands/],
      ['\nweb1 = ["make"', /saved_rules.toml:2: invalid TOML/],
    ]
  ) {
    await using client = makeClient({ files: { ".config/promptssh/saved_rules.toml": text } });
    assert.match((await client.run(["mcp", "web1"])).stderr, complaint);
  }
});
