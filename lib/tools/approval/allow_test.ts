import * as fc from "fast-check";
import assert from "node:assert/strict";
import { allowsPipeline, plainPipeline } from "./allow.ts";

const RULES = ["systemctl status *", "uptime", "grep *", "tail -n * /var/log/*", "echo 'a b'"];

function allowed(command, rules = RULES) {
  const parts = plainPipeline(command);
  return parts !== undefined && allowsPipeline(rules, parts);
}

Deno.test("a rule matches plain commands, and pipelines of them", () => {
  for (
    const command of [
      "systemctl status nginx",
      "systemctl status",
      "  systemctl   status 'my unit' --no-pager\n",
      "uptime",
      `systemctl status nginx|grep -i "active; (running)"`,
      "tail -n 20 /var/log/nginx/error.log",
      'echo "a b"',
    ]
  ) assert.ok(allowed(command), command);
});

Deno.test("a rule matches whole words and no more of them than it names", () => {
  for (
    const command of [
      "systemctl statusx",
      "systemctl restart nginx",
      "'systemctl status' nginx",
      "uptime -p",
      "./uptime",
      "uptime | sh",
      "tail -n 20 /var/log/syslog /etc/shadow",
      "tail -n 20 /var/log/../../etc/shadow",
      "echo a b",
    ]
  ) assert.ok(!allowed(command), command);
});

Deno.test("any other shell syntax is not allowed, even by a rule that allows everything", () => {
  const tails = ["; id", "&& id", "|| id", "& id", "|& id", "\nid", "\rid", "$(id)", "`id`", '"$(id)"', "$HOME", "> f"];
  tails.push("< f", "2>&1", "<(id)", "*", "~", "{a,b}", "# x", "a\\ b", "'open", "|", "\u202e", "\u00a0x", "\tx");
  for (const tail of tails) assert.ok(!allowed(`grep x ${tail}`, ["*"]), tail);
  for (const command of ["", " ", "| id", "PATH=. uptime", "(uptime)", "! uptime"]) {
    assert.ok(!allowed(command, ["*"]), command);
  }
});

Deno.test("real shells read a plain command as the same words", async () => {
  const unit = fc.constantFrom(..."ab1é=%,-./:@+   '''\"\"\"$`\\!*?[~#;&<>(){}\n\t");
  const lines = (await fc.sample(fc.string({ unit, maxLength: 9 }), { seed: 6, numRuns: 30_000 }))
    .map((text) => `show ${text}`).filter((line) => plainPipeline(line));
  assert.ok(lines.length > 1000);
  const script = `show() { printf '<%s>' show "$@"; echo; }\n${lines.join("\n")}\n`;
  const expected = lines.map((line) => plainPipeline(line)[0].map((word) => `<${word}>`).join("") + "\n").join("");
  const file = await Deno.makeTempFile();
  await Deno.writeTextFile(file, script);
  for (const shell of ["sh", "bash"]) {
    const { stdout } = await new Deno.Command(shell, { args: [file] }).output();
    assert.equal(new TextDecoder().decode(stdout), expected);
  }
  await Deno.remove(file);
});
