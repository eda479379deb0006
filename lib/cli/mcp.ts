import { loweredNotice, parseMode } from "../agent/mode.ts";
import { Places } from "../agent/places.ts";
import type { Caller } from "../caller/caller.ts";
import { loadConfig } from "../config/config.ts";
import { Hosts } from "../mcp/hosts.ts";
import { usageFailure } from "../ui/failure.ts";
import { notice, report } from "../ui/report.ts";
import { VERSION } from "./about.ts";
import { parseOptions } from "./options.ts";

const HELP = `Usage: promptssh mcp [HOST[:PATH]]

Serves read, write, edit, bash, ls, grep and find to an MCP client on stdin and stdout. They work on HOST.
Without one, the client moves among the hosts that config.toml names, with ssh_hosts, ssh_connect and ssh_status.

  --mode MODE   read-only, ask (the default) or auto; never above the host's \`agent\` setting. auto needs a HOST.
`;

export async function main(caller: Caller): Promise<void> {
  const { values, positionals: [destination] } = parseOptions("mcp", caller.args, { mode: { type: "string" } }, 1);
  if (values.help) return await caller.print(HELP);
  const mode = parseMode(values.mode);
  if (mode === "auto" && destination === undefined) {
    throw usageFailure("--mode auto needs one host", "write promptssh mcp HOST --mode auto");
  }

  const hosts = new Hosts(new Places(loadConfig(), mode));
  if (destination !== undefined) await hosts.fix(destination);
  const lowered = hosts.current && loweredNotice(hosts.current.terms, mode);
  if (lowered) await caller.printError(notice(lowered));
  if (caller.terminal.stdin) await caller.printError(notice("waiting for an MCP client on stdin; Ctrl-D ends this"));

  const { serve } = await import("../mcp/server.ts");
  const onError = (error: Error) => void caller.printError(report(error)).catch(() => {});
  await serve(hosts, { version: VERSION, signal: caller.signal, onError }).finally(() => hosts.close());
  caller.signal.throwIfAborted();
}
