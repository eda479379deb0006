import assert from "node:assert/strict";
import { hostIdentity, serverIdentity } from "./identity.ts";

Deno.test("every spelling of a host has one identity", () => {
  for (const name of ["box", "root@box", "a@b@box", "BOX", "box.", "ssh://box", "ssh://root@Box:2222/"]) {
    assert.equal(hostIdentity(name), "box", name);
  }
  for (const name of ["::1", "[::1]", "root@[::1]", "ssh://[::1]:22"]) assert.equal(hostIdentity(name), "::1", name);
});

Deno.test("a server that is called local is not this machine", () => {
  assert.equal(hostIdentity("local"), "local");
  for (const name of ["local", "root@local", "LOCAL"]) assert.equal(hostIdentity(serverIdentity(name)), "local.");
});
