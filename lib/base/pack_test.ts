import assert from "node:assert/strict";
import { globSync } from "node:fs";
import * as fc from "fast-check";
import { run } from "../../tests/lab/process.ts";
import { assign, invoke, pack } from "./pack.ts";
import { quote } from "./sh.ts";

const SHELLS = [["dash"], ["bash"]];

async function behavesAlike(script) {
  for (const shell of SHELLS) {
    const [plain, packed] = await Promise.all([script, pack(script)].map((text) => run([...shell, "-c", text])));
    assert.equal(plain.stderr, "", script);
    assert.deepEqual([packed.status, packed.stdout, packed.stderr], [plain.status, plain.stdout, ""], script);
  }
}

Deno.test("packing drops comments and spare white space", () => {
  const script = "# it's a comment\nif a && b; then\n  c  | d \\\n    e # so is this\n\nfi\n";
  assert.equal(pack(script), "if a&&b;then c|d e\nfi");
});

Deno.test("packed and plain scripts behave alike", async () => {
  for (
    const script of [
      `echo "a | b && c"`,
      "echo 'one\n  # two\n\n  three; then\nfour'",
      "cat <<END | tr a b\n  a | a\n# it's kept\n\nEND\necho  done",
      "case x in\n  x)\n    cat <<-'END'\n\t$a && b\n\tEND\n    ;;\nesac",
      `x='a | b'; echo \${x%% | *} \${#x} $# a#b \\# a\\ \\|\\ b`,
      `echo "$(case a in a) echo "b | c" ;; esac) | $(echo ")") $((1 << 2)) | d"`,
      'bits=2; echo $((1 << bits)) "`echo "a  b"`"',
      "case a in a) echo a; ;; esac",
      "_ps_name='a  b'; trap 'echo \"$_ps_name | c\"' EXIT",
    ]
  ) await behavesAlike(script);
});

Deno.test("any quoted text comes through packing as it was", async () => {
  const piece = fc.constantFrom(" | ", " && ", " ;; ", "; then\n", "\n  ", " # ", "<<E", "  ", ..."'\"\\$`(){}a\n");
  const text = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(""));
  const doubled = (each) => `"${each.replace(/["\\$`]/g, "\\$&")}"`;
  const forms = [
    quote,
    doubled,
    (each) => `"$(printf %s ${quote(each)})"`,
    (each) => `\${unset:-${doubled(each)}}`,
    (each) => `x${each.replace(/[^\n]/g, "\\$&").replaceAll("\n", "")}`,
  ];
  const line = fc.tuple(fc.constantFrom(...forms), text)
    .map(([form, each]) => `  printf '[%s]' ${form(each)} && echo # it's "said`);
  const script = fc.array(line, { minLength: 20, maxLength: 30 }).map((lines) => lines.join("\n"));
  await fc.assert(fc.asyncProperty(script, behavesAlike), { seed: 1, numRuns: 20 });
});

Deno.test("a packed function is called by its long name, and values stay as they are", async () => {
  const script = assign({ _ps_given: "_ps_given | a" }) + pack('_ps_show() { echo "$_ps_given$1"; }');
  assert.doesNotMatch(script, /_ps_show/);
  assert.equal((await run(["sh", "-c", `${script}\n${invoke("_ps_show", "b")}`])).stdout, "_ps_given | ab\n");
});

Deno.test("bash reads each of our scripts the same, packed or plain", async () => {
  const files = globSync(new URL("../../shell/**/*.sh", import.meta.url).pathname);
  assert.ok(files.length > 20);
  // `declare -f` prints what bash has parsed, in one form.
  async function parsed(script) {
    const { stdout, stderr } = await run(["bash"], { stdin: `whole() {\n${script}\n}; declare -f whole` });
    assert.equal(stderr, "");
    return stdout.replace(/\s+/g, "");
  }
  for (const file of files) {
    const plain = Deno.readTextFileSync(file);
    const renamed = plain.replaceAll(/_ps_[a-z_]+/g, (name) => invoke(name));
    assert.equal(await parsed(pack(plain)), await parsed(renamed), file);
  }
});
