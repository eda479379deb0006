// Runs every test against a fresh build, and ends with the counts. Arguments go to `deno test`.
import { homeDirectory } from "../lib/config/paths.ts";
import { build, ROOT } from "./build.ts";

const scratch = Deno.makeTempDirSync({ dir: "/var/tmp", prefix: "promptssh-test." });
const report = `${scratch}/report.xml`;
try {
  await build(scratch);
  const { success } = await new Deno.Command(Deno.execPath(), {
    args: ["test", "-A", "--no-check", "--quiet", "--parallel", `--junit-path=${report}`, ...Deno.args],
    cwd: ROOT,
    env: { ...await privateHome(`${scratch}/home`), PROMPTSSH_UNDER_TEST: `${scratch}/promptssh` },
  }).spawn().status;

  const cases = Deno.readTextFileSync(report).split("<testcase ").slice(1);
  const failed = cases.filter((text) => /<(failure|error)\b/.test(text)).length;
  const skipped = cases.filter((text) => /<skipped\b/.test(text)).length;
  if (skipped) console.log(`${skipped} skipped: they need root on Linux, or what README.md lists under Development`);
  // A file that cannot be loaded has no case in the report.
  console.log(`${cases.length - failed - skipped} passed, ${failed || Number(!success)} failed`);
  Deno.exitCode = success && !(skipped && Deno.env.get("PROMPTSSH_SKIP_NOTHING")) ? 0 : 1;
} finally {
  Deno.removeSync(scratch, { recursive: true });
}

/** Variables that keep the tests from the user's dotfiles, except for what says where packages come from. */
async function privateHome(home: string): Promise<Record<string, string>> {
  Deno.mkdirSync(home);
  Deno.symlinkSync(`${homeDirectory()}/.npmrc`, `${home}/.npmrc`);
  const { stdout } = await new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).output();
  return {
    HOME: home,
    ZDOTDIR: home,
    XDG_CONFIG_HOME: `${home}/.config`,
    XDG_CACHE_HOME: `${home}/.cache`,
    XDG_DATA_HOME: `${home}/.local/share`,
    XDG_STATE_HOME: `${home}/.local/state`,
    DENO_DIR: JSON.parse(new TextDecoder().decode(stdout)).denoDir,
    npm_config_cache: `${ROOT}/.tools/npm`,
  };
}
