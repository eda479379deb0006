import assert from "node:assert/strict";
import { mapPath, mapProject } from "./path_map.ts";

Deno.test("paths under the local project map to the remote directory, and no others", () => {
  const map = mapProject("/home/a/shop", "/home/a", "/srv/app");
  assert.equal(mapPath("/home/a/shop", map), "/srv/app");
  assert.equal(mapPath("/home/a/shop/src/x.ts", map), "/srv/app/src/x.ts");
  for (const path of ["/home/a/shopping/x", "/home/a/shop/../.ssh/id", "/home/a", "/etc/hosts", "~/shop/x", "src/x"]) {
    assert.equal(mapPath(path, map), path);
  }
});

Deno.test("only a directory below the home directory is a project", () => {
  for (const local of ["/", "/etc", "/home", "/home/a", "/home/ab/x"]) {
    assert.equal(mapProject(local, "/home/a/", "/srv/app"), undefined, local);
  }
  assert.equal(mapProject("/etc", "/", "/srv/app"), undefined);
});

Deno.test("a remote directory that is named like a part of the project is not mapped twice", () => {
  const map = mapProject("/home/a/shop", "/home/a", "/home/a/shop/current");
  assert.equal(mapPath("/home/a/shop/x", map), "/home/a/shop/current/x");
  assert.equal(mapPath("/home/a/shop/current/x", map), "/home/a/shop/current/x");
});
