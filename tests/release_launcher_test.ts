import assert from "node:assert/strict";
import { must, which, writeFiles } from "./lab/process.ts";
import { copyProject, PROJECT, temporaryDirectory } from "./release_helpers.ts";

// In place of the bundle. It stays for as long as Deno takes to begin its search for a newer Deno.
const MAIN = `
  if (Deno.args[0] === "stay") await new Promise((resolve) => setTimeout(resolve, 1500));
  console.log(JSON.stringify({ args: Deno.args, env: Deno.env.toObject() }));`;

Deno.test("the launcher", async (t) => {
  using top = temporaryDirectory();
  const home = `${top.path}/home`;
  const launcher = `${top.path}/a dist/promptssh`;
  writeFiles(top.path, {
    "a dist/promptssh": Deno.readTextFileSync(`${PROJECT}/scripts/launcher.sh`),
    "a dist/bundle/main.js": MAIN,
    "deep/bin/.keep": "",
  });
  Deno.symlinkSync(Deno.execPath(), `${top.path}/a dist/deno`);
  const launch = async (argv, env, cwd = "/") => JSON.parse(await must(argv, { cwd, env: { HOME: home, ...env } }));

  await t.step("passes its arguments on, under any sh", async () => {
    const args = ["--help", "", "two words", "*", "--", "-A"];
    for (const shell of ["sh", "bash", "dash"]) {
      assert.deepEqual((await launch([which(shell), "promptssh", ...args], {}, `${top.path}/a dist`)).args, args);
    }
  });

  await t.step("follows links, also relative ones in a directory that is itself a link", async () => {
    Deno.symlinkSync("../../a dist/promptssh", `${top.path}/deep/bin/promptssh`);
    Deno.symlinkSync("deep/bin", `${top.path}/bin`);
    Deno.symlinkSync(`${top.path}/bin/promptssh`, `${top.path}/alias`);
    for (const path of ["bin/promptssh", "alias"]) {
      assert.deepEqual((await launch([`${top.path}/${path}`, "x"], { PATH: "/nonexistent" })).args, ["x"]);
    }
  });

  await t.step("leaves the user's variables alone", async () => {
    const mine = { self: "1", here: "2", target: "3", cache: "4", deno: "5" };
    assert.partialDeepStrictEqual((await launch([`${top.path}/alias`], mine)).env, mine);
  });

  await t.step("keeps its cache private, and ignores a relative XDG_CACHE_HOME", async () => {
    const { env } = await launch([launcher], { XDG_CACHE_HOME: "cache" }, top.path);
    assert.equal(env.DENO_DIR, `${home}/.cache/promptssh/runtime`);
    assert.equal(Deno.statSync(`${home}/.cache/promptssh`).mode & 0o777, 0o700);
  });

  await t.step("starts in a directory that has been deleted", async () => {
    for (const shell of ["sh", "bash", "dash"]) {
      const script = 'mkdir gone && cd gone && rmdir ../gone && exec "$@" x';
      assert.deepEqual((await launch(["/bin/sh", "-c", script, "sh", which(shell), launcher], {}, top.path)).args, [
        "x",
      ]);
    }
  });

  await t.step("keeps Deno from calling its makers", async () => {
    let calls = 0;
    using proxy = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    proxy.accept().then((connection) => (calls++, connection.close()), () => {});
    await launch([launcher, "stay"], { HOME: `${top.path}/new`, HTTPS_PROXY: `http://127.0.0.1:${proxy.addr.port}` });
    assert.equal(calls, 0);
  });
});

Deno.test("scripts/dev test takes paths from the user's directory", async () => {
  using top = temporaryDirectory();
  const clone = await copyProject(`${top.path}/clone`);
  writeFiles(clone, {
    "scripts/dependencies": "",
    ".tools/deno":
      `#!/bin/sh\n[ "$1" != --version ] || exec echo "deno ${Deno.version.deno} (stable)"\nprintf '%s\\n' "$@"\n`,
  });
  const words = await must(["sh", "../scripts/dev", "test", "lab", "--filter", "lab", "--fail-fast"], {
    cwd: `${clone}/tests`,
  });
  assert.deepEqual(words.trimEnd().split("\n").slice(-5), [
    "test",
    `${clone}/tests/lab`,
    "--filter",
    "lab",
    "--fail-fast",
  ]);
});
