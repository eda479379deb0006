import { readUsage, type Usage } from "../args/usage.ts";
import type { Caller } from "../base/caller.ts";
import { Failure, messageOf, usageFailure } from "../base/failure.ts";
import { type Config, loadConfig, readConfigText } from "../config/config.ts";
import { variable } from "../config/environment.ts";
import { homeDirectory } from "../config/paths.ts";
import extension from "../mcp/pi/extension.js" with { type: "text" };
import type { PiService } from "../mcp/pi/service.ts";
import type { Mode } from "../tools/approval/mode.ts";
import { listedHosts } from "./import/hosts.ts";
import { findCommand, ownCommand } from "./prompts/local_commands.ts";

const USAGE: Usage = {
  line: "pi install | uninstall",
  about: "Adds /ssh to the coding agent pi, as one extension file, or removes it.\n" +
    "pi's directory is $PI_CODING_AGENT_DIR, or else ~/.pi/agent.",
  words: [1, 1],
};

/** How our file starts. It must never change, or `uninstall` would not know the file of an earlier release. */
const HEADER = "// promptssh's /ssh for pi.";

export async function main(caller: Caller): Promise<void> {
  const given = await readUsage(caller, USAGE);
  if (!given) return;
  const [action] = given.words;
  if (action !== "install" && action !== "uninstall") {
    throw usageFailure(`there is no pi ${action}`, `usage: promptssh ${USAGE.line}`);
  }
  const home = homeDirectory();
  const directory = `${
    variable("PI_CODING_AGENT_DIR")?.replace(/^~(?=\/|$)/, () => home) ?? `${home}/.pi/agent`
  }/extensions`;
  const file = `${directory}/promptssh.js`;
  const old = readConfigText(file);
  if (old?.startsWith(HEADER) === false) throw new Failure(`${file} was not written by promptssh, so it stays`);
  if (action === "uninstall" && old === undefined) return await caller.print(`${file} is not there\n`);
  try {
    if (action === "uninstall") Deno.removeSync(file);
    else {
      Deno.mkdirSync(directory, { recursive: true });
      // The one on PATH outlives an upgrade, and its full path serves a pi that was started with another PATH.
      const found = findCommand("promptssh");
      const command = JSON.stringify(found?.startsWith("/") ? [found] : ownCommand());
      Deno.writeTextFileSync(file, extension.replace('["promptssh"]', () => command));
    }
  } catch (error) {
    throw new Failure(`cannot ${action} ${file}: ${messageOf(error)}`);
  }
  await caller.print(
    action === "install" ? `installed ${file}\nStart pi, or type /reload there, then /ssh.\n` : `removed ${file}\n`,
  );
}

/** For `promptssh mcp --pi DIRECTORY`. */
export async function piService(directory: string, mode: Mode | undefined): Promise<PiService> {
  const { PiService } = await import("../mcp/pi/service.ts");
  const { config, problems } = withPiHosts(loadConfig(), `${directory}/ssh-remote.json`);
  return new PiService(config, mode, problems);
}

/** Adds the hosts of pi-local2ssh's file. One that config.toml names stays as it is there. */
function withPiHosts(config: Config, file: string): { config: Config; problems: string[] } {
  try {
    const text = readConfigText(file);
    const { entries, problems } = text?.trim() ? listedHosts(file, text) : { entries: [], problems: [] };
    const known = new Set(config.ssh.map(({ host }) => host?.toLowerCase()));
    const added = entries.filter(({ host }) => !known.has(host!.toLowerCase()));
    return { config: { ...config, ssh: [...config.ssh, ...added] }, problems };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { config, problems: [error.message] };
  }
}
