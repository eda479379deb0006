import * as fc from "fast-check";
import assert from "node:assert/strict";
import { suggestionsIn } from "./commands.ts";

const typed = (code, label = "sh", atShell = true) =>
  suggestionsIn(`Try:\n\`\`\`${label}\n${code}\n\`\`\`\n`, atShell)[0]?.line;

const JOINED = [
  ["a \\\n  -b \\\n  -c", "a -b -c"],
  ["a |\n  b &&\n  c", "a | b && c"],
  ["cd /etc\n\nls", "cd /etc; ls"],
  ["# first\nls # why not\nid", "ls; id"],
  ["echo 'a # b' \"#\" $# x#y # z", "echo 'a # b' \"#\" $# x#y"],
  ['for f in *; do\n\techo "$f"\ndone', 'for f in *; do echo "$f"; done'],
  ["if a\nthen\n  b\nelse\n  c\nfi", "if a; then b; else c; fi"],
  ["sleep 9 &\nwait", "sleep 9 & wait"],
  ["echo do\necho then", "echo do; echo then"],
  ["x=$(a\nb)\nc", "x=$(a; b); c"],
  ["$ df -h\nFilesystem Size\n$ id", "df -h; id"],
  ["sudo nginx -t\nsudo systemctl reload nginx", "sudo nginx -t; sudo systemctl reload nginx"],
  ["cd /srv\nsudo -i", "cd /srv; sudo -i"],
];
const LEFT_TO_COPY = [
  "cat <<EOF\nx\nEOF",
  "echo 'a\nb'",
  'printf "a\tb"',
  "echo a\x1b[201~b",
  "echo a\rb",
  "echo a\u202eb",
  "echo a\x7f\x15rm x",
  "sudo -i\nrm -r cache",
  "sudo -u postgres -i\ndropdb x",
  "sudo -u postgres psql\nselect 1",
  "ssh db1\nreboot",
  "docker exec -it web sh\nrm -r /tmp/x",
  "for x in a; do\necho",
  `echo ${"x".repeat(2000)}`,
];

Deno.test("lines of shell are joined where that keeps their meaning", () => {
  for (const [code, line] of JOINED) assert.equal(typed(code), line);
  for (const code of LEFT_TO_COPY) assert.equal(typed(code), undefined, code);
});

Deno.test("a joined script prints what its lines print", async () => {
  const pieces = fc.constantFrom(
    "echo a",
    "echo b # c",
    "echo do",
    "echo a \\\n  b",
    "echo a\\\nb",
    "echo '#' \\;",
    "echo \\\\",
    "echo a\\ ",
    "echo a |\n cat",
    "false ||\n\n echo c",
    "for x in 1 2\ndo\n echo $x\ndone",
    "case a in\n a)\n echo y\n ;;\nesac",
    "f() {\n echo f\n}\nf",
    "(\necho s\n)",
    "x=$(\necho 1\n)\necho $x",
    'echo "a\n b"',
    "true &",
    "# note",
  );
  const run = (code) => {
    const { stdout, stderr } = new Deno.Command("bash", { args: ["-c", code] }).outputSync();
    return new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr);
  };
  let joined = 0;
  await fc.assert(
    fc.property(fc.array(pieces, { minLength: 1, maxLength: 4 }), (parts) => {
      const line = typed(parts.join("\n"));
      if (line === undefined) return;
      joined++;
      assert.equal(run(line), run(parts.join("\n")), line);
    }),
    { seed: 1, numRuns: 300 },
  );
  assert.ok(joined > 150);
});

Deno.test("SQL is joined outside its strings, without its comments", () => {
  assert.equal(typed("SELECT 'a -- b', -- c\n\tx->>'y'\nFROM t;", "sql"), "SELECT 'a -- b', x->>'y' FROM t;");
  assert.equal(typed("select 1\nfrom t;", "", false), "select 1 from t;");
  assert.equal(typed("\\d+ users", "sql"), "\\d+ users");
  for (
    const code of ["\\x\nSELECT 1;", "SELECT 'a\nb';", "DO $$ a;\nb $$;", "SELECT 1 # c\nFROM t", "SELECT 'a'\n'b';"]
  ) {
    assert.equal(typed(code, "sql"), undefined, code);
  }
});

Deno.test("a prompt that the answer repeats is never typed, nor the output below it", () => {
  for (const sign of ["web1$", "deploy@web1:/srv$", "root@web1:~#", "[root@web1 ~]#"]) {
    assert.equal(typed(`${sign} df -h\nFilesystem Size\n${sign} id`, "console"), "df -h; id");
  }
  const cases = [
    ["sqlite> .tables", ".tables"],
    ["shop=# BEGIN;\nshop=*# SELECT 1;", "BEGIN; SELECT 1;"],
    ["MariaDB [(none)]> SHOW PROCESSLIST;", "SHOW PROCESSLIST;"],
    [">>> len(x)", "len(x)"],
    ["127.0.0.1:6379> INFO memory", "INFO memory"],
    ["sw1# show ip route", "show ip route"],
    ["sw1(config)#interface eth1\nsw1(config-if)#no shutdown", undefined],
    ["mysql> DELETE FROM t\n    -> WHERE id = 1;", undefined],
    ["shop=# DELETE FROM t\nWHERE id = 1;", undefined],
    ["# check\n$ df -h\nSize", "df -h"],
    ["$ for x in a b; do\n> echo $x\n> done", undefined],
    ["$ cat <<EOF >/etc/motd\nhello\nEOF", undefined],
    ["$ find /tmp |\n  xargs ls", undefined],
    ["ls> files", "ls> files"],
  ];
  for (const [code, line] of cases) {
    for (const label of ["", "text", "console"]) assert.equal(typed(code, label), line, code);
  }
});

Deno.test("a warning goes by the code's own language", () => {
  const dangerOf = (code, label) => suggestionsIn(`\`\`\`${label}\n${code}\n\`\`\`\n`, true)[0].danger;
  assert.equal(dangerOf("SELECT * FROM t WHERE n > 5 AND action = 'drop';", "sql"), undefined);
  assert.equal(dangerOf("[x for x in a if x > limit]", "python"), undefined);
  assert.equal(dangerOf("delete from t;", "sql"), "deletes data in a database (DELETE)");
  assert.equal(dangerOf("mysql> DROP TABLE t;", ""), "deletes data in a database (DROP)");
  for (const label of ["sh", "", "text"]) assert.equal(dangerOf("rm -r cache", label), "deletes files (rm)");
});

Deno.test("a block may open on the line of its list's mark", () => {
  const answer = "1. ```sh\n   cd /srv\n   ls\n   ```\n   Then reboot\n- ```\n  id\n  ```\n";
  assert.deepEqual(suggestionsIn(answer, true).map(({ line }) => line), ["cd /srv; ls", "id"]);
});

Deno.test("lines for any other program are not joined", () => {
  assert.equal(typed("show ip route", "", false), "show ip route");
  assert.equal(typed("configure terminal\nno shutdown", "", false), undefined);
  assert.equal(typed("import os\nprint(1)", "python"), undefined);
});

Deno.test("files, comments and unclosed blocks are no commands, and one in a list loses its indent", () => {
  assert.deepEqual(suggestionsIn("```nginx\nlisten 80;\n```\n```sh\n# no way\n```\n```sh\nrm -rf /v", true), []);
  assert.partialDeepStrictEqual(suggestionsIn("1. Run:\r\n   ```\r\n   id\r\n   ```\r\n", true), [{
    code: "id",
    line: "id",
  }]);
});

Deno.test("nothing that is typed holds a control character", async () => {
  const unit = fc.constantFrom(..."ab #'\"\\;|$()<\n\r\t\x1b\x03\x0f\x7f\x9b\u2028");
  await fc.assert(
    fc.property(fc.string({ unit }), fc.constantFrom("sh", "sql", "", "ios"), (code, label) => {
      assert.doesNotMatch(typed(code, label) ?? "", /[\p{C}\u2028]/u);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
