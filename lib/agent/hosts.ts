import { Failure } from "../base/failure.ts";
import { checkChoice } from "../model/gateway.ts";
import { LOCAL } from "../policy/scope.ts";
import { listHosts } from "../ssh/host_list.ts";
import { resolveTarget, splitDestination } from "../ssh/target.ts";
import { mapProject } from "../tools/path_map.ts";
import type { Workspaces } from "../tools/workspaces.ts";
import { type Choice, listChoices, pick } from "./picker.ts";
import type { HostSwitcher } from "./ssh_command.ts";
import type { Terminal } from "./terminal.ts";
import type { Agent } from "./turn.ts";

/** Moves a conversation among the user's hosts and their own machine. */
export function hostSwitcher(places: Workspaces, { conversation, options }: Agent, terminal: Terminal): HostSwitcher {
  let localDirectory: string | undefined;

  function choices(): Choice[] {
    const hosts = listHosts(places.config);
    if (hosts.length === 0) {
      throw new Failure("neither config.toml nor ssh's config names a host", { hint: "type /ssh [USER@]HOST[:PATH]" });
    }
    const groups = [...new Set(hosts.flatMap(({ groups }) => groups))].sort();
    const rows = (group: string | undefined, members: typeof hosts) =>
      members.map(({ name, target, path }) => ({ name, group, detail: [target, path].filter(Boolean).join("  ") }));
    return [
      ...groups.flatMap((group) => rows(group, hosts.filter(({ groups }) => groups.includes(group)))),
      ...rows(groups.length > 0 ? "(no group)" : undefined, hosts.filter(({ groups }) => groups.length === 0)),
    ];
  }

  async function go(destination: string, signal: AbortSignal): Promise<void> {
    const from = conversation.place;
    const { name, path } = splitDestination(destination);
    if (name === from.scope.hostName) {
      if (path === undefined) return;
      // As when connecting, a relative path starts from the home directory.
      await from.toolbox.changeDirectory(from.link && !/^[/~]/.test(path) ? `~/${path}` : path, signal);
      if (from.pathMap) from.pathMap = { ...from.pathMap, remote: from.toolbox.directory };
      return;
    }
    const target = name === LOCAL ? undefined : await resolveTarget(places.config, destination);
    const { scope } = places.terms(target);
    conversation.checkMove(scope);
    await checkChoice(scope, { flags: { model: options.model }, pin: conversation.pin });
    const to = target ? await places.open(target, signal) : await places.openLocal(path ?? localDirectory, signal);
    if (!from.link) {
      localDirectory = from.toolbox.directory;
      to.pathMap = mapProject(localDirectory, from.toolbox.system.home, to.toolbox.directory);
    }
    conversation.moveTo(to);
    await from.link?.close();
  }

  return {
    go,
    hostNames: () => listHosts(places.config).map(({ name }) => name),
    listHosts: () => listChoices(choices()),
    pickHost: async (signal) => (await pick(terminal, "host", choices(), signal))?.name,
  };
}
