// What our extension for pi talks to: the tools for pi's model, and `/ssh` and `!` for its user. The extension passes
// on only the listed tools from the model, so whatever reaches the others was typed.
import { Failure, usageFailure } from "../../base/failure.ts";
import type { Config } from "../../config/config.ts";
import { homeDirectory } from "../../config/paths.ts";
import { LOCAL } from "../../policy/identity.ts";
import { Refusal } from "../../policy/scope.ts";
import { createMasker } from "../../privacy/redact.ts";
import { listHosts } from "../../ssh/host_list.ts";
import { oneLine, stripControls } from "../../terminal/controls.ts";
import { explain } from "../../tools/action.ts";
import { type Mode, setMode } from "../../tools/approval/mode.ts";
import { runUsersCall } from "../../tools/by_user.ts";
import { COPY_TOOL, TOOLS } from "../../tools/definitions.ts";
import { ProjectInstructions } from "../../tools/instructions.ts";
import { mapProject, type PathMap } from "../../tools/path_map.ts";
import { copyEnds, takeHost, withHostParameter } from "../../tools/routing.ts";
import { locationOf, type Workspace } from "../../tools/workspace.ts";
import { browse, changeDirectory, Workspaces } from "../../tools/workspaces.ts";
import { type CallContext, Calls, type ToolReply } from "../calls.ts";
import { CONDUCT, listed } from "../catalogue.ts";
import { formOf } from "../forms.ts";
import { describeStatus, Hosts } from "../hosts.ts";
import type { Service } from "../server.ts";

const HELP = `/ssh               pick a host
/ssh HOST[:PATH]   work on that host; earlier ones stay connected
/ssh cd [PATH]     change the directory, or pick one
/ssh pwd           show the host and directory
/ssh hosts         list the hosts
/ssh status        show the connection, the mode and the tools
/ssh mode MODE     set what runs unasked here: read-only, ask, auto
/ssh off           work on this machine again`;

const HOST = "Another host that the user has connected to. Leave it out for the current one";
const WHERE = "the server that the user has connected to";
/** A project may be anywhere but in these, whose paths mean something on the server too. */
const SYSTEM_PATH =
  /^\/[^/]*$|^\/(home|Users)\/[^/]*$|^(\/private)?\/(etc|usr|opt|srv|run|lib|boot|proc|sys|dev|var(?!\/(tmp|folders)\/))\//;

export class PiService implements Service {
  readonly instructions = CONDUCT;
  readonly tools = [...TOOLS.map((tool) => withHostParameter(tool, HOST)), COPY_TOOL].map((tool) =>
    listed(tool, WHERE)
  );
  readonly userTools = ["user_ssh", "user_bash", "user_briefing", "user_stopped"];
  readonly streams = true;
  readonly hosts: Hosts;

  readonly #calls: Calls;
  readonly #projects = new ProjectInstructions();
  /** The calls under way, the latest last. It is the one through which a password is asked. */
  readonly #running = new Set<CallContext>();
  #current?: Workspace;
  /** By the extension's name for a call under way or stopped: its masked output, once it has ended. */
  readonly #stopped = new Map<unknown, Promise<string>>();

  /** `problems` are for the user, with the answer to the first `/ssh`. */
  constructor(config: Config, mode: Mode | undefined, private readonly problems: string[]) {
    const ask = async (question: string, { secret = false } = {}) => {
      const form = formOf(stripControls(question).trim(), { title: secret ? "Password" : "Answer" });
      return await [...this.#running].at(-1)?.elicit?.(form) || undefined;
    };
    // Such as "touch your security key".
    const printError = (text: string) =>
      Promise.resolve([...this.#running].at(-1)?.onOutput(text, createMasker(config)));
    this.hosts = new Hosts(new Workspaces(config, { mode, caller: { ask, printError }, useLogin: true }));
    this.#calls = new Calls(this.hosts, { ownClient: true });
  }

  /** Every reply says where the work now is, for the status bar. */
  async call(
    tool: string,
    { user_call: id, ...args }: Record<string, unknown>,
    given: CallContext,
  ): Promise<ToolReply> {
    // A cancelled call gets no reply, and its live output was masked before later lines could give a secret away.
    if (tool === "user_stopped") {
      const output = this.#stopped.get(id);
      this.#stopped.delete(id);
      return { text: await output ?? "" };
    }
    const ended = Promise.withResolvers<string>();
    let soFar = "";
    const context = { ...given, onStopped: (text: string) => void (soFar = text) };
    this.#stopped.set(id, ended.promise);
    this.#running.add(context);
    let reply: ToolReply;
    try {
      reply = await this.#dispatch(tool, args, context);
    } catch (error) {
      context.signal.throwIfAborted();
      const text = stripControls(explain(error));
      reply = { text: this.#current?.masker.mask(text) ?? text, failed: true };
    } finally {
      this.#running.delete(context);
      ended.resolve(soFar);
      if (!context.signal.aborted) this.#stopped.delete(id);
    }
    const place = this.#current &&
      { host: this.#current.scope.hostName, directory: oneLine(this.#current.toolbox.directory) };
    const problems = tool === "user_ssh" ? this.problems.splice(0).map((problem) => `\n${oneLine(problem)}`) : [];
    return { ...reply, text: reply.text + problems.join(""), details: { ...reply.details, place } };
  }

  async #dispatch(tool: string, given: Record<string, unknown>, context: CallContext): Promise<ToolReply> {
    if (tool === "user_ssh") return { text: await this.#ssh(String(given.line).trim(), context) };
    const place = this.#place();
    if (tool === "user_briefing") return await this.#briefing(place, context);
    if (tool === "user_bash") {
      const masked = (text: string) => place.masker.mask(stripControls(text.replace(/\r\n?/g, "\n")));
      const { text, own, status } = await runUsersCall(place, "bash", given, {
        signal: context.signal,
        onOutput: (text) => context.onOutput(text, place.masker),
        onStopped: (text) => context.onStopped?.(masked(text)),
      });
      // Without a status, our note says what became of the command.
      const note = status === undefined ? `[${own}]\n` : "";
      return { text: masked(text.slice(0, text.lastIndexOf(`[${own}]`))) + note, details: { status } };
    }
    const connected = (host = place.scope.hostName) => {
      if (this.hosts.opened(host)) return host;
      throw new Refusal(`${host} is no host that the user has connected to`, { hint: "only the user can, with /ssh" });
    };
    const { host, args } = takeHost(given);
    if (tool !== "copy") return await this.#calls.call(tool, { ...args, host: connected(host) }, context);
    const [from, to] = copyEnds(args).map(({ host, path }) => `${connected(host)}:${path}`);
    return await this.#calls.call(tool, { from, to }, context);
  }

  #place(): Workspace {
    if (!this.#current) throw new Failure("not connected to a host", { hint: "type /ssh to pick one" });
    return this.#current;
  }

  async #ssh(line: string, context: CallContext): Promise<string> {
    const [, word = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(line)!;
    if (word === "mode") {
      if (rest) setMode(this.#place(), rest);
      return `the mode on ${this.#place().scope.hostName} is ${this.#place().mode}`;
    }
    if (word === "cd") {
      const path = /^(['"])(.*)\1$/s.exec(rest)?.[2] ?? (rest || await this.#pickDirectory(context));
      if (path) await changeDirectory(this.#place(), path, context.signal);
    } else if (rest && !word.includes(":")) throw usageFailure(`/ssh ${word} takes nothing after it`, "see /ssh help");
    if (["off", "disconnect", LOCAL].includes(word)) {
      if (word === "disconnect" && this.#current) await this.hosts.workspaces.disconnect(this.#current);
      this.#current = undefined;
    } else if (word === "help") return HELP;
    else if (word === "hosts") return this.#hostLines().map(({ line }) => line).join("\n");
    else if (word === "status" && this.#current) return stripControls(describeStatus(this.#current));
    else if (!["cd", "pwd", "status"].includes(word)) {
      const typed = line || await this.#pickHost(context);
      if (typed) await this.#connect(typed, context.signal);
    }
    return `working in ${oneLine(this.#current ? locationOf(this.#current) : `${LOCAL}:${Deno.cwd()}`)}`;
  }

  /** If it fails, nothing has changed. */
  async #connect(typed: string, signal: AbortSignal): Promise<void> {
    const destination = await this.hosts.resolve(typed);
    if (!destination.target) throw usageFailure("/ssh off works on this machine");
    const place = await this.hosts.workspaces.open(destination, signal);
    place.pathMap ??= mapLocalDirectory(place.toolbox.directory);
    this.#current = place;
  }

  #hostLines(): { name: string; line: string }[] {
    const hosts = listHosts(this.hosts.workspaces.config);
    if (hosts.length === 0) {
      throw new Failure("neither config.toml, ssh's config nor ssh-remote.json names a host", {
        hint: "type /ssh [USER@]HOST[:PATH]",
      });
    }
    const firstGroup = ({ groups }: typeof hosts[number]) => groups[0] ?? "\uffff";
    return hosts.toSorted((a, b) => firstGroup(a) < firstGroup(b) ? -1 : Number(firstGroup(a) > firstGroup(b)))
      .map(({ name, target, path, groups }) => {
        const facts = [target, path, ...groups.map((group) => `@${group}`), this.hosts.opened(name) && "(connected)"];
        return { name, line: oneLine([name, ...facts].filter(Boolean).join("  ")) };
      });
  }

  async #pickHost({ elicit }: CallContext): Promise<string | undefined> {
    const hosts = this.#hostLines();
    const chosen = await elicit?.(
      formOf("Work on which host?", { title: "Host", enum: hosts.map(({ line }) => line) }),
    );
    return hosts.find(({ line }) => line === chosen)?.name;
  }

  #pickDirectory({ elicit, signal }: CallContext): Promise<string | undefined> {
    const place = this.#place();
    return browse(place, async (path, names) => {
      const labels = names.map((name) => name === "." ? ". (this one)" : `${oneLine(name)}/`);
      const form = formOf(oneLine(`${place.scope.hostName}:${path}`), { title: "Directory", enum: labels });
      return names[labels.indexOf(await elicit?.(form) ?? "")];
    }, signal);
  }

  /** For pi's system prompt. */
  async #briefing(place: Workspace, { elicit, signal }: CallContext): Promise<ToolReply> {
    const notices: string[] = [];
    const project = await this.#projects.read(place, {
      async ask(question) {
        const answer = await elicit?.(formOf(question, { title: "Trust?", enum: ["not now", "yes", "never"] }));
        return answer === undefined ? undefined : answer === "yes" || answer === "never" ? answer : "no";
      },
      onNotice: (message) => void notices.push(stripControls(message)),
      signal,
    });
    const { pathMap, masker, scope } = place;
    const others = this.hosts.workspaces.all.filter((other) => other !== place).map(({ scope }) => scope.hostName);
    const facts = [
      describeStatus(place).replace(/^Connection: .*\n/m, ""),
      pathMap && `In a tool's path, but not in commands, ${pathMap.local} stands for ${pathMap.remote}.`,
      others.length > 0 && `A tool's \`host\` may also name ${others.join(", ")}.`,
      project,
    ];
    const opening =
      `Your tools now work on the server ${scope.hostName}, over ssh, and not on the user's own machine. ` +
      "It may be in production: look before you change. For root's rights, set sudo: true instead of typing sudo.";
    const text = [`${opening} ${CONDUCT}`, masker.mask(stripControls(facts.filter(Boolean).join("\n\n")))].join("\n\n");
    return { text, details: { notices } };
  }
}

/** pi tells its model of the directory that it was started in. */
function mapLocalDirectory(remote: string): PathMap | undefined {
  const local = Deno.cwd();
  if (local === homeDirectory() || local === remote) return undefined;
  return mapProject(local, homeDirectory(), remote) ?? (SYSTEM_PATH.test(local) ? undefined : { local, remote });
}
