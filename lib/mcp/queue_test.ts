import assert from "node:assert/strict";
import { pause } from "../base/async.ts";
import { CallQueue } from "./queue.ts";

function openQueue() {
  const [queue, started] = [new CallQueue(), []];
  function send(tool, path, signal = new AbortController().signal) {
    const ticket = queue.enter(tool, path);
    const running = ticket.wait(tool === "read", signal).then(ticket.start).then(() =>
      started.push([tool, path].join(" ").trim())
    );
    return { running, leave: ticket.leave };
  }
  return { send, started };
}

Deno.test("a read passes a slow command and the changes behind it, unless one is to its own file", async () => {
  const { send, started } = openQueue();
  const calls = [send("bash"), send("edit", "/etc/a"), send("read", "a"), send("read", "b"), send("bash", "restart")];
  await pause(0);
  assert.deepEqual(started, ["bash"]);
  await calls[3].running;
  assert.deepEqual(started, ["bash", "read b"]);
  for (const call of calls) await call.running.then(call.leave);
  assert.deepEqual(started.slice(2), ["edit /etc/a", "read a", "bash restart"]);
});

Deno.test("a change passes a read that goes on and on", async () => {
  const { send, started } = openQueue();
  const calls = [send("read", "log"), send("write", "conf")];
  await calls[1].running;
  assert.deepEqual(started, ["read log", "write conf"]);
  for (const call of calls) call.leave();
});

Deno.test("a call that is cancelled while it waits never starts, and holds up no other", async () => {
  const { send, started } = openQueue();
  const cancel = new AbortController();
  const calls = [send("write", "a"), send("write", "b", cancel.signal), send("write", "c")];
  cancel.abort();
  await assert.rejects(calls[1].running.finally(calls[1].leave));
  calls[0].leave();
  await calls[2].running;
  assert.deepEqual(started, ["write a", "write c"]);
});
