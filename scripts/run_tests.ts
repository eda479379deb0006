// Runs every test against a fresh build, and ends with the counts. Arguments go to `deno test`.
import { homeDirectory } from "../lib/config/paths.ts";
import { build, ROOT } from "./build.ts";

const IGNORED = "it needs root on Linux, or a download that docs/maintainers/testing.md lists";

const scratch = Deno.makeTempDirSync({ dir: "/var/tmp", prefix: "promptssh-test." });
const report = `${scratch}/report.xml`;
const skips = `${scratch}/skips`;
try {
  const env = {
    ...await privateHome(`${scratch}/home`),
    PROMPTSSH_UNDER_TEST: `${scratch}/promptssh`,
    LAB_SKIPS: skips,
  };
  const [trouble] = await Promise.all([probeTerminal(env), build(scratch)]);
  Deno.writeTextFileSync(skips, "");
  const skipping = Deno.env.get("PROMPTSSH_SKIP_NOTHING") ? [] : ["--preload=./tests/lab/skip.ts"];
  const flags = ["-A", "--no-check", "--quiet", "--parallel", ...skipping, `--junit-path=${report}`];
  const { success } = await new Deno.Command(Deno.execPath(), {
    args: ["test", ...flags, ...Deno.args],
    cwd: ROOT,
    env: { ...env, LAB_NO_TERMINAL: trouble },
  }).spawn().status;

  const cases = Deno.readTextFileSync(report).split("<testcase ").slice(1)
    // The report calls skipped what a filter leaves out.
    .filter((text) => !(Deno.args.some((arg) => arg.startsWith("--filter")) && /<skipped\b/.test(text)));
  const failed = cases.filter((text) => /<(failure|error)\b/.test(text)).length;
  const lines = [
    ...cases.filter((text) => /<skipped\b/.test(text)).map((text) => `${titleOf(text)}: ${IGNORED}`),
    ...Deno.readTextFileSync(skips).split("\n").filter(Boolean),
  ];
  const skipped = lines.length;
  for (const line of lines) console.log(`skipped: ${line}`);
  if (skipped) console.log(`${skipped} skipped`);
  // A file that cannot be loaded has no case in the report.
  console.log(`${cases.length - failed - skipped} passed, ${failed || Number(!success)} failed`);
  Deno.exitCode = success && !(skipped && Deno.env.get("PROMPTSSH_SKIP_NOTHING")) ? 0 : 1;
} finally {
  Deno.removeSync(scratch, { recursive: true });
}

/** Why no account can have a terminal here, or nothing. Every test that needs one would else wait for it in vain. */
async function probeTerminal(env: Record<string, string>): Promise<string> {
  const args = ["run", "-A", "--no-check", "--quiet", "tests/lab/probe.ts"];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args, cwd: ROOT, env, stderr: "inherit" }).output();
  return new TextDecoder().decode(stdout).trim();
}

function titleOf(testcase: string): string {
  const entities: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
  return testcase.match(/name="(.*?)"/)![1]!.replace(/&(\w+);/g, (entity, name) => entities[name] ?? entity);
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
