import { readUsage, type Usage } from "../../args/usage.ts";
import type { Caller } from "../../base/caller.ts";
import { type Config, loadConfig, parseConfig, readConfigText } from "../../config/config.ts";
import { hostSettings } from "../../config/hosts.ts";
import { configFile } from "../../config/paths.ts";
import { checkProvider } from "../../model/describe.ts";
import { type CommandLine, parseCommandLine } from "../../ssh/grammar.ts";
import { listHosts } from "../../ssh/host_list.ts";
import { stripControls } from "../../terminal/controls.ts";
import { examine, type Finding } from "./finding.ts";
import { checkHost } from "./host.ts";
import { checkMasters, checkPrompts, checkSsh } from "./local.ts";

export const USAGE: Usage = {
  line: "doctor [[ssh options] HOST]",
  about:
    "Checks ssh, its control sockets, config.toml, the prompts and the provider. Given a host, it logs in once and\n" +
    "checks the shell, the private directory and each channel. No model is asked anything.",
  words: [0, 1],
};

export async function main(caller: Caller): Promise<number | void> {
  const parsed = parseCommandLine(caller.args);
  const line = parsed?.command.length ? undefined : parsed;
  if (!line && !await readUsage(caller, USAGE)) return;
  let failed = false;
  for await (const { verdict, subject, text, fix } of findings(line, caller.signal)) {
    caller.signal.throwIfAborted();
    failed ||= verdict === "FAIL";
    await caller.print(
      stripControls(`${verdict.padEnd(5)}${subject.padEnd(10)}${text}\n${fix ? `${" ".repeat(15)}fix: ${fix}\n` : ""}`),
    );
  }
  return failed ? 1 : 0;
}

async function* findings(line: CommandLine | undefined, signal: AbortSignal): AsyncGenerator<Finding> {
  const ssh = await examine("ssh", checkSsh);
  yield ssh;
  let config: Config = parseConfig("");
  const file = await examine("config", () => {
    config = loadConfig();
    return readConfigText() === undefined ? "none, so the defaults apply" : configFile();
  });
  yield file.verdict === "ok" ? file : { ...file, fix: file.fix ?? "promptssh config edit" };
  yield await examine("prompts", () => checkPrompts(config));
  // With the defaults in place of a broken config, the wrong provider might be asked.
  if (file.verdict === "ok") yield await examine("provider", () => checkProvider(config, signal));
  if (ssh.verdict !== "ok") return;

  const hosts = line
    ? [[...line.before, line.destination, ...line.after]]
    : listHosts(config).map(({ name }) => ["--", hostSettings(config, { names: [name] }).target ?? name]);
  const masters = await examine("sharing", () => checkMasters(hosts));
  yield masters;
  if (line && masters.verdict === "ok") yield* await checkHost(line, config);
}
