import { readUsage, type Usage } from "../args/usage.ts";
import type { Caller } from "../base/caller.ts";
import { usageFailure } from "../base/failure.ts";
import { loadConfig } from "../config/config.ts";
import { Hosts } from "../mcp/hosts.ts";
import { notice, report } from "../terminal/report.ts";
import { loweredNotice, type Mode, MODE_FLAG } from "../tools/approval/mode.ts";
import { Workspaces } from "../tools/workspaces.ts";
import { VERSION } from "./about.ts";

const USAGE: Usage = {
  line: "mcp [--mode MODE] [HOST[:PATH]]",
  about: "Serves read, write, edit, bash, ls, grep and find, on HOST, to an MCP client on stdin and stdout.\n" +
    "Without a HOST the client moves among the hosts that config.toml names. --mode auto needs one.",
  flags: [MODE_FLAG],
  words: [0, 1],
};

export async function main(caller: Caller): Promise<void> {
  const given = await readUsage(caller, USAGE);
  if (!given) return;
  const [destination] = given.words;
  const mode = given.flags.mode as Mode | undefined;
  if (mode === "auto" && destination === undefined) {
    throw usageFailure("--mode auto needs one host", "write promptssh mcp HOST --mode auto");
  }

  const hosts = new Hosts(new Workspaces(loadConfig(), mode));
  if (destination !== undefined) await hosts.fix(destination);
  const lowered = hosts.current && loweredNotice(hosts.current.terms, mode);
  if (lowered) await caller.printError(notice(lowered));
  if (caller.terminal.stdin) await caller.printError(notice("waiting for an MCP client on stdin; Ctrl-D ends this"));

  const { serve } = await import("../mcp/server.ts");
  const onError = (error: Error) => void caller.printError(report(error)).catch(() => {});
  await serve(hosts, { version: VERSION, signal: caller.signal, onError }).finally(() => hosts.close());
  caller.signal.throwIfAborted();
}
