// Makes dist/promptssh-VERSION.tgz for `npm install -g`. Its package.json is made here, since one at the root would
// change how Deno runs and compiles the project.
import { VERSION } from "../lib/cli/about.ts";
import { build, DIST, ROOT } from "./build.ts";
import { archive, filledIn, modulesOf, place, runTask, scratchDirectory, sha256 } from "./release/files.ts";
import { DESCRIPTION, PLATFORMS, repositoryAddress } from "./release/project.ts";
import { MAN_PAGE, writeShare } from "./release/share.ts";

const MANIFEST = {
  name: "promptssh",
  version: VERSION,
  description: DESCRIPTION,
  license: "MIT",
  repository: repositoryAddress(),
  type: "module",
  bin: { promptssh: "promptssh" },
  man: [MAN_PAGE],
  os: ["darwin", "linux"],
  cpu: ["arm64", "x64"],
  optionalDependencies: Object.fromEntries(PLATFORMS.map(({ denoPackage }) => [denoPackage, Deno.version.deno])),
};

await runTask(async () => {
  using built = scratchDirectory();
  await build(built.path);
  const top = `${built.path}/package`;
  const modules = modulesOf(built.path);
  for (const [name, code] of modules) place(`${top}/bundle/${name}`, code);
  place(`${top}/promptssh`, Deno.readFileSync(`${built.path}/promptssh`), 0o755);
  const identity = { "@FILES@": `${modules.size}`, "@BUILD@": sha256([...modules.values()].join()).slice(0, 16) };
  place(`${top}/npm.sh`, filledIn("scripts/release/npm.sh", identity));
  place(`${top}/package.json`, `${JSON.stringify(MANIFEST, null, 2)}\n`);
  place(`${top}/LICENSE`, Deno.readFileSync(`${ROOT}/LICENSE`));
  await writeShare(built.path, top);

  const path = `${DIST}/promptssh-${VERSION}.tgz`;
  await archive(path, built.path, ["package"]);
  console.log(path);
});
