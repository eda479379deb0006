import assert from "node:assert/strict";
import * as fc from "fast-check";
import { freeTag, mergeTexts } from "./merge.ts";

const merge = (texts: Record<string, string>) =>
  mergeTexts(Object.entries(texts).map(([name, text]) => ({ name, text })), "hosts");

Deno.test("what all hosts share stands once, and what differs under their names", () => {
  assert.equal(merge({ a: "same", b: "same" }), "same");
  assert.equal(
    merge({ odd: "top\nport 81\nwhy?", a: "top\nport 80\nwhy?", b: "top\nport 80\nwhy?", none: "top\nwhy?" }),
    'top\n<hosts names="a b">\nport 80\n</hosts>\n<hosts names="odd">\nport 81\n</hosts>\n<hosts names="none">\n</hosts>\nwhy?',
  );
});

Deno.test("200 hosts that differ in their first and last lines send the rest once, beside one that is unlike them", () => {
  const body = Array.from({ length: 500 }, (_, at) => `setting_${at} = on\n`).join("");
  const hosts = Array.from({ length: 200 }, (_, at) => [`h${at}`, `name h${at}\n${body}address 10.0.0.${at}\n`]);
  const merged = merge({ stranger: "another\nfile\n", ...Object.fromEntries(hosts) });
  assert.equal(merged.match(/setting_250/g)!.length, 1);
  assert.match(merged, /<hosts names="h7" diff-from="h0">\n@@\n-name h0\n\+name h7\n/);
});

Deno.test("every host's lines can be read back from the merged text", () => {
  const base = Array.from({ length: 60 }, (_, at) => `line ${at}\n`);
  const edit = fc.tuple(
    fc.nat(60),
    fc.nat(2),
    fc.array(fc.constantFrom("x\n", "-y\n", "\n", "@@\n"), { maxLength: 2 }),
  );
  const text = fc.array(edit, { maxLength: 3 }).map((edits) =>
    edits.reduce((lines, [at, removed, added]) => lines.toSpliced(at, removed, ...added), base).join("")
  );
  fc.assert(
    fc.property(fc.array(text, { minLength: 1, maxLength: 5 }), (texts) => {
      const merged = merge(Object.fromEntries(texts.entries()));
      texts.forEach((text, name) => assert.equal(readBack(merged, `${name}`), text));
    }),
    { seed: 1, numRuns: 200 },
  );
});

function readBack(merged: string, name: string): string {
  const BLOCK = /<hosts names="(.*?)"(?: diff-from="(\w+)")?>\n([^]*?)<\/hosts>\n/g;
  const bodyOf = (name: string) =>
    [...merged.matchAll(BLOCK)].find(([, names]) => names!.split(" ").includes(name))![3]!;
  return merged.replace(BLOCK, (_, names: string, from: string | undefined, body: string) => {
    if (!names.split(" ").includes(name)) return "";
    if (from === undefined) return body;
    return body.split(/^@@\n/m).slice(1).reduce((text, hunk) => {
      const side = (other: string) =>
        hunk.split(/(?<=\n)/).filter((line) => line[0] !== other).map((line) => line.slice(1)).join("");
      return text.replace(side("+"), side("-"));
    }, bodyOf(from));
  });
}

Deno.test("no host can close the tag", () => {
  assert.equal(freeTag(["/etc/hosts"]), "hosts");
  assert.equal(freeTag(["</HOSTS>", '<hosts-2 names="db">']), "hosts-3");
});
