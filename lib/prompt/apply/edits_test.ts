import * as fc from "fast-check";
import assert from "node:assert/strict";
import { BadEdit, inStyleOf, reviseFiles } from "./edits.ts";

const fileOf = (text, name = "/etc/a.conf") => ({ name, path: name, text, writable: true, isNamed: true });
const edit = (search, replacement, label = "") =>
  `${label}\n<<<<<<< SEARCH\n${search}=======\n${replacement}>>>>>>> REPLACE\n`;
const fenced = (text) => `\`\`\`\n${text}\`\`\`\n`;

function revised(answer, ...texts) {
  const files = texts.map((text, index) => fileOf(text, `/etc/${"abc"[index]}.conf`));
  const revision = reviseFiles(answer, files);
  return files.map((file) => revision.texts.get(file) ?? file.text);
}

Deno.test("an edit changes its lines and no other byte", () => {
  for (
    const [before, answer, after] of [
      ["a\nb\nc\n", `It is b.\n${fenced(edit("b\n", "B\n", "/etc/a.conf"))}`, "a\nB\nc\n"],
      ["\ufeffa\r\nb\r\n", edit("a\n", "x\ny\n"), "\ufeffx\r\ny\r\nb\r\n"],
      ["a\r\nb\nc\n", edit("c\n", "C\n"), "a\r\nb\nC\n"],
      ["a\nb", edit("b\n", "B\n"), "a\nB"],
      ["a\nb\n", edit("a\n", "") + edit("", "end\n"), "b\nend\n"],
      [
        "s {\n\tlisten  80; \n\troot /a\n}\n",
        edit("listen 80;\nroot /a\n", "listen 80;\nroot /a;\n"),
        "s {\n\tlisten  80; \n\troot /a;\n}\n",
      ],
      ["#port = 1\nport = 1\t# tcp\n", edit("port = 1\n", "port = 2\n"), "#port = 1\nport = 2\t# tcp\n"],
      ["<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n", edit("<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n", "b\n"), "b\n"],
      ["a\nb", "NO CHANGES: the certificate is missing.", "a\nb"],
      ["prot = 80\n", "port = 80", "port = 80\n"],
      ["a\nb", fenced("a\nb\n"), "a\nb"],
      ["\ufeffa\r\nb", "The mark breaks it.\nUNIX TEXT: /etc/a.conf", "a\nb\n"],
      ["a\r\nb\r\n", `${edit("b\n", "B\n")}**UNIX TEXT:** a.conf`, "a\nB\n"],
      ["a\r\nb\r\n", `UNIX TEXT\nWHOLE FILE:\n${fenced("a\nc\n")}`, "a\nc\n"],
      ["a\r\n", edit("a\n", "UNIX TEXT: a\n"), "UNIX TEXT: a\r\n"],
      ["a\nb\nc\n", `WHOLE FILE: /etc/a.conf\n${fenced("x\n")}`, "x\n"],
    ]
  ) assert.deepEqual(revised(answer, before), [after], answer);
});

Deno.test("among several files, the label or else the content says which", () => {
  assert.deepEqual(revised(edit("x\n", "y\n", "**b.conf**:"), "x\n", "x\n"), ["x\n", "y\n"]);
  assert.deepEqual(revised(edit("x\n", "y\n", "Change `/etc/a.conf` like this:"), "x\n", "x\n"), ["y\n", "x\n"]);
  assert.deepEqual(revised(edit("z\n", "y\n", "Like this:"), "x\n", "z\n"), ["x\n", "y\n"]);
  assert.deepEqual(revised(fenced("k\nl\nM\n"), "a\nb\nc\n", "k\nl\nm\n"), ["a\nb\nc\n", "k\nl\nM\n"]);
});

Deno.test("what is in doubt goes back to the model", () => {
  const text = "a\nb\na\nd\ne\n";
  for (
    const [answer, reason] of [
      [edit("a\n", "x\n"), /fits 2 places/],
      [edit("z\n", "x\n"), /no file has: "z"/],
      [edit("b\n", "x\n", "/etc/shadow"), /not among the files that were read/],
      [edit("b\n", "x\n").replace(">>>>>>> REPLACE", ""), /no >>>>>>> REPLACE/],
      [fenced("b\n"), /neither an edit nor the whole/],
      [fenced("a\nb\na\n# ... rest of the file unchanged\n"), /leaves out/],
      [fenced("@@ -1 +1 @@\na\n-b\n+B\na\nd\ne\n"), /neither an edit nor the whole/],
    ]
  ) {
    assert.throws(
      () => revised(answer, text),
      (error) => error instanceof BadEdit && reason.test(error.message),
      answer,
    );
  }
  assert.throws(() => revised(fenced("q\n"), "x\n", "z\n"), /does not say which file/);
});

Deno.test("a refusal, half a block or an emptied file is no answer", () => {
  for (
    const answer of [
      "I can't help with that file.",
      "```\na=1\n",
      "",
      fenced(""),
      edit("a=1\n", ""),
      `\`\`\`${edit("a=1\n", "b\n")}`,
    ]
  ) {
    assert.throws(() => revised(answer, "a=1\n"), (error) => !(error instanceof BadEdit) && error.status === 1, answer);
  }
});

Deno.test("a file that the model copies, in its own line endings, is unchanged", () => {
  const line = fc.tuple(fc.constantFrom("", "a", "b", " c "), fc.constantFrom("\n", "\r\n")).map((each) =>
    each.join("")
  );
  fc.assert(
    fc.property(fc.constantFrom("", "\ufeff"), fc.array(line), fc.constantFrom("", "last"), (mark, lines, last) => {
      const file = mark + lines.join("") + last;
      assert.equal(inStyleOf(file, lines.join("").replaceAll("\r", "") + (last && `${last}\n`)), file);
    }),
    { seed: 5 },
  );
});
