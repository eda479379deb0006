import assert from "node:assert/strict";
import { parseVerdict, terminalApprover } from "./ask_user.ts";

Deno.test("only a clear yes is a yes", () => {
  for (const line of ["y", " Y\r", "yes"]) assert.equal(parseVerdict(line).answer, "yes");
  assert.equal(parseVerdict("A").answer, "always");
  assert.deepEqual(parseVerdict("n use reload"), { answer: "no", reason: "use reload" });
  assert.deepEqual(parseVerdict("No, later"), { answer: "no", reason: "later" });
  for (const line of ["", "yes but not that", "abort", "you decide", "nginx -t"]) {
    assert.equal(parseVerdict(line), undefined);
  }
});

Deno.test("with stderr redirected, the whole of a long command is in the questions", async () => {
  const asked = [];
  const caller = {
    terminal: { color: false, stderr: false },
    ask: (question) => Promise.resolve(asked.push(question) && "y"),
  };
  const command = Array.from({ length: 9000 }, (_, line) => `echo ${line}`).join("\n");
  const call = { tool: "bash", path: "/srv", command };
  assert.deepEqual(await terminalApprover(caller, { hostName: "web1" }).ask({ call, cautions: [] }), { answer: "yes" });
  assert.ok(asked.length > 1 && asked.every((question) => question.length < 21_000));
  assert.equal(asked.join("").match(/echo \d+\n/g).length, 9000);
  assert.match(asked.at(-1), /9000 lines long\nAllow\? \[y\]es, \[n\]o/);
});
