import { readUsage, type Usage } from "../args/usage.ts";
import type { Caller } from "../base/caller.ts";
import { swallow } from "../base/debug.ts";
import { usageFailure } from "../base/failure.ts";
import { loadConfig } from "../config/config.ts";
import { Calls } from "../mcp/calls.ts";
import { instructions, listTools } from "../mcp/catalogue.ts";
import { Hosts } from "../mcp/hosts.ts";
import type { Service } from "../mcp/server.ts";
import { notice, report } from "../terminal/report.ts";
import { loweredNotice, type Mode, MODE_FLAG } from "../tools/approval/mode.ts";
import { Workspaces } from "../tools/workspaces.ts";
import { VERSION } from "./about.ts";

const USAGE: Usage = {
  line: "mcp [--mode MODE] [HOST[:PATH]]",
  about: "Serves the agent's tools, on HOST, to an MCP client on stdin and stdout.\n" +
    "Without a HOST the client may use each host that config.toml names.\n--mode auto needs a HOST.",
  flags: [
    MODE_FLAG,
    { name: "pi", type: "string", value: "DIRECTORY", description: "For pi's extension, which starts this itself" },
  ],
  words: [0, 1],
};

export async function main(caller: Caller): Promise<void> {
  const given = await readUsage(caller, USAGE);
  if (!given) return;
  const [destination] = given.words;
  const { mode, pi } = given.flags as { mode?: Mode; pi?: string };
  if (mode === "auto" && destination === undefined) {
    throw usageFailure("--mode auto needs one host", "write promptssh mcp HOST --mode auto");
  }
  if (pi !== undefined && destination !== undefined) throw usageFailure("--pi takes no host");

  const service = pi === undefined
    ? await serviceFor(caller, destination, mode)
    : await (await import("./pi.ts")).piService(pi, mode);
  if (caller.terminal.stdin) await caller.printError(notice("waiting for an MCP client on stdin; Ctrl-D ends this"));

  const { serve } = await import("../mcp/server.ts");
  const onError = (error: Error) => void caller.printError(report(error)).catch(swallow);
  await serve(service, { version: VERSION, signal: caller.signal, onError }).finally(() => service.hosts.close());
  caller.signal.throwIfAborted();
}

async function serviceFor(caller: Caller, destination?: string, mode?: Mode): Promise<Service & { hosts: Hosts }> {
  const hosts = new Hosts(new Workspaces(loadConfig(), { mode }));
  if (destination !== undefined) await hosts.fix(destination);
  const lowered = hosts.fixed && loweredNotice(hosts.fixed.policy, mode);
  if (lowered) await caller.printError(notice(lowered));
  const calls = new Calls(hosts);
  return { hosts, instructions: instructions(hosts), tools: listTools(hosts), call: calls.call.bind(calls) };
}
