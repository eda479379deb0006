// `/ssh` and its words.
import { usageFailure } from "../base/failure.ts";
import { checkChoice } from "../model/gateway.ts";
import { Refusal } from "../policy/scope.ts";
import { oneLine, stripControls } from "../terminal/controls.ts";
import { describeSystem, locationOf, offeredTools } from "../tools/workspace.ts";
import { pick } from "./picker.ts";
import type { Terminal } from "./terminal.ts";
import type { Agent } from "./turn.ts";

/** The way to other hosts. An agent that was started on a server has none. */
export interface HostSwitcher {
  hostNames(): string[];
  listHosts(): string;
  pickHost(signal: AbortSignal): Promise<string | undefined>;
  /** `HOST[:PATH]`, or `local`. If it fails, nothing has changed. */
  go(destination: string, signal: AbortSignal): Promise<void>;
}

export interface Repl extends Agent {
  readonly terminal: Terminal;
  readonly travel?: HostSwitcher;
}

export const SSH_WORDS = ["cd", "pwd", "hosts", "status", "off", "help"];

export const SSH_HELP = `/ssh               pick a host
/ssh HOST[:PATH]   work on that host
/ssh cd [PATH]     change the directory, or pick one
/ssh pwd           show the host and directory
/ssh hosts         list the hosts
/ssh status        show the connection, the mode and the tools
/ssh off           work on this machine (also: disconnect, local)
`;

export async function sshCommand(session: Repl, text: string, signal: AbortSignal): Promise<void> {
  const { terminal, conversation } = session;
  const [, word, rest] = /^(\S*)\s*(.*)$/s.exec(text)!;
  if (word === "cd") return await changeDirectory(session, unquote(rest!), signal);
  // A path may hold spaces, and a host cannot.
  if (rest && !word!.includes(":")) throw usageFailure(`/ssh ${word} takes nothing after it`, "see /ssh help");
  if (word === "help") return await terminal.print(SSH_HELP);
  if (word === "pwd") return await terminal.print(`${oneLine(locationOf(conversation.place))}\n`);
  if (word === "status") return await terminal.print(await status(session));

  const { travel } = session;
  if (!travel) {
    throw new Refusal(`an agent that is started on ${conversation.place.scope.hostName} works only there`, {
      hint: "to move among hosts, run promptssh agent on your own machine",
    });
  }
  if (word === "hosts") return await terminal.print(travel.listHosts());
  const destination = word === "off" || word === "disconnect" ? "local" : text || await travel.pickHost(signal);
  if (destination === undefined) return;
  await travel.go(destination, signal);
  await terminal.print(await arrival(session));
}

export async function arrival(agent: Agent): Promise<string> {
  const { place } = agent.conversation;
  const lines = [
    `working in ${locationOf(place)} (${place.toolbox.system.os}), mode ${place.mode}, model ${await modelOf(agent)}`,
  ];
  if (place.pathMap) lines.push(`paths under ${place.pathMap.local} now mean ${place.pathMap.remote}`);
  return lines.map((line) => `${oneLine(line)}\n`).join("");
}

async function modelOf({ conversation: { place: { scope }, pin }, options }: Agent): Promise<string> {
  const name = await checkChoice(scope, { flags: { model: options.model }, pin }).catch(() => "unavailable");
  return pin ?? scope.settings.model ? `${name} (pinned)` : name;
}

async function status(session: Repl): Promise<string> {
  const { place } = session.conversation;
  const { link, pathMap } = place;
  const lines = [
    describeSystem(place),
    link && `Connection: ${link.address}, ${link.isUp() ? "connected" : "lost; the next call reconnects"}`,
    `Mode: ${place.mode}`,
    `Tools: ${offeredTools(place).map(({ name }) => name).join(", ") || "none"}`,
    `Model: ${await modelOf(session)}`,
    pathMap && `Paths: ${pathMap.local} means ${pathMap.remote}`,
  ];
  return `${stripControls(lines.filter(Boolean).join("\n"))}\n`;
}

async function changeDirectory(session: Repl, typed: string, signal: AbortSignal): Promise<void> {
  const { place } = session.conversation;
  const path = typed || await pickDirectory(session, signal);
  if (path === undefined) return;
  await place.toolbox.changeDirectory(path, signal);
  if (place.pathMap) place.pathMap = { ...place.pathMap, remote: place.toolbox.directory };
  await session.terminal.print(`${oneLine(locationOf(place))}\n`);
}

async function pickDirectory({ terminal, conversation }: Repl, signal: AbortSignal): Promise<string | undefined> {
  const { toolbox } = conversation.place;
  for (let path = toolbox.directory;;) {
    const choices = [
      { name: ".", detail: `choose ${path}` },
      ...path === "/" ? [] : [{ name: "..", detail: "up" }],
      ...(await toolbox.subdirectories(path, signal)).map((name) => ({ name })),
    ];
    const chosen = await pick(terminal, "directory", choices, signal);
    if (!chosen || chosen.name === ".") return chosen && path;
    path = chosen.name === ".." ? path.replace(/\/[^/]*$/, "") || "/" : `${path.replace(/\/$/, "")}/${chosen.name}`;
  }
}

function unquote(text: string): string {
  return /^(['"])(.*)\1$/s.exec(text)?.[2] ?? text;
}
