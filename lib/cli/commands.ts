import type { Caller } from "../base/caller.ts";

/** A subcommand throws a Failure or returns its exit status, 0 if it returns none. */
export interface SubcommandModule {
  main(caller: Caller): Promise<number | void>;
}

interface Subcommand {
  summary: string;
  load(): Promise<SubcommandModule>;
}

/** Each is loaded on use, so that a login pays for none of them. */
export const COMMANDS: Readonly<Record<string, Subcommand>> = {
  run: { summary: "run a prompt here, or on other hosts with --ssh-dest", load: () => import("./run.ts") },
  wrap: { summary: "run any program with the key, Ctrl-]", load: () => import("./wrap.ts") },
  agent: { summary: "let an agent work on a host, under your approval", load: () => import("./agent.ts") },
  mcp: { summary: "serve the agent's tools to an MCP client", load: () => import("./mcp.ts") },
  pi: { summary: "add /ssh to the coding agent pi, or remove it", load: () => import("./pi.ts") },
  list: { summary: "list the prompts", load: () => import("./prompts/list.ts") },
  new: { summary: "create a prompt", load: () => import("./prompts/new.ts") },
  edit: { summary: "edit a prompt", load: () => import("./prompts/edit.ts") },
  cat: { summary: "print a prompt's file", load: () => import("./prompts/cat.ts") },
  import: { summary: "import prompts, a promptcmd setup or a list of hosts", load: () => import("./import/import.ts") },
  enable: { summary: "make a prompt a command on this machine", load: () => import("./prompts/enable.ts") },
  disable: { summary: "remove that command", load: () => import("./prompts/disable.ts") },
  check: { summary: "find the errors in prompt files and the config", load: () => import("./prompts/check.ts") },
  config: { summary: "show or edit config.toml", load: () => import("./config.ts") },
  resolve: { summary: "show a model's settings and where each came from", load: () => import("./resolve.ts") },
  hosts: { summary: "list the hosts in config.toml and ssh's config", load: () => import("./hosts.ts") },
  doctor: { summary: "check the set-up here and on a host", load: () => import("./doctor/doctor.ts") },
  stats: { summary: "show runs, tokens and speed", load: () => import("./stats.ts") },
  log: { summary: "show what each host asked for and what left", load: () => import("./log.ts") },
  completions: {
    summary: "print completions for bash, zsh or fish",
    load: () => import("./completions/completions.ts"),
  },
};
