import assert from "node:assert/strict";
import { splitDestination } from "./target.ts";

Deno.test("a destination splits into a host and a path", () => {
  const cases = {
    "web1": ["web1", undefined],
    "web1:": ["web1", undefined],
    "me@corp@web1:~/a:b@c": ["me@corp@web1", "~/a:b@c"],
    "me@[::1]:/srv": ["me@[::1]", "/srv"],
    "ssh://me@web1:2222": ["ssh://me@web1:2222", undefined],
    "ssh://web1:2222/srv/app": ["ssh://web1:2222", "/srv/app"],
  };
  for (const [typed, [name, path]] of Object.entries(cases)) assert.deepEqual(splitDestination(typed), { name, path });
});

Deno.test("what ssh could take for an option or a command is no host", () => {
  for (const typed of ["", "-oProxyCommand=x", "me@-x", "a b", "$(x)", "a;b", "./file", "web1/srv", ":/srv"]) {
    assert.throws(() => splitDestination(typed), /is no host/, typed);
  }
});
