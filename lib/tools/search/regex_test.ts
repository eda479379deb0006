import * as fc from "fast-check";
import assert from "node:assert/strict";
import { run } from "../../../tests/lab/process.ts";
import { translate } from "./regex.ts";

const LINES = ["", "a", "ab", "A1", "a-b", "a]", "^x", "[a]", "a.b", "1 2", "a\\b", "a{", "(b)", "a\tb", "b|a", "$a"];
const ATOMS = String
  .raw`a b 1 . \. \d \D \w \W \s \S \t \\ \( \[ \] \^ \$ \| \x61 - [ab] [^a] [a-c1] [\]a] [\^-] [^\d\s] [\w.-] [\[^] (a|b) (?:ab|1)`;

Deno.test("grep and rg find the lines that JavaScript would", async () => {
  const piece = fc.tuple(fc.constantFrom(...ATOMS.split(" ")), fc.constantFrom("", "", "+", "*?", "?", "{1,2}"));
  const patterns = fc.tuple(
    fc.constantFrom("", "^"),
    fc.array(piece, { minLength: 1, maxLength: 3 }),
    fc.constantFrom("", "$"),
  )
    .map((parts) => parts.flat(2).join(""));
  const options = {
    stdin: `${LINES.join("\n")}\n`,
    env: { LC_ALL: "C", HOME: "/dev/null", PATH: Deno.env.get("PATH") },
  };
  const agree = async (pattern, ignoreCase) => {
    const { posix, rust } = translate(pattern, { ignoreCase });
    const expected = LINES.filter((line) => new RegExp(pattern, ignoreCase ? "i" : "").test(line));
    for (const argv of [["grep", "-E", "-e", posix], ["rg", "--no-config", "-e", `(?-u)${rust}`]]) {
      const { stdout, stderr } = await run(argv, options);
      assert.deepEqual([stdout.split("\n").slice(0, -1), stderr], [expected, ""]);
    }
  };
  await fc.assert(fc.asyncProperty(patterns, fc.boolean(), agree), { seed: 1, numRuns: 150 });
});

Deno.test("what not every grep can do is refused, with the way out", () => {
  for (const pattern of ["a(?!b)", "(a)\\1", "a\\nb", "foo(", "a)", "[a", "*.log", "\\p{L}", "[z-a]", "a\\"]) {
    assert.throws(() => translate(pattern, {}), ({ hint }) => /literal/.test(hint), pattern);
  }
});
