// Makes dist/release/: an archive with a single binary for each platform, and what is published beside them.
import { usageFailure } from "../lib/base/failure.ts";
import { build, DIST, execute } from "./build.ts";
import { writeAssets } from "./release/assets.ts";
import { compileBinary } from "./release/binary.ts";
import { archive, runTask, scratchDirectory } from "./release/files.ts";
import { archiveName, PLATFORMS, repositoryAddress } from "./release/project.ts";
import { writeShare } from "./release/share.ts";

const RELEASE = `${DIST}/release`;

await runTask(async (names) => {
  const known = PLATFORMS.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw usageFailure(`no platform is named "${unknown}"`, `they are ${known.join(", ")}`);

  using built = scratchDirectory();
  await build(built.path);
  const top = `${built.path}/archive`;
  await writeShare(built.path, top);
  await execute("rm", ["-rf", RELEASE]);
  for (const { name, target } of PLATFORMS.filter(({ name }) => !names.length || names.includes(name))) {
    await compileBinary(built.path, target, `${top}/bin/promptssh`);
    await archive(`${RELEASE}/${archiveName(name)}`, top, ["bin", "share"]);
  }
  writeAssets(RELEASE, repositoryAddress());
  for (const { name } of Deno.readDirSync(RELEASE)) console.log(`${RELEASE}/${name}`);
  if (Deno.env.get("DENORT_BIN")) console.error("DENORT_BIN stood in for Deno's runtime: do not publish these");
});
