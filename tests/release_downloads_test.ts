// The install script and the formula, against a release on a local server. Each of its binaries is a script that
// names its platform or starts the program under test.
import assert from "node:assert/strict";
import { VERSION } from "../lib/cli/about.ts";
import { writeAssets } from "../scripts/release/assets.ts";
import { archive } from "../scripts/release/files.ts";
import { archiveName, PLATFORMS } from "../scripts/release/project.ts";
import { COMPLETIONS, MAN_PAGE } from "../scripts/release/share.ts";
import { makeClient } from "./lab/client.ts";
import { exists, must, run, which, writeFiles } from "./lab/process.ts";
import { assertMainJob, PROJECT, temporaryDirectory } from "./release_helpers.ts";

const SHARE = [MAN_PAGE, ...Object.values(COMPLETIONS), "share/doc/promptssh/LICENSE"];
const SYSTEMS = {
  "linux-x64": { uname: ["Linux", "x86_64"], brew: ["linux", "intel"] },
  "linux-arm64": { uname: ["Linux", "aarch64"], brew: ["linux", "arm"] },
  "macos-x64": { uname: ["Darwin", "x86_64"], brew: ["macos", "intel"] },
  "macos-arm64": { uname: ["Darwin", "arm64"], brew: ["macos", "arm"] },
};

async function publish(directory, repository, start) {
  for (const { name } of PLATFORMS) {
    using files = temporaryDirectory();
    writeFiles(files.path, {
      "bin/promptssh": `#!/bin/sh\n[ "$1" != --platform ] || exec echo ${name}\n${start}\n`,
      ...Object.fromEntries(SHARE.map((path) => [path, path])),
    });
    await archive(`${directory}/${archiveName(name)}`, files.path, ["bin", "share"]);
  }
  writeAssets(directory, repository);
}

Deno.test("a release", async (t) => {
  using top = temporaryDirectory();
  await using client = makeClient();
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    const { pathname } = new URL(url);
    // GitHub redirects each download.
    const name = pathname.split(`/owner/project/releases/download/v${VERSION}/`)[1];
    if (name) return Response.redirect(new URL(`/release/${name}`, url));
    const path = top.path + pathname;
    return exists(path) ? new Response(Deno.readFileSync(path)) : new Response("not found", { status: 404 });
  });
  const origin = `http://127.0.0.1:${server.addr.port}`;
  await publish(`${top.path}/release`, `${origin}/owner/project`, `exec ${client.program} "$@"`);
  const script = Deno.readTextFileSync(`${top.path}/release/install.sh`);
  const install = (args, env) =>
    run(["/bin/sh", "-s", "--", ...args], { stdin: script, cwd: client.home, env: { ...client.env, ...env } });
  const filesIn = async (prefix) =>
    (await must(["find", ".", "-type", "f"], { cwd: `${client.home}/${prefix}` })).split("\n").filter(Boolean).sort();

  function pretend([system, machine]) {
    writeFiles(top.path, { "fake/uname": `#!/bin/sh\n[ "$1" = -s ] && echo ${system} || echo ${machine}\n` });
    return { PATH: `${top.path}/fake:${client.env.PATH}` };
  }

  await t.step("install.sh, piped to sh, puts a working program in ~/.local", async () => {
    const bin = `${client.home}/.local/bin`;
    const { stdout, stderr } = await install([]);
    assert.equal(stdout, `installed promptssh ${VERSION} as ${bin}/promptssh; add ${bin} to your PATH\n`, stderr);
    assert.deepEqual(await filesIn(".local"), ["bin/promptssh", ...SHARE].map((path) => `./${path}`).sort());
    await assertMainJob(`${bin}/promptssh`);
  });

  await t.step("it picks each platform's binary, and refuses a system that has none", async () => {
    for (const [name, { uname }] of Object.entries(SYSTEMS)) {
      assert.equal((await install(["a prefix/"], pretend(uname))).status, 0);
      assert.equal(await must([`${client.home}/a prefix/bin/promptssh`, "--platform"]), `${name}\n`);
    }
    assert.match((await install([], pretend(["MINGW64_NT", "x86_64"]))).stderr, /no binary for MINGW64_NT.*\n.*WSL/);
  });

  await t.step("wget and shasum do as well as curl and sha256sum", async () => {
    Deno.mkdirSync(`${top.path}/few`);
    const tools = "wget shasum uname mkdir mktemp rm grep tar gzip find mv";
    for (const name of tools.split(" ")) Deno.symlinkSync(which(name), `${top.path}/few/${name}`);
    const { status, stderr } = await install(["few"], { PATH: `${top.path}/few` });
    assert.equal(status, 0, stderr);
  });

  const faults = {
    "a changed archive": [/does not have the checksum/, "for name in *.tar.gz; do echo >>$name; done"],
    "sums that leave the archive out": [/does not have the checksum/, ": >SHA256SUMS"],
    "no sums": [/could not download .*SHA256SUMS/, "rm SHA256SUMS"],
    "no archive": [/could not download .*tar\.gz/, "rm *.tar.gz"],
    "a binary that does not run": [/does not run here/, ":"],
  };
  for (const [fault, [message, damage]] of Object.entries(faults)) {
    await t.step(`given ${fault}, it leaves the old installation as it was`, async () => {
      await publish(`${top.path}/mirror`, undefined, "exit 1");
      await must(["sh", "-c", damage], { cwd: `${top.path}/mirror` });
      writeFiles(client.home, { "old/bin/promptssh": "old" });
      const { status, stderr } = await install(["old"], { PROMPTSSH_RELEASE: `${origin}/mirror/` });
      assert.equal(status, 1);
      assert.match(stderr, message);
      assert.deepEqual(await filesIn("old"), ["./bin/promptssh"]);
      assert.equal(Deno.readTextFileSync(`${client.home}/old/bin/promptssh`), "old");
    });
  }

  await t.step("the copy in a checkout has no address, and says what to run", async () => {
    const { status, stderr } = await run(["sh", `${PROJECT}/install.sh`], { env: client.env });
    assert.equal(status, 1);
    assert.match(stderr, /belongs to no release\n.*scripts\/dev install/);
  });

  await t.step(
    "the formula installs each platform's binary, with no bottle, and its test renders a prompt",
    async () => {
      const formula = `${top.path}/release/promptssh.rb`;
      for (const [name, { brew }] of Object.entries(SYSTEMS)) {
        using work = temporaryDirectory();
        const keg = `${work.path}/keg`;
        const output = await must(["ruby", `${PROJECT}/tests/release_homebrew.rb`, formula, ...brew, keg], {
          cwd: work.path,
          env: client.env,
        });
        assert.match(output, /found Say hello to Homebrew\./);
        assert.equal(await must([`${keg}/bin/promptssh`, "--platform"]), `${name}\n`);
        for (
          const path of [
            "man1/promptssh.1",
            "bash_completion/promptssh",
            "zsh_completion/_promptssh",
            "fish_completion/promptssh.fish",
          ]
        ) {
          assert.ok(exists(`${keg}/${path}`), path);
        }
      }
      assert.doesNotMatch(Deno.readTextFileSync(formula), /^\s*bottle\b/m);
    },
  );
});
