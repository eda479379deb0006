// Installs PREFIX/bin/promptssh, which needs nothing of the checkout.
import { resolve } from "node:path";
import { Failure, usageFailure } from "../lib/base/failure.ts";
import { quote } from "../lib/base/sh.ts";
import { homeDirectory } from "../lib/config/paths.ts";
import { build } from "./build.ts";
import { filledIn, modulesOf, place, runTask, scratchDirectory } from "./release/files.ts";
import { writeShare } from "./release/share.ts";

async function install(prefix: string): Promise<void> {
  const home = `${prefix}/lib/promptssh`;
  for (const directory of [`${prefix}/bin`, home]) requireWritable(directory);
  using built = scratchDirectory();
  await build(built.path);
  await writeShare(built.path, prefix);

  // A module is named by its content, and those of earlier builds stay: an open session may yet load them.
  place(`${home}/deno`, Deno.readFileSync(Deno.execPath()), 0o755);
  for (const [name, code] of modulesOf(built.path)) place(`${home}/bundle/${name}`, code);
  const launcher = filledIn("scripts/launcher.sh", { "\n_ps_here=\n": `\n_ps_here=${quote(home)}\n` });
  place(`${prefix}/bin/promptssh`, launcher, 0o755);
}

function requireWritable(directory: string): void {
  try {
    Deno.mkdirSync(directory, { recursive: true });
    Deno.removeSync(Deno.makeTempFileSync({ dir: directory }));
  } catch (error) {
    throw new Failure(`cannot write in ${directory}: ${(error as Error).message.replace(/ \(os error.*/, "")}`, {
      hint: "name a prefix of your own, or use sudo",
    });
  }
}

await runTask(async ([given = "~/.local", ...rest]) => {
  if (!given || given.startsWith("-") || rest.length) throw usageFailure("usage: scripts/dev install [PREFIX]");
  const expanded = given.replace(/^~(?=\/|$)/, homeDirectory);
  const prefix = resolve(Deno.env.get("INIT_CWD") ?? ".", expanded);
  await install(prefix);
  const onPath = Deno.env.get("PATH")?.split(":").some((each) => resolve(each) === resolve(prefix, "bin"));
  console.log(`installed ${prefix}/bin/promptssh${onPath ? "" : `; add ${prefix}/bin to your PATH`}`);
});
