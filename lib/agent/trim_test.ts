import * as fc from "fast-check";
import assert from "node:assert/strict";
import { trim, weightOf } from "./trim.ts";

const user = (content) => ({ role: "user", content });
const step = (id, ...sizes) => [
  {
    role: "assistant",
    content: "",
    toolCalls: sizes.map((_, at) => ({ id: `${id}.${at}`, name: "read", arguments: {} })),
  },
  ...sizes.map((size, at) => ({ role: "tool", toolCallId: `${id}.${at}`, content: "x".repeat(size) })),
];

Deno.test("old results go before anything else, oldest first", () => {
  const task = user("task");
  const messages = [task, ...step(1, 5000), ...step(2, 5000), ...step(3, 5000)];
  const trimmed = trim(messages, task, 11_000);
  assert.deepEqual(trimmed.map((message, at) => message === messages[at]), [true, true, false, true, true, true, true]);
  assert.match(trimmed[2].content, /removed/);
});

Deno.test("old turns go next, and the model is told", () => {
  const task = user("task");
  const trimmed = trim(
    [user("y".repeat(9000)), { role: "assistant", content: "ok" }, task, ...step(1, 500)],
    task,
    1000,
  );
  assert.match(trimmed[0].content, /Earlier messages were removed/);
  assert.equal(trimmed.at(-1).content.length, 500);
});

Deno.test("one result that is too large does not cost the earlier conversation", () => {
  const [first, task] = [user("never restart the database ".repeat(9)), user("task")];
  const trimmed = trim([first, task, ...step(1, 50_000)], task, 25_000);
  assert.equal(trimmed[0], first);
  assert.match(trimmed.at(-1).content, /does not fit/);
});

Deno.test("the task stays, every call keeps its result, and the rest fits", async () => {
  const steps = fc.array(fc.array(fc.nat(3000), { minLength: 1, maxLength: 3 }), { maxLength: 5 });
  await fc.assert(
    fc.property(steps, steps, fc.nat(9000), (earlier, later, budget) => {
      const task = user("task");
      const expand = (name, list) => list.flatMap((sizes, at) => step(name + at, ...sizes));
      let trimmed = [user("first"), ...expand("a", earlier), task, ...expand("b", later)];
      for (let last; last !== trimmed && weightOf(trimmed) > budget;) trimmed = trim(last = trimmed, task, budget);
      assert.ok(trimmed.includes(task));
      assert.equal(trimmed[0].role, "user");
      assert.deepEqual(
        trimmed.flatMap(({ toolCallId }) => toolCallId ?? []),
        trimmed.flatMap(({ toolCalls = [] }) => toolCalls.map(({ id }) => id)),
      );
      assert.ok(weightOf(trimmed) <= Math.max(budget, 600));
    }),
    { seed: 6 },
  );
});
