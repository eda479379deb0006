import assert from "node:assert/strict";
import { ask, fails, modelLab } from "../../tests/lab/gateway.ts";

Deno.test("-c continues its own pane's topic, in a session and from the store", async () => {
  await using lab = modelLab("Ok.");
  const session = lab.scope();
  for (const scope of [() => session, () => lab.scope("", { trusted: true })]) {
    await ask(scope(), "about nginx", { pane: "%1" });
    await ask(scope(), "about postgres", { pane: "%2" });
    await ask(scope(), "more", { pane: "%1", continues: true });
    assert.equal(lab.one.requests.at(-1).text, "about nginx\nOk.\nmore");
    await fails(ask(scope(), "more", { pane: "%3", continues: true }), /no earlier answer.*\n.*pane has its own/);
  }
});

Deno.test("a stored conversation of no pane can be continued in any", async () => {
  await using lab = modelLab("Ok.");
  await ask(lab.scope("", { trusted: true }), "from a script");
  await ask(lab.scope("", { trusted: true }), "more", { pane: "%1", continues: true });
  assert.equal(lab.one.requests.at(-1).text, "from a script\nOk.\nmore");
});

Deno.test("a server that names ever more panes pushes out the ones unused for longest", async () => {
  await using lab = modelLab("Ok.");
  const scope = lab.scope("[[ssh]]\nmax_calls_per_minute = 100");
  for (let pane = 0; pane <= 32; pane++) await ask(scope, "hi", { pane: `%${pane}` });
  await fails(ask(scope, "more", { pane: "%0", continues: true }), /no earlier answer/);
  await ask(scope, "more", { pane: "%1", continues: true });
});
