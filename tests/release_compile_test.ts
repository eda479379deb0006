// Deno's runtime for binaries has to be downloaded, so Deno itself stands in. Such a binary holds the program, but
// does not run it: the release workflow runs the real ones.
import assert from "node:assert/strict";
import { missingModules, payloadOf } from "../scripts/release/binary.ts";
import { modulesOf } from "../scripts/release/files.ts";
import { archiveName, PLATFORMS } from "../scripts/release/project.ts";
import { must, run } from "./lab/process.ts";
import { copyProject, developerEnvironment, temporaryDirectory } from "./release_helpers.ts";

const HERE = PLATFORMS.find(({ target }) => target === Deno.build.target).name;

Deno.test("scripts/dev compile", async (t) => {
  using top = temporaryDirectory();
  const clone = await copyProject(`${top.path}/clone`);
  const release = `${clone}/dist/release`;
  const binary = `${top.path}/bin/promptssh`;
  const inClone = { cwd: clone, env: developerEnvironment({ DENORT_BIN: Deno.execPath() }) };
  const { status, stderr } = await run([`${clone}/scripts/dev`, "compile", HERE], inClone);
  assert.equal(status, 0, stderr);
  await must(["tar", "-xzf", `${release}/${archiveName(HERE)}`, "-C", top.path]);
  const payload = payloadOf(binary);

  await t.step("warns of the stand-in, and outside the workflow writes nothing that needs an address", () => {
    assert.match(stderr, /do not publish/);
    const names = Array.from(Deno.readDirSync(release), ({ name }) => name).sort();
    assert.deepEqual(names, ["SHA256SUMS", archiveName(HERE)]);
  });

  await t.step("the checksums are right", async () => {
    const checker = Deno.build.os === "darwin" ? ["shasum", "-a", "256"] : ["sha256sum"];
    assert.equal(await must([...checker, "-c", "SHA256SUMS"], { cwd: release }), `${archiveName(HERE)}: OK\n`);
  });

  await t.step("the binary holds the very modules that the tests run, and the check would miss none", async () => {
    await must([`${clone}/scripts/dev`, "build"], inClone);
    const modules = modulesOf(`${clone}/dist`);
    assert.deepEqual(missingModules(binary, modules), []);
    modules.set("main.js", `${modules.get("main.js")}changed`).set("absent.js", "");
    assert.deepEqual(missingModules(binary, modules), ["main.js", "absent.js"]);
  });

  await t.step("it holds every shell file and built-in prompt", async () => {
    const paths = (await must(["find", "shell", "prompts", "-type", "f"], { cwd: clone })).trim().split("\n");
    for (const path of paths.filter((path) => !path.endsWith(".ts"))) {
      // The longest stretch that no kind of string literal would escape.
      const stretches = Deno.readTextFileSync(`${clone}/${path}`).replace(/^\s*#.*/gm, "").match(/\w[\w ,.:=/-]*/g);
      assert.ok(payload.includes(stretches.sort((a, b) => b.length - a.length)[0]), path);
    }
  });

  await t.step("it starts main.js with the launcher's flags, and with no cache in /tmp", () => {
    const settings = JSON.parse(payload.match(/^.*?"app_name":"promptssh".*?\}/)[0]);
    assert.partialDeepStrictEqual(settings, { entrypoint_key: "main.js", code_cache_key: null, log_level: "ERROR" });
    const tuning = Deno.readTextFileSync(`${clone}/scripts/launcher.sh`).match(/--v8-flags=(\S+)/)?.[1].split(",");
    for (const flag of tuning ?? []) assert.ok(settings.v8_flags.includes(flag), flag);
    for (const kind of ["env", "net", "read", "run", "sys", "write"]) {
      assert.deepEqual(settings.permissions[`allow_${kind}`], []);
    }
  });

  await t.step("an unknown platform is refused, and the last build is kept", async () => {
    const refused = await run([`${clone}/scripts/dev`, "compile", "windows"], inClone);
    assert.equal(refused.status, 2);
    assert.match(refused.stderr, /no platform is named "windows"\n.*linux-x64/);
    assert.ok(Deno.statSync(`${release}/SHA256SUMS`).isFile);
  });
});
