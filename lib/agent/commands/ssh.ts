// `/ssh`: moves a conversation among the user's hosts and their own machine.
import { swallow } from "../../base/debug.ts";
import { Failure, usageFailure } from "../../base/failure.ts";
import { checkChoice } from "../../model/gateway.ts";
import { LOCAL } from "../../policy/identity.ts";
import { listHosts } from "../../ssh/host_list.ts";
import { oneLine, stripControls } from "../../terminal/controls.ts";
import { mapProject } from "../../tools/path_map.ts";
import { describeSystem, locationOf, offeredTools } from "../../tools/workspace.ts";
import { browse, changeDirectory, type Workspaces } from "../../tools/workspaces.ts";
import type { Agent } from "../agent.ts";
import { type Choice, listChoices, pick } from "../terminal.ts";
import { otherHosts } from "../tool_calls.ts";
import { onePath, type Repl, type SlashCommand, workspacesOf } from "./command.ts";

const HELP = `/ssh               pick a host
/ssh HOST[:PATH]   work on that host; earlier ones stay connected
/ssh cd [PATH]     change the directory, or pick one
/ssh pwd           show the host and directory
/ssh hosts         list the hosts
/ssh status        show the connections, the mode and the tools
/ssh off           work on this machine (also: local)
/ssh disconnect    close this host's connection, and work on this machine`;

export const SSH_COMMAND: SlashCommand = {
  name: "ssh",
  help: HELP,
  takesText: true,
  words: ({ workspaces }) => [
    ..."cd pwd hosts status off disconnect help".split(" "),
    ...workspaces ? listHosts(workspaces.config).map(({ name }) => name) : [],
  ],
  async run(repl, text, signal) {
    const { terminal, conversation: { place } } = repl;
    const [, word, rest] = /^(\S*)\s*(.*)$/s.exec(text)!;
    if (word === "cd") {
      const path = onePath(rest!) || await pickDirectory(repl, signal);
      if (path === undefined) return;
      await changeDirectory(place, path, signal);
    } // A path may hold spaces, and a host cannot.
    else if (rest && !word!.includes(":")) throw usageFailure(`/ssh ${word} takes nothing after it`, "see /ssh help");
    if (word === "cd" || word === "pwd") return await terminal.print(`${oneLine(locationOf(place))}\n`);
    if (word === "help") return await terminal.print(`${HELP}\n`);
    if (word === "status") return await terminal.print(await describeStatus(repl));

    const workspaces = workspacesOf(repl);
    if (word === "hosts") return await terminal.print(listChoices(hostChoices(workspaces)));
    const destination = word === "off" || word === "disconnect"
      ? LOCAL
      : text || (await pick(terminal, "host", hostChoices(workspaces), signal))?.name;
    if (destination === undefined) return;
    await goTo(repl, workspaces, destination, signal);
    if (word === "disconnect" && place.link) await workspaces.disconnect(place);
    await terminal.print(await describeArrival(repl));
  },
};

/** If it fails, nothing has changed. */
async function goTo({ conversation }: Agent, workspaces: Workspaces, typed: string, signal: AbortSignal) {
  const from = conversation.place;
  const destination = await workspaces.resolve(typed);
  conversation.checkPin(destination.policy.scope);
  await checkChoice(destination.policy.scope, conversation.choice);
  const to = await workspaces.open(destination, signal);
  if (!from.link && to.link) {
    to.pathMap ??= mapProject(from.toolbox.directory, from.toolbox.system.home, to.toolbox.directory);
  }
  conversation.moveTo(to);
}

function hostChoices({ config, all }: Workspaces): Choice[] {
  const hosts = listHosts(config);
  if (hosts.length === 0) {
    throw new Failure("neither config.toml nor ssh's config names a host", { hint: "type /ssh [USER@]HOST[:PATH]" });
  }
  const open = new Set(all.map(({ scope }) => scope.hostName));
  const groups = [...new Set(hosts.flatMap(({ groups }) => groups))].sort();
  const rows = (group: string | undefined, members: typeof hosts) =>
    members.map(({ name, target, path }) => (
      { name, group, detail: [target, path, open.has(name) && "(connected)"].filter(Boolean).join("  ") }
    ));
  return [
    ...groups.flatMap((group) => rows(group, hosts.filter(({ groups }) => groups.includes(group)))),
    ...rows(groups.length > 0 ? "(no group)" : undefined, hosts.filter(({ groups }) => groups.length === 0)),
  ];
}

export async function describeArrival(agent: Agent): Promise<string> {
  const { place } = agent.conversation;
  const lines = [
    `working in ${locationOf(place)} (${place.toolbox.system.os}), mode ${place.mode}, model ${await modelOf(agent)}`,
  ];
  if (place.pathMap) lines.push(`paths under ${place.pathMap.local} now mean ${place.pathMap.remote}`);
  return lines.map((line) => `${oneLine(line)}\n`).join("");
}

export async function modelOf({ conversation: { place: { scope }, choice } }: Agent): Promise<string> {
  const name = await checkChoice(scope, choice).catch(swallow) ?? "unavailable";
  return choice.pin ?? scope.settings.model ? `${name} (pinned)` : name;
}

async function describeStatus(repl: Repl): Promise<string> {
  const { place } = repl.conversation;
  const { link, pathMap } = place;
  const lines = [
    describeSystem(place),
    link && `Connection: ${link.address}, ${link.isUp() ? "connected" : "lost; the next call reconnects"}`,
    `Mode: ${place.mode}`,
    `Tools: ${offeredTools(place).map(({ name }) => name).join(", ") || "none"}`,
    `Model: ${await modelOf(repl)}`,
    pathMap && `Paths: ${pathMap.local} means ${pathMap.remote}`,
    ...otherHosts(repl).map((other) => `Also open: ${oneLine(locationOf(other))}, mode ${other.mode}`),
  ];
  return `${stripControls(lines.filter(Boolean).join("\n"))}\n`;
}

function pickDirectory({ terminal, conversation }: Repl, signal: AbortSignal): Promise<string | undefined> {
  return browse(conversation.place, async (path, names) => {
    const choices = names.map((name) => ({
      name,
      detail: name === "." ? `choose ${path}` : name === ".." ? "up" : "",
    }));
    return (await pick(terminal, "directory", choices, signal))?.name;
  }, signal);
}
